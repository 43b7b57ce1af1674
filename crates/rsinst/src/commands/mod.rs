//! The subcommands. Each is a module with `Arguments` for clap, whose doc comment is its help, and
//! `fn run(arguments: Arguments) -> anyhow::Result<ExitCode>`.

mod experiment;
mod links;
mod report;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Subcommand {
    Links(links::Arguments),
    Report(report::Arguments),
}

impl Subcommand {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Links(arguments) => links::run(arguments),
            Self::Report(arguments) => report::run(arguments),
        }
    }
}
