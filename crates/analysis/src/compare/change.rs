//! Compares two sets of runs by call path, against the spread of their repeats.

use rsinst_model::{PathId, Profile, StandardMetric};

use super::{Digest, Failure};
use crate::{ratio, sum};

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
    /// In [`super::Aligner::union`].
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
    /// Of each side: the repeats that failed, and so are in no mean.
    pub failed: [&'a [Digest]; 2],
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
        // An earlier side that has been run again since is sound.
        let mut runs = self.after.iter().chain(self.failed[1]).chain(self.before);
        if let Some((run, cause)) = runs.find_map(|run| Some((run, run.failure?))) {
            return Some(GateFailure::Failed(run, cause));
        }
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
    Failed(&'a Digest, Failure),
    /// A later run is incomplete, while the earlier ones are not.
    Incomplete,
    Untimed(&'a Digest),
    Slower {
        growth: f64,
        limit: f64,
    },
}
