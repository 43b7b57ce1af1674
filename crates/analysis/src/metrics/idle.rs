//! The time that OpenMP workers spend outside parallel regions, which no probe sees.
//!
//! A worker is charged its master's time outside parallel regions, and its master's time in those
//! parallel regions that it took no part in. OpenMP runtimes end workers and start new ones as team
//! sizes change, so workers of one master with the same thread number are one *seat*, charged once.
//! Workers of nested teams are not charged.

use std::collections::BTreeMap;
use std::iter::from_fn;

use rsinst_model::{Location, PathId, Process, Profile};

use crate::sum;

/// Smaller differences between a master and a worker are rounding.
const NEGLIGIBLE: f64 = 1e-10;

/// Idle-thread time.
#[derive(Clone, Debug, Default)]
pub struct Idle {
    /// For each call path: the time for which workers idled while their master was there.
    pub by_path: Vec<f64>,
    /// For each location. A seat's time goes to its first worker.
    pub by_location: Vec<f64>,
    /// For each location: the index in its process of the first thread that had its seat.
    pub seats: Vec<usize>,
    /// For each location: whether it is a worker of an outermost team.
    pub is_worker: Vec<bool>,
    /// For each location that is charged: its master's location, and the time that it missed in
    /// each parallel region.
    pub(super) charges: BTreeMap<usize, (usize, Vec<(PathId, f64)>)>,
}

/// What every seat is charged: the master's time on each call path outside parallel regions.
pub fn serial_times(
    master: &Location,
    enclosing: &[Option<PathId>],
) -> impl Iterator<Item = (PathId, f64)> {
    let outside = master
        .cells
        .iter()
        .filter(|cell| enclosing[cell.path.index()].is_none());
    outside.map(|cell| (cell.path, cell.time))
}

/// A master with its workers, and the rule by which they are charged.
struct Team<'a> {
    /// The indices in `Process::threads` of each seat's workers. The first of them is charged.
    seats: Vec<Vec<usize>>,
    master: usize,
    threads: &'a [Location],
    enclosing: &'a [Option<PathId>],
    /// The master's time in each outermost parallel region.
    in_parallel: BTreeMap<PathId, f64>,
}

impl<'a> Team<'a> {
    /// The outermost teams of a process. `enclosing` comes from [`Profile::enclosing_parallel`].
    fn all(process: &'a Process, enclosing: &'a [Option<PathId>]) -> Vec<Self> {
        let mut teams = BTreeMap::<usize, BTreeMap<_, Vec<usize>>>::new();
        for (index, thread) in process.threads.iter().enumerate() {
            let Some(master) = thread.master else {
                continue;
            };
            let mut paths = thread.cells.iter().map(|cell| cell.path);
            let outermost = paths.any(|path| enclosing[path.index()] == Some(path));
            if outermost || thread.cells.is_empty() {
                let seat = (thread.omp_thread, thread.omp_thread.map_or(index, |_| 0));
                let team = teams.entry(master).or_default();
                team.entry(seat).or_default().push(index);
            }
        }
        let teams = teams.into_iter().map(|(master, seats)| Self {
            seats: seats.into_values().collect(),
            master,
            threads: &process.threads,
            enclosing,
            in_parallel: time_in_parallel([&process.threads[master]], enclosing),
        });
        teams.collect()
    }

    /// What a seat is charged with in each parallel region. The workers' time beyond their master's
    /// stays, as for private copies, was no idling and is taken off.
    fn missed(&self, seat: &[usize]) -> Vec<(PathId, f64)> {
        let workers = || seat.iter().map(|&worker| &self.threads[worker]);
        let present = time_in_parallel(workers(), self.enclosing);
        let regions = self.in_parallel.iter();
        let mut missed = Vec::from_iter(
            regions
                .map(|(region, time)| (*region, time - present.get(region).unwrap_or(&0.0)))
                .filter(|&(_, missed)| missed > NEGLIGIBLE),
        );
        let room = sum(self.in_parallel.values().copied()) - sum(workers().map(Location::time));
        let asked = sum(missed.iter().map(|&(_, time)| time));
        if asked > room + NEGLIGIBLE {
            let share = room.max(0.0) / asked;
            missed.iter_mut().for_each(|(_, time)| *time *= share);
        }
        missed
    }
}

impl Idle {
    /// `enclosing` comes from [`Profile::enclosing_parallel`]. Without `charge`, all times are zero.
    pub(super) fn of(profile: &Profile, enclosing: &[Option<PathId>], charge: bool) -> Self {
        let mut idle = Self {
            by_path: vec![0.0; profile.tree.len()],
            ..Self::default()
        };
        for process in &profile.processes {
            let first = idle.seats.len();
            idle.seats.extend(0..process.threads.len());
            idle.by_location.resize(idle.seats.len(), 0.0);
            idle.is_worker.resize(idle.seats.len(), false);
            for team in Team::all(process, enclosing) {
                for seat in &team.seats {
                    for worker in seat {
                        idle.seats[first + worker] = seat[0];
                        idle.is_worker[first + worker] = true;
                    }
                }
                if charge {
                    idle.charge(&team, first);
                }
            }
        }
        idle
    }

    /// Whether a location, which has this index in its process, is the first worker of a seat.
    pub fn opens_seat(&self, thread: usize, location: usize) -> bool {
        self.is_worker[location] && self.seats[location] == thread
    }

    pub fn total(&self) -> f64 {
        sum(self.by_location.iter().copied())
    }

    fn charge(&mut self, team: &Team, first_location: usize) {
        let mut serial = 0.0;
        for (path, time) in serial_times(&team.threads[team.master], team.enclosing) {
            serial += time;
            self.by_path[path.index()] += time * team.seats.len() as f64;
        }
        for seat in &team.seats {
            let location = first_location + seat[0];
            let missed = team.missed(seat);
            for &(region, time) in &missed {
                self.by_path[region.index()] += time;
            }
            self.by_location[location] = serial + sum(missed.iter().map(|&(_, time)| time));
            self.charges
                .insert(location, (first_location + team.master, missed));
        }
    }
}

/// The inclusive time of some threads in each outermost parallel region.
fn time_in_parallel<'a>(
    threads: impl IntoIterator<Item = &'a Location>,
    enclosing: &[Option<PathId>],
) -> BTreeMap<PathId, f64> {
    let mut times = BTreeMap::new();
    for thread in threads {
        let mut cells = thread.cells.iter().peekable();
        while let Some(first) = cells.next() {
            let region = enclosing[first.path.index()];
            let alike = from_fn(|| cells.next_if(|cell| enclosing[cell.path.index()] == region));
            let time = alike.fold(first.time, |time, cell| time + cell.time);
            if let Some(region) = region {
                *times.entry(region).or_default() += time;
            }
        }
    }
    times
}
