//! In which call path a thread was at each moment.
//!
//! Each block of a tape starts with the sums of all blocks before it. So the time by call path
//! between any two moments takes two blocks to find, however far apart they are.

use std::borrow::Cow;

use rsinst_model::trace::Time;

use super::path_times::{PathTimes, Slot};
use super::scratch::{Place, Scratch};

/// A change of call path is one word: the time since its block's start, then the slot.
const SLOT_BITS: u32 = 28;
const LAST_SLOT: Slot = (1 << SLOT_BITS) - 1;
const LONGEST_BLOCK: Time = 1 << (64 - SLOT_BITS);
/// A block ends when it has so many, and its vector is full.
const BLOCK_CHANGES: usize = 1024;
const CACHED_BLOCKS: usize = 3;

type Word = [u8; 8];

#[inline(always)]
fn change(offset: Time, slot: Slot) -> u64 {
    (offset as u64) << SLOT_BITS | u64::from(slot)
}

#[inline(always)]
fn offset_of(word: Word) -> Time {
    (u64::from_le_bytes(word) >> SLOT_BITS) as Time
}

#[inline(always)]
fn slot_in(word: Word) -> Slot {
    u64::from_le_bytes(word) as Slot & LAST_SLOT
}

/// What is known of a block without reading it.
#[derive(Clone, Copy, Default)]
struct Extent {
    start: Time,
    end: Time,
    /// The words before this one are the earlier blocks' sums, as pairs of slot and amount.
    first_change: usize,
}

struct Block<'b> {
    extent: Extent,
    words: &'b [Word],
    /// Where the last search ended.
    hint: &'b mut usize,
}

impl Block<'_> {
    fn sums_before(&self, mut add: impl FnMut(Slot, i64)) {
        let sums = self.words.get(..self.extent.first_change);
        for &[slot, amount] in sums.unwrap_or_default().as_chunks().0 {
            add(slot_in(slot), i64::from_le_bytes(amount));
        }
    }

    /// Adds all from the tape's start to the block's end.
    #[inline(never)]
    fn add_all(&self, sums: &mut PathTimes) {
        self.sums_before(|slot, amount| sums.add(slot, amount));
        let mut changes = self.words[self.extent.first_change..].iter();
        let (mut slot, mut now) = (changes.next().map_or(0, |&it| slot_in(it)), 0);
        for &next in changes {
            sums.add(slot, offset_of(next) - now);
            (slot, now) = (slot_in(next), offset_of(next));
        }
        sums.add(slot, self.extent.end - self.extent.start - now);
    }

    #[inline(always)]
    fn walk(&mut self, from: Time, to: Time, mut add: impl FnMut(Slot, i64)) {
        let Extent {
            start,
            end,
            first_change,
        } = self.extent;
        let changes = self.words.get(first_change..).unwrap_or_default();
        let (mut now, to) = (from.max(start) - start, to.min(end) - start);
        if now >= to || changes.is_empty() {
            return;
        }
        // Intervals mostly follow each other, so the search goes on from the last.
        let latest = change(now.min(LONGEST_BLOCK - 1), LAST_SLOT);
        let is_past = |word: &Word| u64::from_le_bytes(*word) <= latest;
        let hint = (*self.hint).min(changes.len() - 1);
        let (before, after) = changes.split_at(hint + 1);
        let at = match is_past(&changes[hint]) {
            true => hint + after.iter().take_while(|word| is_past(word)).count(),
            false => before.iter().rposition(is_past).unwrap_or(0),
        };
        let (mut slot, mut rest) = (slot_in(changes[at]), changes[at + 1..].iter());
        for &next in rest.by_ref() {
            if offset_of(next) >= to {
                break;
            }
            add(slot, offset_of(next) - now);
            (slot, now) = (slot_in(next), offset_of(next));
        }
        add(slot, to - now);
        *self.hint = match at < hint {
            true => at,
            false => (changes.len() - rest.len()).saturating_sub(2),
        };
    }
}

#[derive(Clone)]
struct Stored {
    extent: Extent,
    place: Place,
    words: usize,
}

/// A stored block that has been read. After a failure it has no bytes.
#[derive(Clone)]
struct Cached<'a> {
    number: usize,
    extent: Extent,
    bytes: Cow<'a, [u8]>,
    hint: usize,
}

impl Cached<'_> {
    #[inline(always)]
    fn block(&mut self) -> Block<'_> {
        Block {
            extent: self.extent,
            words: self.bytes.as_chunks().0,
            hint: &mut self.hint,
        }
    }
}

#[derive(Clone)]
pub struct Tape<'a> {
    scratch: &'a Scratch,
    writer: u64,
    stored: Vec<Stored>,
    /// The block that is being written. The tape ends with it, at the last change.
    open: Extent,
    words: Vec<Word>,
    hint: usize,
    /// The most recently used first.
    cache: Vec<Cached<'a>>,
    paths: usize,
    /// Made when the first block ends.
    sums: Option<PathTimes>,
}

impl<'a> Tape<'a> {
    pub fn new(scratch: &'a Scratch, writer: u64, paths: usize) -> Self {
        Self {
            scratch,
            writer,
            stored: Vec::new(),
            open: Extent {
                end: Time::MIN,
                ..Extent::default()
            },
            words: Vec::new(),
            hint: 0,
            cache: Vec::new(),
            paths,
            sums: None,
        }
    }

    #[inline(always)]
    pub fn end(&self) -> Time {
        self.open.end
    }

