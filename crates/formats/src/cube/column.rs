//! The stored values of one metric: its index, its plain or compressed rows, and their numbers.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

use flate2::bufread::ZlibDecoder;
use rsinst_model::Aggregation;

use super::archive::{Archive, Span};
use super::{Fault, Result};

pub const INDEX_MAGIC: &[u8] = b"CUBEX.INDEX";
pub const DATA_MAGIC: &[u8] = b"CUBEX.DATA";
const COMPRESSED_MAGIC: &[u8] = b"ZCUBEX.DATA";
pub const SPARSE: u8 = 1;
const DENSE: u8 = 3;
/// The bytes of a sparse index before its row numbers.
const INDEX_HEADER: usize = 22;
/// Rows shorter than this are not worth a system call each, so their member is read whole.
const SHORT_ROW: u64 = 2048;
/// No measurement is this large, and sums of smaller numbers stay finite.
const IMPLAUSIBLE: f64 = 1e100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Float,
    /// With its size in bytes.
    Unsigned(usize),
    Signed(usize),
}

/// A number within a stored value.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub offset: usize,
    pub number: Number,
}

impl Field {
    // The parts of a `TAU_ATOMIC`.
    pub const COUNT: Self = Self::at(0, Number::Unsigned(4));
    pub const MINIMUM: Self = Self::at(4, Number::Float);
    pub const MAXIMUM: Self = Self::at(12, Number::Float);
    const SUM: Self = Self::at(20, Number::Float);

    const fn at(offset: usize, number: Number) -> Self {
        Self { offset, number }
    }
}

/// A `dtype` whose values are amounts.
#[derive(Clone, Copy, Debug)]
pub struct ValueType {
    pub size: usize,
    pub amount: Field,
    pub aggregation: Aggregation,
}

impl ValueType {
    /// `None` for rates, complex numbers, vectors, histograms and whatever else has no sum.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_uppercase();
        let whole = |number| Field::at(0, number);
        let (size, amount) = match name.as_str() {
            "DOUBLE" | "FLOAT" | "MINDOUBLE" | "MAXDOUBLE" => (8, whole(Number::Float)),
            "UNSIGNED INTEGER" => (8, whole(Number::Unsigned(8))),
            "INTEGER" | "SIGNED INTEGER" => (8, whole(Number::Signed(8))),
            "TAU_ATOMIC" => (36, Field::SUM),
            _ => {
                let (sign, bits) = name.split_once("INT")?;
                let size = 1 << ["8", "16", "32", "64"].iter().position(|&b| b == bits)?;
                match sign {
                    "U" => (size, whole(Number::Unsigned(size))),
                    "" => (size, whole(Number::Signed(size))),
                    _ => return None,
                }
            }
        };
        let aggregation = match name.as_str() {
            "MINDOUBLE" => Aggregation::Minimum,
            "MAXDOUBLE" => Aggregation::Maximum,
            _ => Aggregation::Sum,
        };
        Some(Self {
            size,
            amount,
            aggregation,
        })
    }

    /// Whether a value has a count, a minimum and a maximum besides its amount.
    pub fn is_tuple(&self) -> bool {
        self.amount.offset > 0
    }
}

/// Space that one thread reuses from row to row.
#[derive(Default)]
pub struct Buffers {
    stored: Vec<u8>,
    unpacked: Vec<u8>,
}

pub struct Column<'a> {
    archive: &'a Archive,
    /// The data member's name.
    name: String,
    member: Span,
    /// The whole member, if its rows are short.
    preloaded: Option<Cow<'a, [u8]>>,
    big_endian: bool,
    pub value_type: ValueType,
    row_size: u64,
    /// The numbers of the stored rows.
    pub rows: Vec<u32>,
    /// The zlib stream of each stored row, if they are compressed.
    streams: Option<Vec<Span>>,
}

fn unsigned(bytes: &[u8], big_endian: bool) -> u64 {
    let shift_in = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
    match big_endian {
        true => bytes.iter().fold(0, shift_in),
        false => bytes.iter().rev().fold(0, shift_in),
    }
}

