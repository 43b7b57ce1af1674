//! Every part of every metric by call path and thread.

use rsinst_model::{Aggregation, PathId};

use super::summary::Summary;

/// An exclusive value of one part.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Amount {
    /// The index in `Process::threads`.
    pub thread: usize,
    pub part: usize,
    /// `None` for a value of the thread as a whole.
    pub path: Option<PathId>,
    pub value: f64,
}

/// The time that is missing below the mean lies also on call paths that a thread never took, so its
/// values can far outnumber the run's. Beyond this many, it is left out.
const MOST_BELOW_MEAN: usize = 100_000;

/// Yields the values behind the totals in [`Summary::metrics`].
pub struct Breakdown<'a> {
    summary: &'a Summary<'a>,
    wanted: Vec<bool>,
    /// For each process.
    locations: Vec<std::ops::Range<usize>>,
}

impl<'a> Breakdown<'a> {
    pub fn of(summary: &'a Summary<'a>) -> Self {
        let below_mean = summary.shares.len().saturating_mul(summary.paths.len());
        let end = match below_mean {
            ..=MOST_BELOW_MEAN => summary.parts.count(),
            _ => summary.parts.below_mean(),
        };
        Self {
            summary,
            wanted: summary.wanted(0..end),
            locations: summary.processes().map(|(_, range)| range).collect(),
        }
    }

    /// Parts are numbered from 0 up to this.
    pub fn part_count(&self) -> usize {
        self.summary.parts.count()
    }

    /// How the values of a part combine.
    pub fn aggregation(&self, part: usize) -> Aggregation {
        self.summary.parts.aggregation(part)
    }

    /// The parts of the metric with this unique name, if it can be broken down.
    pub fn parts(&self, name: &str) -> Option<Vec<usize>> {
        let parts = self.summary.parts.of_metric(name);
        parts.filter(|parts| parts.iter().all(|&part| self.wanted[part]))
    }

    /// Passes on every value of the process with this index. Sums are never passed a zero.
    pub fn visit(&self, process: usize, mut receive: impl FnMut(Amount)) {
        for (thread, location) in self.locations[process].clone().enumerate() {
            let emit = |part, path, value| {
                if value != 0.0 || self.aggregation(part) != Aggregation::Sum {
                    receive(Amount {
                        thread,
                        part,
                        path,
                        value,
                    });
                }
            };
            self.summary.amounts_of(location, &self.wanted, emit);
        }
    }
}
