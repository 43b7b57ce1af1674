//! Reads the mail of one address in order, holding only the bundles that overlap.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::bundle::{Bundle, HEADER, Key, header};
use super::scratch::Scratch;
use super::wire::{Room, Source, Window, Wire};

/// Besides two for each sender, so many bundles may be copied from files at a time.
const SPARE_BUNDLES: usize = 64;

/// A bundle's next key and its position, as one number that sorts as they do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn(i128);

impl Turn {
    #[inline(always)]
    fn new(key: Key, bundle: usize) -> Self {
        Self(i128::from(key.0) << 64 | i128::from(key.1) << 32 | i128::from(bundle as u32))
    }

    #[inline(always)]
    fn key(self) -> Key {
        ((self.0 >> 64) as i64, (self.0 >> 32) as u32)
    }

    #[inline(always)]
    fn bundle(self) -> usize {
        self.0 as u32 as usize
    }
}

/// A binary heap of turns, made for replacing the earliest.
struct Turns(Vec<Turn>);

impl Turns {
    #[inline(always)]
    fn replace_first(&mut self, turn: Turn) {
        let (heap, mut at) = (self.0.as_mut_slice(), 0);
        while let Some(&left) = heap.get(2 * at + 1) {
            let (child, next) = match heap.get(2 * at + 2) {
                Some(&right) if right < left => (2 * at + 2, right),
                _ => (2 * at + 1, left),
            };
            if turn < next {
                break;
            }
            (heap[at], at) = (next, child);
        }
        heap[at] = turn;
    }

    #[cold]
    fn remove_first(&mut self) {
        if let Some(last) = self.0.pop().filter(|_| !self.0.is_empty()) {
            self.replace_first(last);
        }
    }

    fn push(&mut self, turn: Turn) {
        let mut at = self.0.len();
        self.0.push(turn);
        while at > 0 && turn < self.0[(at - 1) / 2] {
            self.0.swap(at, (at - 1) / 2);
            at = (at - 1) / 2;
        }
    }
}

#[derive(Clone, Default)]
struct Cursor<'a> {
    /// Empty while the bundle is not at hand.
    bytes: Cow<'a, [u8]>,
    position: u32,
    /// Its sender's place in `Inbox::unfinished`.
    sender: u32,
}

pub struct Inbox<'a> {
    scratch: &'a Scratch,
    /// By sender and number.
    bundles: &'a [Bundle],
    cursors: Vec<Cursor<'a>>,
    /// Of the bundles that have been begun, and of the first that has not.
    turns: Turns,
    /// Those of the others, the earliest last.
    later: Vec<Turn>,
    copied: Vec<usize>,
    /// For each sender, how many bundles.
    unfinished: Vec<u32>,
    senders_left: usize,
    /// The end of a bundle, where that does not fill a window.
    tail: Window,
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
        let firsts = bundles.iter().enumerate();
        let mut later = Vec::from_iter(firsts.map(|(at, bundle)| Turn::new(bundle.first, at)));
        later.sort_unstable_by_key(|&turn| Reverse(turn));
        Self {
            scratch,
            bundles,
            cursors,
            turns: Turns(Vec::from_iter(later.pop())),
            later,
            copied: Vec::new(),
            senders_left: unfinished.len(),
            unfinished,
            tail: [0; _],
        }
    }

    /// The key of the record that comes next.
    #[inline(always)]
    pub fn peek(&self) -> Option<Key> {
        self.turns.0.first().map(|turn| turn.key())
    }

    /// Gives the next record to `visit`, with its key and its list.
    #[inline(always)]
    pub fn receive<T: Wire>(&mut self, visit: impl FnOnce(Key, T, &[u8])) -> Option<()> {
        self.receive_ahead(
            #[inline(always)]
            |key, record, list, _| visit(key, record, list),
        )
    }

    /// As [`Self::receive`], and tells whether the record is the last with its key.
    #[inline(always)]
    pub fn receive_ahead<T: Wire>(
        &mut self,
        visit: impl FnOnce(Key, T, &[u8], bool),
    ) -> Option<()> {
        let turn = *self.turns.0.first()?;
        let at = turn.bundle();
        let mut cursor = &mut self.cursors[at];
        if cursor.bytes.is_empty() {
            self.load(at)?;
            cursor = &mut self.cursors[at];
        }
        let bytes = &cursor.bytes[cursor.position as usize..];
        let window = match bytes.first_chunk() {
            Some(window) => window,
            None => {
                std::hint::cold_path();
                self.tail[..bytes.len()].copy_from_slice(bytes);
                &self.tail
            }
        };
        let mut room = Room::new(window);
        let length = room.take::<u32>();
        let (own, rest) = bytes.split_at(length as usize);
        cursor.position += length;
        let is_finished = rest.len() < HEADER;
        match is_finished {
            true => self.turns.remove_first(),
            false => self.turns.replace_first(Turn::new(header(rest).1, at)),
        }
        let is_last = (self.turns.0.first()).is_none_or(|next| next.key() != turn.key());
        room.used = HEADER;
        let record = room.take();
        visit(
            turn.key(),
            record,
            own.get(room.used..).unwrap_or_default(),
            is_last,
        );
        if is_finished {
            self.finish(at);
        }
        Some(())
    }

    /// As [`Self::receive`], for all records that have the next key.
    #[inline(always)]
    pub fn receive_alike<T: Wire>(&mut self, mut visit: impl FnMut(T, &[u8])) -> Option<Key> {
        let key = self.peek()?;
        let mut is_done = false;
        while !is_done {
            self.receive_ahead(
                #[inline(always)]
                |_, record, list, is_last| {
                    visit(record, list);
                    is_done = is_last;
                },
            )?;
        }
        Some(key)
    }

    /// As [`Self::receive`], for all records.
    #[inline(always)]
    pub fn receive_all<T: Wire>(mut self, mut visit: impl FnMut(Key, T, &[u8])) {
        while self.receive(&mut visit).is_some() {}
    }

    /// Whether all that follows comes from one sender.
    pub fn is_one_sided(&self) -> bool {
        self.senders_left <= 1
    }

    #[cold]
    fn finish(&mut self, at: usize) {
        let cursor = &mut self.cursors[at];
        cursor.bytes = Cow::default();
        // SAFETY: its bytes are gone, it gets no further turn, and its address has no other reader.
        unsafe { self.bundles[at].release(self.scratch) };
        let unfinished = &mut self.unfinished[cursor.sender as usize];
        *unfinished -= 1;
        self.senders_left -= usize::from(*unfinished == 0);
    }

    #[cold]
    fn load(&mut self, at: usize) -> Option<()> {
        self.make_room();
        let Some(bytes) = self.bundles[at].read(self.scratch) else {
            self.turns.0.clear();
            return None;
        };
        self.copied
            .extend(matches!(bytes, Cow::Owned(_)).then_some(at));
        self.cursors[at].bytes = bytes;
        if let Some(next) = self.later.pop_if(|_| self.cursors[at].position == 0) {
            self.turns.push(next);
        }
        Some(())
    }

    /// Bundles pile up where each holds a few records that are due much later.
    fn make_room(&mut self) {
        let most = 2 * self.unfinished.len() + SPARE_BUNDLES;
        if self.copied.len() < 2 * most {
            return;
        }
        let cursors = &mut self.cursors;
        self.copied.retain(|&at| !cursors[at].bytes.is_empty());
        if self.copied.len() > most {
            for at in self.copied.drain(..) {
                cursors[at].bytes = Cow::default();
            }
        }
    }
}