/// The byte order and the row numbers in an index of `size` bytes, of which `index` is the start.
fn parse_index(
    index: &[u8],
    size: u64,
    paths: usize,
) -> std::result::Result<(bool, Vec<u32>), String> {
    if !index.starts_with(INDEX_MAGIC) || index.len() < 18 {
        return Err("it does not start as an index does".into());
    }
    let big_endian = match index[11..15] {
        [1, 0, 0, 0] => false,
        [0, 0, 0, 1] => true,
        _ => return Err("the byte order at byte 11 is not valid".into()),
    };
    match index[17] {
        DENSE => return Ok((big_endian, (0..paths as u32).collect())),
        SPARSE if index.len() >= INDEX_HEADER => {}
        SPARSE => return Err("it ends before its count of rows".into()),
        other => return Err(format!("the format {other} at byte 17 is unknown")),
    }
    let count = unsigned(&index[18..INDEX_HEADER], big_endian) as usize;
    let numbers = index[INDEX_HEADER..].chunks_exact(4).take(count);
    let rows: Vec<_> = numbers.map(|n| unsigned(n, big_endian) as u32).collect();
    if rows.len() < count {
        return Err(format!(
            "it claims {count} rows in {size} bytes, for {paths} call paths"
        ));
    }
    let mut sorted = rows.clone();
    sorted.sort_unstable();
    match sorted.last() {
        Some(&last) if last as usize >= paths => Err(format!(
            "it lists row {last}, but there are {paths} call paths"
        )),
        _ if !sorted.is_sorted_by(|a, b| a < b) => Err("it lists a row twice".into()),
        _ => Ok((big_endian, rows)),
    }
}

impl<'a> Column<'a> {
    /// Checks the members of the metric `id`. `None` if it has none, which means all zero.
    pub fn open(
        archive: &'a Archive,
        id: u64,
        value_type: ValueType,
        (paths, locations): (usize, usize),
    ) -> Result<Option<Self>> {
        let (index_name, name) = (format!("{id}.index"), format!("{id}.data"));
        let (index, member) = match (archive.member(&index_name), archive.member(&name)) {
            (None, None) => return Ok(None),
            (None, Some(_)) => return Err(Fault::at(index_name, "this member is missing")),
            (Some(index), member) => (index, member),
        };
        let bytes = archive.bytes(index.head((INDEX_HEADER + 4 * paths) as u64))?;
        let parsed = parse_index(&bytes, index.length, paths);
        let (big_endian, rows) = parsed.map_err(|cause| Fault::at(index_name, cause))?;
        if rows.is_empty() {
            return Ok(None);
        }
        let member = member.ok_or_else(|| Fault::at(&name, "this member is missing"))?;
        let mut column = Self {
            archive,
            name,
            member,
            preloaded: None,
            big_endian,
            value_type,
            row_size: (locations * value_type.size) as u64,
            rows,
            streams: None,
        };
        column.check_data()?;
        Ok(Some(column))
    }

    /// The bytes that its values take as numbers of at least eight bytes.
    pub fn unpacked_size(&self) -> u64 {
        let widening = (8 / self.value_type.size).max(1) as u64;
        self.rows.len() as u64 * self.row_size * widening
    }

    fn check_data(&mut self) -> Result<()> {
        let start = self.archive.bytes(self.member.head(11))?;
        let needed = DATA_MAGIC.len() as u64 + self.rows.len() as u64 * self.row_size;
        if start.starts_with(COMPRESSED_MAGIC) {
            self.streams = Some(self.list_streams()?);
        } else if !start.starts_with(DATA_MAGIC) {
            return Err(Fault::at(&self.name, "it does not start as data do"));
        } else if self.member.length != needed {
            let size = self.member.length;
            let cause = format!("it has {size} bytes, but its index and type call for {needed}");
            return Err(Fault::at(&self.name, cause));
        }
        if self.member.length <= SHORT_ROW * self.rows.len() as u64 {
            self.preloaded = Some(self.archive.bytes(self.member)?);
        }
        Ok(())
    }

