//! The ids that records and definitions must agree on.
//!
//! Regions, call paths, calling contexts, metrics and communicators keep the model's.

use foldhash::HashSet;
use rsinst_model::trace::{Communicator, CommunicatorId, Time};
use rsinst_model::{PathId, Profile, Role};

use super::outline::TraceOutline;
use crate::otf2::extras::joined_offset;

pub const PATH_ATTRIBUTE: u32 = 0;
pub const REPORTED_ATTRIBUTE: u32 = 1;
/// The trace does not tell windows apart, so all transfers go through one that spans all ranks.
pub const WINDOW: u32 = 0;
pub const GENERATOR: u32 = 0;
/// As in Score-P, a location's id is its process's plus its thread number times this.
pub const THREAD_STEP: u64 = 1 << 32;
/// A communicator's member from here on is outside `MPI_COMM_WORLD`.
const MOST_RANKS: u32 = 1 << 20;

pub struct Plan<'a> {
    pub profile: &'a Profile,
    pub communicators: &'a [Communicator],
    pub outline: TraceOutline,
    /// By location group: its process. Ranks come first, each at its own number even if it is missing.
    pub groups: Vec<Option<usize>>,
    /// How many of the groups are ranks.
    pub ranks: usize,
    /// By location.
    pub location_ids: Vec<u64>,
    /// By call path: a reader would not find it from its caller and region.
    pub needs_naming: Vec<bool>,
    depths: Vec<u32>,
}

impl<'a> Plan<'a> {
    pub fn new(
        profile: &'a Profile,
        communicators: &'a [Communicator],
        outline: TraceOutline,
    ) -> Self {
        let ranks = count_ranks(profile, communicators).max(outline.has_transfers.into());
        let (mut groups, mut location_ids) = (vec![None; ranks], Vec::new());
        for (index, process) in profile.processes.iter().enumerate() {
            let rank = process.own_rank().map(|rank| rank as usize);
            // A lone process that copies to a device stands in for rank 0.
            let rank = rank.or((profile.processes.len() == 1).then_some(0));
            let group = rank
                .filter(|&rank| rank < ranks && groups[rank].is_none())
                .unwrap_or(groups.len());
            groups.resize(groups.len().max(group + 1), None);
            groups[group] = Some(index);
            location_ids.extend(
                (0..process.threads.len() as u64).map(|thread| thread * THREAD_STEP + group as u64),
            );
        }
        let depths = profile
            .tree
            .top_down(|_, above: Option<u32>| above.unwrap_or(0) + 1);
        let (mut seen, mut needs_naming) = (HashSet::default(), Vec::new());
        for (_, path) in profile.tree.iter() {
            needs_naming.push(!seen.insert(path) || profile.region(path.region).role == Role::Task);
        }
        Self {
            profile,
            communicators,
            outline,
            groups,
            ranks,
            location_ids,
            needs_naming,
            depths,
        }
    }

    #[inline]
    pub fn ticks(&self, time: Time) -> u64 {
        time.abs_diff(self.outline.first)
    }

    /// A rank's position among all. Whatever is outside the world shares the last.
    pub fn position(&self, rank: u32) -> u64 {
        u64::from(rank).min(self.ranks.saturating_sub(1) as u64)
    }

    /// What a process adds to the ranks that it addresses. Neither Scalasca nor
    /// OTF2's Python package reads intercommunicators, so one is written as its two groups joined.
    pub fn peer_offset(&self, communicator: CommunicatorId, rank: Option<u32>) -> u32 {
        self.communicators
            .get(communicator as usize)
            .map_or(0, |joined| joined_offset(joined, rank))
    }

    /// The teams' communicators follow those of MPI.
    pub fn team_communicator(&self, team: u32) -> u32 {
        self.communicators.len() as u32 + team
    }

    /// How many frames `to` has that `from` has not.
    pub fn new_frames(&self, mut from: Option<PathId>, to: PathId) -> u32 {
        let depth = |path: Option<PathId>| path.map_or(0, |path| self.depths[path.index()]);
        let mut shared = Some(to);
        while shared != from {
            let deeper = if depth(from) > depth(shared) {
                &mut from
            } else {
                &mut shared
            };
            *deeper = deeper.and_then(|path| self.profile.tree[path].parent);
        }
        depth(Some(to)) - depth(shared)
    }
}

/// All that were launched, read or addressed, and one more for any process outside the world.
fn count_ranks(profile: &Profile, communicators: &[Communicator]) -> usize {
    let members = || {
        communicators
            .iter()
            .flat_map(|c| c.members.iter().chain(&c.others))
            .copied()
    };
    let known = members()
        .chain(profile.ranks())
        .chain(profile.run.launched_ranks.checked_sub(1));
    let ranks = known
        .filter(|&rank| rank < MOST_RANKS)
        .max()
        .map_or(0, |rank| rank as usize + 1);
    ranks + usize::from(members().any(|rank| rank >= MOST_RANKS))
}
