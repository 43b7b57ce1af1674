//! Looks for signs of a faulty measurement, as `cube_sanity` does.

use std::collections::BTreeMap;

use rsinst_model::{Aggregation, Fidelity, Location, MetricId, Origin, PathId, Profile, Region};

use crate::{Summary, sum};

/// How many offenders of one check are kept.
const MOST_EXAMPLES: usize = 10;
/// A negative value above this is rounding.
const ROUNDING: f64 = -1e-9;

/// By this share and these seconds, sums may exceed their wholes: clocks are calibrated, and
/// estimates come from samples.
const SLACK: (f64, f64) = (0.02, 0.02);

/// Which checks to run besides those of names.
#[derive(Clone, Copy)]
pub struct Extent<'a> {
    pub lines: bool,
    pub negative_inclusive: bool,
    pub negative_exclusive: bool,
    /// The filter that the measurement should have obeyed.
    pub excludes: Option<&'a dyn Fn(&Region) -> bool>,
}

/// What a check looks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    EmptyName,
    UnknownName,
    AnonymousName,
    TruncatedName,
    NoFile,
    BadLines,
    Unfiltered,
    NegativeInclusive,
    NegativeExclusive,
    Outlives,
    ExceedsWhole,
}

pub enum Offender<'a> {
    Region(&'a Region),
    Value {
        metric: &'a str,
        value: f64,
        region: &'a Region,
        /// Its rank or, without one, its index.
        process: usize,
        thread: usize,
    },
    /// A thread, by its location, with more time than its process has lived.
    Thread {
        location: usize,
        time: f64,
        lived: f64,
    },
    /// A metric of time that is less than the sum of its parts.
    Whole {
        metric: String,
        total: f64,
        parts: f64,
    },
}

/// The outcome of one check.
pub struct Check<'a> {
    pub fault: Fault,
    pub offenders: usize,
    /// The first offenders.
    pub examples: Vec<Offender<'a>>,
}

impl<'a> Check<'a> {
    fn new(fault: Fault, mut all: impl Iterator<Item = Offender<'a>>) -> Self {
        let examples = Vec::from_iter(all.by_ref().take(MOST_EXAMPLES));
        Self {
            fault,
            offenders: examples.len() + all.count(),
            examples,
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

type RegionRule = (Fault, fn(&Region) -> bool);

#[rustfmt::skip]
const REGION_RULES: [RegionRule; 5] = [
    (Fault::EmptyName, |r| r.name.trim().is_empty()),
    (Fault::UnknownName, |r| r.name.eq_ignore_ascii_case("unknown")),
    (Fault::AnonymousName, is_anonymous),
    (Fault::TruncatedName, |r| r.name == "TRUNCATED" || r.name.ends_with("...")),
    (Fault::NoFile, |r| has_source(r) && r.file.is_empty()),
];

pub fn check<'a>(profile: &'a Profile, extent: Extent) -> Vec<Check<'a>> {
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
    let of_regions = |fault, offends: &dyn Fn(&Region) -> bool| {
        let regions = profile.regions.iter().zip(&is_called);
        let offenders = regions.filter(|&(region, &called)| called && offends(region));
        Check::new(fault, offenders.map(|pair| Offender::Region(pair.0)))
    };
    let of_values = |fault| Check::new(fault, negative_values(profile, fault));
    let chosen = [
        (extent.lines).then(|| of_regions(Fault::BadLines, &has_bad_lines)),
        (extent.excludes).map(|rule| of_regions(Fault::Unfiltered, rule)),
        (extent.negative_inclusive).then(|| of_values(Fault::NegativeInclusive)),
        (extent.negative_exclusive).then(|| of_values(Fault::NegativeExclusive)),
    ];
    let always = REGION_RULES.map(|(fault, rule)| Some(of_regions(fault, &rule)));
    let summary = Summary::of(profile);
    let sums = [
        Check::new(Fault::Outlives, outliving(&summary).into_iter()),
        Check::new(Fault::ExceedsWhole, exceeded(&summary).into_iter()),
    ];
    let all = always.into_iter().chain(chosen).flatten();
    all.chain(sums).collect()
}

fn exceeds(part: f64, whole: f64) -> bool {
    part > whole + whole.abs() * SLACK.0 + SLACK.1
}

/// With their idle time. Threads that share a seat are charged as one.
fn outliving(summary: &Summary) -> Vec<Offender<'static>> {
    let mut found = Vec::new();
    for (process, locations) in summary.processes().filter(|p| p.0.duration > 0.0) {
        let times = locations.map(|location| (location, summary.shares[location].total()));
        let lived = process.duration;
        let offenders = times.filter(|&(_, time)| exceeds(time, lived));
        found.extend(offenders.map(|(location, time)| Offender::Thread {
            location,
            time,
            lived,
        }));
    }
    found
}

fn exceeded(summary: &Summary) -> Vec<Offender<'static>> {
    let times = || summary.metrics.iter().filter(|metric| metric.unit == "sec");
    let offenders = times().filter_map(|whole| {
        let children = times().filter(|part| part.parent.as_ref() == Some(&whole.name));
        let (total, parts) = (whole.value?, sum(children.filter_map(|part| part.value)));
        (parts > 0.0 && exceeds(parts, total)).then(|| Offender::Whole {
            metric: whole.name.clone(),
            total,
            parts,
        })
    });
    offenders.collect()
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

/// The negative values of one thread, callees before their callers.
fn negative_in(profile: &Profile, thread: &Location, inclusive: bool) -> Vec<(Key, f64)> {
    let (values, mut found) = (thread_values(profile, thread), Vec::new());
    if values.iter().all(|(_, value)| *value >= ROUNDING) {
        return found;
    }
    let mut pending = BTreeMap::<Key, f64>::new();
    for (key, value) in values {
        *pending.entry(key).or_default() += value;
    }
    while let Some(((path, metric), value)) = pending.pop_last() {
        if let Some(parent) = profile.tree[path].parent.filter(|_| inclusive) {
            *pending.entry((parent, metric)).or_default() += value;
        }
        found.extend((value < ROUNDING).then_some(((path, metric), value)));
    }
    found
}

fn negative_values(profile: &Profile, fault: Fault) -> impl Iterator<Item = Offender<'_>> {
    let threads = profile.processes.iter().zip(0..).flat_map(|(process, at)| {
        let number = process.own_rank().map_or(at, |rank| rank as usize);
        process.threads.iter().zip(0..).map(move |t| (number, t))
    });
    threads.flat_map(move |(process, (location, thread))| {
        let found = negative_in(profile, location, fault == Fault::NegativeInclusive).into_iter();
        found.map(move |((path, metric), value)| Offender::Value {
            metric: metric.map_or("time", |id| &profile.metrics[id.index()].name),
            value,
            region: profile.region_at(path),
            process,
            thread,
        })
    })
}
