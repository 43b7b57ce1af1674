//! Estimates the size of a trace from a profile, and what a filter would save, by the rules of
//! `scorep-score`. Sizes are those of OTF2's largest records, with a timestamp each.

use std::collections::BTreeMap;

use rsinst_model::{Filtering, Kind, Profile, Region, RegionId, Role, Setting, StandardMetric};

use crate::ratio;

const MEBIBYTE: u64 = 1 << 20;
/// The least buffer that Score-P needs, and what it needs besides for each thread.
const BUFFER_CHUNK: u64 = 2 * MEBIBYTE;
/// A sample of the call stack: timestamp, record header, context, unwinding distance and source.
const BYTES_PER_HIT: u64 = 9 + 2 + 5 + 5 + 2;

/// The bytes that a call of a point-to-point function adds. A request's completion is included.
#[rustfmt::skip]
const MESSAGE_BYTES: &[(u64, &[&str])] = &[
    (35, &["Send", "Bsend", "Rsend", "Ssend", "Recv", "Mrecv"]),
    (70, &["Sendrecv", "Sendrecv_replace"]),
    (63, &["Isend", "Ibsend", "Irsend", "Issend", "Irecv", "Imrecv"]),
    (126, &["Isendrecv", "Isendrecv_replace"]),
];

/// What some regions would put into a trace.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    /// The bytes of the process that has most.
    pub max_buffer: u64,
    pub total_bytes: u64,
    pub visits: u64,
    pub hits: u64,
    /// Exclusive time.
    pub time: f64,
}

impl Load {
    /// In microseconds.
    pub fn time_per_visit(&self) -> f64 {
        ratio(self.time * 1e6, self.visits as f64)
    }

    /// Adds what was recorded in the same process.
    fn add(&mut self, other: &Self) {
        self.total_bytes = self.total_bytes.saturating_add(other.total_bytes);
        self.visits = self.visits.saturating_add(other.visits);
        self.hits = self.hits.saturating_add(other.hits);
        self.time += other.time;
    }

    /// Adds the whole of another process.
    fn add_process(&mut self, other: &Self) {
        self.add(other);
        self.max_buffer = self.max_buffer.max(other.total_bytes);
    }
}

pub struct RegionScore {
    pub id: RegionId,
    /// `USR`, `COM`, `MPI`, …
    pub group: &'static str,
    pub can_be_filtered: bool,
    pub is_filtered: bool,
    pub load: Load,
}

/// The regions of a group, or of `ALL`, that a row sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Whole,
    Kept,
    Removed,
}

pub struct Score {
    /// One for each of the profile's regions.
    pub regions: Vec<RegionScore>,
    pub groups: BTreeMap<(&'static str, Part), Load>,
    pub has_hits: bool,
    most_threads: u64,
}

impl Score {
    /// `counters` are the hardware counters that the trace is to have.
    pub fn of(profile: &Profile, counters: u32, excludes: &dyn Fn(&Region) -> bool) -> Self {
        let threads = profile
            .processes
            .iter()
            .map(|process| process.threads.len());
        // Only samples that were asked for go into a trace. Without the others, the time of a
        // function without a probe is its caller's.
        let probed = profile.probed_paths();
        let mut settings = profile.run.settings.iter();
        let is_asked_for = settings.any(|entry| Setting::Events.value_in(entry).is_some());
        let is_beside_probes =
            profile.sampling().is_some() && !is_asked_for && !profile.run.builds.is_empty();
        let hits = (profile.metric_named(StandardMetric::Hits)).filter(|_| !is_beside_probes);
        let mut score = Self {
            regions: classify(profile, excludes),
            groups: BTreeMap::new(),
            has_hits: hits.is_some(),
            most_threads: threads.max().unwrap_or(0) as u64,
        };
        let sizes = profile.regions.iter();
        let sizes: Vec<_> = sizes
            .map(|r| bytes_per_visit(r, profile.regions.len(), counters))
            .collect();
        for process in &profile.processes {
            let mut loads = BTreeMap::<RegionId, Load>::new();
            for cell in process.threads.iter().flat_map(|thread| &thread.cells) {
                let path = probed[cell.path.index()].filter(|_| is_beside_probes);
                let region = profile.tree[path.unwrap_or(cell.path)].region;
                loads.entry(region).or_default().add(&Load {
                    total_bytes: cell.visits.saturating_mul(sizes[region.index()]),
                    visits: cell.visits,
                    time: cell.time,
                    ..Load::default()
                });
            }
            for value in process.threads.iter().flat_map(|thread| &thread.values) {
                if let Some(path) = value.path.filter(|_| Some(value.metric) == hits) {
                    loads
                        .entry(profile.tree[path].region)
                        .or_default()
                        .add(&Load {
                            total_bytes: (value.amount as u64).saturating_mul(BYTES_PER_HIT),
                            hits: value.amount as u64,
                            ..Load::default()
                        });
                }
            }
            score.add_process(&loads);
        }
        score
    }

