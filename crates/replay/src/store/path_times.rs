//! Nanoseconds by call path, quick to add to and to empty.

use rsinst_model::PathId;

use super::wire::{Fields, Source};

/// A call path's index plus one, or [`NOWHERE`].
pub type Slot = u32;

/// Outside all regions.
pub const NOWHERE: Slot = 0;

#[inline]
pub fn slot_of(path: PathId) -> Slot {
    path.index() as Slot + 1
}

pub fn path_of(slot: Slot) -> Option<PathId> {
    slot.checked_sub(1).map(|index| PathId::new(index as usize))
}

const UNUSED: i64 = i64::MIN;

#[derive(Clone)]
pub struct PathTimes {
    amounts: Box<[i64]>,
    /// So many slots have an amount.
    count: usize,
    /// Those, in the order in which they got it.
    used: Box<[Slot]>,
}

impl PathTimes {
    /// For the slots of so many call paths.
    pub fn new(paths: usize) -> Self {
        Self {
            amounts: vec![UNUSED; paths + 1].into(),
            count: 0,
            used: vec![NOWHERE; paths + 1].into(),
        }
    }

    #[inline(always)]
    pub fn add(&mut self, slot: Slot, amount: i64) {
        match &mut self.amounts[slot as usize] {
            total @ &mut UNUSED => {
                *total = amount;
                self.used[self.count] = slot;
                self.count += 1;
            }
            total => *total += amount,
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Empties it, and tells `visit` of each amount above zero.
    #[inline(always)]
    pub fn drain(&mut self, mut visit: impl FnMut(Slot, i64)) {
        self.drain_all(|slot, amount| {
            if amount > 0 {
                visit(slot, amount);
            }
        });
    }

    #[inline(always)]
    fn drain_all(&mut self, mut visit: impl FnMut(Slot, i64)) {
        let amounts = &mut *self.amounts;
        for &slot in &self.used[..std::mem::take(&mut self.count)] {
            visit(slot, std::mem::replace(&mut amounts[slot as usize], UNUSED));
        }
    }
}

/// Pairs of slot and amount, as they follow a record in the mail.
#[derive(Default)]
pub struct TimeList {
    room: Vec<[u8; 12]>,
    length: usize,
}

impl TimeList {
    /// Replaces the list with what `times` has above zero, and returns the sum of that.
    #[inline(never)]
    pub fn take_from(&mut self, times: &mut PathTimes) -> i64 {
        if self.room.len() < times.count {
            self.room.resize(times.count, [0; _]);
        }
        let (mut sum, mut length, room) = (0, 0, self.room.as_mut_slice());
        // Which amounts are above zero is chance, so that costs no branch.
        times.drain_all(|slot, amount| {
            let pair = &mut room[length];
            pair[..4].copy_from_slice(&slot.to_le_bytes());
            pair[4..].copy_from_slice(&amount.to_le_bytes());
            sum += amount.max(0);
            length += usize::from(amount > 0);
        });
        self.length = length;
        sum
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        self.room[..self.length].as_flattened()
    }

    #[inline(always)]
    pub fn read(bytes: &[u8]) -> impl Iterator<Item = (Slot, i64)> {
        let pairs = bytes.as_chunks::<12>().0.iter();
        pairs.map(|pair| Fields(pair).take())
    }
}
