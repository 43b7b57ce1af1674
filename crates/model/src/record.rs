//! The one-line description of a region that probes, region tables and profiles all carry.
//! `spec/probes.md` defines its text.

use std::borrow::Cow;
use std::fmt::{self, Display};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, utf8_percent_encode};

use crate::{Kind, Role};

/// The text that every record starts with.
pub const RECORD_MARKER: &str = "@rsinst1|";

/// The file in which the compiler is told that the probes' inline code stands.
pub const PROBES_FILE: &str = "<rsinst>";

/// What stays unescaped means the same in a C and in a Fortran literal, under any compiler flag.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'_')
    .remove(b'.')
    .remove(b':')
    .remove(b'/')
    .remove(b'-');

/// A text as it stands in a record.
pub fn escape_field(text: &str) -> impl Display {
    utf8_percent_encode(text, ESCAPED)
}

/// A region as the rewriter or an adapter describes it. It is displayed as its text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Record {
    pub kind: Kind,
    pub role: Role,
    /// The bare name: `relax`, `MPI_Send`, `omp for`.
    pub short_name: String,
    /// The name as the source spells it: `heat::relax(double*, int)`.
    pub name: String,
    /// The source file, or empty.
    pub file: String,
    /// The first line, or 0.
    pub line: u32,
    /// The last line, or 0.
    pub end_line: u32,
    /// Why the region has no probe; empty if it has one.
    pub omitted: String,
}

/// Text that is not a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a record is damaged")]
pub struct RecordError;

/// The fields of a record's text, whatever it defines.
#[derive(Default)]
pub(crate) struct Fields<'a> {
    pub kind: Cow<'a, str>,
    pub role: Cow<'a, str>,
    pub short_name: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub file: Cow<'a, str>,
    pub line: u32,
    pub end_line: u32,
    pub omitted: Cow<'a, str>,
}

impl<'a> Fields<'a> {
    pub fn decode(bytes: &'a [u8]) -> Result<Self, RecordError> {
        let body = bytes
            .strip_prefix(RECORD_MARKER.as_bytes())
            .ok_or(RecordError)?;
        let end = body
            .iter()
            .position(|&b| matches!(b, b';' | b'@') || !b.is_ascii_graphic());
        let body = end.filter(|&end| body[end] == b';').map(|end| &body[..end]);
        let mut fields = body.ok_or(RecordError)?.split(|&b| b == b'|');
        let mut next = || Ok(percent_decode(fields.next().ok_or(RecordError)?).decode_utf8_lossy());
        Ok(Self {
            kind: next()?,
            role: next()?,
            short_name: next()?,
            name: next()?,
            file: next()?,
            line: next()?.parse().map_err(|_| RecordError)?,
            end_line: next()?.parse().map_err(|_| RecordError)?,
            omitted: next()?,
        })
    }

    /// A name that equals the short name is left out of the text.
    pub fn full_name(&self) -> &str {
        if self.name.is_empty() {
            &self.short_name
        } else {
            &self.name
        }
    }
}

impl Display for Fields<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(RECORD_MARKER)?;
        let name = if self.name == self.short_name {
            ""
        } else {
            &self.name
        };
        for text in [&self.kind, &self.role, &self.short_name, name, &self.file] {
            write!(formatter, "{}|", escape_field(text))?;
        }
        let omitted = escape_field(&self.omitted);
        write!(formatter, "{}|{}|{omitted};", self.line, self.end_line)
    }
}

impl From<Fields<'_>> for Record {
    fn from(fields: Fields) -> Self {
        Self {
            kind: Kind::from(&*fields.kind),
            role: Role::from(&*fields.role),
            name: fields.full_name().into(),
            short_name: fields.short_name.into(),
            file: fields.file.into(),
            line: fields.line,
            end_line: fields.end_line,
            omitted: fields.omitted.into(),
        }
    }
}

impl Display for Record {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let fields = Fields {
            kind: self.kind.name().into(),
            role: self.role.name().into(),
            short_name: self.short_name.as_str().into(),
            name: self.name.as_str().into(),
            file: self.file.as_str().into(),
            line: self.line,
            end_line: self.end_line,
            omitted: self.omitted.as_str().into(),
        };
        fields.fmt(formatter)
    }
}

impl Record {
    /// The record's text, from the marker to the closing `;`.
    pub fn encode(&self) -> String {
        self.to_string()
    }

    /// The number by which Fortran probes name this record: positive, and a hash of its text.
    pub fn key(&self) -> u64 {
        let hash = self
            .encode()
            .bytes()
            .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
                (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
            });
        hash >> 1 | 1
    }
}
