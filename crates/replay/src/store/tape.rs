//! In which call path a thread was at each moment.
//!
//! Each block of a tape starts with the sums of all blocks before it. So the time by call path
//! between any two moments takes two blocks to find, however far apart they are.

use rsinst_model::trace::Time;

use super::path_times::{PathTimes, Slot};
use super::scratch::Scratch;

/// A change of call path is one word: the time since its block's start, then the slot.
const SLOT_BITS: u32 = 28;
const LONGEST_BLOCK: Time = 1 << (64 - SLOT_BITS);
const BLOCK_CHANGES: usize = 2048;
const CACHED_BLOCKS: usize = 3;
/// How far from the end of one search the next is expected, in changes.
const NEAR: usize = 16;

type Word = [u8; 8];

#[inline]
fn change(offset: Time, slot: Slot) -> Word {
    ((offset as u64) << SLOT_BITS | u64::from(slot)).to_le_bytes()
}

#[inline]
fn offset_of(word: Word) -> Time {
    (u64::from_le_bytes(word) >> SLOT_BITS) as Time
}

#[inline]
fn slot_in(word: Word) -> Slot {
    (u64::from_le_bytes(word) & ((1 << SLOT_BITS) - 1)) as Slot
}

#[derive(Default)]
struct Block {
    start: Time,
    end: Time,
    /// The sums before it as pairs of slot and amount, then its changes.
    words: Vec<Word>,
    first_change: usize,
    /// Where the last search ended.
    hint: usize,
}

impl Block {
    fn sums_before(&self, mut add: impl FnMut(Slot, i64)) {
        for pair in self.words[..self.first_change].chunks_exact(2) {
            add(slot_in(pair[0]), i64::from_le_bytes(pair[1]));
        }
    }

    #[inline]
    fn walk(&mut self, from: Time, to: Time, mut add: impl FnMut(Slot, i64)) {
        let changes = &self.words[self.first_change..];
        let mut now = from.max(self.start) - self.start;
        let to = to.min(self.end) - self.start;
        if now >= to || changes.is_empty() {
            return;
        }
        let mut at = find(changes, self.hint, now);
        while let Some(&next) = changes.get(at + 1).filter(|&&next| offset_of(next) < to) {
            add(slot_in(changes[at]), offset_of(next) - now);
            now = offset_of(next);
            at += 1;
        }
        add(slot_in(changes[at]), to - now);
        self.hint = at;
    }
}

/// The last change that is not after `offset`.
#[inline]
fn find(changes: &[Word], hint: usize, offset: Time) -> usize {
    let is_past = |&word: &Word| offset_of(word) <= offset;
    let (mut low, mut high) = (hint.saturating_sub(NEAR), hint + NEAR);
    if !changes.get(low).is_some_and(is_past) {
        low = 0;
    }
    if changes.get(high).is_none_or(is_past) {
        high = changes.len();
    }
    (low + changes[low..high].partition_point(is_past)).saturating_sub(1)
}

/// Where a block is stored.
struct Stored {
    start: Time,
    place: u64,
    words: u32,
    first_change: u32,
}

pub struct Tape<'a> {
    scratch: &'a Scratch,
    writer: u64,
    stored: Vec<Stored>,
    /// The block that is being written.
    open: Block,
    /// The time of the last change, with which the tape ends.
    end: Time,
    /// With their numbers, the most recently used first.
    cache: Vec<(usize, Block)>,
    sums: PathTimes,
}

impl<'a> Tape<'a> {
    pub fn new(scratch: &'a Scratch, writer: u64) -> Self {
        Self {
            scratch,
            writer,
            stored: Vec::new(),
            open: Block::default(),
            end: Time::MIN,
            cache: Vec::new(),
            sums: PathTimes::default(),
        }
    }

    pub fn end(&self) -> Time {
        self.end
    }

    /// From `time` on, which is not before the tape's end, the thread is in `slot`.
    #[inline]
    pub fn switch(&mut self, time: Time, slot: Slot) {
        if time == self.end {
            self.open.words.pop();
        } else if self.open.words.is_empty() {
            self.open.start = time;
        } else if self.open.words.len() >= BLOCK_CHANGES + 3 * self.open.first_change
            || time - self.open.start >= LONGEST_BLOCK
        {
            self.begin_block(time);
        }
        self.open.words.push(change(time - self.open.start, slot));
        self.end = time;
    }

