//! Walks the blocks of an image and sorts its records by type.

use rsinst_model::Position;

use super::fault::{Fault, corrupt};
use super::header::{Fields, HEADER_SIZE, Header, UNIT};

const BLOCK: u16 = 1;
const NOTE: u16 = 2;
const REGION: u16 = 3;
const THREAD: u16 = 4;
const NODE: u16 = 5;
const VALUE: u16 = 6;
const PEER: u16 = 7;
const BUFFER: u16 = 8;
const GROUP: u16 = 9;
pub const FILE: u16 = 40;
pub const HEAP: u16 = 41;
pub const BLOCKS: u16 = 42;
pub const COURSE: u16 = 43;
pub const OVERRUN: u16 = 44;
pub const HOLDER: u16 = 45;
pub const CALL: u16 = 50;
pub const SIZE: u16 = 51;
const HISTORY: u16 = 52;
pub const LONGEST: u16 = 53;
const HOST: u16 = 60;

/// The bytes of a block's header that are used.
const BLOCK_FIELDS: usize = 16;

/// A record, and the thread whose block holds it.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub offset: usize,
    pub thread_id: u32,
    pub fields: Fields<'a>,
}

impl<'a> Entry<'a> {
    pub fn flags(&self) -> u16 {
        self.fields.u16(2)
    }

    /// The NUL-terminated text at `offset`.
    pub fn text(&self, offset: usize) -> Result<&'a [u8], Fault> {
        let rest = self.fields.0.get(offset..).unwrap_or_default();
        let end = memchr::memchr(0, rest).ok_or(corrupt("a text without end", self.offset))?;
        Ok(&rest[..end])
    }
}

/// Where a thread stands unless it has open nodes, and the tick until which those run.
pub fn last_moment(thread: &Entry, process_end: u64) -> (Position, u64) {
    let [ended, released, settled] = [24, 64, 72].map(|offset| thread.fields.u64(offset));
    match (ended, released != settled) {
        (0, true) => (Position::Idle, released),
        (0, false) => (Position::Outside, process_end),
        (_, true) => (Position::Ended, released),
        (_, false) => (Position::Ended, ended),
    }
}

/// The tables that other records refer to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Table {
    Regions,
    Threads,
    Nodes,
}

/// The records of an image.
#[derive(Default)]
pub struct Records<'a> {
    pub notes: Vec<Entry<'a>>,
    pub regions: Vec<Entry<'a>>,
    pub threads: Vec<Entry<'a>>,
    pub nodes: Vec<Entry<'a>>,
    pub values: Vec<Entry<'a>>,
    pub peers: Vec<Entry<'a>>,
    pub buffers: Vec<Entry<'a>>,
    pub groups: Vec<Entry<'a>>,
    pub resources: Vec<Entry<'a>>,
    pub of_calls: Vec<Entry<'a>>,
    pub history: Option<Entry<'a>>,
    pub host: Option<Entry<'a>>,
    /// Whether the image was copied while it changed, so that references may lead nowhere.
    pub live: bool,
    /// The first place where zeros stand in for a block or a record.
    pub gap: Option<usize>,
    by_id: Vec<Option<(Table, u32)>>,
}

/// The record at `offset`, which must end within `bytes`.
fn record_at(bytes: &[u8], offset: usize) -> Result<Fields<'_>, Fault> {
    let size = Fields(bytes).u32(offset + 4) as usize;
    let whole = size >= UNIT && size.is_multiple_of(UNIT);
    let record = bytes.get(offset..offset + size).filter(|_| whole);
    record
        .map(Fields)
        .ok_or(corrupt("a record of impossible size", offset))
}

/// Whether these bytes are the header of an empty block, or part of one. A process writes that
/// before it adds the block to its image's length, and may be killed in between.
pub fn is_begun_block(bytes: &[u8]) -> bool {
    bytes.len() >= UNIT
        && matches!(Fields(bytes).u16(0), 0 | BLOCK)
        && bytes[BLOCK_FIELDS..].iter().all(|&byte| byte == 0)
}

