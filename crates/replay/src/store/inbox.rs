//! Reads the mail of one address in order, holding only the bundles that overlap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::bundle::{Bundle, HEADER, Key, header};
use super::scratch::Scratch;
use super::wire::Fields;

/// Besides two for each sender, so many bundles may be in memory.
const SPARE_BUNDLES: usize = 64;

/// A bundle's next key and its position, as one number that sorts as they do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn(i128);

impl Turn {
    #[inline]
    fn new(key: Key, bundle: u32) -> Self {
        Self(i128::from(key.0) << 64 | i128::from(key.1) << 32 | i128::from(bundle))
    }

    #[inline]
    fn key(self) -> Key {
        ((self.0 >> 64) as i64, (self.0 >> 32) as u32)
    }

    #[inline]
    fn bundle(self) -> u32 {
        self.0 as u32
    }
}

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
    /// The turn of the bundle with the next record, and those of the other unfinished ones.
    next: Option<Turn>,
    later: BinaryHeap<Reverse<Turn>>,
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
        let mut later: BinaryHeap<_> = firsts
            .map(|(b, at)| Reverse(Turn::new(b.first, at)))
            .collect();
        Self {
            scratch,
            bundles,
            cursors,
            next: later.pop().map(|turn| turn.0),
            later,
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
        self.next.map(Turn::key)
    }

    #[inline]
    pub fn receive(&mut self) -> Option<(Key, Fields<'_>)> {
        let (key, at) = (self.peek()?, self.next?.bundle());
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
        let Some(at) = self.next.map(Turn::bundle) else {
            return;
        };
        let cursor = &mut self.cursors[at as usize];
        cursor.position += length;
        let rest = &cursor.bytes[cursor.position as usize..];
        if rest.is_empty() {
            return self.finish(at);
        }
        let mut turn = Turn::new(header(rest).1, at);
        if self.later.peek().is_some_and(|other| other.0 < turn)
            && let Some(mut other) = self.later.peek_mut()
        {
            std::mem::swap(&mut other.0, &mut turn);
        }
        self.next = Some(turn);
    }

    #[cold]
    fn finish(&mut self, at: u32) {
        let cursor = &mut self.cursors[at as usize];
        cursor.bytes = Vec::new();
        self.bundles[at as usize].release(self.scratch);
        let unfinished = &mut self.unfinished[cursor.sender as usize];
        *unfinished -= 1;
        self.senders_left -= usize::from(*unfinished == 0);
        self.next = self.later.pop().map(|turn| turn.0);
    }

    #[cold]
    fn load(&mut self, at: u32) -> Option<()> {
        self.make_room();
        let (bundle, cursor) = (&self.bundles[at as usize], &mut self.cursors[at as usize]);
        cursor.bytes = vec![0; bundle.length as usize];
        self.loaded.push(at);
        if !self.scratch.read(bundle.place, &mut cursor.bytes) {
            self.next = None;
            return None;
        }
        Some(())
    }

    /// Bundles bundle up where each holds a few records that are due much later.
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