    /// From `time` on, which is not before the tape's end, the thread is in `slot`.
    #[inline(always)]
    pub fn switch(&mut self, time: Time, slot: Slot) {
        let offset = time - self.open.start;
        if time == self.open.end {
            if let Some(last) = self.words.last_mut() {
                *last = change(offset, slot).to_le_bytes();
            }
        } else if self.words.len() != self.words.capacity() && offset < LONGEST_BLOCK {
            self.words.push(change(offset, slot).to_le_bytes());
            self.open.end = time;
        } else {
            self.make_room_and_switch(time, slot);
        }
    }

    #[cold]
    fn make_room_and_switch(&mut self, time: Time, slot: Slot) {
        self.open.end = time;
        if self.words.is_empty() {
            self.open.start = time;
        } else if self.words.len() >= BLOCK_CHANGES + 3 * self.open.first_change
            || time - self.open.start >= LONGEST_BLOCK
        {
            self.begin_block();
        }
        let word = change(time - self.open.start, slot);
        self.words.push(word.to_le_bytes());
    }

    #[cold]
    fn begin_block(&mut self) {
        self.store_open();
        let end = self.open.end;
        let mut sums = (self.sums.take()).unwrap_or_else(|| PathTimes::new(self.paths));
        self.block(self.stored.len()).add_all(&mut sums);
        self.words.clear();
        sums.drain(|slot, amount| {
            (self.words).extend([change(0, slot).to_le_bytes(), amount.to_le_bytes()]);
        });
        (self.open.start, self.open.first_change) = (end, self.words.len());
        (self.hint, self.sums) = (0, Some(sums));
    }

    fn store_open(&mut self) {
        self.stored.push(Stored {
            extent: self.open,
            place: (self.scratch).append(self.writer, self.words.as_flattened(), false),
            words: self.words.len(),
        });
    }

    /// Frees its memory. Afterwards it can be read, but no longer written.
    pub fn rest(&mut self) {
        if !self.words.is_empty() {
            self.store_open();
        }
        (self.words, self.cache, self.sums) = Default::default();
    }

    /// Calls `add` with amounts, some negative, that come to each slot's time between two moments.
    #[inline(always)]
    pub fn sum(&mut self, from: Time, to: Time, add: impl FnMut(Slot, i64)) {
        let to = to.min(self.open.end);
        let is_open = !self.words.is_empty() && from >= self.open.start;
        let mut block = match self.cache.first_mut() {
            _ if from >= to => return,
            Some(recent) if from >= recent.extent.start && to <= recent.extent.end => {
                recent.block()
            }
            _ if is_open => self.block(self.stored.len()),
            _ => return self.sum_blocks(from, to, add),
        };
        block.walk(from, to, add);
    }

    #[inline(never)]
    fn sum_blocks(&mut self, from: Time, to: Time, mut add: impl FnMut(Slot, i64)) {
        let (first, last) = (self.number_at(from), self.number_at(to - 1));
        if first + 1 == last {
            self.block(first).walk(from, to, &mut add);
        } else if first < last {
            let mut block = self.block(first);
            block.sums_before(|slot, amount| add(slot, -amount));
            block.walk(block.extent.start, from, |slot, amount| add(slot, -amount));
            self.block(last).sums_before(&mut add);
        }
        self.block(last).walk(from, to, add);
    }

    /// The number of the block that holds a moment. The open one follows those that are stored.
    fn number_at(&self, time: Time) -> usize {
        match !self.words.is_empty() && time >= self.open.start {
            true => self.stored.len(),
            false => (self.stored.partition_point(|it| it.extent.start <= time)).saturating_sub(1),
        }
    }

    #[inline(always)]
    fn block(&mut self, number: usize) -> Block<'_> {
        if number == self.stored.len() {
            return Block {
                extent: self.open,
                words: &self.words,
                hint: &mut self.hint,
            };
        }
        self.fetch(number);
        self.cache[0].block()
    }

    fn fetch(&mut self, number: usize) {
        if let Some(at) = self.cache.iter().position(|cached| cached.number == number) {
            return self.cache[..=at].rotate_right(1);
        }
        let stored = &self.stored[number];
        let bytes = (self.scratch).read(stored.place, stored.words * size_of::<Word>());
        let is_earlier = self.cache.first().is_some_and(|last| number < last.number);
        let cached = Cached {
            number,
            extent: stored.extent,
            bytes: bytes.unwrap_or_default(),
            hint: if is_earlier { stored.words } else { 0 },
        };
        self.cache.truncate(CACHED_BLOCKS - 1);
        self.cache.insert(0, cached);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_interval_is_summed_exactly_while_writing_and_afterwards() {
        let scratch = Scratch::new(1 << 16);
        let mut tape = Tape::new(&scratch, 0, 2);
        // Slot k holds the kth third of every 30 ns.
        (0..=30_000).for_each(|step| tape.switch(step * 10, (step % 3) as Slot));
        let before = |time: Time, slot: i64| {
            let time = time.clamp(0, 300_000);
            time / 30 * 10 + (time % 30 - slot * 10).clamp(0, 10)
        };
        let moments = [
            -5, 0, 7, 10_239, 10_240, 10_251, 40_000, 70_003, 299_999, 400_000,
        ];
        for _ in 0..2 {
            for (&from, &to) in moments
                .iter()
                .flat_map(|a| moments.iter().map(move |b| (a, b)))
            {
                let mut sums = [0; 3];
                tape.sum(from, to, |slot, amount| sums[slot as usize] += amount);
                let expected = [0, 1, 2].map(|k| (before(to, k) - before(from, k)).max(0));
                assert_eq!(sums, expected, "{from} to {to}");
            }
            tape.rest();
        }
    }
}
