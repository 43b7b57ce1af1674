//! The sums of a profile that all reports share.

use std::ops::Range;

use rsinst_model::{Kind, Location, MetricId, PathId, Process, Profile, RegionId};

use crate::hierarchy::{self, Activity};
use crate::{Idle, MetricTotal, Totals, idle, metrics, totals};

/// How a thread, or several, spent their time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shares {
    pub computation: f64,
    pub mpi: f64,
    pub openmp: f64,
    /// POSIX threads, SHMEM, accelerator calls and writing a trace.
    pub other: f64,
    pub idle: f64,
}

impl Shares {
    /// The time that probes saw.
    pub fn measured(&self) -> f64 {
        self.computation + self.mpi + self.openmp + self.other
    }

    pub fn total(&self) -> f64 {
        self.measured() + self.idle
    }

    /// The sum of several.
    pub fn sum<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        parts.into_iter().fold(Self::default(), |a, b| Self {
            computation: a.computation + b.computation,
            mpi: a.mpi + b.mpi,
            openmp: a.openmp + b.openmp,
            other: a.other + b.other,
            idle: a.idle + b.idle,
        })
    }
}

/// A profile with its sums. Its tables are indexed as the profile's are.
pub struct Summary<'a> {
    pub profile: &'a Profile,
    pub paths: Vec<Totals>,
    pub regions: Vec<Totals>,
    /// For each region, its innermost time metric.
    pub categories: Vec<&'static str>,
    /// For each call path, what its exclusive time is.
    pub activities: Vec<Activity>,
    /// For each call path, the outermost parallel region that holds it or that it is.
    pub enclosing_parallel: Vec<Option<PathId>>,
    /// For each call path, whether its region is not already open above it.
    pub outermost: Vec<bool>,
    pub idle: Idle,
    /// For each location.
    pub shares: Vec<Shares>,
    /// Over all locations.
    pub overall: Shares,
    /// Every metric, derived or stored; a parent precedes its children.
    pub metrics: Vec<MetricTotal>,
}

impl<'a> Summary<'a> {
    pub fn of(profile: &'a Profile) -> Self {
        Self::with_idle_threads(profile, true)
    }

    /// As [`Self::of`], but idle-thread time can be left out. It always is when POSIX thread calls
    /// were measured, since threads then do not follow a master.
    pub fn with_idle_threads(profile: &'a Profile, wanted: bool) -> Self {
        let paths = totals::of_paths(profile);
        let outermost = totals::outermost_visits(profile);
        let regions = totals::of_regions(profile, &paths, &outermost);
        let categories: Vec<_> = profile.regions.iter().map(hierarchy::category).collect();
        let activities = profile.tree.iter();
        let activities = activities.map(|(_, path)| Activity::of(categories[path.region.index()]));
        let activities: Vec<_> = activities.collect();

        let mut described = profile.regions.iter().zip(&regions);
        let pthreads =
            described.any(|(region, sums)| region.kind == Kind::Pthread && sums.visits > 0);
        let enclosing_parallel = idle::enclosing_parallel(profile);
        let idle = Idle::of(profile, &enclosing_parallel, wanted && !pthreads);
        let management = metrics::management(profile);
        let shares = profile.locations().zip(&idle.by_location);
        let shares =
            shares.map(|(location, &idle)| shares_of(location, &activities, management, idle));
        let shares: Vec<_> = shares.collect();

        let mut summary = Self {
            profile,
            paths,
            regions,
            categories,
            activities,
            enclosing_parallel,
            outermost,
            idle,
            overall: Shares::sum(&shares),
            shares,
            metrics: Vec::new(),
        };
        summary.metrics = metrics::totals(&summary);
        summary
    }

    /// The metric with this unique name.
    pub fn metric(&self, name: &str) -> Option<&MetricTotal> {
        self.metrics.iter().find(|metric| metric.name == name)
    }

    /// A metric's total; 0 if there is none.
    pub fn total(&self, name: &str) -> f64 {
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

    /// An estimate of the thread time that the probes added.
    pub fn overhead(&self) -> f64 {
        crate::sum(self.profile.locations().map(|location| location.overhead))
    }
}

fn shares_of(
    location: &Location,
    activities: &[Activity],
    management: Option<MetricId>,
    idle: f64,
) -> Shares {
    let mut times = [0.0; 4];
    for cell in &location.cells {
        times[activities[cell.path.index()] as usize] += cell.time;
    }
    for value in location
        .values
        .iter()
        .filter(|value| Some(value.metric) == management)
    {
        times[Activity::Computation as usize] -= value.amount;
        times[Activity::OpenMp as usize] += value.amount;
    }
    Shares {
        computation: times[Activity::Computation as usize],
        mpi: times[Activity::Mpi as usize],
        openmp: times[Activity::OpenMp as usize],
        other: times[Activity::Other as usize],
        idle,
    }
}
