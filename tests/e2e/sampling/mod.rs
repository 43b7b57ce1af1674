//! Sampling, call stacks and counters, on programs whose use of the processor is known.

mod beside_probes;
mod events;
mod figures;
mod guest;
mod stacks;
mod symbols;

use serde_json::Value;

use crate::support::{Report, Scratch};

/// A folder with these files of `tests/programs/sampling`, in which `build` has run.
fn built(sources: &[&str], build: &str) -> Scratch {
    let scratch = Scratch::new();
    for source in ["burn.h"].iter().chain(sources) {
        scratch.copy(&format!("tests/programs/sampling/{source}"));
    }
    scratch.run(build);
    scratch
}

const BUILD_PLUGINS: &str =
    "for name in one two; do gcc -O2 -shared -fPIC -DNAME=$name plugin.c -o $name.so; done";

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(0.0)
}

fn metric(report: &Report, name: &str) -> f64 {
    number(&report.0["metrics"][name])
}

/// Each call path as `a > b > c`, with its figures.
fn paths(report: &Report) -> Vec<(String, &Value)> {
    let mut paths: Vec<(String, &Value)> = Vec::new();
    for path in report.0["call_paths"].as_array().unwrap() {
        let region = &report.0["regions"][number(&path["region"]) as usize];
        let name = region["short_name"].as_str().unwrap();
        let text = match path["parent"].as_u64() {
            Some(parent) => format!("{} > {name}", paths[parent as usize].0),
            None => name.into(),
        };
        paths.push((text, path));
    }
    paths
}

/// The sum of an exclusive figure over a call path, given from its root, and all below it.
#[track_caller]
fn below(report: &Report, top: &str, field: &str) -> f64 {
    let (all, deeper) = (paths(report), format!("{top} > "));
    let names = Vec::from_iter(all.iter().map(|(name, _)| name.as_str()));
    assert!(names.contains(&top), "no `{top}` in {names:#?}");
    let inside = all
        .iter()
        .filter(|(name, _)| name == top || name.starts_with(&deeper));
    inside.map(|(_, path)| number(&path[field])).sum()
}

#[track_caller]
fn assert_near(what: &str, found: f64, expected: f64, margin: f64) {
    assert!(
        (found - expected).abs() <= margin,
        "{what}: {found}, not {expected} within {margin}"
    );
}
