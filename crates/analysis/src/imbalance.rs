//! Computational imbalance: how far each thread's work on a call path lies from the mean.

use rsinst_model::{Emit, Location, PathId};

use crate::Summary;
use crate::hierarchy::Activity;

/// For each call path, the mean of its computation time: over all threads inside parallel regions,
/// and over masters outside. Infinite for what is not computation.
pub(crate) fn mean_computation(summary: &Summary) -> Vec<f64> {
    let profile = summary.profile;
    let mut takers = vec![0_usize; profile.tree.len()];
    let cells = profile.locations().flat_map(|location| &location.cells);
    cells.for_each(|cell| takers[cell.path.index()] += 1);
    let masters = profile.processes.iter().filter(|p| !p.is_child).count();
    let means = takers.iter().enumerate().map(|(path, &takers)| {
        let pool = match summary.enclosing_parallel[path] {
            Some(_) => summary.shares.len(),
            None => masters,
        };
        match summary.activities[path] {
            Activity::Computation => summary.paths[path].exclusive / pool.max(takers).max(1) as f64,
            _ => f64::INFINITY,
        }
    });
    means.collect()
}

/// The distance of computation from each call path's mean, to one side of it or to both.
pub(crate) struct Imbalance {
    above: bool,
    below: bool,
    means: Vec<f64>,
    /// The call paths with computation, in order.
    busy: Vec<PathId>,
    /// For each location, whether it is the initial thread of a process that is no child.
    masters: Vec<bool>,
}

impl Imbalance {
    pub fn named(summary: &Summary, name: &str) -> Self {
        let mut masters = vec![false; summary.shares.len()];
        for (process, locations) in summary.processes() {
            if let Some(first) = masters[locations].first_mut() {
                *first = !process.is_child;
            }
        }
        let means = mean_computation(summary);
        let paths = (0..means.len()).filter(|&path| means[path] > 0.0 && means[path].is_finite());
        Self {
            busy: paths.map(PathId::new).collect(),
            above: name != "imbalance_below",
            below: name != "imbalance_above",
            means,
            masters,
        }
    }

    /// What lies above a path's mean equals what is missing below it.
    pub fn by_path(&self, summary: &Summary) -> Vec<f64> {
        let sides = f64::from(self.above) + f64::from(self.below);
        let mut values = vec![0.0; self.means.len()];
        for cell in summary.profile.locations().flat_map(|thread| &thread.cells) {
            let path = cell.path.index();
            values[path] += sides * (cell.time - self.means[path]).max(0.0);
        }
        values
    }

    /// A thread that skips a call path is below its mean, if it is among those that the mean is of.
    pub fn values_of(&self, summary: &Summary, position: usize, thread: &Location, emit: Emit) {
        for cell in &thread.cells {
            let excess = cell.time - self.means[cell.path.index()];
            let is_wanted = if excess > 0.0 { self.above } else { self.below };
            if is_wanted && excess.is_finite() {
                emit(Some(cell.path), excess.abs());
            }
        }
        if !self.below {
            return;
        }
        for &path in &self.busy {
            let counts =
                self.masters[position] || summary.enclosing_parallel[path.index()].is_some();
            if counts && thread.cell(path).is_none() {
                emit(Some(path), self.means[path.index()]);
            }
        }
    }
}
