//! The sums that the stages make. They are whole nanoseconds or counts, so the order in which
//! threads and ranks add them does not matter.

use std::collections::BTreeMap;

use rsinst_analysis::waits::State;
use rsinst_model::trace::QuickMap;

use super::layout::LocationId;
use crate::store::wire::{Fields, Sink, Source, Wire, choice};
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quantity {
    /// Under the location that waited.
    Wait(State),
    /// The same time under the location that was waited for, but still the waiter's call path.
    Caused(State),
    Other(Figure),
}

impl Quantity {
    /// Its class and its number, as `spec/analysis-format.md` has them.
    #[inline(always)]
    fn code(self) -> (u8, u8) {
        match self {
            Self::Wait(state) => (0, state as u8),
            Self::Caused(state) => (1, state as u8),
            Self::Other(figure) => (2, figure as u8),
        }
    }

    fn with_code((class, number): (u8, u8)) -> Self {
        let mut number = Fields(&[number]);
        match class {
            0 => Self::Wait(number.take()),
            1 => Self::Caused(number.take()),
            _ => Self::Other(number.take()),
        }
    }
}

/// A quantity's code with a slot, and a location.
type Account = (u64, LocationId);

#[inline(always)]
fn account(quantity: Quantity, location: LocationId, slot: Slot) -> Account {
    let (class, number) = quantity.code();
    let code = u64::from(class) << 8 | u64::from(number);
    (code << 32 | u64::from(slot), location)
}

impl Wire for Quantity {
    fn write(&self, out: &mut impl Sink) {
        self.code().write(out);
    }

    fn read(fields: &mut impl Source) -> Self {
        Self::with_code(fields.take())
    }
}

pub type Entry = ((Quantity, (LocationId, Slot)), i64);

#[derive(Clone, Debug, Default)]
pub struct Tally {
    sums: QuickMap<Account, i64>,
    /// For each location whose events end early, the file and the cause.
    pub truncated: BTreeMap<LocationId, (String, String)>,
}

impl PartialEq for Tally {
    fn eq(&self, other: &Self) -> bool {
        self.to_bytes() == other.to_bytes()
    }
}

impl Tally {
    /// An amount below zero counts as none.
    #[inline(always)]
    pub fn add(&mut self, quantity: Quantity, location: LocationId, slot: Slot, amount: i64) {
        if amount > 0 {
            self.add_to(account(quantity, location, slot), amount);
        }
    }

    #[inline(always)]
    fn add_to(&mut self, account: Account, amount: i64) {
        let sum = self.sums.get_or_default(account);
        *sum = sum.saturating_add(amount);
    }

    #[inline(always)]
    pub fn book(&mut self, figure: Figure, location: LocationId, slot: Slot, amount: i64) {
        self.add(Quantity::Other(figure), location, slot, amount);
    }

    pub fn count(&mut self, figure: Figure, number: usize) {
        self.book(figure, 0, NOWHERE, number as i64);
    }

    /// A sum that belongs to no location.
    pub fn overall(&self, figure: Figure, slot: Slot) -> i64 {
        let sum = self.sums.get(account(Quantity::Other(figure), 0, slot));
        sum.copied().unwrap_or(0)
    }

    pub fn absorb(&mut self, mut other: Self) {
        for (account, amount) in other.sums.into_entries() {
            self.add_to(account, amount);
        }
        self.truncated.append(&mut other.truncated);
    }

    pub fn sorted(&self) -> Vec<Entry> {
        let entries = self
            .sums
            .entries()
            .iter()
            .map(|&((number, location), sum)| {
                let quantity = Quantity::with_code(((number >> 40) as u8, (number >> 32) as u8));
                ((quantity, (location, number as Slot)), sum)
            });
        let mut entries = Vec::from_iter(entries);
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
        let mut tally = Self {
            truncated,
            ..Self::default()
        };
        for ((quantity, (location, slot)), amount) in fields.rest::<Entry>() {
            tally.add(quantity, location, slot, amount);
        }
        tally
    }
}
