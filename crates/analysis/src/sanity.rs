//! Looks for signs of a faulty measurement, as `cube_sanity` does.

use std::collections::BTreeMap;

use rsinst_model::{Aggregation, Fidelity, Location, MetricId, Origin, PathId, Profile, Region};

/// How many offenders of one check are described.
const MOST_EXAMPLES: usize = 10;
/// A negative value above this is rounding.
const ROUNDING: f64 = -1e-9;

/// Which checks to run besides those of names.
#[derive(Clone, Copy)]
pub struct Extent<'a> {
    pub lines: bool,
    pub negative_inclusive: bool,
    pub negative_exclusive: bool,
    /// The filter that the measurement should have obeyed.
    pub excludes: Option<&'a dyn Fn(&Region) -> bool>,
}

/// The outcome of one check.
pub struct Check {
    /// What holds if it passes.
    pub claim: &'static str,
    /// Whether a failure puts figures in doubt, rather than only names and places.
    pub is_serious: bool,
    pub offenders: usize,
    /// The first offenders.
    pub examples: Vec<String>,
}

impl Check {
    fn new(claim: &'static str, is_serious: bool) -> Self {
        Self {
            claim,
            is_serious,
            offenders: 0,
            examples: Vec::new(),
        }
    }

    fn fail(&mut self, describe: impl FnOnce() -> String) {
        self.offenders += 1;
        if self.examples.len() < MOST_EXAMPLES {
            self.examples.push(describe());
        }
    }
}

/// Whether a region is a piece of the program's source, rather than a library's call.
fn has_source(region: &Region) -> bool {
    matches!(region.traits().origin, Origin::Program | Origin::Construct)
}

fn is_anonymous(region: &Region) -> bool {
    let name = region.name.to_lowercase();
    let scopes = ["(anonymous namespace)", "{anonymous}"];
    let name = scopes
        .iter()
        .fold(name, |name, scope| name.replace(scope, ""));
    name.split(|c: char| !c.is_alphanumeric() && c != '_')
        .any(|word| word == "anonymous")
}

fn has_bad_lines(region: &Region) -> bool {
    let is_unknown = region.line == 0 && has_source(region);
    is_unknown || (1..region.line).contains(&region.end_line)
}

type RegionRule = (&'static str, fn(&Region) -> bool);

#[rustfmt::skip]
const REGION_RULES: [RegionRule; 5] = [
    ("no region name is empty", |r| r.name.trim().is_empty()),
    ("no region is UNKNOWN", |r| r.name.eq_ignore_ascii_case("unknown")),
    ("no region is anonymous", is_anonymous),
    ("no region name is truncated", |r| r.name == "TRUNCATED" || r.name.ends_with("...")),
    ("regions of the program name their file", |r| has_source(r) && r.file.is_empty()),
];

pub fn check(profile: &Profile, extent: Extent) -> Vec<Check> {
    let mut is_called = vec![false; profile.regions.len()];
    for (_, path) in profile.tree.iter() {
        is_called[path.region.index()] = true;
    }
    // A function that only stacks show may be a library's, and its source is nobody's fault.
    let mut has_visits = vec![false; profile.regions.len()];
    for cell in profile.locations().flat_map(|location| &location.cells) {
        has_visits[profile.tree[cell.path].region.index()] |= cell.visits > 0;
    }
    for (index, region) in profile.regions.iter().enumerate() {
        is_called[index] &= has_visits[index] || region.fidelity != Fidelity::Sampled;
    }
    let of_regions = |claim, is_serious, offends: &dyn Fn(&Region) -> bool| {
        let mut check = Check::new(claim, is_serious);
        let called = profile
            .regions
            .iter()
            .zip(&is_called)
            .filter(|pair| *pair.1);
        for (region, _) in called.filter(|(region, _)| offends(region)) {
            check.fail(|| describe(region));
        }
        check
    };
    let rules = REGION_RULES.iter();
    let mut checks: Vec<_> = rules
        .map(|(claim, rule)| of_regions(claim, false, rule))
        .collect();
    if extent.lines {
        checks.push(of_regions(
            "line numbers are known and in order",
            false,
            &has_bad_lines,
        ));
    }
    if let Some(excludes) = extent.excludes {
        checks.push(of_regions(
            "no region that the filter excludes was measured",
            true,
            excludes,
        ));
    }
    if extent.negative_inclusive {
        checks.push(negative_values(
            profile,
            "no inclusive value is negative",
            true,
        ));
    }
    if extent.negative_exclusive {
        checks.push(negative_values(
            profile,
            "no exclusive value is negative",
            false,
        ));
    }
    checks
}

fn describe(region: &Region) -> String {
    match (region.file.as_str(), region.line, region.end_line) {
        ("", ..) => format!("\"{}\"", region.name),
        (file, 0, _) => format!("\"{}\" in {file}", region.name),
        (file, line, 0) => format!("\"{}\" at {file}:{line}", region.name),
        (file, line, end) => format!("\"{}\" at {file}:{line}-{end}", region.name),
    }
}

/// A call path, and a metric or `None` for time.
type Key = (PathId, Option<MetricId>);

/// Only times, counts and bytes are checked: users' own metrics may well be negative, and the loss
/// by task migration always is.
fn thread_values(profile: &Profile, thread: &Location) -> Vec<(Key, f64)> {
    let times = thread
        .cells
        .iter()
        .map(|cell| ((cell.path, None), cell.time));
    let others = thread.values.iter().filter_map(|value| {
        let metric = &profile.metrics[value.metric.index()];
        let is_amount = matches!(metric.unit.as_str(), "sec" | "occ" | "bytes" | "#")
            && metric.aggregation == Aggregation::Sum
            && metric.name != "task_migration_loss";
        is_amount.then_some(((value.path?, Some(value.metric)), value.amount))
    });
    times.chain(others).collect()
}

fn negative_values(profile: &Profile, claim: &'static str, inclusive: bool) -> Check {
    let mut check = Check::new(claim, true);
    for (position, process) in profile.processes.iter().enumerate() {
        for (index, thread) in process.threads.iter().enumerate() {
            let values = thread_values(profile, thread);
            if values.iter().all(|(_, value)| *value >= ROUNDING) {
                continue;
            }
            let mut pending = BTreeMap::<Key, f64>::new();
            for (key, value) in values {
                *pending.entry(key).or_default() += value;
            }
            while let Some(((path, metric), value)) = pending.pop_last() {
                if let Some(parent) = profile.tree[path].parent.filter(|_| inclusive) {
                    *pending.entry((parent, metric)).or_default() += value;
                }
                if value < ROUNDING {
                    let metric = metric.map_or("time", |id| &profile.metrics[id.index()].name);
                    let region = &profile.region_at(path).name;
                    let process = process.own_rank().map_or(position, |rank| rank as usize);
                    let place = || format!("\"{region}\", process {process}, thread {index}");
                    check.fail(|| format!("{metric} is {value} in {}", place()));
                }
            }
        }
    }
    check
}
