//! Room that many threads write and read: memory up to a budget, and nameless files beyond it.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::{Mutex, MutexGuard, OnceLock};

use super::memory::Memory;

/// A file takes one writer at a time, so there are several.
const FILES: usize = 16;
const PAGE: u64 = 4096;
/// Room of this size is used again once it is released. Pages that the system has already cost far
/// less than new ones.
pub const PIECE: usize = 32 << 10;

/// The number of a file plus one, or 0 for memory, and then an offset.
pub type Place = u64;
const OFFSET_BITS: u32 = 56;

#[derive(Default)]
struct Shard {
    file: OnceLock<Option<File>>,
    space: Mutex<Space>,
}

#[derive(Default)]
struct Space {
    end: u64,
    free_pieces: Vec<u64>,
}

impl Space {
    /// Returns the offset of room for so many bytes, unless that would pass the limit.
    fn take(&mut self, length: usize, is_piece: bool, limit: u64) -> Option<u64> {
        let (start, length) = match is_piece {
            true if !self.free_pieces.is_empty() => return self.free_pieces.pop(),
            true => (self.end.next_multiple_of(PAGE), PIECE),
            false => (self.end, length),
        };
        self.end = Some(start + length as u64).filter(|&end| end <= limit)?;
        Some(start)
    }
}

/// After a failure nothing can be read any more. The stages then run dry, and [`Self::check`]
/// gives the cause.
pub struct Scratch {
    memory: Option<Memory>,
    memory_space: Mutex<Space>,
    shards: [Shard; FILES],
    failure: OnceLock<io::Error>,
}

/// Whether so many bytes are worth a whole piece.
pub fn fills_piece(length: usize) -> bool {
    (PIECE / 2 + 1..=PIECE).contains(&length)
}

fn split(place: Place) -> (Option<usize>, u64) {
    let shard = ((place >> OFFSET_BITS) as usize).checked_sub(1);
    (shard, place & ((1 << OFFSET_BITS) - 1))
}

impl Scratch {
    pub fn new(memory_bytes: usize) -> Self {
        Self {
            memory: Memory::new(memory_bytes),
            memory_space: Mutex::default(),
            shards: Default::default(),
            failure: OnceLock::new(),
        }
    }

    fn space(&self, file: Option<usize>) -> MutexGuard<'_, Space> {
        let space = file.map_or(&self.memory_space, |number| &self.shards[number].space);
        space.lock().expect("no holder panics")
    }

    /// The bytes can be read back whole or in parts. Different writers mostly get different files.
    pub fn append(&self, writer: u64, bytes: &[u8], is_piece: bool) -> Place {
        assert!(!is_piece || bytes.len() <= PIECE);
        let take = |file, limit| {
            let mut space = self.space(file);
            let before = space.end as usize;
            let offset = space.take(bytes.len(), is_piece, limit)?;
            Some((offset, before..space.end as usize))
        };
        if let Some(memory) = &self.memory
            && let Some((offset, new)) = take(None, memory.length() as u64)
        {
            memory.prepare(new.start, new.end);
            // SAFETY: the room has just been taken, so nobody else knows of it.
            unsafe { memory.write(offset as usize, bytes) };
            return offset;
        }
        let number = writer.wrapping_add(writer >> 32) as usize % FILES;
        let (offset, _) = take(Some(number), u64::MAX).expect("a file has no limit");
        if let Some(file) = self.file(number) {
            self.note(file.write_all_at(bytes, offset));
        }
        (number as Place + 1) << OFFSET_BITS | offset
    }

    /// Gives up what has been stored as a piece.
    ///
    /// # Safety
    /// Nothing that was read from it may be left, and it may not be read or released again.
    pub unsafe fn release(&self, place: Place) {
        let (file, offset) = split(place);
        self.space(file).free_pieces.push(offset);
    }

    /// What lies in memory is not copied. `None` after a failure.
    pub fn read(&self, place: Place, length: usize) -> Option<Cow<'_, [u8]>> {
        match split(place) {
            (Some(number), offset) => {
                let mut bytes = vec![0; length];
                self.note(self.file(number)?.read_exact_at(&mut bytes, offset))?;
                Some(bytes.into())
            }
            (None, offset) => {
                // SAFETY: a place is written before it is known, and not again until it is released.
                let bytes = unsafe { self.memory.as_ref()?.read(offset as usize, length) };
                Some(bytes.into())
            }
        }
    }

    pub fn check(&self) -> io::Result<()> {
        let Some(error) = self.failure.get() else {
            return Ok(());
        };
        let message = format!(
            "cannot keep the temporary files of the trace analysis in {}: {error}. Set TMPDIR to \
             a folder with more room",
            std::env::temp_dir().display()
        );
        Err(io::Error::new(error.kind(), message))
    }

    fn file(&self, number: usize) -> Option<&File> {
        let file = (self.shards[number].file).get_or_init(|| self.note(tempfile::tempfile()));
        file.as_ref().filter(|_| self.failure.get().is_none())
    }

    fn note<T>(&self, outcome: io::Result<T>) -> Option<T> {
        outcome
            .map_err(|error| self.failure.get_or_init(|| error))
            .ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_writer_gets_its_bytes_back() {
        let scratch = Scratch::new(PIECE);
        let written = vec![7; PIECE + 1];
        let place = scratch.append(u64::MAX, &written, false);
        assert_eq!(scratch.read(place, written.len()).unwrap(), written);
    }
}
