//! How far each rank of an unfinished run is known.
//!
//! A profile holds only sums, so a rank's figures cannot be cut back to an earlier moment. Ranks
//! are therefore compared only with those that cover the same stretch.

use std::collections::{BTreeMap, BTreeSet};

use rsinst_model::{Ending, Process, Profile, StandardMetric};

use crate::sum;

/// Stretches that differ by no more than this share and these seconds count as the same.
const SAME: (f64, f64) = (0.05, 0.05);
/// Keepers that are killed together leave snapshots that are fewer seconds apart.
const SILENCE: f64 = 1.0;

/// Each rank, and the seconds for which it is known. They count from the end of `MPI_Init`, which
/// ranks leave together however far apart they were started.
fn stretches(profile: &Profile) -> Vec<(&Process, f64)> {
    let is_start_up = profile.tree.within(|path| {
        let region = profile.region_at(path);
        region.short_name.starts_with("MPI_Init")
            && region.time_metric() == StandardMetric::MpiInitExit
    });
    let ranks = profile.processes.iter().filter(|p| p.own_rank().is_some());
    Vec::from_iter(ranks.map(|rank| {
        let cells = rank.threads.iter().take(1).flat_map(|thread| &thread.cells);
        let start_up = cells.filter(|cell| is_start_up[cell.path.index()]);
        // With a focus, the duration is only the time spent there.
        let known = rank.as_of.filter(|_| profile.run.focus.is_some());
        let known = known.unwrap_or(rank.duration);
        (rank, known - sum(start_up.map(|cell| cell.time)))
    }))
}

/// Which ranks may be compared with each other.
#[derive(Clone, Debug, Default)]
pub struct Cohort {
    /// The ranks whose figures end earlier or later than those of the rest.
    pub left_out: BTreeSet<u32>,
    /// Whether that leaves a rank with nothing to be compared to.
    pub is_lonely: bool,
}

impl Cohort {
    /// The largest group that covers one stretch; of equal ones, that with the longest. A rank that
    /// ended normally covers every stretch that holds its life.
    pub fn of(profile: &Profile) -> Self {
        let is_whole = |process: &Process| process.ending == Ending::Normal;
        if profile.processes.iter().all(is_whole) {
            return Self::default();
        }
        let ranks = stretches(profile);
        let [whole, cut] = [true, false].map(|wanted| {
            let chosen = ranks.iter().filter(|rank| is_whole(rank.0) == wanted);
            let mut ends = Vec::from_iter(chosen.map(|rank| rank.1));
            ends.sort_by(f64::total_cmp);
            ends
        });
        let earliest = |end: f64| end - end.abs() * SAME.0 - SAME.1;
        let size = |end: f64| {
            whole.partition_point(|&it| it <= end) + cut.partition_point(|&it| it <= end)
                - cut.partition_point(|&it| it < earliest(end))
        };
        let choices = ranks.iter().map(|rank| (size(rank.1), rank.1));
        let best = choices.max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let Some((size, end)) = best else {
            return Self::default();
        };
        let others = ranks
            .iter()
            .filter(|&&(rank, own)| own > end || own < earliest(end) && !is_whole(rank));
        Self {
            left_out: others.filter_map(|(rank, _)| rank.rank).collect(),
            is_lonely: size == 1 && ranks.len() > 1,
        }
    }

    /// A child goes with its rank.
    pub fn has(&self, process: &Process) -> bool {
        process.rank.is_none_or(|it| !self.left_out.contains(&it))
    }
}

/// The ranks of each host that vanished, keeper and all, while others went on.
pub fn silent_hosts(profile: &Profile) -> BTreeMap<&str, Vec<&Process>> {
    let mut silent = BTreeMap::<&str, Vec<&Process>>::new();
    if !profile.processes.iter().any(|process| process.is_cut_off) {
        return silent;
    }
    let ranks = stretches(profile);
    let mut last_signs = BTreeMap::<&str, f64>::new();
    for &(rank, end) in &ranks {
        let last = last_signs.entry(&rank.host).or_insert(end);
        *last = last.max(end);
    }
    let latest = last_signs.values().copied().fold(0.0, f64::max);
    for (rank, _) in ranks {
        if rank.is_cut_off && last_signs[&*rank.host] < latest - SILENCE {
            silent.entry(&rank.host).or_default().push(rank);
        }
    }
    silent
}
