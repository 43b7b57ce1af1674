//! Gives the communicators of all processes one numbering.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rsinst_model::trace::{Communicator, CommunicatorId};

use crate::native::image::trace_parts::{Group, Ranks, TraceParts};

/// Of the communicators with one set of ranks, as many are told apart as have this many ranks
/// together, but no fewer than [`FEWEST_KEPT`]. Later ones take the ids of earlier ones.
const RANKS_KEPT: u64 = 1 << 20;
const FEWEST_KEPT: u64 = 64;
/// Beyond this many ranks in all communicators, the rest are not listed.
const MOST_RANKS: u64 = 1 << 28;

/// The communicators with one set of ranks.
#[derive(Clone, Copy)]
pub struct CommunicatorsOfGroup {
    first: CommunicatorId,
    count: u32,
    /// No rank in a message is as large as this.
    pub size: u32,
}

impl CommunicatorsOfGroup {
    /// Number 0 is never shared, because it is `MPI_COMM_WORLD`'s.
    pub fn id(self, number: u64) -> Option<CommunicatorId> {
        let Some(made) = number.checked_sub(1) else {
            return Some(self.first);
        };
        Some(self.first + 1 + made.checked_rem(u64::from(self.count - 1))? as u32)
    }
}

/// The two sides of an intercommunicator see it mirrored.
fn sides(group: &Group) -> [&[Ranks]; 2] {
    let [own, other] = &group.sides;
    if !other.is_empty() && other < own {
        [other, own]
    } else {
        [own, other]
    }
}

fn expand(ranges: &[Ranks]) -> Vec<u32> {
    let ranks =
        |&(first, step, count): &Ranks| (0..count as i32).map(move |at| (first + at * step) as u32);
    ranges.iter().flat_map(ranks).collect()
}

fn name(members: &[u32], is_inter: bool, number: u32, world: u32) -> String {
    match (number, members) {
        (0, _) if !is_inter && members.iter().copied().eq(0..world) => "MPI_COMM_WORLD".into(),
        (0, [_]) if !is_inter => "MPI_COMM_SELF".into(),
        _ => String::new(),
    }
}

/// All communicators, and for each process its families by the ids of their records.
pub fn unify(
    processes: &[&TraceParts],
    world: u32,
) -> (Vec<Communicator>, Vec<HashMap<u32, CommunicatorsOfGroup>>) {
    let mut made = BTreeMap::new();
    for group in processes.iter().flat_map(|parts| &parts.groups) {
        let most = made.entry(sides(group)).or_insert(0);
        *most = group.made.max(*most);
    }
    let mut communicators = Vec::new();
    let mut families = BTreeMap::new();
    let mut listed = 0;
    for (key, made) in made {
        let sizes = key.map(|side| side.iter().map(|range| u64::from(range.2)).sum::<u64>());
        let cost = sizes[0] + sizes[1] + FEWEST_KEPT;
        let count = 1 + u64::from(made).min(FEWEST_KEPT.max(RANKS_KEPT / cost));
        if listed + count * cost > MOST_RANKS {
            continue;
        }
        listed += count * cost;
        let [members, others] = key.map(expand);
        let (first, count) = (communicators.len() as u32, count as u32);
        families.insert(
            key,
            CommunicatorsOfGroup {
                first,
                count,
                size: sizes[0].max(sizes[1]) as u32,
            },
        );
        communicators.extend((0..count).map(|number| Communicator {
            name: name(&members, !others.is_empty(), number, world),
            members: members.clone(),
            others: others.clone(),
        }));
    }
    let own = |parts: &&TraceParts| {
        let found = |group: &Group| Some((group.id, *families.get(&sides(group))?));
        parts.groups.iter().filter_map(found).collect()
    };
    (communicators, processes.iter().map(own).collect())
}