    #[cold]
    fn begin_block(&mut self, time: Time) {
        self.store_open();
        let (open, sums) = (&mut self.open, &mut self.sums);
        open.end = time;
        open.sums_before(|slot, amount| sums.add(slot, amount));
        open.walk(open.start, time, |slot, amount| sums.add(slot, amount));
        open.words.clear();
        sums.drain(|slot, amount| open.words.extend([change(0, slot), amount.to_le_bytes()]));
        (open.start, open.first_change, open.hint) = (time, open.words.len(), 0);
    }

    fn store_open(&mut self) {
        self.stored.push(Stored {
            start: self.open.start,
            place: self
                .scratch
                .append(self.writer, self.open.words.as_flattened(), false),
            words: self.open.words.len() as u32,
            first_change: self.open.first_change as u32,
        });
    }

    /// Frees its memory. Afterwards it can be read, but no longer written.
    pub fn rest(&mut self) {
        if !self.open.words.is_empty() {
            self.store_open();
        }
        (self.open, self.cache, self.sums) = Default::default();
    }

    /// Calls `add` with amounts, some negative, that come to each slot's time between two moments.
    #[inline]
    pub fn sum(&mut self, from: Time, to: Time, mut add: impl FnMut(Slot, i64)) {
        let to = to.min(self.end);
        if from >= to {
            return;
        }
        let last = self.number_at(to - 1);
        let block = self.block(last);
        if from >= block.start || last == 0 {
            return block.walk(from, to, add);
        }
        block.walk(from, to, &mut add);
        let first = self.number_at(from);
        if first + 1 == last {
            return self.block(first).walk(from, to, add);
        }
        self.block(last).sums_before(&mut add);
        let block = self.block(first);
        block.sums_before(|slot, amount| add(slot, -amount));
        block.walk(block.start, from, |slot, amount| add(slot, -amount));
    }

    /// The number of the block that holds a moment. The open one follows those that are stored.
    #[inline]
    fn number_at(&self, time: Time) -> usize {
        let is_open = !self.open.words.is_empty();
        match self.cache.first() {
            _ if is_open && time >= self.open.start => self.stored.len(),
            Some((number, block)) if (block.start..block.end).contains(&time) => *number,
            _ => (self.stored.partition_point(|block| block.start <= time)).saturating_sub(1),
        }
    }

    #[inline]
    fn block(&mut self, number: usize) -> &mut Block {
        if number == self.stored.len() {
            self.open.end = self.end;
            return &mut self.open;
        }
        if self.cache.first().is_none_or(|recent| recent.0 != number) {
            self.fetch(number);
        }
        &mut self.cache[0].1
    }

    fn fetch(&mut self, number: usize) {
        if let Some(at) = self.cache.iter().position(|cached| cached.0 == number) {
            return self.cache[..=at].rotate_right(1);
        }
        let stored = &self.stored[number];
        let mut block = Block {
            start: stored.start,
            end: match self.stored.get(number + 1) {
                Some(next) => next.start,
                None if self.open.words.is_empty() => self.end,
                None => self.open.start,
            },
            words: vec![[0; 8]; stored.words as usize],
            first_change: stored.first_change as usize,
            hint: 0,
        };
        if !(self.scratch).read(stored.place, block.words.as_flattened_mut()) {
            (block.words, block.first_change) = (Vec::new(), 0);
        }
        self.cache.truncate(CACHED_BLOCKS - 1);
        self.cache.insert(0, (number, block));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_interval_is_summed_exactly_while_writing_and_afterwards() {
        let scratch = Scratch::new(1 << 16);
        let mut tape = Tape::new(&scratch, 0);
        // Slot k holds the kth third of every 30 ns.
        (0..=30_000).for_each(|step| tape.switch(step * 10, (step % 3) as Slot));
        let before = |time: Time, slot: i64| {
            let time = time.clamp(0, 300_000);
            time / 30 * 10 + (time % 30 - slot * 10).clamp(0, 10)
        };
        let moments = [-5, 0, 7, 20_479, 20_480, 20_491, 70_003, 299_999, 400_000];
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
