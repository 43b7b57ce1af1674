//! The subcommands. Each is a module with `Arguments` for clap, whose doc comment is its help, and
//! `fn run(arguments: Arguments) -> anyhow::Result<ExitCode>`.

mod analyze;
mod check;
mod choice;
mod completions;
mod demo;
mod diff;
mod doctor;
mod example;
mod export;
mod features;
mod libwrap;
mod links;
mod list;
mod man;
mod output;
mod page;
mod preload;
mod regions;
mod report;
mod run;
mod score;
mod square;
mod stretch;
mod stubs;
mod top;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Subcommand {
    Report(report::Arguments),
    Run(run::Arguments),
    Diff(diff::Arguments),
    Top(top::Arguments),
    List(list::Arguments),
    Export(export::Arguments),
    Demo(demo::Arguments),
    Doctor(doctor::Arguments),
    Links(links::Arguments),
    Stubs(stubs::Arguments),
    Libwrap(libwrap::Arguments),
    Regions(regions::Arguments),
    Preload(preload::Arguments),
    #[command(alias = "analyse")]
    Analyze(analyze::Arguments),
    Score(score::Arguments),
    Check(check::Arguments),
    Completions(completions::Arguments),
    Man(man::Arguments),
}

impl Subcommand {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Demo(arguments) => demo::run(arguments),
            Self::Doctor(arguments) => doctor::run(arguments),
            Self::Links(arguments) => links::run(arguments),
            Self::Stubs(arguments) => stubs::run(arguments),
            Self::Libwrap(arguments) => libwrap::run(arguments),
            Self::Regions(arguments) => regions::run(arguments),
            Self::Run(arguments) => run::run(arguments),
            Self::Preload(arguments) => preload::run(arguments),
            Self::Report(arguments) => report::run(arguments),
            Self::Analyze(arguments) => analyze::run(arguments),
            Self::List(arguments) => list::run(arguments),
            Self::Top(arguments) => top::run(arguments),
            Self::Diff(arguments) => diff::run(arguments),
            Self::Score(arguments) => score::run(arguments),
            Self::Check(arguments) => check::run(arguments),
            Self::Export(arguments) => export::run(arguments),
            Self::Completions(arguments) => completions::run(arguments),
            Self::Man(arguments) => man::run(arguments),
        }
    }
}
