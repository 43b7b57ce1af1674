//! A sorted row of records from one job for another.

use std::borrow::Cow;

use super::scratch::{Place, Scratch, fills_piece};
use super::wire::{Fields, Source, record};

/// Names a job.
pub type Address = u64;

pub type Key = (i64, u32);

/// A record starts with its whole length and its key.
pub(super) const HEADER: usize = 16;

record! {
    pub struct Bundle {
        pub address: Address,
        pub sender: Address,
        /// Counts its sender's bundles.
        pub number: u32,
        pub first: Key,
        pub place: Place,
        pub length: u32,
        /// Its place is its own, and can be released.
        pub is_piece: bool,
    }
}

impl Bundle {
    pub(super) fn stored_alone(self, scratch: &Scratch, bytes: &[u8]) -> Self {
        let is_piece = fills_piece(bytes.len());
        Self {
            place: scratch.append(self.sender, bytes, is_piece),
            is_piece,
            ..self
        }
    }

    pub(super) fn read<'a>(&self, scratch: &'a Scratch) -> Option<Cow<'a, [u8]>> {
        scratch.read(self.place, self.length as usize)
    }

    /// # Safety
    /// As for [`Scratch::release`].
    pub(super) unsafe fn release(&self, scratch: &Scratch) {
        if self.is_piece {
            // SAFETY: the caller has promised the same.
            unsafe { scratch.release(self.place) };
        }
    }
}

/// The length and key of the record that `bytes` start with.
#[inline(always)]
pub(super) fn header(bytes: &[u8]) -> (usize, Key) {
    let mut fields = Fields(&bytes[..HEADER]);
    (fields.take::<u32>() as usize, fields.take())
}
