//! Nanoseconds by call path, quick to add to and to empty.

use rsinst_model::PathId;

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

#[derive(Default)]
pub struct PathTimes {
    amounts: Vec<Option<i64>>,
    used: Vec<Slot>,
}

impl PathTimes {
    #[inline(always)]
    pub fn add(&mut self, slot: Slot, amount: i64) {
        match self.amounts.get_mut(slot as usize) {
            Some(Some(total)) => *total += amount,
            Some(unused) => {
                *unused = Some(amount);
                self.used.push(slot);
            }
            None => self.grow_and_add(slot, amount),
        }
    }

    #[cold]
    fn grow_and_add(&mut self, slot: Slot, amount: i64) {
        self.amounts.resize(slot as usize + 1, None);
        self.amounts[slot as usize] = Some(amount);
        self.used.push(slot);
    }

    /// Empties it, and tells `visit` of each amount above zero.
    #[inline]
    pub fn drain(&mut self, mut visit: impl FnMut(Slot, i64)) {
        for slot in self.used.drain(..) {
            if let Some(amount @ 1..) = self.amounts[slot as usize].take() {
                visit(slot, amount);
            }
        }
    }
}
