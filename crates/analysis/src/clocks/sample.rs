//! What a sample of the exchanges says about pairs of clocks.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use rayon::prelude::*;
use rsinst_model::trace::Time;

use super::exchanges::{Exchange, Exchanges, Name, Part};
use super::layout::{Channel, Layout};

/// All clocks together keep about this many exchanges, and each at least the second number.
const BUDGET: usize = 1 << 19;
const LEAST_BUDGET: usize = 1 << 10;
/// How far apart ranks may leave MPI's start or end, or any operation that they leave together.
const LOOSEST_LEAVE: Time = 1_000_000;

/// The recorded times of one moment, or of a message's two ends, on two clocks.
#[derive(Clone, Copy, Debug)]
pub struct Pairing {
    pub times: [Time; 2],
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A message from the first clock to the second.
    Forward,
    Backward,
    /// The same moment, give or take so many nanoseconds.
    Together(Time),
}

/// By pair of clocks, the lower one first.
pub type Observations = BTreeMap<[usize; 2], Vec<Pairing>>;

/// Both ends of an exchange have the same rarity, and a clock keeps those above some level. Rare
/// operations may be all that there is to go by, so the first of each channel rank higher.
fn rarity((channel, number): Name) -> u32 {
    let drawn = FixedState::with_seed(0)
        .hash_one((channel, number))
        .trailing_zeros();
    match channel {
        Channel::Ceremony { .. } => u32::MAX,
        _ => drawn + 4u32.saturating_sub((number + 1).ilog2()),
    }
}

fn keep(layout: &Layout, clock: usize) -> Vec<(usize, Exchange)> {
    let budget = LEAST_BUDGET.max(BUDGET / layout.clocks.len());
    let (mut kept, mut level) = (Vec::new(), 0);
    for exchange in Exchanges::of(layout, clock) {
        let is_useful = match (exchange.name.0, exchange.part) {
            (Channel::Messages { .. }, _) => true,
            (_, part) => matches!(part, Part::Gets { together: true, .. }),
        };
        if is_useful && rarity(exchange.name) >= level {
            kept.push((clock, exchange));
        }
        if kept.len() > budget && level < u64::BITS {
            level += 1;
            kept.retain(|(_, exchange)| rarity(exchange.name) >= level);
        }
    }
    kept
}

pub fn observe(layout: &Layout) -> Observations {
    let clocks = (0..layout.clocks.len()).into_par_iter();
    let mut all: Vec<_> = clocks.flat_map_iter(|clock| keep(layout, clock)).collect();
    all.sort_by_key(|(clock, exchange)| (exchange.name, *clock, exchange.time));
    // Of the ranks of one host, the first to leave was delayed least.
    all.dedup_by_key(|(clock, exchange)| (exchange.name, *clock));
    let mut observations = Observations::new();
    for parties in all.chunk_by(|a, b| a.1.name == b.1.name) {
        let (low, first) = parties[0];
        for &(high, other) in &parties[1..] {
            let kind = match (first.part, other.part) {
                (Part::Gives { .. }, Part::Gets { .. }) => Kind::Forward,
                (Part::Gets { .. }, Part::Gives { .. }) => Kind::Backward,
                (Part::Gets { entered: one, .. }, Part::Gets { entered: two, .. }) => {
                    Kind::Together((first.time - one).min(other.time - two).min(LOOSEST_LEAVE))
                }
                _ => continue,
            };
            let times = [first.time, other.time];
            observations
                .entry([low, high])
                .or_default()
                .push(Pairing { times, kind });
        }
    }
    observations
}
