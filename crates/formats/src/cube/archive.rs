//! The tar container, and the gzip layers around it and its anchor.
//!
//! A tar library does not serve here: Cube puts zero blocks between members, which others take for
//! the end, and some of its versions write wrong checksums.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use foldhash::HashMap;

use super::{Fault, Result};

const BLOCK: u64 = 512;
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
/// More zero blocks in a row than any writer leaves between two members.
const LONGEST_GAP: u32 = 64;
const MOST_MEMBERS: usize = 100_000;
const LONGEST_PAX_HEADER: u64 = 1 << 16;
/// A header's size field has eleven octal digits.
const LARGEST_PLAIN_SIZE: u64 = (1 << 33) - 1;

/// Any file may unpack to this many bytes, and a larger one to [`MOST_EXPANSION`] times its size.
const ALWAYS_ALLOWED: u64 = 256 << 20;
const MOST_EXPANSION: u64 = 200;
/// The bound on an anchor or a gzipped archive, which are held in memory.
const MOST_IN_MEMORY: u64 = 1 << 30;

enum Storage {
    File(File),
    Memory(Vec<u8>),
}

/// A stretch of the archive.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: u64,
    pub length: u64,
}

impl Span {
    /// A part of it, if that lies within.
    pub fn part(self, offset: u64, length: u64) -> Option<Self> {
        (offset.checked_add(length)? <= self.length).then(|| Self {
            start: self.start + offset,
            length,
        })
    }

    /// Its first bytes, as far as it has them.
    pub fn head(self, most: u64) -> Self {
        Self {
            length: self.length.min(most),
            ..self
        }
    }
}

pub struct Archive {
    storage: Storage,
    members: HashMap<String, Span>,
    /// How many bytes its values may unpack to.
    pub unpack_limit: u64,
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let mut whole = Span {
            start: 0,
            length: file.metadata()?.len(),
        };
        let mut archive = Self {
            storage: Storage::File(file),
            members: HashMap::default(),
            unpack_limit: ALWAYS_ALLOWED.max(whole.length.saturating_mul(MOST_EXPANSION)),
        };
        if archive.is_gzipped(whole)? {
            let bytes = archive.gunzip(whole, "the gzip stream")?;
            whole.length = bytes.len() as u64;
            archive.storage = Storage::Memory(bytes);
        }
        archive.check_start(whole)?;
        archive.list_members(whole)?;
        Ok(archive)
    }

    pub fn member(&self, name: &str) -> Option<Span> {
        self.members.get(name).copied()
    }

    /// The bytes of a span, which `buffer` may be used to hold.
    pub fn bytes_via<'a>(&'a self, span: Span, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        match &self.storage {
            Storage::Memory(bytes) => Ok(&bytes[span.start as usize..][..span.length as usize]),
            Storage::File(file) => {
                buffer.resize(span.length as usize, 0);
                file.read_exact_at(buffer, span.start)?;
                Ok(buffer)
            }
        }
    }

    pub fn bytes(&self, span: Span) -> Result<Cow<'_, [u8]>> {
        let mut buffer = Vec::new();
        if let Storage::Memory(bytes) = &self.storage {
            return Ok(bytes[span.start as usize..][..span.length as usize].into());
        }
        self.bytes_via(span, &mut buffer)?;
        Ok(buffer.into())
    }

    /// The definitions, unpacked.
    pub fn anchor(&self) -> Result<Cow<'_, [u8]>> {
        let missing = || match self.members.keys().any(|name| name.ends_with(".data")) {
            true => Fault::at("at its end", "anchor.xml is missing, so it was cut short"),
            false => Fault::Foreign("it is a tar archive without anchor.xml"),
        };
        let span = self.member("anchor.xml").ok_or_else(missing)?;
        match self.is_gzipped(span)? {
            true => Ok(self.gunzip(span, "anchor.xml")?.into()),
            false if span.length > MOST_IN_MEMORY => Err(too_large("anchor.xml", MOST_IN_MEMORY)),
            false => self.bytes(span),
        }
    }

    fn is_gzipped(&self, span: Span) -> Result<bool> {
        Ok(*self.bytes(span.head(2))? == *GZIP_MAGIC)
    }

    /// Unpacks twice, first only to count, so that a bomb takes no memory.
    fn gunzip(&self, span: Span, what: &str) -> Result<Vec<u8>> {
        let limit = self.unpack_limit.min(MOST_IN_MEMORY);
        if span.length > limit {
            return Err(too_large(what, limit));
        }
        let packed = self.bytes(span)?;
        let stream = || MultiGzDecoder::new(&*packed).take(limit + 1);
        let damaged = |cause| Fault::at(what, format!("cannot be unpacked ({cause})"));
        let size = io::copy(&mut stream(), &mut io::sink()).map_err(damaged)?;
        if size > limit {
            return Err(too_large(what, limit));
        }
        let mut bytes = Vec::with_capacity(size as usize);
        stream().read_to_end(&mut bytes).map_err(damaged)?;
        Ok(bytes)
    }

    fn check_start(&self, whole: Span) -> Result<()> {
        let start = self.bytes(whole.head(BLOCK))?;
        match &*start {
            header if is_header(header) => Ok(()),
            [] => Err(Fault::Foreign("it is empty")),
            [b'<', ..] => Err(Fault::Foreign(
                "it is XML, perhaps of Cube 3, which cube3to4 converts",
            )),
            text if text.starts_with(b"version https://git-lfs") => Err(Fault::Foreign(
                "it is a Git LFS pointer, which `git lfs pull` replaces by the file",
            )),
            _ => Err(Fault::Foreign("no tar header stands at byte 0")),
        }
    }

    fn list_members(&mut self, whole: Span) -> Result<()> {
        let (mut offset, mut gap, mut headers) = (0, 0, 0);
        let mut announced_size = None;
        while let Some(block) = whole.part(offset, BLOCK).filter(|_| gap < LONGEST_GAP) {
            let header = self.bytes(block)?.into_owned();
            offset += BLOCK;
            if header.iter().all(|&byte| byte == 0) {
                gap += 1;
                continue;
            }
            (gap, headers) = (0, headers + 1);
            if headers > MOST_MEMBERS {
                let limit = format!("it has more than {MOST_MEMBERS} members");
                return Err(Fault::BeyondLimit(limit));
            }
            let fault = |cause: &str| Fault::at(format!("byte {}", block.start), cause);
            let size = size_field(&header).ok_or_else(|| fault("the tar header is not valid"))?;
            let (name, size) = (member_name(&header), announced_size.take().unwrap_or(size));
            let cut = || {
                fault(&format!(
                    "{name} claims {size} bytes, but the file ends before"
                ))
            };
            let span = whole.part(offset, size).ok_or_else(cut)?;
            offset += size.next_multiple_of(BLOCK);
            match header[156] {
                b'x' => announced_size = pax_size(&self.bytes(span.head(LONGEST_PAX_HEADER))?),
                b'0' | 0 => drop(self.members.insert(name, span)),
                _ => {}
            }
        }
        match whole.part(offset, 1) {
            Some(next) if *self.bytes(next)? != [0] && gap < LONGEST_GAP => Err(Fault::at(
                format!("byte {offset}"),
                "the file ends within a tar header",
            )),
            _ => Ok(()),
        }
    }
}

