//! Computational imbalance: how far each thread's work on a call path lies from the mean.

use rsinst_model::{Location, PathId, Profile};

use super::shares::Activity;
use crate::Cohort;

/// The mean of a call path is over all threads inside parallel regions, and over masters outside.
pub struct Imbalance {
    /// For each call path; infinite for what is not computation.
    means: Vec<f64>,
    /// The call paths with computation, and whether each lies in a parallel region.
    busy: Vec<(PathId, bool)>,
    /// For each call path, the time above the mean. As much is missing below it.
    pub by_path: Vec<f64>,
}

impl Imbalance {
    pub fn of(
        profile: &Profile,
        cohort: &Cohort,
        activities: &[Activity],
        enclosing_parallel: &[Option<PathId>],
    ) -> Self {
        let processes = || profile.processes.iter().filter(|p| cohort.has(p));
        let locations = || processes().flat_map(|process| &process.threads);
        let threads = locations().count();
        let masters = processes().filter(|p| !p.is_child).count();
        // The time of each call path, and how many threads took it.
        let mut paths = vec![(0.0, 0); profile.tree.len()];
        let cells = || locations().flat_map(|thread| &thread.cells);
        cells().for_each(|cell| {
            let (time, takers) = &mut paths[cell.path.index()];
            (*time, *takers) = (*time + cell.time, *takers + 1);
        });
        let (mut means, mut busy) = (vec![f64::INFINITY; paths.len()], Vec::new());
        for at in (0..paths.len()).filter(|&at| activities[at] == Activity::Computation) {
            let is_parallel = enclosing_parallel[at].is_some();
            let pool = if is_parallel { threads } else { masters };
            means[at] = paths[at].0 / pool.max(paths[at].1).max(1) as f64;
            busy.extend((means[at] > 0.0).then_some((PathId::new(at), is_parallel)));
        }
        let mut by_path = vec![0.0; paths.len()];
        cells().for_each(|cell| {
            by_path[cell.path.index()] += (cell.time - means[cell.path.index()]).max(0.0);
        });
        Self {
            means,
            busy,
            by_path,
        }
    }

    pub fn above(&self, thread: &Location) -> impl Iterator<Item = (PathId, f64)> {
        let cells = thread.cells.iter();
        let excesses = cells.map(|cell| (cell.path, cell.time - self.means[cell.path.index()]));
        excesses.filter(|&(_, excess)| excess > 0.0)
    }

    /// A thread that skips a call path is below its mean, if it is among those that the mean is of.
    pub fn below(&self, thread: &Location, is_master: bool) -> impl Iterator<Item = (PathId, f64)> {
        self.busy.iter().filter_map(move |&(path, is_parallel)| {
            let time = thread.cell(path).map(|cell| cell.time);
            let time = time.or((is_master || is_parallel).then_some(0.0))?;
            Some((path, self.means[path.index()] - time)).filter(|&(_, lack)| lack >= 0.0)
        })
    }
}
