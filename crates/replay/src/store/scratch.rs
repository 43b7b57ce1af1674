//! Nameless temporary files that many threads write and read.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::{Mutex, OnceLock};

/// So much stays in memory, so that a short trace needs no file.
const HEAD: usize = 128 << 10;
/// A file takes one writer at a time, so there are several.
const FILES: usize = 16;
const PAGE: u64 = 4096;
/// Room of this size is used again once it is released. Pages that the system has already cost far
/// less than new ones.
pub const PIECE: usize = 32 << 10;

/// The number of a file plus one, or 0 for the head, and then an offset.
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
    /// Returns the offset of room for so many bytes.
    fn take(&mut self, length: usize) -> u64 {
        let (start, length) = match fills_piece(length) {
            true => match self.free_pieces.pop() {
                Some(offset) => return offset,
                None => (self.end.next_multiple_of(PAGE), PIECE),
            },
            false => (self.end, length),
        };
        self.end = start + length as u64;
        start
    }
}

/// After a failure nothing can be read any more. The stages then run dry, and [`Self::check`]
/// gives the cause.
#[derive(Default)]
pub struct Scratch {
    head: Mutex<Vec<u8>>,
    shards: [Shard; FILES],
    failure: OnceLock<io::Error>,
}

/// Whether so many bytes are given a whole piece.
pub fn fills_piece(length: usize) -> bool {
    (PIECE / 2 + 1..=PIECE).contains(&length)
}

fn split(place: Place) -> (Option<usize>, u64) {
    let shard = ((place >> OFFSET_BITS) as usize).checked_sub(1);
    (shard, place & ((1 << OFFSET_BITS) - 1))
}

impl Scratch {
    /// The bytes can be read back whole or in parts. Different writers mostly get different files.
    pub fn append(&self, writer: u64, bytes: &[u8]) -> Place {
        let mut head = self.head.lock().expect("no holder panics");
        if head.len() + bytes.len() <= HEAD {
            head.extend_from_slice(bytes);
            return (head.len() - bytes.len()) as Place;
        }
        drop(head);
        let number = writer.wrapping_add(writer >> 32) as usize % FILES;
        let shard = &self.shards[number];
        let offset = (shard.space.lock().expect("no holder panics")).take(bytes.len());
        if let Some(file) = self.file(number) {
            self.note(file.write_all_at(bytes, offset));
        }
        (number as Place + 1) << OFFSET_BITS | offset
    }

    /// Gives up what one call of [`Self::append`] has stored, if it [`fills_piece`].
    pub fn release(&self, place: Place) {
        if let (Some(number), offset) = split(place) {
            let mut space = self.shards[number].space.lock().expect("no holder panics");
            space.free_pieces.push(offset);
        }
    }

    /// Returns whether `bytes` could be filled.
    pub fn read(&self, place: Place, bytes: &mut [u8]) -> bool {
        match split(place) {
            (Some(number), offset) => {
                let read = |file: &File| self.note(file.read_exact_at(bytes, offset));
                self.file(number).and_then(read).is_some()
            }
            (None, offset) => {
                let head = self.head.lock().expect("no holder panics");
                bytes.copy_from_slice(&head[offset as usize..][..bytes.len()]);
                true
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
        let scratch = Scratch::default();
        let written = vec![7; HEAD + 1];
        let mut read = vec![0; written.len()];
        assert!(scratch.read(scratch.append(u64::MAX, &written), &mut read));
        assert_eq!(read, written);
    }
}
