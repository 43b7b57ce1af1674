//! Reads the mail of one address in order, holding only the bundles that overlap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use super::mail::{Bundle, HEADER, header};
use super::wire::Fields;
use super::{Key, Scratch};

/// Besides two for each sender, so many bundles may be in memory.
const SPARE_BUNDLES: usize = 64;

#[derive(Clone, Default)]
struct Cursor {
    /// Empty while the bundle is not in memory.
    bytes: Vec<u8>,
    position: u32,
    /// Its sender's place in `Inbox::unfinished`.
    sender: u32,
}

pub struct Inbox<'a> {
    scratch: &'a Scratch,
    /// By sender and number.
    bundles: &'a [Bundle],
    cursors: Vec<Cursor>,
    /// The next key of each unfinished bundle, with the bundle's position.
    order: BinaryHeap<Reverse<(Key, u32)>>,
    /// The length of the record that was handed out last.
    handed_out: u32,
    loaded: Vec<u32>,
    /// For each sender, how many bundles.
    unfinished: Vec<u32>,
    senders_left: usize,
}

impl<'a> Inbox<'a> {
    pub(super) fn new(scratch: &'a Scratch, bundles: &'a [Bundle]) -> Self {
        let (mut cursors, mut unfinished) = (Vec::with_capacity(bundles.len()), Vec::new());
        for own in bundles.chunk_by(|a, b| a.sender == b.sender) {
            let cursor = Cursor {
                sender: unfinished.len() as u32,
                ..Cursor::default()
            };
            cursors.extend(std::iter::repeat_n(cursor, own.len()));
            unfinished.push(own.len() as u32);
        }
        let firsts = bundles.iter().zip(0..);
        Self {
            scratch,
            bundles,
            cursors,
            order: firsts.map(|(b, at)| Reverse((b.first, at))).collect(),
            handed_out: 0,
            loaded: Vec::new(),
            senders_left: unfinished.len(),
            unfinished,
        }
    }

    /// The key of the record that comes next.
    #[inline]
    pub fn peek(&mut self) -> Option<Key> {
        if self.handed_out > 0 {
            self.advance();
        }
        self.order.peek().map(|next| next.0.0)
    }

    #[inline]
    pub fn receive(&mut self) -> Option<(Key, Fields<'_>)> {
        self.peek()?;
        let Reverse((key, at)) = *self.order.peek()?;
        if self.cursors[at as usize].bytes.is_empty() {
            self.load(at)?;
        }
        let cursor = &self.cursors[at as usize];
        let bytes = &cursor.bytes[cursor.position as usize..];
        let length = header(bytes).0;
        self.handed_out = length as u32;
        Some((key, Fields(&bytes[HEADER..length])))
    }

    /// Replaces `records` with all that have the next key, as `read` makes them.
    #[inline]
    pub fn receive_alike<T>(
        &mut self,
        records: &mut Vec<T>,
        mut read: impl FnMut(Fields) -> T,
    ) -> Option<Key> {
        records.clear();
        let key = self.peek()?;
        while self.peek() == Some(key) {
            records.push(read(self.receive()?.1));
        }
        Some(key)
    }

    /// Whether all that follows comes from the sender of the last record.
    pub fn is_one_sided(&self) -> bool {
        self.senders_left <= 1
    }

    #[inline]
    fn advance(&mut self) {
        let length = std::mem::take(&mut self.handed_out);
        let Some(mut top) = self.order.peek_mut() else {
            return;
        };
        let cursor = &mut self.cursors[top.0.1 as usize];
        cursor.position += length;
        match &cursor.bytes[cursor.position as usize..] {
            [] => {
                PeekMut::pop(top);
                cursor.bytes = Vec::new();
                let unfinished = &mut self.unfinished[cursor.sender as usize];
                *unfinished -= 1;
                self.senders_left -= usize::from(*unfinished == 0);
            }
            rest => top.0.0 = header(rest).1,
        }
    }

    #[cold]
    fn load(&mut self, at: u32) -> Option<()> {
        self.make_room();
        let (bundle, cursor) = (&self.bundles[at as usize], &mut self.cursors[at as usize]);
        cursor.bytes = vec![0; bundle.length as usize];
        self.loaded.push(at);
        if !self.scratch.read(bundle.place, &mut cursor.bytes) {
            self.order.clear();
            return None;
        }
        Some(())
    }

    /// Bundles pile up where each holds a few records that are due much later.
    fn make_room(&mut self) {
        let most = 2 * self.unfinished.len() + SPARE_BUNDLES;
        if self.loaded.len() < 2 * most {
            return;
        }
        let cursors = &mut self.cursors;
        self.loaded
            .retain(|&at| !cursors[at as usize].bytes.is_empty());
        if self.loaded.len() > most {
            for at in self.loaded.drain(..) {
                cursors[at as usize].bytes = Vec::new();
            }
        }
    }
}
