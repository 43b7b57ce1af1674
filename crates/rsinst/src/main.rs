//! The `rsinst` command: command line and dispatch only.

mod commands;
mod help;
mod slips;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use rsinst_report::words::harmless;

use commands::Subcommand;

const OWN_FLAGS: &[&str] = &["-h", "--help", "-V", "--version", "help"];

/// What a shell ends with when it finds no such command.
const NOT_FOUND: u8 = 127;

#[derive(Parser)]
#[command(
    name = "rsinst",
    version,
    about = "Shows where a parallel C, C++ or Fortran program spends its time",
    long_about = help::INTRODUCTION,
    override_usage = "rsinst [WRAPPER OPTIONS] COMPILER ARGS...\n       rsinst COMMAND [ARGS]...",
    after_help = help::ending()
)]
struct CommandLine {
    #[command(subcommand)]
    subcommand: Subcommand,
}

fn main() -> ExitCode {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    if let Some(compiler) = words
        .first()
        .and_then(|name| rsinst_wrap::linked_compiler(name))
    {
        words[0] = compiler;
        return rsinst_wrap::run(words);
    }
    let first = words.get(1).and_then(|word| word.to_str()).unwrap_or("");
    let command = CommandLine::command();
    if first == "-help" || first == help::ALL {
        words[1] = "--help".into();
    } else if !OWN_FLAGS.contains(&first) && command.find_subcommand(first).is_none() {
        let words = Vec::from_iter(words.into_iter().skip(1));
        let Some(mistake) = slips::mistake(&words, &command) else {
            return rsinst_wrap::run(words);
        };
        rsinst_toolchain::message::note(mistake);
        return ExitCode::from(NOT_FOUND);
    }
    let command = help::abridged(command, words.iter().any(|word| word == help::ALL));
    let line = CommandLine::from_arg_matches(&command.get_matches_from(words));
    let outcome = line.unwrap_or_else(|error| error.exit()).subcommand.run();
    outcome.unwrap_or_else(|error| fail(&error))
}

fn fail(error: &anyhow::Error) -> ExitCode {
    let cause = error.root_cause().downcast_ref::<io::Error>();
    // A reader such as `head` has seen enough.
    if cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    // A message may quote the names of files that someone else made.
    let message = format!("{error:#}");
    let lines: Vec<_> = message.lines().map(harmless).collect();
    if rsinst_toolchain::message::is_speaker_of(&message) {
        let _ = writeln!(io::stderr(), "rsinst: {}", lines.join("\n"));
    }
    let unstartable = error.downcast_ref::<rsinst_adapters::program::Unstartable>();
    unstartable.map_or(ExitCode::FAILURE, |program| program.status.into())
}