fn too_large(what: &str, limit: u64) -> Fault {
    let limit = limit >> 20;
    Fault::BeyondLimit(format!(
        "{what} unpacks to more than {limit} MiB, the limit"
    ))
}

/// Whether a file starts as a report may.
pub fn looks_like_report(start: &[u8]) -> bool {
    start.starts_with(GZIP_MAGIC) || is_header(start)
}

fn is_header(block: &[u8]) -> bool {
    block.get(257..262) == Some(b"ustar")
}

fn member_name(header: &[u8]) -> String {
    let name = header[..100].split(|&byte| byte == 0).next();
    let name = String::from_utf8_lossy(name.unwrap_or_default());
    name.trim_start_matches("./").into()
}

fn size_field(header: &[u8]) -> Option<u64> {
    let field = &header[124..136];
    match field[0] {
        _ if !is_header(header) => None,
        // GNU tar's binary form, for large members.
        0x80 => Some(u64::from_be_bytes(field[4..].try_into().ok()?)),
        _ => u64::from_str_radix(str::from_utf8(field).ok()?.trim_matches([' ', '\0']), 8).ok(),
    }
}

fn pax_size(records: &[u8]) -> Option<u64> {
    let records = String::from_utf8_lossy(records);
    let mut values = records.lines().filter_map(|line| line.split_once(" size="));
    values.next()?.1.parse().ok()
}

/// Writes a member whose `content` has `size` bytes. Only the last one may fill whole blocks,
/// because Cube expects an extra block after such a member.
pub fn write_member(
    out: &mut dyn Write,
    name: &str,
    size: u64,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if size > LARGEST_PLAIN_SIZE {
        let record = format!(" size={size}\n");
        let record = format!("{}{record}", record.len() + 2);
        out.write_all(&header(name, record.len() as u64, b'x'))?;
        out.write_all(record.as_bytes())?;
        pad(out, record.len() as u64)?;
    }
    out.write_all(&header(name, size.min(LARGEST_PLAIN_SIZE), b'0'))?;
    content(out)?;
    pad(out, size)
}

pub fn write_end(out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&[0; 2 * BLOCK as usize])
}

fn pad(out: &mut dyn Write, size: u64) -> io::Result<()> {
    out.write_all(&[0; BLOCK as usize][..(size.next_multiple_of(BLOCK) - size) as usize])
}

fn header(name: &str, size: u64, kind: u8) -> [u8; BLOCK as usize] {
    let mut header = [0; BLOCK as usize];
    let (size, kind) = (format!("{size:011o}"), [kind]);
    let fields: [(usize, &[u8]); 9] = [
        (0, name.as_bytes()),
        (100, b"0000644"), // mode
        (108, b"0000000"), // owner
        (116, b"0000000"), // group
        (124, size.as_bytes()),
        (136, b"00000000000"), // date
        (148, b"        "),    // the checksum counts as blanks
        (156, &kind),
        (257, b"ustar\x0000"),
    ];
    for (offset, text) in fields {
        header[offset..][..text.len()].copy_from_slice(text);
    }
    let checksum: u32 = header.iter().map(|&byte| u32::from(byte)).sum();
    header[148..155].copy_from_slice(format!("{checksum:06o}\0").as_bytes());
    header
}
