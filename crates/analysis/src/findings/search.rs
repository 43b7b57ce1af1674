//! What the rules share: the run, the limits, and the findings so far.

use rsinst_model::files::is_programs_own;
use rsinst_model::{Kind, PathId, Profile, Region, RegionId, Role, StandardMetric};

use super::finding::{Calls, Evidence, Finding, Place};
use crate::{Places, Spread, Summary, ratio, source_of};

pub const MOST_FINDINGS: usize = 5;
/// A smaller gain is not worth the reader's attention: as a share of thread time,
const LEAST_SHARE: f64 = 0.05;
/// and in seconds for each thread.
const LEAST_SECONDS: f64 = 0.01;
/// Work is uneven from this multiple of the mean on.
pub const UNEVEN: f64 = 1.15;
/// Fewer visits or messages than this are not "many".
pub const MANY: u64 = 1000;

pub struct Search<'a> {
    pub summary: &'a Summary<'a>,
    pub places: &'a Places<'a>,
    /// For each region.
    pub spreads: &'a [Spread],
    /// Initial threads and workers' seats, of all processes.
    pub threads: usize,
    /// The thread time that shares are of.
    whole: f64,
    /// For each region, whether it is the parallel half of a combined directive.
    combined: Vec<bool>,
    pub found: Vec<Finding>,
}

impl<'a> Search<'a> {
    pub fn new(summary: &'a Summary<'a>, places: &'a Places<'a>, spreads: &'a [Spread]) -> Self {
        let teams = summary.processes().map(|(_, all)| summary.team_size(all));
        Self {
            summary,
            places,
            spreads,
            threads: teams.sum(),
            whole: crate::resources::whole_time(summary),
            combined: combined_regions(summary.profile),
            found: Vec::new(),
        }
    }

    pub fn share(&self, seconds: f64) -> f64 {
        ratio(seconds, self.whole)
    }

    pub fn matters(&self, seconds: f64) -> bool {
        self.share(seconds) >= LEAST_SHARE && seconds >= LEAST_SECONDS * self.threads as f64
    }

    /// Adds a finding if its gain in `seconds` matters, and returns whether it does.
    pub fn report(&mut self, seconds: f64, path: PathId, evidence: Evidence) -> bool {
        if self.matters(seconds) {
            self.found.push(Finding {
                seconds,
                share: self.share(seconds).min(1.0),
                place: self.place(path),
                evidence,
            });
        }
        self.matters(seconds)
    }

    pub fn paths(&self) -> impl Iterator<Item = PathId> + Clone + use<> {
        (0..self.summary.paths.len()).map(PathId::new)
    }

    pub fn region(&self, path: PathId) -> &'a Region {
        self.summary.profile.region_at(path)
    }

    pub fn region_id(&self, path: PathId) -> RegionId {
        self.summary.profile.tree[path].region
    }

    /// Whether a region's own time belongs to one of these metrics.
    pub fn region_is_in(&self, region: RegionId, metrics: &[StandardMetric]) -> bool {
        let own = self.summary.time_metrics[region.index()];
        metrics.iter().any(|&metric| own.is_within(metric))
    }

    /// The same of a call path.
    pub fn is_in(&self, path: PathId, metrics: &[StandardMetric]) -> bool {
        self.region_is_in(self.region_id(path), metrics)
    }

    pub fn paths_in(&self, metrics: &[StandardMetric]) -> Vec<PathId> {
        Vec::from_iter(self.paths().filter(|&path| self.is_in(path, metrics)))
    }

    /// Whether a region's own time is that of starting threads, since its work is all in its loop.
    pub fn only_forks(&self, region: RegionId) -> bool {
        self.combined[region.index()]
    }

    /// A call path's exclusive time.
    pub fn time(&self, path: PathId) -> f64 {
        self.summary.paths[path.index()].exclusive
    }

    /// The same with the time of the workers who idle meanwhile.
    pub fn cost(&self, path: PathId) -> f64 {
        self.time(path) + self.summary.idle.by_path[path.index()]
    }

    pub fn visits(&self, path: PathId) -> f64 {
        self.summary.paths[path.index()].visits as f64
    }

    /// A call path's exclusive value of a metric that is recorded.
    pub fn amount(&self, path: PathId, metric: StandardMetric) -> f64 {
        let id = self.summary.profile.metric_named(metric);
        self.summary.paths[path.index()].sum_of(id.as_slice())
    }

    /// The few regions of some metrics that take the most time: the hottest path and time of each.
    pub fn costliest(&self, metrics: &[StandardMetric]) -> Vec<(PathId, f64)> {
        let regions = self.summary.used_regions();
        let mut found: Vec<_> = regions
            .filter(|&(id, _)| self.region_is_in(id, metrics))
            .filter_map(|(id, totals)| Some((self.places.hottest_path(id)?, totals.exclusive)))
            .filter(|&(_, time)| self.matters(2.0 * time))
            .collect();
        found.sort_by(|a, b| b.1.total_cmp(&a.1));
        found.truncate(MOST_FINDINGS);
        found
    }

    pub fn place(&self, path: PathId) -> Place {
        if let Some(call) = self.summary.profile.calls.get(&path) {
            let site = call.caller;
            return Place { path, site };
        }
        let ancestry = || self.summary.profile.tree.ancestry(path);
        // Language libraries and their headers stand between the program and the C library.
        let is_below_library = matches!(self.region(path).kind, Kind::Io | Kind::Pthread);
        let own = ancestry()
            .take_while(|_| is_below_library)
            .find(|&path| is_programs_own(&self.region(path).file));
        let placed = || ancestry().find(|&path| !source_of(self.region(path)).is_empty());
        let site = own.or_else(placed).unwrap_or(path);
        Place { path, site }
    }
}

/// Some visits, from their `seconds` and `bytes` in all.
pub fn calls(count: u64, seconds: f64, bytes: f64) -> Calls {
    let [seconds, bytes] = [seconds, bytes].map(|all| ratio(all, count as f64));
    Calls {
        count,
        seconds,
        bytes,
    }
}

fn combined_regions(profile: &Profile) -> Vec<bool> {
    let mut combined = vec![false; profile.regions.len()];
    for (id, path) in profile.tree.iter() {
        let Some(parent) = path.parent else { continue };
        let (outer, inner) = (profile.region_at(parent), profile.region_at(id));
        if outer.is_parallel() && shares_work(inner) && outer.line == inner.line {
            combined[profile.tree[parent].region.index()] = true;
        }
    }
    combined
}

pub fn shares_work(region: &Region) -> bool {
    region.kind == Kind::Omp && matches!(region.role, Role::Loop | Role::Sections | Role::Workshare)
}
