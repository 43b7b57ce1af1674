//! The time that OpenMP workers spend outside parallel regions, which no probe sees.
//!
//! A worker is charged its master's time outside parallel regions, and its master's time in those
//! parallel regions that it took no part in. OpenMP runtimes end workers and start new ones as team
//! sizes change, so workers of one master with the same thread number are one *seat*, charged once.
//! Workers of nested teams are not charged.

use std::collections::BTreeMap;

use rsinst_model::{Location, PathId, Process, Profile};

/// Smaller differences between a master and a worker are rounding.
pub(crate) const NEGLIGIBLE: f64 = 1e-10;

/// Idle-thread time.
#[derive(Clone, Debug, Default)]
pub struct Idle {
    /// For each call path: the time for which workers idled while their master was there.
    pub by_path: Vec<f64>,
    /// For each location. A seat's time goes to its first worker.
    pub by_location: Vec<f64>,
    /// For each location: the part spent while the master was in a parallel region.
    pub limited_by_location: Vec<f64>,
    /// For each location: the index in its process of the first thread that had its seat.
    pub seats: Vec<usize>,
    /// For each location: whether it is a worker of an outermost team.
    pub is_worker: Vec<bool>,
}

/// For each call path, the outermost parallel region that holds it or that it is.
pub fn enclosing_parallel(profile: &Profile) -> Vec<Option<PathId>> {
    let parallel: Vec<_> = profile.regions.iter().map(|r| r.is_parallel()).collect();
    let mut enclosing: Vec<Option<PathId>> = Vec::with_capacity(profile.tree.len());
    for (id, path) in profile.tree.iter() {
        let above = path.parent.and_then(|parent| enclosing[parent.index()]);
        enclosing.push(above.or(parallel[path.region.index()].then_some(id)));
    }
    enclosing
}

/// The workers of one master, by seat.
type Team = BTreeMap<(Option<u32>, usize), Vec<usize>>;

impl Idle {
    /// `enclosing` comes from [`enclosing_parallel`]. Without `charge`, all times are zero.
    pub(crate) fn of(profile: &Profile, enclosing: &[Option<PathId>], charge: bool) -> Self {
        let mut idle = Self {
            by_path: vec![0.0; profile.tree.len()],
            ..Self::default()
        };
        for process in &profile.processes {
            let first = idle.seats.len();
            idle.seats.extend(0..process.threads.len());
            idle.by_location.resize(idle.seats.len(), 0.0);
            idle.limited_by_location.resize(idle.seats.len(), 0.0);
            idle.is_worker.resize(idle.seats.len(), false);
            for (master, team) in teams(process, enclosing) {
                for workers in team.values() {
                    for worker in workers {
                        idle.seats[first + worker] = workers[0];
                        idle.is_worker[first + worker] = true;
                    }
                }
                if charge {
                    idle.charge(process, first, master, &team, enclosing);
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
        crate::sum(self.by_location.iter().copied())
    }

    fn charge(
        &mut self,
        process: &Process,
        first_location: usize,
        master: usize,
        team: &Team,
        enclosing: &[Option<PathId>],
    ) {
        let master = &process.threads[master];
        let mut serial = 0.0;
        for cell in &master.cells {
            if enclosing[cell.path.index()].is_none() {
                serial += cell.time;
                self.by_path[cell.path.index()] += cell.time * team.len() as f64;
            }
        }
        let of_master = time_in_parallel([master], enclosing);
        for workers in team.values() {
            let of_seat = time_in_parallel(workers.iter().map(|&w| &process.threads[w]), enclosing);
            let mut charged = serial;
            for (region, time) in &of_master {
                let missed = time - of_seat.get(region).unwrap_or(&0.0);
                if missed > NEGLIGIBLE {
                    charged += missed;
                    self.by_path[region.index()] += missed;
                    self.limited_by_location[first_location + workers[0]] += missed;
                }
            }
            self.by_location[first_location + workers[0]] = charged;
        }
    }
}

pub(crate) fn teams(process: &Process, enclosing: &[Option<PathId>]) -> BTreeMap<usize, Team> {
    let mut teams = BTreeMap::<usize, Team>::new();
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
    teams
}

/// The inclusive time of some threads in each outermost parallel region.
pub(crate) fn time_in_parallel<'a>(
    threads: impl IntoIterator<Item = &'a Location>,
    enclosing: &[Option<PathId>],
) -> BTreeMap<PathId, f64> {
    let mut times = BTreeMap::new();
    for thread in threads {
        let region_of = |path: PathId| enclosing[path.index()];
        for cells in thread
            .cells
            .chunk_by(|a, b| region_of(a.path) == region_of(b.path))
        {
            if let Some(region) = region_of(cells[0].path) {
                *times.entry(region).or_default() += cells.iter().map(|c| c.time).sum::<f64>();
            }
        }
    }
    times
}
