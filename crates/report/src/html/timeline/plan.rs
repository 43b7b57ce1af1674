//! What the timeline shows, and how finely.

use rsinst_model::Profile;
use rsinst_model::trace::{Time, Trace};

/// Of a run with more threads, only some processes are shown.
const MOST_THREADS: usize = 4096;
/// In all rows together, and in one.
pub const MOST_BLOCKS: usize = 240_000;
const MOST_BLOCKS_IN_A_ROW: usize = 60_000;

pub struct Plan {
    /// One process in so many is shown.
    pub step: usize,
    /// By location.
    pub is_shown: Vec<bool>,
    /// In a row.
    pub blocks: usize,
    pub end: Time,
}

pub fn blocks_per_row(rows: usize) -> usize {
    (MOST_BLOCKS / rows.max(1)).clamp(4, MOST_BLOCKS_IN_A_ROW)
}

impl Plan {
    pub fn new(profile: &Profile, trace: &dyn Trace) -> Self {
        let step = profile.locations().count().div_ceil(MOST_THREADS).max(1);
        let processes = profile.processes.iter().enumerate();
        let is_shown =
            processes.flat_map(|(index, process)| vec![index % step == 0; process.threads.len()]);
        let is_shown = Vec::from_iter(is_shown);
        let blocks = blocks_per_row(is_shown.iter().filter(|&&shown| shown).count());
        Self {
            step,
            is_shown,
            blocks,
            end: trace.definitions().end.max(1),
        }
    }
}
