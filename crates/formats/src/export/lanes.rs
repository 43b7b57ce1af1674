//! Spreads the work of a device's queue over lanes in which none overlaps, as viewers demand.

use foldhash::HashMap;
use rsinst_model::trace::Time;

/// More than any device runs at once from one queue.
const MOST_LANES: usize = 64;

/// For each queue: when the last work in each of its lanes ends.
#[derive(Default)]
pub struct Lanes(HashMap<u32, Vec<Time>>);

impl Lanes {
    /// Returns the lane, the start and the end. Only if all lanes are taken do the times move.
    pub fn place(&mut self, queue: u32, start: Time, end: Time) -> (usize, Time, Time) {
        let ends = self.0.entry(queue).or_default();
        let lane = ends
            .iter()
            .position(|&free| free <= start)
            .unwrap_or_else(|| {
                if ends.len() < MOST_LANES {
                    ends.push(Time::MIN);
                }
                (0..ends.len()).min_by_key(|&lane| ends[lane]).unwrap_or(0)
            });
        let start = start.max(ends[lane]);
        ends[lane] = end.max(start);
        (lane, start, ends[lane])
    }
}
