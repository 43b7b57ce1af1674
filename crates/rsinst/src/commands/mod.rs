//! The subcommands. Each is a module with `Arguments` for clap, whose doc comment is its help, and
//! `fn run(arguments: Arguments) -> anyhow::Result<ExitCode>`.

mod demo;
mod doctor;
mod example;
mod experiment;
mod links;
mod report;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Subcommand {
    Demo(demo::Arguments),
    Doctor(doctor::Arguments),
    Links(links::Arguments),
    Report(report::Arguments),
}

impl Subcommand {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Demo(arguments) => demo::run(arguments),
            Self::Doctor(arguments) => doctor::run(arguments),
            Self::Links(arguments) => links::run(arguments),
            Self::Report(arguments) => report::run(arguments),
        }
    }
}
