//! `rsinst run` and `rsinst preload`, on programs that were built without rsinst.

mod endings;
mod mpi;
mod nodes;
mod openmp;
mod options;
mod preload;
mod refusals;
mod reports;
mod unchanged;

use crate::support::{Scratch, text};

/// A folder with these files of `tests/programs/launch`.
fn scratch_with(files: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    for file in files {
        scratch.copy(&format!("tests/programs/launch/{file}"));
    }
    scratch
}

/// Runs a line that must fail without output, and returns its exit status and its message.
#[track_caller]
fn refusal(scratch: &Scratch, line: &str) -> (i32, String) {
    let output = scratch.attempt(line);
    let message = text(&output.stderr);
    assert!(!output.status.success(), "`{line}` succeeded");
    assert!(
        output.stdout.is_empty() && message.starts_with("rsinst: "),
        "`{line}`: {output:?}"
    );
    (output.status.code().unwrap(), message)
}
