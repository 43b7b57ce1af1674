//! Compares two sets of runs by call path, against the spread of their repeats.
//!
//! Sources change between the runs that people compare, so call paths are matched by names and
//! files, never by lines. Siblings with the same name are matched in the order of their lines.

use foldhash::HashMap;
use rsinst_model::{Kind, PathId, Profile, Region, RegionId, StandardMetric};

use crate::{Efficiencies, Shares, Summary, ratio, split, sum};

/// How much of a machine a run used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    /// Initial threads and OpenMP workers, of all processes together.
    pub threads: usize,
    /// Children do not count.
    pub processes: usize,
}

/// What is kept of a run, so that any number of them fit into memory.
#[derive(Clone, Debug)]
pub struct Digest {
    pub experiment: String,
    pub number: usize,
    pub complete: bool,
    pub size: Size,
    pub wall_time: f64,
    pub shares: Shares,
    pub efficiencies: Option<Efficiencies>,
    /// The parts of thread time and, if the run has wait states, the metrics of a trace.
    totals: Vec<(StandardMetric, f64)>,
    fingerprint: u64,
    /// Exclusive time and visits, by the aligner's call paths; those added later are missing.
    paths: Vec<(f64, u64)>,
    /// Of a run with samples: the exclusive times that its probes alone would have given.
    probed_times: Option<Vec<f64>>,
}

impl Digest {
    /// Whether both ran the same command at the same size, built with the same flags, to its end.
    pub fn repeats(&self, other: &Self) -> bool {
        (self.size, self.fingerprint) == (other.size, other.fingerprint)
            && self.complete
            && other.complete
    }

    /// Of a part of thread time or a metric of a trace; `None` if the run has none.
    pub fn total(&self, metric: StandardMetric) -> Option<f64> {
        Some(self.totals.iter().find(|total| total.0 == metric)?.1)
    }

    fn at(&self, path: PathId) -> (f64, u64) {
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
    let file = region.file.rsplit('/').next().unwrap_or_default();
    [region.kind.name(), name, file]
}

/// Gives the call paths of several runs one numbering.
#[derive(Default)]
pub struct Aligner {
    /// Only regions and a call tree. Lines are those of the last run that had the path.
    pub union: Profile,
    regions: HashMap<(Option<PathId>, [String; 3], usize), RegionId>,
}

impl Aligner {
    pub fn digest(&mut self, summary: &Summary) -> Digest {
        let profile = summary.profile;
        let aligned = self.align(profile);
        let mut paths = vec![(0.0, 0); self.union.tree.len()];
        for (path, totals) in aligned.iter().zip(&summary.paths) {
            paths[path.index()] = (totals.exclusive, totals.visits);
        }
        let probed_times = profile.sampling().map(|_| {
            let mut times = vec![0.0; paths.len()];
            for (own, probed) in profile.probed_paths().into_iter().enumerate() {
                let path = aligned[probed.map_or(own, PathId::index)];
                times[path.index()] += summary.paths[own].exclusive;
            }
            times
        });
        let parents = summary.processes().filter(|(process, _)| !process.is_child);
        let teams: Vec<_> = parents.map(|(_, all)| summary.team_size(all)).collect();
        let mut totals = split::totals(summary);
        if summary.metric(StandardMetric::MpiLatesender).is_some() {
            totals.extend(StandardMetric::traced().map(|metric| (metric, summary.total(metric))));
        }
        Digest {
            experiment: profile.run.experiment.clone(),
            number: profile.run.number,
            complete: profile.is_complete(),
            size: Size {
                threads: teams.iter().sum(),
                processes: teams.len(),
            },
            wall_time: profile.wall_time(),
            shares: summary.overall,
            efficiencies: Efficiencies::of(summary),
            totals,
            fingerprint: profile.run.fingerprint,
            paths,
            probed_times,
        }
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

        let mut aligned: Vec<PathId> = Vec::with_capacity(order.len());
        for (id, path) in profile.tree.iter() {
            let region = profile.region(path.region);
            let parent = path.parent.map(|parent| aligned[parent.index()]);
            let key = (
                parent,
                identity(region).map(String::from),
                ordinals[id.index()],
            );
            let regions = &mut self.union.regions;
            let shared = *self.regions.entry(key).or_insert_with(|| {
                regions.push(Region::default());
                RegionId::new(regions.len() - 1)
            });
            let kept = &mut regions[shared.index()];
            *kept = Region {
                fidelity: kept.fidelity.max(region.fidelity),
                ..region.clone()
            };
            aligned.push(self.union.tree.child(parent, shared));
        }
        aligned
    }
}

/// A figure from one run, or from several repeats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub mean: f64,
    /// The standard deviation, if there were repeats.
    pub deviation: Option<f64>,
    pub runs: usize,
}

