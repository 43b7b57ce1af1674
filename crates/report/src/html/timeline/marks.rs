//! Collects waits and the critical path for the timeline, in bounded memory and in any order.
//!
//! A row keeps its longest marks. The others only add to the time that is covered in each of a row
//! of equal bins.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rsinst_model::Profile;
use rsinst_model::trace::{Time, Trace};
use rsinst_replay::waits::{Observer, Wait};
use serde::Serialize;

use super::plan::Plan;

/// More bins than these would be finer than marks that were too many to keep.
const MOST_BINS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Mark {
    length: Time,
    start: Time,
    state: u8,
    cause: usize,
}

#[derive(Clone, Default)]
struct Kept {
    longest: BinaryHeap<Reverse<Mark>>,
    bins: Vec<f64>,
}

/// One kind of a row's marks, in the order of time.
#[derive(Default, Serialize)]
pub struct Listed {
    /// From the start of the one before.
    gaps: Vec<Time>,
    lengths: Vec<Time>,
    states: Vec<u8>,
    /// The row that was waited for, if it is shown.
    causes: Vec<Option<usize>>,
    /// The percentage of each bin that marks which are not listed cover.
    rest: Vec<u8>,
}

impl Kept {
    fn add(&mut self, mark: Mark, most: usize, end: Time) {
        if mark.length <= 0 {
            return;
        }
        self.longest.push(Reverse(mark));
        if self.longest.len() > most
            && let Some(Reverse(shortest)) = self.longest.pop()
        {
            self.bins.resize((2 * most).min(MOST_BINS), 0.0);
            let (count, scale) = (self.bins.len(), self.bins.len() as f64 / end as f64);
            let [from, to] =
                [shortest.start, shortest.start + shortest.length].map(|time| time as f64 * scale);
            for bin in from as usize..(to.ceil() as usize).min(count) {
                self.bins[bin] += to.min(bin as f64 + 1.0) - from.max(bin as f64);
            }
        }
    }

    /// Joins those of the threads that share a row. `rows` is `None` for marks without state and cause.
    fn listed<'a>(all: impl Iterator<Item = &'a Self>, rows: Option<&[Option<usize>]>) -> Listed {
        let (mut marks, mut bins) = (Vec::new(), Vec::new());
        for kept in all {
            marks.extend(kept.longest.iter().map(|mark| mark.0));
            bins.resize(bins.len().max(kept.bins.len()), 0.0);
            bins.iter_mut()
                .zip(&kept.bins)
                .for_each(|(sum, share)| *sum += share);
        }
        marks.sort_by_key(|mark| mark.start);
        let gaps = marks.iter().scan(0, |before, mark| {
            Some(mark.start - std::mem::replace(before, mark.start))
        });
        let caused = marks
            .iter()
            .filter_map(|mark| Some((mark.state, rows?[mark.cause])));
        let (states, causes) = caused.unzip();
        Listed {
            gaps: gaps.collect(),
            lengths: marks.iter().map(|mark| mark.length).collect(),
            states,
            causes,
            rest: bins
                .iter()
                .map(|share: &f64| (100.0 * share.min(1.0)).round() as u8)
                .collect(),
        }
    }
}

/// Hears the analysis of a trace, for the page's timeline.
pub struct Marks {
    pub(super) plan: Plan,
    /// By location.
    waits: Vec<Kept>,
    critical: Vec<Kept>,
}

impl Marks {
    /// The trace's clocks agree.
    pub fn new(profile: &Profile, trace: &dyn Trace) -> Self {
        let plan = Plan::new(profile, trace);
        let none = vec![Kept::default(); plan.is_shown.len()];
        Self {
            plan,
            waits: none.clone(),
            critical: none,
        }
    }

    /// The waits of a row's locations, and their stretches of the critical path. `rows` is by location.
    pub(super) fn of(&self, locations: &[usize], rows: &[Option<usize>]) -> (Listed, Listed) {
        let listed = |all: &[Kept], rows| Kept::listed(locations.iter().map(|&at| &all[at]), rows);
        (
            listed(&self.waits, Some(rows)),
            listed(&self.critical, None),
        )
    }
}

impl Observer for Marks {
    fn wait(&mut self, wait: &Wait) {
        if self.plan.is_shown[wait.location] {
            let mark = Mark {
                length: wait.end - wait.start,
                start: wait.start,
                state: wait.state as u8,
                cause: wait.cause,
            };
            self.waits[wait.location].add(mark, self.plan.blocks / 2, self.plan.end);
        }
    }

    fn critical(&mut self, location: usize, start: Time, end: Time) {
        if self.plan.is_shown[location] {
            let mark = Mark {
                length: end - start,
                start,
                state: 0,
                cause: 0,
            };
            self.critical[location].add(mark, self.plan.blocks / 2, self.plan.end);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_marks_give_way_to_long_ones_and_still_count() {
        let mut kept = Kept::default();
        for (start, length) in [(900, 20), (240, 15), (500, 100), (100, 10)] {
            kept.add(
                Mark {
                    length,
                    start,
                    state: 0,
                    cause: 0,
                },
                2,
                1000,
            );
        }
        let listed = Kept::listed([&kept].into_iter(), None);
        assert_eq!(
            (listed.gaps, listed.lengths),
            (vec![500, 400], vec![100, 20])
        );
        assert_eq!(listed.rest, [8, 2, 0, 0]);
    }
}
