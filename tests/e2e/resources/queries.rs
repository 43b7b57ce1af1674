//! Finds call paths in a report, and lines in a source.

use serde_json::Value;

use crate::support::{Report, Scratch};

/// The short names on a call path, as in `main > solve`.
pub fn path_name(report: &Report, index: &Value) -> String {
    let path = &report.0["call_paths"][index.as_u64().unwrap() as usize];
    let region = &report.0["regions"][path["region"].as_u64().unwrap() as usize];
    let name = region["short_name"].as_str().unwrap();
    match &path["parent"] {
        Value::Null => name.into(),
        parent => format!("{} > {name}", path_name(report, parent)),
    }
}

/// The sum of a metric over the call paths that contain `part`.
pub fn below(report: &Report, part: &str, metric: &str) -> u64 {
    let paths = report.0["call_paths"].as_array().unwrap().iter();
    let paths = paths.enumerate();
    let paths = paths.filter(|&(index, _)| path_name(report, &index.into()).contains(part));
    paths.filter_map(|(_, path)| path[metric].as_u64()).sum()
}

/// The number of the line that holds `mark`.
pub fn line_with(scratch: &Scratch, source: &str, mark: &str) -> usize {
    let text = std::fs::read_to_string(scratch.path(source)).unwrap();
    text.lines().position(|line| line.contains(mark)).unwrap() + 1
}
