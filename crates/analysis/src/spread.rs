//! How evenly time is spread over processes, and over the threads of each.

use rsinst_model::{PathId, Process};

use crate::{Summary, ratio};

/// The exclusive time of a group of call paths, seen across the machine.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spread {
    /// The processes compared: those that took part, and those that could have.
    pub processes: usize,
    /// Those that took part.
    pub working: usize,
    /// The sum over processes of the time of each one's busiest thread.
    pub peak_sum: f64,
    /// The sum over processes of the mean over each one's threads.
    pub mean_sum: f64,
    /// The time of the busiest thread of all.
    pub peak: f64,
    /// That thread, by its indices in `Profile::processes` and `Process::threads`.
    pub busiest: (usize, usize),
    /// Whether several threads of a process could have shared the work.
    pub threaded: bool,
}

/// One group's time within the process at hand.
#[derive(Clone, Copy, Default)]
struct Tally {
    sum: f64,
    peak: f64,
    busiest: usize,
    seats: usize,
}

/// A table that remembers which of its entries were used, so that clearing it is cheap.
struct SparseTable<T> {
    entries: Vec<Option<T>>,
    used: Vec<usize>,
}

impl<T: Clone + Default> SparseTable<T> {
    fn new(size: usize) -> Self {
        Self {
            entries: vec![None; size],
            used: Vec::new(),
        }
    }

    #[inline]
    fn entry(&mut self, index: usize) -> &mut T {
        self.entries[index].get_or_insert_with(|| {
            self.used.push(index);
            T::default()
        })
    }

    fn drain(&mut self) -> impl Iterator<Item = (usize, T)> {
        let used = self.used.drain(..);
        used.filter_map(|index| Some((index, self.entries[index].take()?)))
    }
}

impl Spread {
    /// The spread of `count` groups, to at most one of which `group_of` assigns each call path.
    pub fn of_groups(
        summary: &Summary,
        count: usize,
        group_of: impl Fn(PathId) -> Option<usize>,
    ) -> Vec<Self> {
        let profile = summary.profile;
        let groups: Vec<_> = profile.tree.iter().map(|(id, _)| group_of(id)).collect();
        let mut in_parallel = vec![false; count];
        for (group, enclosing) in groups.iter().zip(&summary.enclosing_parallel) {
            if let (Some(group), Some(_)) = (group, enclosing) {
                in_parallel[*group] = true;
            }
        }
        // A script is no peer of the programs that it starts.
        let is_mixed = profile
            .processes
            .windows(2)
            .any(|pair| pair[0].program != pair[1].program);
        let is_peer = |p: &Process| !p.is_child && (p.rank.is_some() || !is_mixed);
        let compared = profile.processes.iter().filter(|p| summary.cohort.has(p));
        let start = Self {
            processes: compared.filter(|p| is_peer(p)).count(),
            ..Self::default()
        };
        let mut spreads = vec![start; count];
        let (mut times, mut tallies) = (SparseTable::new(count), SparseTable::new(count));
        for (index, (process, locations)) in summary.processes().enumerate() {
            if !summary.cohort.has(process) {
                continue;
            }
            let seats = &summary.idle.seats[locations.clone()];
            tally(process, seats, &groups, &mut times, &mut tallies);
            let team = summary.team_size(locations);
            for (group, tally) in tallies.drain() {
                let pool = tally.seats.max(if in_parallel[group] { team } else { 1 });
                let spread = &mut spreads[group];
                spread.processes += usize::from(!is_peer(process));
                spread.working += usize::from(tally.peak > 0.0);
                spread.peak_sum += tally.peak;
                spread.mean_sum += tally.sum / pool as f64;
                spread.threaded |= pool > 1;
                if tally.peak > spread.peak {
                    (spread.peak, spread.busiest) = (tally.peak, (index, tally.busiest));
                }
            }
        }
        spreads
    }

    /// The spread of each region.
    pub fn of_regions(summary: &Summary) -> Vec<Self> {
        let region_of = |path| Some(summary.profile.tree[path].region.index());
        Self::of_groups(summary, summary.regions.len(), region_of)
    }

    /// The slowest process against the mean, if there are several.
    pub fn over_processes(&self) -> Option<f64> {
        let defined = self.processes > 1 && self.peak_sum > 0.0;
        defined.then(|| ratio(self.peak * self.processes as f64, self.peak_sum))
    }

    /// The slowest thread of a process against the mean of its threads, if there are several.
    pub fn over_threads(&self) -> Option<f64> {
        let defined = self.threaded && self.mean_sum > 0.0;
        defined.then(|| self.peak_sum / self.mean_sum)
    }
}

/// Adds up one process, seat by seat.
fn tally(
    process: &Process,
    seats: &[usize],
    groups: &[Option<usize>],
    times: &mut SparseTable<f64>,
    tallies: &mut SparseTable<Tally>,
) {
    let mut threads: Vec<_> = (0..seats.len()).collect();
    threads.sort_by_key(|&thread| seats[thread]);
    for seat in threads.chunk_by(|&a, &b| seats[a] == seats[b]) {
        for cell in seat.iter().flat_map(|&t| &process.threads[t].cells) {
            if let Some(group) = groups[cell.path.index()] {
                *times.entry(group) += cell.time;
            }
        }
        for (group, time) in times.drain() {
            let tally = tallies.entry(group);
            tally.sum += time;
            tally.seats += 1;
            if time > tally.peak {
                (tally.peak, tally.busiest) = (time, seat[0]);
            }
        }
    }
}
