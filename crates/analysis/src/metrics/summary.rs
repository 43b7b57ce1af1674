//! The sums of a profile that all reports share, and the amounts behind them.

use std::ops::Range;

use rayon::prelude::*;
use rsinst_model::{Kind, Location, PathId, Process, Profile, RegionId, StandardMetric, Value};

use super::hierarchy::{self, MetricTotal};
use super::idle::{self, Idle};
use super::imbalance::Imbalance;
use super::parts::Parts;
use super::selection::Selection;
use super::shares::{Activity, Shares};
use super::totals::{self, Totals};
use crate::Cohort;

/// A profile with its sums. Its tables are indexed as the profile's are.
pub struct Summary<'a> {
    pub profile: &'a Profile,
    pub paths: Vec<Totals>,
    pub regions: Vec<Totals>,
    /// For each region, its innermost time metric.
    pub time_metrics: Vec<StandardMetric>,
    /// For each call path, what its exclusive time is.
    pub activities: Vec<Activity>,
    /// For each call path, the outermost parallel region that holds it or that it is.
    pub enclosing_parallel: Vec<Option<PathId>>,
    /// For each call path, whether its region is not already open above it.
    pub outermost: Vec<bool>,
    pub idle: Idle,
    pub cohort: Cohort,
    /// For each location.
    pub shares: Vec<Shares>,
    /// Over all locations.
    pub overall: Shares,
    /// Every metric, derived or stored; a parent precedes its children.
    pub metrics: Vec<MetricTotal>,
    pub(super) parts: Parts<'a>,
    imbalance: Imbalance,
    /// Each location, whether it is the initial thread of a process that is no child, and whether
    /// it is in the cohort.
    locations: Vec<(&'a Location, bool, bool)>,
}

impl<'a> Summary<'a> {
    pub fn of(profile: &'a Profile) -> Self {
        Self::with_idle_threads(profile, true)
    }

    /// As [`Self::of`], but idle-thread time can be left out. It always is when POSIX thread calls
    /// were measured, since threads then do not follow a master, and with a focus within teams.
    pub fn with_idle_threads(profile: &'a Profile, wanted: bool) -> Self {
        let time_metrics = Vec::from_iter(profile.regions.iter().map(|r| r.time_metric()));
        let of_paths = profile
            .tree
            .iter()
            .map(|(_, path)| time_metrics[path.region.index()]);
        let activities = Vec::from_iter(of_paths.map(Activity::from));
        let parts = Parts::of(profile, &time_metrics);
        let (enclosing_parallel, cohort) = (profile.enclosing_parallel(), Cohort::of(profile));
        let (paths, imbalance) = rayon::join(
            || totals::of_paths(profile),
            || Imbalance::of(profile, &cohort, &activities, &enclosing_parallel),
        );
        let outermost = totals::outermost_visits(profile);
        let regions = totals::of_regions(profile, &paths, &outermost);

        let mut described = profile.regions.iter().zip(&regions);
        let pthreads =
            described.any(|(region, sums)| region.kind == Kind::Pthread && sums.visits > 0);
        let within_teams = (profile.run.focus.as_ref()).is_some_and(|focus| focus.is_within_teams);
        let idle = Idle::of(
            profile,
            &enclosing_parallel,
            wanted && !pthreads && !within_teams,
        );
        let shares = shares(profile, &parts, &idle);
        let locations = profile.processes.iter().flat_map(|process| {
            let is_compared = cohort.has(process);
            let threads = process.threads.iter().enumerate();
            threads.map(move |(at, thread)| (thread, at == 0 && !process.is_child, is_compared))
        });

        let mut summary = Self {
            profile,
            imbalance,
            locations: locations.collect(),
            parts,
            paths,
            regions,
            time_metrics,
            activities,
            enclosing_parallel,
            outermost,
            idle,
            cohort,
            overall: Shares::sum(&shares),
            shares,
            metrics: Vec::new(),
        };
        summary.metrics = summary.metrics_within(&Selection::default());
        summary
    }

    /// As [`Self::metrics`], for a piece of the run.
    pub fn metrics_within(&self, selection: &Selection) -> Vec<MetricTotal> {
        let mut sums = vec![None; self.parts.count()];
        self.amounts(selection, &self.wanted(0..sums.len()), |part, _, amount| {
            sums[part] = Some(self.parts.aggregation(part).include(sums[part], amount));
        });
        hierarchy::totals(self.profile, &self.parts, &sums)
    }

    /// The metric with this unique name.
    pub fn metric(&self, name: impl AsRef<str>) -> Option<&MetricTotal> {
        self.metrics
            .iter()
            .find(|metric| metric.name == name.as_ref())
    }

    /// A metric's total; 0 if there is none.
    pub fn total(&self, name: impl AsRef<str>) -> f64 {
        self.metric(name).and_then(|m| m.value).unwrap_or(0.0)
    }

    /// The regions in or below which something was recorded.
    pub fn used_regions(&self) -> impl Iterator<Item = (RegionId, &Totals)> {
        let used = self
            .regions
            .iter()
            .enumerate()
            .filter(|(_, sums)| sums.used);
        used.map(|(index, sums)| (RegionId::new(index), sums))
    }

