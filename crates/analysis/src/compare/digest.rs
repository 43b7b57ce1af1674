//! What is kept of each run, with one numbering of all runs' call paths.
//!
//! Sources change between the runs that people compare, so call paths are matched by names and
//! files, never by lines. Siblings with the same name are matched in the order of their lines.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use rsinst_model::StandardMetric::{Comp, MpiInitExit, OmpIdleThreads};
use rsinst_model::files::file_name;
use rsinst_model::{Ending, Kind, PathId, Profile, Region, RegionId, StandardMetric};

use crate::resources::times_only_library_calls;
use crate::{Efficiencies, Efficiency, Selection, Summary, split, sum};

/// How much of a machine a run used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    /// Initial threads and OpenMP workers, of all processes together.
    pub threads: usize,
    /// Children do not count.
    pub processes: usize,
}

impl Size {
    pub fn of(summary: &Summary) -> Self {
        let parents = summary.processes().filter(|(process, _)| !process.is_child);
        let teams = Vec::from_iter(parents.map(|(_, all)| summary.team_size(all)));
        Self {
            threads: teams.iter().sum(),
            processes: teams.len(),
        }
    }
}

/// Why a run's time says nothing of the program's speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Status(u8),
    NoNormalEnd,
}

/// What is kept of a run, so that any number of them fit into memory.
#[derive(Clone, Debug)]
pub struct Digest {
    pub experiment: String,
    pub number: usize,
    pub label: Option<String>,
    pub build: Option<u64>,
    /// The command's words after the program.
    pub arguments: Vec<String>,
    pub complete: bool,
    pub exit_status: Option<u8>,
    pub failure: Option<Failure>,
    pub size: Size,
    /// Without `start_up`.
    pub wall_time: f64,
    /// What starting and ending MPI added to the wall time.
    pub start_up: f64,
    pub(super) efficiency: Option<Efficiency>,
    /// Equal for equal arguments, down to what is masked in them.
    pub(super) problem: u64,
    /// The parts of thread time and, if the run has wait states, the metrics of a trace.
    totals: Vec<(StandardMetric, f64)>,
    fingerprint: u64,
    /// Exclusive time and visits, by the aligner's call paths; those added later are missing.
    paths: Vec<(f64, u64)>,
    /// Of a run with samples: the exclusive times that its probes alone would have given.
    pub(super) probed_times: Option<Vec<f64>>,
    /// The most exclusive time of any thread, by the aligner's regions.
    slowest: Vec<f64>,
}

impl Digest {
    /// Whether both ran the same command and build at the same size.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.size, self.fingerprint) == (other.size, other.fingerprint) && self.is_of_build(other)
    }

    pub fn is_of_build(&self, other: &Self) -> bool {
        self.build == other.build
    }

    /// Whether it ran to its end, and succeeded.
    pub fn is_sound(&self) -> bool {
        self.complete && self.failure.is_none()
    }

    /// With idle threads.
    pub fn thread_time(&self) -> f64 {
        sum(split::parts().filter_map(|part| self.total(part)))
    }

    pub fn measured_time(&self) -> f64 {
        self.thread_time() - self.total(OmpIdleThreads).unwrap_or(0.0)
    }

    pub(super) fn computation(&self) -> f64 {
        self.total(Comp).unwrap_or(0.0)
    }

    pub(super) fn slowest(&self, region: usize) -> f64 {
        self.slowest.get(region).copied().unwrap_or_default()
    }

    /// Of a part of thread time or a metric of a trace; `None` if the run has none.
    pub fn total(&self, metric: StandardMetric) -> Option<f64> {
        Some(self.totals.iter().find(|total| total.0 == metric)?.1)
    }

    pub(super) fn at(&self, path: PathId) -> (f64, u64) {
        self.paths.get(path.index()).copied().unwrap_or_default()
    }
}

/// A region's kind, name and file name.
type Identity<'a> = [&'a str; 3];

fn identity(region: &Region) -> Identity<'_> {
    // Other tools put the line into a construct's long name.
    let name = match region.kind {
        Kind::Omp => &region.short_name,
        _ => &region.name,
    };
    let file = file_name(&region.file);
    [region.kind.name(), name, file]
}

/// Gives the call paths of several runs one numbering.
#[derive(Default)]
pub struct Aligner {
    /// Only regions and a call tree. Lines are those of the last run that had the path.
    pub union: Profile,
    path_regions: HashMap<(Option<PathId>, [String; 3], usize), RegionId>,
    /// Each region once, whoever calls it.
    pub(super) regions: Vec<Region>,
    /// Constructs have their line as well.
    region_numbers: HashMap<([String; 3], u32), usize>,
}

