//! What one thread measured on one call path.

use crate::PathId;

/// The visits and time of one call path on one thread.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    pub path: PathId,
    pub visits: u64,
    /// Exclusive time.
    pub time: f64,
    /// The shortest timed visit, callees included; infinite if there was none.
    pub min: f64,
    /// The longest timed visit, callees included; 0 if there was none.
    pub max: f64,
}

impl Cell {
    /// A cell whose shortest and longest visits are unknown.
    #[inline]
    pub fn new(path: PathId, visits: u64, time: f64) -> Self {
        Self {
            path,
            visits,
            time,
            min: f64::INFINITY,
            max: 0.0,
        }
    }

    /// Adds further visits.
    #[inline]
    pub fn absorb(&mut self, other: &Self) {
        self.visits = self.visits.saturating_add(other.visits);
        self.time += other.time;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
    }
}
