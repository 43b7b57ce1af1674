//! Finds how much of a file is safe to hand to the library, which takes a short file for a whole
//! one and goes on to read whatever its buffer held before.
//!
//! A file is a row of chunks of one size, the last shorter. A chunk has a header, then records of a
//! type byte, a length and that many bytes, then a mark for the end of the chunk or of the file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const HEADER: usize = 18;
const END_OF_CHUNK: u8 = 0;
const END_OF_FILE: u8 = 2;
const CHUNK_HEADER: u8 = 3;
const LITTLE_ENDIAN: u8 = 0x42;
const BIG_ENDIAN: u8 = 0x23;
const TIMESTAMP: u8 = 5;
const ATTRIBUTE_LIST: u8 = 6;
/// As a length, it announces one of eight bytes. As the size of a number, it means "undefined".
const ESCAPE: u8 = 0xff;
/// The events that are one number, whose size serves as their length: `Enter`, `Leave`, and those
/// of requests and of version 1's OpenMP.
const SINGLE_NUMBERS: [u8; 10] = [12, 13, 16, 17, 20, 21, 24, 28, 29, 30];

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Events,
    Definitions,
    LocalDefinitions,
}

enum Field {
    Byte,
    /// Its size, then that many bytes.
    Number,
}

/// For a record that holds a list: the fields before the list's length, which the library believes.
fn before_list(content: Content, kind: u8) -> Option<&'static [Field]> {
    const PROGRAM_BEGIN: u8 = 83;
    const GROUP: u8 = 18;
    const MAPPING_TABLE: u8 = 5;
    match (content, kind) {
        (Content::Events, ATTRIBUTE_LIST) => Some(&[]),
        (Content::Events, PROGRAM_BEGIN) => Some(&[Field::Number]),
        (Content::Definitions, GROUP) => Some(&[Field::Number, Field::Number, Field::Byte]),
        (Content::LocalDefinitions, MAPPING_TABLE) => Some(&[Field::Byte]),
        _ => None,
    }
}

/// The length that a record claims for its list.
fn list_length(mut record: &[u8], before: &[Field], is_big_endian: bool) -> Option<u64> {
    for field in before {
        let (&first, rest) = record.split_first()?;
        record = match (field, first) {
            (Field::Byte, _) | (Field::Number, ESCAPE) => rest,
            (Field::Number, size) => rest.get(size.into()..)?,
        };
    }
    let (&size, rest) = record.split_first()?;
    let digits = rest
        .get(..size.into())
        .filter(|digits| digits.len() <= 8)?
        .iter();
    let append = |number, &digit| number << 8 | u64::from(digit);
    Some(if is_big_endian {
        digits.fold(0, append)
    } else {
        digits.rfold(0, append)
    })
}

/// The part of a file that is in order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Extent {
    pub records: u64,
    pub is_whole: bool,
}

/// Whether the bytes begin and end as an anchor file does.
pub fn is_anchor(bytes: &[u8]) -> bool {
    const SHORTEST: usize = 48;
    let trailer = [END_OF_FILE, 1];
    bytes.len() >= SHORTEST
        && bytes[0] == CHUNK_HEADER
        && bytes[2..].starts_with(b"OTF2\0")
        && bytes
            .strip_suffix(&[0])
            .unwrap_or(bytes)
            .ends_with(&trailer)
}

pub fn measure(path: &Path, chunk_size: u64, content: Content) -> io::Result<Extent> {
    let (mut file, mut chunk, mut extent) = (File::open(path)?, Vec::new(), Extent::default());
    loop {
        chunk.clear();
        file.by_ref().take(chunk_size).read_to_end(&mut chunk)?;
        match walk(&chunk, content, &mut extent.records) {
            Some(END_OF_CHUNK) if chunk.len() as u64 == chunk_size => {}
            end => {
                extent.is_whole = end == Some(END_OF_FILE);
                return Ok(extent);
            }
        }
    }
}

/// Counts a chunk's whole records, and returns the mark that ends them, if one does.
fn walk(chunk: &[u8], content: Content, records: &mut u64) -> Option<u8> {
    let (header, mut rest) = chunk.split_at_checked(HEADER)?;
    let long_length = match header[..2] {
        [CHUNK_HEADER, LITTLE_ENDIAN] => u64::from_le_bytes,
        [CHUNK_HEADER, BIG_ENDIAN] => u64::from_be_bytes,
        _ => return None,
    };
    let has_events = content == Content::Events;
    loop {
        let (&kind, after) = rest.split_first()?;
        let (length, after) = match (kind, after.split_first()) {
            (END_OF_CHUNK | END_OF_FILE, _) => return Some(kind),
            (TIMESTAMP, _) if has_events => (8, after),
            (_, Some((&ESCAPE, after))) if has_events && SINGLE_NUMBERS.contains(&kind) => {
                (0, after)
            }
            (_, Some((&ESCAPE, after))) => {
                let (bytes, after) = after.split_first_chunk()?;
                (long_length(*bytes) as usize, after)
            }
            (_, Some((&length, after))) => (length.into(), after),
            (_, None) => return None,
        };
        let record;
        (record, rest) = after.split_at_checked(length)?;
        if let Some(before) = before_list(content, kind)
            && list_length(record, before, header[1] == BIG_ENDIAN)? > length as u64
        {
            return None;
        }
        *records += u64::from(!has_events || !matches!(kind, TIMESTAMP | ATTRIBUTE_LIST));
    }
}