    fn list_streams(&self) -> Result<Vec<Span>> {
        let fault = || Fault::at(&self.name, "its table of compressed rows does not fit it");
        let number = |bytes: &[u8]| unsigned(bytes, self.big_endian);
        let count = self.member.part(11, 8).ok_or_else(fault)?;
        let size = number(&self.archive.bytes(count)?).saturating_mul(24);
        let table = self.member.part(19, size).ok_or_else(fault)?;
        let mut streams = Vec::new();
        for entry in self.archive.bytes(table)?.chunks_exact(24) {
            let offset = (19 + size).saturating_add(number(&entry[8..16]));
            let stream = self.member.part(offset, number(&entry[16..]));
            streams.push(stream.ok_or_else(fault)?);
        }
        if streams.len() > self.rows.len() {
            // Some writers list the rows that they left out as empty streams.
            streams.retain(|stream| stream.length > 0);
        }
        let total = streams.iter().map(|stream| stream.length);
        let overlap = total.fold(0, u64::saturating_add) > self.member.length;
        match overlap || streams.len() != self.rows.len() {
            true => Err(fault()),
            false => Ok(streams),
        }
    }

    pub fn is_compressed(&self) -> bool {
        self.streams.is_some()
    }

    /// Some bytes of the stored row at `position`.
    fn row<'b>(
        &'b self,
        position: usize,
        part: Range<usize>,
        buffers: &'b mut Buffers,
    ) -> Result<&'b [u8]> {
        let span = match &self.streams {
            Some(streams) => streams[position],
            None => Span {
                start: self.member.start
                    + DATA_MAGIC.len() as u64
                    + position as u64 * self.row_size
                    + part.start as u64,
                length: part.len() as u64,
            },
        };
        let stored = match &self.preloaded {
            Some(all) => &all[(span.start - self.member.start) as usize..][..span.length as usize],
            None => self.archive.bytes_via(span, &mut buffers.stored)?,
        };
        if self.streams.is_none() {
            return Ok(stored);
        }
        let row = &mut buffers.unpacked;
        row.clear();
        if stored.is_empty() {
            row.resize(part.len(), 0);
            return Ok(row);
        }
        let fault = |cause: String| Fault::at(format!("{}, row {position}", self.name), cause);
        let mut stream = ZlibDecoder::new(stored).take(self.row_size + 1);
        match stream.read_to_end(row) {
            Ok(size) if size as u64 == self.row_size => Ok(&row[part]),
            Ok(_) => Err(fault(format!(
                "it does not unpack to {} bytes",
                self.row_size
            ))),
            Err(cause) => Err(fault(format!("it cannot be unpacked ({cause})"))),
        }
    }

    /// Reads one field of the stored row at `position`, for the locations from the `first` on.
    /// Returns whether all numbers are plausible; the others become 0.
    pub fn decode(
        &self,
        position: usize,
        first: usize,
        field: Field,
        buffers: &mut Buffers,
        numbers: &mut [f64],
    ) -> Result<bool> {
        let size = self.value_type.size;
        let row = self.row(
            position,
            first * size..(first + numbers.len()) * size,
            buffers,
        )?;
        // Nearly all files hold these two, which get loops simple enough to be vectorised.
        let words = row
            .as_chunks()
            .0
            .iter()
            .map(|&word| u64::from_le_bytes(word));
        match (field.number, size, self.big_endian) {
            (Number::Float, 8, false) => return Ok(store(words.map(f64::from_bits), numbers)),
            (Number::Unsigned(8), 8, false) => return Ok(store(words.map(count), numbers)),
            _ => {}
        }
        let values = row.chunks_exact(size).map(|value| &value[field.offset..]);
        let word = |bytes: &[u8]| unsigned(bytes, self.big_endian);
        let number = |value: &[u8]| match field.number {
            Number::Float => f64::from_bits(word(&value[..8])),
            Number::Unsigned(size) => count(word(&value[..size])),
            Number::Signed(size) => {
                let unused = 64 - 8 * size;
                ((word(&value[..size]) << unused) as i64 >> unused) as f64
            }
        };
        Ok(store(values.map(number), numbers))
    }
}

/// A counter in the upper half of the range has run below zero.
fn count(word: u64) -> f64 {
    i64::try_from(word).map_or(f64::NAN, |count| count as f64)
}

/// Returns whether all values are plausible, and stores 0 for the others.
fn store(values: impl Iterator<Item = f64>, numbers: &mut [f64]) -> bool {
    let mut implausible = 0_u64;
    for (value, number) in values.zip(numbers) {
        let is_plausible = value.abs() < IMPLAUSIBLE;
        implausible += u64::from(!is_plausible);
        *number = if is_plausible { value } else { 0.0 };
    }
    implausible == 0
}
