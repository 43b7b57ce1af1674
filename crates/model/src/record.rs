//! The one-line description of a region that probes, region tables and profiles all carry.
//! `spec/probes.md` defines its text.

use std::borrow::Cow;
use std::fmt::Display;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, utf8_percent_encode};

use crate::{Kind, Role};

/// The text that every record starts with.
pub const RECORD_MARKER: &str = "@rsinst1|";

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

/// A region as the rewriter or an adapter describes it.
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
#[error("a region description is damaged")]
pub struct RecordError;

impl Record {
    /// The record's text, from the marker to the closing `;`.
    pub fn encode(&self) -> String {
        let text = escape_field;
        let name = if self.name == self.short_name {
            ""
        } else {
            &self.name
        };
        format!(
            "{RECORD_MARKER}{}|{}|{}|{}|{}|{}|{}|{};",
            text(self.kind.name()),
            text(self.role.name()),
            text(&self.short_name),
            text(name),
            text(&self.file),
            self.line,
            self.end_line,
            text(&self.omitted),
        )
    }

    /// Reads the record at the start of `bytes`, and ignores what follows its `;`.
    pub fn decode(bytes: &[u8]) -> Result<Self, RecordError> {
        let body = bytes
            .strip_prefix(RECORD_MARKER.as_bytes())
            .ok_or(RecordError)?;
        let end = body
            .iter()
            .position(|&b| matches!(b, b';' | b'@') || !b.is_ascii_graphic());
        let body = end.filter(|&end| body[end] == b';').map(|end| &body[..end]);
        let mut fields = body.ok_or(RecordError)?.split(|&b| b == b'|');
        let mut next = || {
            let field = fields.next().ok_or(RecordError)?;
            Ok(Cow::into_owned(percent_decode(field).decode_utf8_lossy()))
        };
        let (kind, role, short_name, name) = (next()?, next()?, next()?, next()?);
        Ok(Self {
            kind: kind.as_str().into(),
            role: role.as_str().into(),
            name: if name.is_empty() {
                short_name.clone()
            } else {
                name
            },
            short_name,
            file: next()?,
            line: next()?.parse().map_err(|_| RecordError)?,
            end_line: next()?.parse().map_err(|_| RecordError)?,
            omitted: next()?,
        })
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

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Record {
        Record {
            kind: Kind::Function,
            role: Role::Function,
            short_name: "operator|".into(),
            name: "a::operator|(const char*; \"é\" ??/ @)".into(),
            file: "/my dir/it's.cpp".into(),
            line: 3,
            end_line: 9,
            omitted: String::new(),
        }
    }

    #[test]
    fn any_name_survives_and_needs_no_quoting() {
        let text = sample().encode();
        assert!(!text.contains([' ', '"', '\'', '\\', '?', '!', '&', '*']));
        assert_eq!(
            Record::decode(format!("{text}tail").as_bytes()),
            Ok(sample())
        );
    }

    #[test]
    fn an_empty_name_is_the_short_name() {
        let record = Record::decode(b"@rsinst1|mpi|barrier|MPI_Barrier|||0|0|;").unwrap();
        assert_eq!(record.name, "MPI_Barrier");
    }

    #[test]
    fn a_cut_record_is_refused() {
        let text = sample().encode();
        for length in 0..text.len() {
            assert_eq!(Record::decode(&text.as_bytes()[..length]), Err(RecordError));
        }
    }
}
