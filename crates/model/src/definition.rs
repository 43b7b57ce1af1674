//! All that a record can define. Besides regions, the same text carries builds, metrics, modules
//! and frames, each with its own use of the fields (`spec/probes.md`, `spec/profile-format.md`).

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::record::{Fields, Record, RecordError};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Definition {
    Region(Record),
    Build(Build),
    Metric(RecordedMetric),
    /// With the key by which frames name it.
    Module(u64, Module),
    Frame(Frame),
}

/// A compiler call that went into the program. It is displayed as its record.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Build {
    /// `compile` or `link`.
    pub step: String,
    pub compiler: String,
    /// Quoted as for a shell.
    pub flags: String,
}

/// A metric as a process records it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordedMetric {
    pub name: String,
    pub unit: String,
    pub value_type: ValueType,
    /// Its values are samples, whose sums are the own time of frames.
    pub gives_time: bool,
    /// Its values are samples, whose counts are hits.
    pub gives_hits: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValueType {
    Uint64,
    Int64,
    Double,
}

impl ValueType {
    pub fn value_of(self, bits: u64) -> f64 {
        match self {
            Self::Uint64 => bits as f64,
            Self::Int64 => bits.cast_signed() as f64,
            Self::Double => f64::from_bits(bits),
        }
    }
}

/// An executable or shared library, as the run found it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Module {
    pub path: String,
    /// In hexadecimal digits, or empty.
    pub build_id: String,
    /// `SIZE:SECONDS:NANOSECONDS` of the file.
    pub stamp: String,
}

impl Module {
    pub fn file_name(&self) -> &str {
        crate::files::file_name(&self.path)
    }
}

/// A frame of a recorded stack.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Frame {
    Code(Address),
    Python {
        function: String,
        file: String,
        first_line: u32,
        /// The line that runs.
        line: u32,
    },
    /// The missing outer part of a stack.
    Incomplete,
    /// Code outside all modules.
    Unknown,
}

/// A place in a module's code. Addresses are those of the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub module: u64,
    pub address: u64,
    /// Where the function starts, by the unwind tables.
    pub function: u64,
}

impl Definition {
    /// Reads the record at the start of `bytes`, and ignores what follows its `;`.
    pub fn decode(bytes: &[u8]) -> Result<Self, RecordError> {
        let fields = Fields::decode(bytes)?;
        let hexadecimal = |text: &str| u64::from_str_radix(text, 16).map_err(|_| RecordError);
        let is_sample_of = |purpose| {
            let uses = fields.file.strip_prefix("sample:");
            uses.is_some_and(|uses| uses.split(':').any(|word| word == purpose))
        };
        Ok(match (&*fields.kind, &*fields.role) {
            ("build", step) => Self::Build(Build {
                step: step.into(),
                compiler: fields.short_name.into(),
                flags: fields.name.into(),
            }),
            ("metric", value_type) => Self::Metric(RecordedMetric {
                value_type: match value_type {
                    "uint64" => ValueType::Uint64,
                    "int64" => ValueType::Int64,
                    "double" => ValueType::Double,
                    _ => return Err(RecordError),
                },
                gives_time: is_sample_of("time"),
                gives_hits: is_sample_of("hits"),
                name: fields.short_name.into(),
                unit: fields.name.into(),
            }),
            ("module", build_id) => {
                let module = Module {
                    // The kernel marks a file that was replaced while the program ran.
                    path: fields.file.trim_end_matches(" (deleted)").into(),
                    build_id: build_id.into(),
                    stamp: fields.name.into(),
                };
                Self::Module(hexadecimal(&fields.short_name)?, module)
            }
            ("frame", "code") => Self::Frame(Frame::Code(Address {
                module: hexadecimal(&fields.file)?,
                address: hexadecimal(&fields.short_name)?,
                function: hexadecimal(fields.full_name())?,
            })),
            ("frame", "python") => Self::Frame(Frame::Python {
                function: fields.full_name().into(),
                first_line: fields.short_name.parse().map_err(|_| RecordError)?,
                file: fields.file.into(),
                line: fields.line,
            }),
            ("frame", "incomplete") => Self::Frame(Frame::Incomplete),
            ("frame", _) => Self::Frame(Frame::Unknown),
            _ => Self::Region(fields.into()),
        })
    }
}

impl fmt::Display for Build {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let fields = Fields {
            kind: "build".into(),
            role: self.step.as_str().into(),
            short_name: self.compiler.as_str().into(),
            name: self.flags.as_str().into(),
            ..Fields::default()
        };
        fields.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(text: &str) -> Result<Definition, RecordError> {
        Definition::decode(text.as_bytes())
    }

    #[test]
    fn any_name_survives_and_needs_no_quoting_but_a_cut_record_is_refused() {
        let record = Record {
            short_name: "operator|".into(),
            name: "a::operator|(const char*; \"é\" ??/ @)".into(),
            file: "/my dir/it's.cpp".into(),
            line: 3,
            end_line: 9,
            ..Record::default()
        };
        let text = record.encode();
        assert!(!text.contains([' ', '"', '\'', '\\', '?', '!', '&', '*']));
        assert_eq!(
            decode(&format!("{text}tail")),
            Ok(Definition::Region(record))
        );
        for length in 0..text.len() {
            assert_eq!(decode(&text[..length]), Err(RecordError));
        }
    }

    #[test]
    fn an_empty_name_is_a_regions_short_name_but_no_flags() {
        let region = decode("@rsinst1|mpi|barrier|MPI_Barrier|||0|0|;");
        assert!(matches!(region, Ok(Definition::Region(r)) if r.name == "MPI_Barrier"));
        let text = "@rsinst1|build|link|cc|||0|0|;";
        let Ok(Definition::Build(build)) = decode(text) else {
            panic!("{text} is a build");
        };
        assert_eq!((&*build.flags, &*build.to_string()), ("", text));
    }
}
