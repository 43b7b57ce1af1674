//! The compiler wrapper: command line, plan, execution.

mod annotations;
mod bitcode;
mod ccache;
mod command;
mod compile;
mod compiler;
mod elf;
mod f2py;
mod feature_probe;
mod filters;
mod interrupt;
mod invocation;
mod link;
mod links;
mod message;
mod nvcc;
mod options;
mod plan;
mod process;
mod scorep_options;
mod session;
mod slip;
mod table;

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitCode;

use interrupt::Interrupted;
use invocation::Invocation;
pub use links::{linked_compiler, make_links};
use message::say;
pub use options::OPTIONS_HELP;
use rsinst_toolchain::{driver, line};
use session::Outcome;
pub use table::read_records;

/// Runs `[OPTIONS] COMPILER ARGS…`, and ends as the compiler would.
pub fn run(mut words: Vec<OsString>) -> ExitCode {
    if let Some(variables) = feature_probe::variables_for_question(&words) {
        // CMake does without the answer, but would show a complaint to the user.
        let Some(command) = feature_probe::command_in(variables) else {
            return ExitCode::from(options::UsageError::NoCompiler.exit_code());
        };
        words.splice(..0, command);
    }
    let mut invocation = match Invocation::read(&words) {
        Ok(invocation) => invocation,
        Err(error) => {
            say(&error);
            return ExitCode::from(error.exit_code());
        }
    };
    let spare_folder = session::private_folder();
    let outcome = if nvcc::is_named_by(&invocation) {
        nvcc::run(
            &invocation,
            &words[..words.len() - invocation.words.len() - 1],
        )
    } else {
        if let Ok(folder) = &spare_folder {
            annotations::provide(&mut invocation, &rsinst_runtime::open_cache(folder.path()));
        }
        ccache::guard(&mut invocation).and_then(|status| match status {
            Some(status) => Ok(Outcome::Ended(status)),
            None => command::run(&invocation),
        })
    };
    // Neither `exec` nor death by a signal would remove it.
    drop(spare_folder);
    if let Err(Interrupted(signal)) = interrupt::check() {
        return interrupt::die_by(signal);
    }
    match outcome {
        Ok(Outcome::Ended(status)) => match status.signal() {
            Some(signal) => interrupt::die_by(signal),
            None => ExitCode::from(status.code().unwrap_or(1) as u8),
        },
        Ok(Outcome::PassThrough(reason)) => {
            slip::note(&invocation);
            invocation.pass_through(reason)
        }
        Err(error) => {
            say(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