impl Estimate {
    pub fn of(runs: &[Digest], figure: impl Fn(&Digest) -> f64) -> Self {
        let mean = ratio(sum(runs.iter().map(&figure)), runs.len() as f64);
        let squares = sum(runs.iter().map(|run| (figure(run) - mean).powi(2)));
        Self {
            mean,
            deviation: (runs.len() > 1).then(|| (squares / (runs.len() - 1) as f64).sqrt()),
            runs: runs.len(),
        }
    }
}

/// A figure before and after.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    pub before: Estimate,
    pub after: Estimate,
}

impl Change {
    pub fn difference(&self) -> f64 {
        self.after.mean - self.before.mean
    }

    /// The difference as a share of what was before, if anything was.
    pub fn relative(&self) -> Option<f64> {
        (self.before.mean != 0.0).then(|| self.difference() / self.before.mean)
    }

    /// Twice the standard error of the difference, if either side was repeated. A side without
    /// repeats is taken to vary as the other does.
    pub fn noise(&self) -> Option<f64> {
        let variance = |own: Estimate, other: Estimate| {
            Some(own.deviation.or(other.deviation)?.powi(2) / own.runs as f64)
        };
        Some(2.0 * (variance(self.before, self.after)? + variance(self.after, self.before)?).sqrt())
    }

    /// Whether the repeats vary so much that the difference may be chance.
    pub fn is_within_spread(&self) -> bool {
        self.noise()
            .is_some_and(|noise| self.difference().abs() <= noise)
    }
}

/// What became of one call path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PathChange {
    /// In [`Aligner::union`].
    pub path: PathId,
    /// Exclusive time, over all threads.
    pub time: Change,
    pub visits: Change,
}

/// Two sets of runs, side by side.
pub struct Comparison<'a> {
    pub union: &'a Profile,
    pub before: &'a [Digest],
    pub after: &'a [Digest],
}

impl Comparison<'_> {
    pub fn change(&self, figure: impl Fn(&Digest) -> f64) -> Change {
        Change {
            before: Estimate::of(self.before, &figure),
            after: Estimate::of(self.after, &figure),
        }
    }

    /// The metrics of a trace analysis, if every run has them.
    pub fn traced(&self) -> Vec<(StandardMetric, Change)> {
        let runs = || self.before.iter().chain(self.after);
        let common = StandardMetric::traced().filter(|&m| runs().all(|run| run.total(m).is_some()));
        common.map(|metric| (metric, self.total(metric))).collect()
    }

    /// Of a part of thread time or a metric of a trace.
    pub fn total(&self, metric: StandardMetric) -> Change {
        self.change(|run| run.total(metric).unwrap_or(0.0))
    }

    pub fn wall_time(&self) -> Change {
        self.change(|run| run.wall_time)
    }

    /// Whether only some runs have samples, so that just the probed regions can be compared.
    pub fn is_of_probes(&self) -> bool {
        let runs = || self.before.iter().chain(self.after);
        runs().any(|run| run.probed_times.is_some()) && runs().any(|run| run.probed_times.is_none())
    }

    /// The call paths that either side took, those whose time changed most first.
    pub fn paths(&self) -> Vec<PathChange> {
        let is_of_probes = self.is_of_probes();
        let time = |run: &Digest, path: PathId| match &run.probed_times {
            Some(times) if is_of_probes => times.get(path.index()).copied().unwrap_or(0.0),
            _ => run.at(path).0,
        };
        let changes = self.union.tree.iter().map(|(path, _)| PathChange {
            path,
            time: self.change(|run| time(run, path)),
            visits: self.change(|run| run.at(path).1 as f64),
        });
        let taken = |c: &Change| c.before.mean > 0.0 || c.after.mean > 0.0;
        let mut changes: Vec<_> = changes
            .filter(|c| taken(&c.time) || taken(&c.visits))
            .collect();
        let size = |change: &PathChange| change.time.difference().abs();
        changes.sort_by(|a, b| size(b).total_cmp(&size(a)));
        changes
    }

    /// Why the later runs fail a gate that allows the wall time to grow by the share `limit`.
    pub fn failure(&self, limit: f64) -> Option<GateFailure<'_>> {
        let complete = |runs: &[Digest]| runs.iter().all(|run| run.complete);
        if complete(self.before) && !complete(self.after) {
            return Some(GateFailure::Incomplete);
        }
        let mut runs = self.before.iter().chain(self.after);
        if let Some(untimed) = runs.find(|run| run.wall_time == 0.0) {
            return Some(GateFailure::Untimed(untimed));
        }
        let wall = self.wall_time();
        let growth = wall.relative().filter(|&growth| growth > limit)?;
        (!wall.is_within_spread()).then_some(GateFailure::Slower { growth, limit })
    }
}

pub enum GateFailure<'a> {
    /// A later run is incomplete, while the earlier ones are not.
    Incomplete,
    Untimed(&'a Digest),
    Slower {
        growth: f64,
        limit: f64,
    },
}
