//! The header of an image, and access to little-endian fields.

use rsinst_model::history::Usage;

use super::fault::{Fault, corrupt};

pub const HEADER_SIZE: usize = 256;
/// Blocks and records start at multiples of this, and ids count in it.
pub const UNIT: usize = 64;

const MAGIC: &[u8] = b"RSINSTPF";
pub const VERSION: u32 = 2;
/// What 32-bit ids can address.
const LONGEST_IMAGE: u64 = u32::MAX as u64 * UNIT as u64;

/// A header or record whose size has been checked.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [u8]);

impl Fields<'_> {
    #[inline]
    fn bytes<const N: usize>(self, offset: usize) -> [u8; N] {
        *self.0[offset..]
            .first_chunk()
            .expect("the record's size was checked")
    }

    #[inline]
    pub fn u16(self, offset: usize) -> u16 {
        u16::from_le_bytes(self.bytes(offset))
    }

    #[inline]
    pub fn u32(self, offset: usize) -> u32 {
        u32::from_le_bytes(self.bytes(offset))
    }

    #[inline]
    pub fn u64(self, offset: usize) -> u64 {
        u64::from_le_bytes(self.bytes(offset))
    }

    /// An `i32` in which a negative number means none.
    pub fn number(self, offset: usize) -> Option<u32> {
        i32::from_le_bytes(self.bytes(offset)).try_into().ok()
    }

    pub fn f64(self, offset: usize) -> f64 {
        f64::from_bits(self.u64(offset))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    NoEndSeen,
    Exited,
    EndedOtherwise,
}

/// Where an image was found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// In a profile file, which its process may be writing to.
    File,
    /// In a node's snapshot, to which later ones may follow.
    Snapshot { goes_on: bool },
}

pub struct Header {
    pub version: u32,
    pub origin: Origin,
    pub is_child: bool,
    pub out_of_space: bool,
    pub length: u64,
    pub state: State,
    pub mpi_started: bool,
    pub mpi_unfinalized: bool,
    pub rank: Option<u32>,
    pub size: u32,
    pub start_tick: u64,
    pub start_time: i64,
    pub ticks_per_second: f64,
    pub last_tick: u64,
    pub dropped: u64,
    pub pid: u32,
    pub timed_cost: f64,
    pub counted_cost: f64,
    pub exit_status: Option<u8>,
    pub unmeasured_children: u32,
    /// 0 if it has none.
    pub checksum: u64,
    /// Of an image that a keeper has brought from a node: where its latest parcel of events starts.
    pub last_parcel: Option<u64>,
    pub usage: Option<Usage>,
    /// At the latest look, in bytes and in hundredths of a second.
    pub resident: u64,
    pub processor_time: u32,
}

impl Header {
    /// Reads the header at the start of `bytes`, of which there may be too few.
    pub fn parse(bytes: &[u8]) -> Result<Self, Fault> {
        if !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
            return Err(Fault::Foreign);
        }
        if bytes.len() < HEADER_SIZE {
            return Err(Fault::Truncated {
                found: bytes.len() as u64,
                expected: HEADER_SIZE as u64,
            });
        }
        let fields = Fields(bytes);
        let version = match fields.u32(8) {
            version @ 1..=VERSION => version,
            0 => return Err(corrupt("format version 0", 8)),
            version => return Err(Fault::Newer(version)),
        };
        let header = Self {
            version,
            origin: Origin::File,
            is_child: fields.u32(12) & 1 != 0,
            out_of_space: fields.u32(12) & 2 != 0,
            length: fields.u64(16),
            state: match fields.u32(24) {
                // It has called `exec` or `_exit`, and the call has not returned.
                0 | 2 if fields.u32(84) > 0 => State::Exited,
                0 => State::NoEndSeen,
                1 => State::Exited,
                2 => State::EndedOtherwise,
                _ => return Err(corrupt("an unknown process state", 24)),
            },
            mpi_started: fields.u32(28) != 0,
            mpi_unfinalized: fields.u32(28) == 1,
            rank: fields.number(32),
            size: fields.number(36).unwrap_or(0),
            start_tick: fields.u64(40),
            start_time: fields.u64(48).cast_signed(),
            ticks_per_second: fields.f64(56),
            last_tick: fields.u64(64),
            dropped: fields.u64(72),
            pid: fields.u32(80),
            timed_cost: fields.f64(88),
            counted_cost: fields.f64(96),
            exit_status: fields.u32(104).try_into().ok().filter(|_| version > 1),
            unmeasured_children: fields.u32(108),
            checksum: fields.u64(112),
            last_parcel: (fields.u32(12) & 4 != 0).then(|| fields.u64(120)),
            usage: (version > 1 && fields.u64(128) > 0).then(|| Usage {
                memory_peak: fields.u64(128),
                page_faults: fields.u64(136),
            }),
            resident: fields.u64(144),
            processor_time: fields.u32(152),
        };
        header.check()?;
        Ok(header)
    }

    fn check(&self) -> Result<(), Fault> {
        let fits = (HEADER_SIZE as u64..=LONGEST_IMAGE).contains(&self.length);
        if !fits || !self.length.is_multiple_of(UNIT as u64) {
            return Err(corrupt("an impossible length", 16));
        }
        if !(1e3..=1e12).contains(&self.ticks_per_second) {
            return Err(corrupt("an impossible clock rate", 56));
        }
        let costs = 0.0..=self.ticks_per_second;
        if !costs.contains(&self.timed_cost) || !costs.contains(&self.counted_cost) {
            return Err(corrupt("an impossible probe cost", 88));
        }
        Ok(())
    }

    /// Whether the process may have written to the image while it was copied.
    pub fn is_live(&self) -> bool {
        self.state == State::NoEndSeen || self.origin != Origin::File
    }

    /// The seconds from the start of measurement until `tick`.
    pub fn seconds_until(&self, tick: u64) -> f64 {
        tick.saturating_sub(self.start_tick) as f64 / self.ticks_per_second
    }
}
