//! The preloaded modules for I/O, the heap, threads and Python, against strace and Valgrind where those can tell.

mod heap;
mod io;
mod python;
mod python_frames;
mod queries;
mod threads;

use queries::{below, line_with, path_name};

use crate::support::{Report, Scratch};

/// A folder with a program of `tests/programs/resources`, built as `app`.
fn built(source: &str, compiler: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(&format!("tests/programs/resources/{source}"));
    scratch.run(&format!("{compiler} -g -w -pthread {source} -o app"));
    scratch
}

fn metric(report: &Report, name: &str) -> u64 {
    let value = report.0["metrics"][name].as_u64();
    value.unwrap_or_else(|| panic!("no metric {name}"))
}
