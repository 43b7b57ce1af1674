//! What a sample of the exchanges says about pairs of clocks.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use rayon::prelude::*;
use rsinst_model::trace::Time;

use super::exchanges::{Exchange, Exchanges, Name, Part};
use super::hosts::{Channel, Hosts};

/// All clocks together keep about this many exchanges, and each at least the second number.
const BUDGET: usize = 1 << 19;
const LEAST_BUDGET: usize = 1 << 10;
/// The hashes that stand for `MPI_Init` and `MPI_Finalize`.
const INIT: u64 = 0;
const FINALIZE: u64 = 1;

/// The recorded times of one moment, or of a message's two ends, on two clocks.
#[derive(Clone, Copy, Debug)]
pub struct TimePair {
    pub times: [Time; 2],
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A message from the first clock to the second.
    Forward,
    Backward,
    /// Two ranks leave an operation that they entered at these times.
    Together([Time; 2]),
    Init([Time; 2]),
    Finalize,
}

/// By pair of clocks, the lower one first.
pub type Observations = BTreeMap<[usize; 2], Vec<TimePair>>;

/// Both ends of an exchange have the same rarity, and a clock keeps those above some level. Rare
/// operations may be all that there is to go by, so the first of each channel rank higher.
fn rarity((channel, number): Name) -> u32 {
    let drawn = FixedState::with_seed(0)
        .hash_one((channel, number))
        .trailing_zeros();
    match channel {
        Channel::InitOrFinalize { .. } => u32::MAX,
        _ => drawn + 4u32.saturating_sub((number + 1).ilog2()),
    }
}

/// An exchange of the sample.
#[derive(Clone, Copy, Debug)]
pub struct Sampled {
    /// The hash of its name.
    pub name: u64,
    pub clock: usize,
    pub time: Time,
    /// When the call that gets began; `None` in one that gives.
    pub entered: Option<Time>,
}

fn keep(hosts: &Hosts, clock: usize) -> impl Iterator<Item = Sampled> {
    let budget = LEAST_BUDGET.max(BUDGET / hosts.clocks.len());
    let (mut kept, mut level) = (Vec::new(), 0);
    for exchange in Exchanges::of(hosts, clock) {
        let is_useful = match (exchange.name.0, exchange.part) {
            (Channel::Messages(envelope), _) => hosts.crosses_clocks(envelope),
            (_, part) => matches!(part, Part::Gets { together: true, .. }),
        };
        if is_useful && rarity(exchange.name) >= level {
            kept.push(exchange);
        }
        if kept.len() > budget && level < u64::BITS {
            level += 1;
            kept.retain(|exchange| rarity(exchange.name) >= level);
        }
    }
    kept.into_iter()
        .map(move |Exchange { time, name, part }| Sampled {
            name: match name.0 {
                Channel::InitOrFinalize { is_end: false } => INIT,
                Channel::InitOrFinalize { is_end: true } => FINALIZE,
                _ => FixedState::with_seed(1).hash_one(name),
            },
            clock,
            time,
            entered: match part {
                Part::Gives { .. } => None,
                Part::Gets { entered, .. } => Some(entered),
            },
        })
}

/// Reads these clocks' locations.
pub fn draw(hosts: &Hosts, clocks: &[usize]) -> Vec<Sampled> {
    clocks
        .par_iter()
        .flat_map_iter(|&clock| keep(hosts, clock))
        .collect()
}

pub fn pair(mut all: Vec<Sampled>) -> Observations {
    all.sort_by_key(|kept| (kept.name, kept.clock, kept.time, kept.entered));
    // Of the ranks of one host, the first to leave was delayed least.
    all.dedup_by_key(|kept| (kept.name, kept.clock));
    let mut observations = Observations::new();
    for parties in all.chunk_by(|a, b| a.name == b.name) {
        let first = parties[0];
        for other in &parties[1..] {
            let kind = match (first.entered, other.entered) {
                (None, Some(_)) => Kind::Forward,
                (Some(_), None) => Kind::Backward,
                (Some(one), Some(two)) => match first.name {
                    INIT => Kind::Init([one, two]),
                    FINALIZE => Kind::Finalize,
                    _ => Kind::Together([one, two]),
                },
                (None, None) => continue,
            };
            let times = [first.time, other.time];
            let pairs = observations.entry([first.clock, other.clock]).or_default();
            pairs.push(TimePair { times, kind });
        }
    }
    observations
}