/// Whether more than one unpublished record follows the end of a block's records.
fn goes_on_after(rest: &[u8]) -> bool {
    let unpublished = rest
        .get(..UNIT)
        .map_or(0, |head| Fields(head).u32(4) as usize);
    let mut beyond = rest.iter().skip(unpublished.max(2 * UNIT));
    beyond.any(|&byte| byte != 0)
}

impl<'a> Records<'a> {
    pub fn scan(header: &Header, image: &'a [u8]) -> Result<Self, Fault> {
        let mut records = Self {
            by_id: vec![None; image.len() / UNIT],
            ..Self::default()
        };
        let mut offset = HEADER_SIZE;
        while offset < image.len() {
            let kind = Fields(image).u16(offset);
            if kind == 0 {
                records.gap.get_or_insert(offset);
                offset += UNIT;
                continue;
            }
            let block = record_at(image, offset)?;
            let end = offset + block.0.len();
            if kind == BLOCK {
                let last = block.u32(12) as usize * UNIT;
                let stop = records.scan_block(&image[..end], offset + UNIT, block.u32(8), last)?;
                if stop <= last || header.version == 1 && goes_on_after(&image[stop..end]) {
                    records.gap.get_or_insert(stop);
                }
            }
            offset = end;
        }
        records.threads.sort_by_key(|thread| thread.fields.u32(8));
        for (index, thread) in records.threads.iter().enumerate() {
            records.by_id[thread.offset / UNIT] = Some((Table::Threads, index as u32));
        }
        Ok(records)
    }

    /// Returns where the records end. `last` is the offset of the last that was begun, if known.
    fn scan_block(
        &mut self,
        bytes: &'a [u8],
        start: usize,
        thread_id: u32,
        last: usize,
    ) -> Result<usize, Fault> {
        let mut offset = start;
        let is_begun = |offset| offset <= last && Fields(bytes).u32(offset + 4) != 0;
        while offset < bytes.len() && (Fields(bytes).u16(offset) != 0 || is_begun(offset)) {
            let fields = record_at(bytes, offset)?;
            let entry = Entry {
                offset,
                thread_id,
                fields,
            };
            let id = &mut self.by_id[offset / UNIT];
            match fields.u16(0) {
                NOTE => self.notes.push(entry),
                REGION => {
                    *id = Some((Table::Regions, self.regions.len() as u32));
                    self.regions.push(entry);
                }
                THREAD if fields.0.len() < 2 * UNIT => {
                    return Err(corrupt("a short thread record", offset));
                }
                THREAD => self.threads.push(entry),
                NODE => {
                    *id = Some((Table::Nodes, self.nodes.len() as u32));
                    self.nodes.push(entry);
                }
                VALUE => self.values.push(entry),
                PEER => self.peers.push(entry),
                BUFFER => self.buffers.push(entry),
                GROUP => self.groups.push(entry),
                FILE..=HOLDER => self.resources.push(entry),
                CALL | SIZE | LONGEST => self.of_calls.push(entry),
                HISTORY => self.history = Some(entry),
                HOST => self.host = Some(entry),
                _ => {}
            }
            offset += fields.0.len();
        }
        Ok(offset)
    }

    /// The index in `table` of the record `id`, if it is there.
    pub fn find(&self, id: u32, table: Table) -> Option<usize> {
        let (found, index) = self.by_id.get(id as usize).copied().flatten()?;
        (found == table).then_some(index as usize)
    }

    /// The index in `table` of the record `id`, to which `from` refers. `None` if the copy of a
    /// live image missed it.
    #[inline]
    pub fn resolve(&self, from: &Entry, id: u32, table: Table) -> Result<Option<usize>, Fault> {
        match self.by_id.get(id as usize).copied().flatten() {
            Some((found, index)) if found == table => Ok(Some(index as usize)),
            None if self.live => Ok(None),
            _ => Err(corrupt("a reference to a missing record", from.offset)),
        }
    }
}
