//! Compares a report with the comments of the MPI program that was run:
//!
//! - `ranks: N`
//! - `needs: SYMBOL`: a function of MPI 4, without which the program does not apply to a library
//! - `counts: PATH VISITS METRIC=BYTES…` for the call paths that end in `PATH`. Visits may be `*`.
//!   Metrics that are not named are 0, and so are all bytes outside the listed paths.
//! - `messages: FROM > TO MESSAGES BYTES`; if there is one such line, they list all

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::Report;

const METRICS: [&str; 6] = [
    "bytes_sent",
    "bytes_received",
    "bytes_put",
    "bytes_get",
    "io_bytes_read",
    "io_bytes_written",
];

pub fn comments<'a>(source: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    let texts = source
        .lines()
        .filter_map(|line| line.strip_prefix("// ").or(line.strip_prefix("! ")));
    texts.filter_map(move |text| text.strip_prefix(key)?.strip_prefix(": "))
}

/// A field, summed over the call paths that end in these names.
pub fn total(report: &Report, tail: &[&str], field: &str) -> u64 {
    let paths = report.0["call_paths"].as_array().unwrap();
    let at = |index: &Value| index.as_u64().map(|index| index as usize);
    let ends_in_tail = |path: &&Value| {
        let upwards = std::iter::successors(Some(*path), |path| Some(&paths[at(&path["parent"])?]));
        let names = upwards.map(|path| {
            report.0["regions"][at(&path["region"]).unwrap()]["short_name"]
                .as_str()
                .unwrap()
        });
        names.take(tail.len()).eq(tail.iter().rev().copied())
    };
    paths
        .iter()
        .filter(ends_in_tail)
        .filter_map(|path| path[field].as_u64())
        .sum()
}

/// Where the report departs from the `counts` lines.
pub fn wrong_counts(report: &Report, source: &str) -> Vec<String> {
    let mut wrong = Vec::new();
    let mut compare = |tail: &[&str], field: &str, expected: u64| {
        let found = total(report, tail, field);
        if found != expected {
            wrong.push(format!("{tail:?} has {field} {found}, not {expected}"));
        }
    };
    let mut sums = [0; METRICS.len()];
    for line in comments(source, "counts") {
        let words = Vec::from_iter(line.split(' ').filter(|word| *word != ">"));
        let (tail, figures) = words.split_at(line.matches('>').count() + 1);
        if figures[0] != "*" {
            compare(tail, "visits", figures[0].parse().unwrap());
        }
        for (metric, sum) in METRICS.iter().zip(&mut sums) {
            let given = figures
                .iter()
                .find_map(|word| word.strip_prefix(metric)?.strip_prefix('='));
            let bytes = given.map_or(0, |text| text.parse().unwrap());
            compare(tail, metric, bytes);
            *sum += bytes;
        }
    }
    for (metric, sum) in METRICS.iter().zip(sums) {
        compare(&[], metric, sum);
    }
    wrong
}

fn wrong_messages(report: &Report, source: &str) -> Option<String> {
    let expected = BTreeSet::from_iter(comments(source, "messages").map(String::from));
    let pairs = report.0["communication"].as_array().unwrap();
    let describe = |p: &Value| {
        format!(
            "{} > {} {} {}",
            p["from"], p["to"], p["messages"], p["bytes"]
        )
    };
    let found = BTreeSet::from_iter(pairs.iter().map(describe));
    (!expected.is_empty() && found != expected).then(|| format!("messages {found:?}"))
}

/// Where the report of a whole run departs from the program's comments.
#[track_caller]
pub fn faults(report: &Report, source: &str) -> Vec<String> {
    assert_eq!(report.0["complete"], true);
    let ranks = report.0["ranks"].to_string();
    assert_eq!(comments(source, "ranks").next(), Some(&*ranks));
    let library = report.0["run"]["mpi_library"].as_str().unwrap();
    assert!(library.contains("MPI") || library.contains("MVAPICH"));
    let mut wrong = wrong_counts(report, source);
    wrong.extend(wrong_messages(report, source));
    wrong
}