impl Aligner {
    pub fn digest(&mut self, summary: &Summary) -> Digest {
        let (profile, is_start_up) = (summary.profile, summary.paths_within(&[MpiInitExit]));
        let aligned = self.align(profile);
        let mut paths = vec![(0.0, 0); self.union.tree.len()];
        for (at, totals) in summary
            .paths
            .iter()
            .enumerate()
            .filter(|p| !is_start_up[p.0])
        {
            paths[aligned[at].index()] = (totals.exclusive, totals.visits);
        }
        let probed_times = profile.sampling().map(|_| {
            let mut times = vec![0.0; paths.len()];
            for (own, probed) in profile.probed_paths().into_iter().enumerate() {
                let path = aligned[probed.map_or(own, PathId::index)];
                times[path.index()] += paths[aligned[own].index()].0;
            }
            times
        });
        let first = profile.processes.first();
        let arguments = first.and_then(|p| p.command.get(1..)).unwrap_or_default();
        let wall_time = wall_time_without(profile, &is_start_up);
        let efficiencies = Efficiencies::of(summary).filter(|_| !times_only_library_calls(summary));
        Digest {
            experiment: profile.run.experiment.clone(),
            number: profile.run.number,
            label: profile.run.label().map(String::from),
            build: profile.run.build(),
            arguments: arguments.to_vec(),
            problem: FixedState::with_seed(0).hash_one((arguments, first.map(|p| &p.withheld))),
            complete: profile.is_complete(),
            exit_status: profile.exit_status(),
            failure: match profile.exit_status() {
                Some(status @ 1..) => Some(Failure::Status(status)),
                _ => (profile.ending() == Ending::Abnormal).then_some(Failure::NoNormalEnd),
            },
            size: Size::of(summary),
            wall_time,
            start_up: profile.wall_time() - wall_time,
            efficiency: efficiencies.map(|all| all.overall),
            slowest: self.slowest_times(summary, &is_start_up),
            totals: totals_without(summary, is_start_up),
            fingerprint: profile.run.fingerprint,
            paths,
            probed_times,
        }
    }

    fn slowest_times(&mut self, summary: &Summary, left_out: &[bool]) -> Vec<f64> {
        let profile = summary.profile;
        let mut numbers = vec![0; profile.regions.len()];
        for (id, _) in summary.used_regions() {
            let region = profile.region(id);
            let line = if region.is_of_directive() {
                region.line
            } else {
                0
            };
            let key = (identity(region).map(String::from), line);
            numbers[id.index()] = *self.region_numbers.entry(key).or_insert_with(|| {
                self.regions.push(region.clone());
                self.regions.len() - 1
            });
        }
        let (mut slowest, mut own) = (vec![0.0; self.regions.len()], HashMap::default());
        for thread in profile.locations() {
            let cells = thread.cells.iter();
            for cell in cells.filter(|cell| cell.time > 0.0 && !left_out[cell.path.index()]) {
                let number = numbers[profile.tree[cell.path].region.index()];
                *own.entry(number).or_insert(0.0) += cell.time;
            }
            for (number, time) in own.drain() {
                slowest[number] = f64::max(slowest[number], time);
            }
        }
        slowest
    }

    /// The union's path for each of the profile's.
    fn align(&mut self, profile: &Profile) -> Vec<PathId> {
        let group = |id: PathId| (profile.tree[id].parent, identity(profile.region_at(id)));
        let mut order: Vec<_> = profile.tree.iter().map(|(id, _)| id).collect();
        order.sort_by_key(|&id| (group(id), profile.region_at(id).line));
        let mut ordinals = vec![0; order.len()];
        for namesakes in order.chunk_by(|&a, &b| group(a) == group(b)) {
            for (ordinal, id) in namesakes.iter().enumerate() {
                ordinals[id.index()] = ordinal;
            }
        }

        profile.tree.top_down(|id, parent| {
            let region = profile.region_at(id);
            let key = (
                parent,
                identity(region).map(String::from),
                ordinals[id.index()],
            );
            let known = self.path_regions.entry(key);
            let shared = *known.or_insert_with(|| self.union.add_region(Region::default()));
            let kept = &mut self.union.regions[shared.index()];
            *kept = Region {
                fidelity: kept.fidelity.max(region.fidelity),
                ..region.clone()
            };
            self.union.tree.child(parent, shared)
        })
    }
}

/// A process that does not use MPI, such as a job script, is taken to wait for those that do.
fn wall_time_without(profile: &Profile, is_start_up: &[bool]) -> f64 {
    let start_ups = Vec::from_iter(profile.processes.iter().map(|process| {
        let cells = process.threads.iter().flat_map(|thread| &thread.cells);
        sum(cells
            .filter(|c| is_start_up[c.path.index()])
            .map(|c| c.time))
    }));
    let longest = start_ups.iter().copied().fold(0.0, f64::max);
    if longest == 0.0 {
        return profile.wall_time();
    }
    let all = profile.processes.iter().zip(start_ups);
    let rests = all.map(|(process, own)| process.duration - if own > 0.0 { own } else { longest });
    rests.fold(0.0, f64::max)
}

fn totals_without(summary: &Summary, is_start_up: Vec<bool>) -> Vec<(StandardMetric, f64)> {
    let mut totals = split::totals(summary);
    if summary.metric(StandardMetric::MpiLatesender).is_some() {
        totals.extend(StandardMetric::traced().map(|metric| (metric, summary.total(metric))));
    }
    if is_start_up.contains(&true) {
        let start_up = summary.metrics_within(&Selection {
            paths: Some(is_start_up),
            threads: None,
        });
        for (metric, total) in &mut totals {
            let own = start_up.iter().find(|own| own.name == metric.name());
            let rest = *total - own.and_then(|own| own.value).unwrap_or(0.0);
            // The two sums were taken in different orders.
            *total = if rest > 1e-12 * *total { rest } else { 0.0 };
        }
    }
    totals
}
