//! The `rsinst` command: command line and dispatch only.

mod commands;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use rsinst_report::terminal::harmless;

use commands::Subcommand;

const OWN_FLAGS: &[&str] = &["-h", "--help", "-V", "--version", "help"];

/// Shows where a parallel C, C++ or Fortran program spends its time.
///
/// Put rsinst before your compiler, run the program as always, and type `rsinst report`.
#[derive(Parser)]
#[command(
    name = "rsinst",
    version,
    override_usage = "rsinst [WRAPPER OPTIONS] COMPILER ARGS...\n       rsinst COMMAND [ARGS]...",
    after_help = rsinst_wrap::OPTIONS_HELP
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
    if first == "-help" {
        words[1] = "--help".into();
    } else if !OWN_FLAGS.contains(&first) && CommandLine::command().find_subcommand(first).is_none()
    {
        return rsinst_wrap::run(words.into_iter().skip(1).collect());
    }
    let outcome = CommandLine::parse_from(words).subcommand.run();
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
