//! The communication matrix: what each rank sent to each other.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rsinst_model::Profile;
use serde::Serialize;

/// With more ranks than this, neighbours share a row and a column.
const LARGEST_SIDE: usize = 256;
/// How many single pairs are listed, by bytes and again by messages.
const LISTED_PAIRS: usize = 20;

/// Sender, receiver, messages and bytes.
type Pair = (usize, usize, u64, u64);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Matrix {
    ranks: usize,
    ranks_per_cell: usize,
    /// By row and column; empty ones are left out.
    cells: Vec<Pair>,
    /// By rank, whatever the size of a cell.
    heaviest: Vec<Pair>,
    /// Messages and bytes sent to processes outside `MPI_COMM_WORLD`.
    outside: (u64, u64),
}

impl Matrix {
    pub fn new(profile: &Profile) -> Self {
        let highest = pairs(profile).map(|(from, to, ..)| from.max(to) + 1).max();
        let ranks = highest
            .unwrap_or(0)
            .max(profile.run.launched_ranks as usize);
        let ranks_per_cell = ranks.div_ceil(LARGEST_SIDE).next_power_of_two();
        let side = ranks.div_ceil(ranks_per_cell);
        let cells = (0..side * side).map(|cell| (cell / side, cell % side, 0, 0));
        let mut cells: Vec<Pair> = cells.collect();
        for (from, to, messages, bytes) in pairs(profile) {
            let cell = &mut cells[from / ranks_per_cell * side + to / ranks_per_cell];
            (cell.2, cell.3) = plus((cell.2, cell.3), (messages, bytes));
        }
        cells.retain(|&(.., messages, bytes)| messages > 0 || bytes > 0);

        let mut heaviest = largest(profile, |pair| pair.2);
        heaviest.extend(largest(profile, |pair| pair.3));
        heaviest.sort_unstable();
        heaviest.dedup();

        let traffic = profile.processes.iter().flat_map(|p| &p.traffic);
        let outside = traffic.filter(|sent| sent.to.is_none());
        Self {
            ranks,
            ranks_per_cell,
            cells,
            heaviest,
            outside: outside.map(|t| (t.messages, t.bytes)).fold((0, 0), plus),
        }
    }
}

fn plus(a: (u64, u64), b: (u64, u64)) -> (u64, u64) {
    (a.0.saturating_add(b.0), a.1.saturating_add(b.1))
}

fn pairs(profile: &Profile) -> impl Iterator<Item = Pair> {
    profile.processes.iter().flat_map(|process| {
        process.traffic.iter().filter_map(|sent| {
            let (from, to) = (process.rank? as usize, sent.to? as usize);
            Some((from, to, sent.messages, sent.bytes))
        })
    })
}

/// Of pairs with equal weights, those of the lowest ranks are kept.
fn largest(profile: &Profile, weight: fn(&Pair) -> u64) -> Vec<Pair> {
    let mut kept = BinaryHeap::new();
    for pair in pairs(profile) {
        let entry = (Reverse(weight(&pair)), pair);
        if kept.len() < LISTED_PAIRS {
            kept.push(entry);
        } else if let Some(mut lightest) = kept.peek_mut().filter(|lightest| entry < **lightest) {
            *lightest = entry;
        }
    }
    kept.into_iter().map(|(_, pair)| pair).collect()
}