    fn add_process(&mut self, loads: &BTreeMap<RegionId, Load>) {
        let mut groups = BTreeMap::<_, Load>::new();
        for (id, load) in loads {
            let region = &mut self.regions[id.index()];
            region.load.add_process(load);
            let part = if region.is_filtered {
                Part::Removed
            } else {
                Part::Kept
            };
            for group in ["ALL", region.group] {
                groups.entry((group, Part::Whole)).or_default().add(load);
                groups.entry((group, part)).or_default().add(load);
            }
        }
        for (key, load) in groups {
            self.groups.entry(key).or_default().add_process(&load);
        }
    }

    pub fn all(&self, part: Part) -> Load {
        self.groups.get(&("ALL", part)).copied().unwrap_or_default()
    }

    /// The memory with which a process could trace what the filter keeps without flushing.
    pub fn memory(&self) -> u64 {
        let buffer = self.all(Part::Kept).max_buffer.max(BUFFER_CHUNK);
        buffer.saturating_add(BUFFER_CHUNK * self.most_threads)
    }

    /// The regions for a new filter: those that meet the criteria, and those already filtered.
    pub fn worth_filtering(&self, criteria: &Criteria) -> impl Iterator<Item = &RegionScore> {
        let largest = self.all(Part::Whole).max_buffer as f64;
        let meets = move |region: &RegionScore| {
            let (load, buffer) = (&region.load, region.load.max_buffer as f64);
            criteria.groups.contains(&region.group)
                && load.visits >= criteria.visits.max(1)
                && buffer * 100.0 >= criteria.buffer_percent * largest
                && buffer >= criteria.buffer_mebibytes * MEBIBYTE as f64
                && load.time_per_visit() <= criteria.microseconds_per_visit
        };
        self.regions
            .iter()
            .filter(move |region| region.is_filtered || meets(region))
    }
}

/// What a region must meet, all of it, to be put into a generated filter.
#[derive(Clone, Debug, PartialEq)]
pub struct Criteria {
    pub groups: &'static [&'static str],
    pub buffer_percent: f64,
    pub buffer_mebibytes: f64,
    pub microseconds_per_visit: f64,
    pub visits: u64,
}

impl Default for Criteria {
    fn default() -> Self {
        Self {
            groups: &["USR"],
            buffer_percent: 1.0,
            buffer_mebibytes: 0.0,
            microseconds_per_visit: 1.0,
            visits: 0,
        }
    }
}

/// A region of the program is `COM` if it leads to a call of some paradigm, and otherwise `USR`.
fn classify(profile: &Profile, excludes: &dyn Fn(&Region) -> bool) -> Vec<RegionScore> {
    let mut path_leads = vec![false; profile.tree.len()];
    let mut region_leads = vec![false; profile.regions.len()];
    for (id, path) in profile.tree.iter().rev() {
        region_leads[path.region.index()] |= path_leads[id.index()];
        let region = profile.region(path.region);
        let is_call = region.traits().score_group.is_some() && region.kind != Kind::Measurement;
        if let Some(parent) = path.parent {
            path_leads[parent.index()] |= is_call || path_leads[id.index()];
        }
    }
    let scores = profile.regions.iter().enumerate().map(|(index, region)| {
        let group = region.traits().score_group;
        let can_be_filtered = group.is_none()
            || matches!(
                region.traits().filtering,
                Filtering::Function | Filtering::Scorep
            );
        let own_group = if region_leads[index] { "COM" } else { "USR" };
        RegionScore {
            id: RegionId::new(index),
            group: group.unwrap_or(own_group),
            can_be_filtered,
            is_filtered: can_be_filtered && excludes(region),
            load: Load::default(),
        }
    });
    scores.collect()
}

fn bytes_per_visit(region: &Region, defined: usize, counters: u32) -> u64 {
    // A sampled function is never entered: it costs only its hits.
    if region.kind == Kind::Measurement || region.role == Role::Sampling {
        return 0;
    }
    let enter_and_leave = match defined {
        ..=256 => 24,
        257..=65_536 => 26,
        _ => 28,
    };
    let counters = if counters > 0 {
        19 + 20 * u64::from(counters)
    } else {
        0
    };
    let parameters = region
        .parameters
        .iter()
        .map(|p| if p.numeric { 25 } else { 21 });
    let own_events = match region.kind {
        Kind::Mpi => mpi_bytes(region),
        _ if region.is_parallel() => 61,
        _ => 0,
    };
    enter_and_leave + counters + parameters.sum::<u64>() + own_events
}

fn mpi_bytes(region: &Region) -> u64 {
    let name = region
        .short_name
        .trim_start_matches("MPI_")
        .trim_end_matches("_c");
    let is_blocking = !name.starts_with('I') && !name.ends_with("_init");
    match region.role {
        Role::Barrier | Role::One2all | Role::All2one | Role::All2all | Role::OtherCollective
            if is_blocking =>
        {
            42
        }
        _ => MESSAGE_BYTES
            .iter()
            .find(|row| row.1.contains(&name))
            .map_or(0, |row| row.0),
    }
}
