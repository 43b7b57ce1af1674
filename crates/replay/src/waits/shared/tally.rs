//! The sums that the stages make. They are whole nanoseconds or counts, so the order in which
//! threads and ranks add them does not matter.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rsinst_analysis::waits::State;

use super::layout::LocationId;
use crate::store::wire::{Fields, Sink, Wire, choice};
use crate::store::{NOWHERE, Slot};

choice! {
    /// A sum other than the waiting in a [`State`].
    pub enum Figure {
        WrongOrder,
        BarrierCompletion,
        AllToAllCompletion,
        InitCompletion,
        Fork,
        Join,
        CriticalPath,
        MpiShortTerm,
        MpiLongTerm,
        OmpShortTerm,
        OmpLongTerm,
        /// A call path's time in the trace, on all locations together.
        Traced,
        Events,
        Messages,
        UnmatchedSends,
        UnmatchedReceives,
        IncompleteCollectives,
        IncompleteTeams,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Quantity {
    /// Under the location that waited.
    Wait(State),
    /// The same time under the location that was waited for, but still the waiter's call path.
    Caused(State),
    Other(Figure),
}

impl Wire for Quantity {
    fn write(&self, out: &mut impl Sink) {
        match *self {
            Self::Wait(state) => (0_u8, state).write(out),
            Self::Caused(state) => (1_u8, state).write(out),
            Self::Other(figure) => (2_u8, figure).write(out),
        }
    }

    fn read(fields: &mut Fields) -> Self {
        match fields.take::<u8>() {
            0 => Self::Wait(fields.take()),
            1 => Self::Caused(fields.take()),
            _ => Self::Other(fields.take()),
        }
    }
}

pub type Entry = ((Quantity, (LocationId, Slot)), i64);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    sums: HashMap<(Quantity, (LocationId, Slot)), i64>,
    /// For each location whose events end early, the file and the cause.
    pub truncated: BTreeMap<LocationId, (String, String)>,
}

impl Tally {
    /// An amount below zero counts as none.
    #[inline]
    pub fn add(&mut self, quantity: Quantity, location: LocationId, slot: Slot, amount: i64) {
        if amount > 0 {
            let sum = self.sums.entry((quantity, (location, slot))).or_default();
            *sum = sum.saturating_add(amount);
        }
    }

    #[inline]
    pub fn book(&mut self, figure: Figure, location: LocationId, slot: Slot, amount: i64) {
        self.add(Quantity::Other(figure), location, slot, amount);
    }

    pub fn count(&mut self, figure: Figure, number: usize) {
        self.book(figure, 0, NOWHERE, number as i64);
    }

    /// A sum that belongs to no location.
    pub fn overall(&self, figure: Figure, slot: Slot) -> i64 {
        let sum = self.sums.get(&(Quantity::Other(figure), (0, slot)));
        sum.copied().unwrap_or(0)
    }

    pub fn absorb(&mut self, mut other: Self) {
        for ((quantity, (location, slot)), amount) in other.sums {
            self.add(quantity, location, slot, amount);
        }
        self.truncated.append(&mut other.truncated);
    }

    pub fn sorted(&self) -> Vec<Entry> {
        let mut entries: Vec<_> = self.sums.iter().map(|(&key, &sum)| (key, sum)).collect();
        entries.sort_unstable();
        entries
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        for (&location, damage) in &self.truncated {
            Some((location, damage.clone())).write(&mut out);
        }
        false.write(&mut out);
        self.sorted().iter().for_each(|entry| entry.write(&mut out));
        out
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let mut fields = Fields(bytes);
        let truncated = std::iter::from_fn(|| fields.take::<Option<_>>()).collect();
        Self {
            truncated,
            sums: fields.rest::<Entry>().collect(),
        }
    }
}
