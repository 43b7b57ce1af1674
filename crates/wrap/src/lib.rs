//! The compiler wrapper: command line, plan, execution.

mod driver;
mod links;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

pub use links::make_links;

/// The wrapper's options, for `--help`.
pub const OPTIONS_HELP: &str = "";

/// Runs `[OPTIONS] COMPILER ARGS…`.
pub fn run(words: Vec<OsString>) -> ExitCode {
    let mut words = words.into_iter();
    let Some(compiler) = words.find(|word| !word.as_encoded_bytes().starts_with(b"-")) else {
        eprintln!("rsinst: no compiler given");
        return ExitCode::from(22);
    };
    let cause = Command::new(&compiler).args(words).exec();
    eprintln!("rsinst: {}: {cause}", compiler.display());
    ExitCode::from(127)
}