    /// Each process, with the place of its threads in the tables of locations.
    pub fn processes(&self) -> impl Iterator<Item = (&'a Process, Range<usize>)> + use<'a> {
        let mut end = 0;
        self.profile.processes.iter().map(move |process| {
            end += process.threads.len();
            (process, end - process.threads.len()..end)
        })
    }

    /// The initial thread and the seats of OpenMP workers, among the locations of one process.
    pub fn team_size(&self, locations: Range<usize>) -> usize {
        let opens_seat =
            |&(thread, location): &(usize, usize)| self.idle.opens_seat(thread, location);
        1 + locations.enumerate().filter(opens_seat).count()
    }

    /// For each call path, whether it lies in or below a region of one of these time metrics.
    pub fn paths_within(&self, metrics: &[StandardMetric]) -> Vec<bool> {
        let tree = &self.profile.tree;
        tree.within(|path| metrics.contains(&self.time_metrics[tree[path].region.index()]))
    }

    /// An estimate of the thread time that the probes added.
    pub fn overhead(&self) -> f64 {
        crate::sum(self.profile.locations().map(|location| location.overhead))
    }

    /// For each part, whether it is one of these.
    pub(super) fn wanted(&self, parts: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut wanted = vec![false; self.parts.count()];
        parts.into_iter().for_each(|part| wanted[part] = true);
        wanted
    }

    /// Gives the part, call path and amount of all that is wanted of one location.
    pub(super) fn amounts_of(
        &self,
        location: usize,
        wanted: &[bool],
        mut emit: impl FnMut(usize, Option<PathId>, f64),
    ) {
        let (parts, (thread, is_master, is_compared)) = (&self.parts, self.locations[location]);
        let mut emit = |part: usize, path, amount| {
            if wanted[part] {
                emit(part, path, amount);
            }
        };
        let needs_cells = (0..wanted.len()).any(|part| wanted[part] && parts.is_in_cells(part));
        if needs_cells {
            let cells = thread.cells.iter().map(|c| (c.path, c.visits, c.time));
            parts.divide(cells, [], &mut emit);
        }
        parts.divide([], thread.values.iter().copied(), &mut emit);

        let mut offer = |part: usize, times: &mut dyn Iterator<Item = (PathId, f64)>| {
            if wanted[part] {
                times.for_each(|(path, time)| emit(part, Some(path), time));
            }
        };
        if is_compared {
            offer(parts.above_mean(), &mut self.imbalance.above(thread));
            offer(
                parts.below_mean(),
                &mut self.imbalance.below(thread, is_master),
            );
        }
        if let Some((master, missed)) = self.idle.charges.get(&location) {
            let (master, [serial, left_out]) = (self.locations[*master].0, parts.idle());
            offer(
                serial,
                &mut idle::serial_times(master, &self.enclosing_parallel),
            );
            offer(left_out, &mut missed.iter().copied());
        }
    }

    /// As [`Self::amounts_of`], for a selection. The amounts of all threads come from their sums.
    pub(super) fn amounts(
        &self,
        selection: &Selection,
        wanted: &[bool],
        mut emit: impl FnMut(usize, Option<PathId>, f64),
    ) {
        let mut emit = |part: usize, path, amount| {
            if wanted[part] && selection.has_path(path) {
                emit(part, path, amount);
            }
        };
        if selection.threads.is_some() {
            let chosen = (0..self.locations.len()).filter(|&at| selection.has_thread(at));
            return chosen.for_each(|at| self.amounts_of(at, wanted, &mut emit));
        }
        let (parts, idle) = (&self.parts, self.parts.idle());
        for (at, totals) in self.paths.iter().enumerate() {
            let (id, path) = (PathId::new(at), Some(PathId::new(at)));
            let values = totals.values.iter().map(|(&metric, &amount)| Value {
                path,
                metric,
                amount,
            });
            parts.divide([(id, totals.visits, totals.exclusive)], values, &mut emit);
            emit(parts.above_mean(), path, self.imbalance.by_path[at]);
            emit(parts.below_mean(), path, self.imbalance.by_path[at]);
            let is_parallel = self.enclosing_parallel[at].is_some();
            emit(idle[usize::from(is_parallel)], path, self.idle.by_path[at]);
        }
        let values = self.profile.locations().flat_map(|thread| &thread.values);
        parts.divide([], values.filter(|v| v.path.is_none()).copied(), emit);
    }
}

fn shares(profile: &Profile, parts: &Parts, idle: &Idle) -> Vec<Shares> {
    let activities = Vec::from_iter(parts.times.iter().copied().map(Activity::from));
    let locations = Vec::from_iter(profile.locations());
    let shares = (locations.par_iter().zip(&idle.by_location)).map(|(thread, &idle)| {
        let mut times = [0.0; 4];
        let cells = thread.cells.iter().map(|c| (c.path, c.visits, c.time));
        parts.divide(cells, thread.values.iter().copied(), |part, _, time| {
            if let Some(&activity) = activities.get(part) {
                times[activity as usize] += time;
            }
        });
        let [computation, mpi, openmp, other] = times;
        Shares {
            computation,
            mpi,
            openmp,
            other,
            idle,
        }
    });
    shares.collect()
}
