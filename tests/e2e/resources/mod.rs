//! The preloaded modules for I/O, the heap, threads and Python, against strace and Valgrind where those can tell.

mod heap;
mod io;
mod python;
mod threads;

use serde_json::Value;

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

/// The short names on a call path, as in `main > solve`.
fn path_name(report: &Report, index: &Value) -> String {
    let path = &report.0["call_paths"][index.as_u64().unwrap() as usize];
    let region = &report.0["regions"][path["region"].as_u64().unwrap() as usize];
    let name = region["short_name"].as_str().unwrap();
    match &path["parent"] {
        Value::Null => name.into(),
        parent => format!("{} > {name}", path_name(report, parent)),
    }
}

/// The sum of a metric over the call paths that contain `part`.
fn below(report: &Report, part: &str, metric: &str) -> u64 {
    let paths = report.0["call_paths"].as_array().unwrap().iter();
    let paths = paths.enumerate();
    let paths = paths.filter(|&(index, _)| path_name(report, &index.into()).contains(part));
    paths.filter_map(|(_, path)| path[metric].as_u64()).sum()
}

/// The number of the line that holds `mark`.
fn line_with(scratch: &Scratch, source: &str, mark: &str) -> usize {
    let text = std::fs::read_to_string(scratch.path(source)).unwrap();
    text.lines().position(|line| line.contains(mark)).unwrap() + 1
}
