//! A thread's stored bytes: its chunks in the trace file, and then its tail.
//!
//! No file stays open between reads, because an analysis reads thousands of threads side by side.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use foldhash::HashMap;
use rsinst_model::Damage;

use crate::native::image::trace_parts::{BUFFER_HEAD, Thread, TraceParts, UnwrittenEvents};
use crate::native::layout::header::Fields;

const CHUNK_MAGIC: &[u8] = b"EVTS";
const CHUNK_HEAD: u64 = 16;
const PARCEL_MAGIC: &[u8] = b"PRCL";
const PARCEL_HEAD: u64 = 24;
/// How much is read at a time.
const PIECE: u64 = 32 * 1024;

/// The offset and length of each thread's chunks, by the thread's id.
#[derive(Default)]
pub struct Index {
    chunks: HashMap<u32, Vec<(u64, u32)>>,
    /// Why the file was not read to its end.
    fault: Option<String>,
    size: u64,
}

fn corrupt_at(offset: u64) -> io::Error {
    io::Error::other(format!("it is corrupt at byte {offset}"))
}

/// The stretches of a node's file that hold one process's chunks, in order.
fn parcels(file: &File, size: u64, mut start: u64) -> io::Result<Vec<Range<u64>>> {
    let mut parcels = Vec::new();
    while start > 0 {
        if start > size {
            return Err(io::Error::other("it is truncated"));
        }
        let mut head = [0; PARCEL_HEAD as usize];
        let offset = start.saturating_sub(PARCEL_HEAD);
        file.read_exact_at(&mut head, offset)?;
        let [length, previous] = [8, 16].map(|at| Fields(&head).u64(at));
        if !head.starts_with(PARCEL_MAGIC) || previous >= start {
            return Err(corrupt_at(offset));
        }
        parcels.push(start..start.saturating_add(length).min(size));
        start = previous;
    }
    parcels.reverse();
    Ok(parcels)
}

impl Index {
    pub fn of(path: &Path, last_parcel: Option<u64>) -> Self {
        let mut index = Self::default();
        index.fault = index
            .scan(path, last_parcel)
            .err()
            .map(|cause| cause.to_string());
        index
    }

    fn is_whole(&self, (offset, length): (u64, u32)) -> bool {
        offset + u64::from(length) <= self.size
    }

    fn scan(&mut self, path: &Path, last_parcel: Option<u64>) -> io::Result<()> {
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        self.size = size;
        let Some(last) = last_parcel else {
            return self.scan_chunks(&file, 0..size);
        };
        let mut parcels = parcels(&file, size, last)?.into_iter();
        parcels.try_for_each(|parcel| self.scan_chunks(&file, parcel))
    }

    fn scan_chunks(&mut self, file: &File, stretch: Range<u64>) -> io::Result<()> {
        let mut offset = stretch.start;
        while offset + CHUNK_HEAD <= stretch.end {
            let mut head = [0; CHUNK_HEAD as usize];
            file.read_exact_at(&mut head, offset)?;
            let [thread, number, length] = [4, 8, 12].map(|at| Fields(&head).u32(at));
            let chunks = self.chunks.entry(thread).or_default();
            if !head.starts_with(CHUNK_MAGIC) || number as usize != chunks.len() {
                return Err(corrupt_at(offset));
            }
            chunks.push((offset + CHUNK_HEAD, length));
            offset += CHUNK_HEAD + u64::from(length);
        }
        Ok(())
    }
}

#[derive(Clone)]
pub struct Source<'a> {
    parts: &'a TraceParts,
    thread: &'a Thread,
    index: &'a Index,
    /// The next chunk to read, and how much of it has been read.
    chunk: usize,
    done: u64,
    has_ended: bool,
    pub damage: Option<Damage>,
}

impl<'a> Source<'a> {
    pub fn new(parts: &'a TraceParts, thread: &'a Thread, index: &'a Index) -> Self {
        Self {
            parts,
            thread,
            index,
            chunk: 0,
            done: 0,
            has_ended: false,
            damage: None,
        }
    }

    /// Appends the next bytes. Returns false at the end.
    pub fn read(&mut self, bytes: &mut Vec<u8>) -> bool {
        let before = bytes.len();
        while bytes.len() == before && !self.has_ended {
            self.read_piece(bytes);
        }
        bytes.len() > before
    }

    /// Ends the stream for a fault in the bytes that were read last.
    pub fn fail(&mut self, cause: &str) {
        let is_in_file = self.thread.chunks > 0;
        let path = if is_in_file {
            &self.parts.trace_file
        } else {
            &self.parts.image_file
        };
        self.end_with(path, cause.into());
    }

    fn end_with(&mut self, path: &Path, cause: String) {
        self.has_ended = true;
        self.damage.get_or_insert(Damage {
            file: path.display().to_string(),
            cause,
        });
    }

    fn read_piece(&mut self, bytes: &mut Vec<u8>) {
        let parts = self.parts;
        let chunks = self
            .index
            .chunks
            .get(&self.thread.id)
            .map_or(&[][..], Vec::as_slice);
        let tail_number = self.thread.chunks as usize;
        // A running process may have reused its buffer while the image was copied.
        let is_in_file = self.chunk < tail_number
            || self.chunk == tail_number
                && parts.is_live
                && chunks.len() > tail_number
                && self.index.is_whole(chunks[tail_number]);
        match (chunks.get(self.chunk), &self.thread.tail) {
            (Some(&(offset, length)), _) if is_in_file => {
                self.read_range(&parts.trace_file, offset, length.into(), bytes);
            }
            (None, _) if is_in_file => {
                let cause = self.index.fault.clone();
                self.end_with(&parts.trace_file, cause.unwrap_or("it is truncated".into()));
            }
            _ if self.chunk > tail_number => self.has_ended = true,
            (_, UnwrittenEvents::Copied(tail)) => {
                bytes.extend_from_slice(tail);
                self.has_ended = true;
            }
            (_, &UnwrittenEvents::Stored { offset, position })
                if self.done > 0 || self.holds(offset, position) =>
            {
                let length = u64::from(position as u32);
                self.read_range(
                    &parts.image_file,
                    offset + BUFFER_HEAD as u64,
                    length,
                    bytes,
                );
            }
            _ => self.end_with(&parts.image_file, "it changed while it was read".into()),
        }
    }

    /// Whether the image's file still has the buffer there.
    fn holds(&self, offset: u64, position: u64) -> bool {
        let mut head = [0; 16];
        let file = File::open(&self.parts.image_file);
        file.and_then(|file| file.read_exact_at(&mut head, offset))
            .is_ok()
            && Fields(&head).u64(8) == position
    }

    fn read_range(&mut self, path: &Path, offset: u64, length: u64, bytes: &mut Vec<u8>) {
        let (start, wanted) = (bytes.len(), PIECE.min(length - self.done) as usize);
        bytes.resize(start + wanted, 0);
        let read =
            File::open(path).and_then(|file| file.read_at(&mut bytes[start..], offset + self.done));
        let size = *read.as_ref().unwrap_or(&0);
        bytes.truncate(start + size);
        self.done += size as u64;
        match read {
            Err(cause) => self.end_with(path, cause.to_string()),
            Ok(0) if wanted > 0 => self.end_with(path, "it is truncated".into()),
            Ok(_) if self.done == length => (self.chunk, self.done) = (self.chunk + 1, 0),
            Ok(_) => {}
        }
    }
}
