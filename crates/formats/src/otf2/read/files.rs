//! An archive's files: checks each before the library sees it, and reads a location in batches.

use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use rsinst_model::Damage;

use super::decode::Decoder;
use super::layout::Source;
use super::paths::Paths;
use crate::ReadError;
use crate::otf2::ffi::Library;
use crate::otf2::ffi::definitions::GlobalDefinitions;
use crate::otf2::ffi::reader::{Chunks, Reader, Records};
use crate::otf2::ffi::records::{Attributes, Record};
use crate::otf2::framing::{self, Content};

const BATCH: u64 = 512;
/// What the format allows.
const CHUNK_SIZES: RangeInclusive<u64> = 256 << 10..=16 << 20;
/// An anchor is one small chunk.
const LONGEST_ANCHOR: u64 = 1 << 20;

pub struct Files {
    library: &'static Library,
    anchor: PathBuf,
    chunks: Chunks,
    are_plain: bool,
    /// Some location has definitions of its own, so each must.
    have_local_definitions: bool,
}

/// How much of a location can be read.
#[derive(Clone, Default)]
pub struct ReadablePart {
    records: u64,
    pub damage: Option<Damage>,
}

fn damaged(path: &Path, cause: impl Into<String>) -> ReadError {
    ReadError::Damaged {
        path: path.into(),
        cause: cause.into(),
    }
}

fn cause_of(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "it is missing".into(),
        _ => error.to_string(),
    }
}

impl Files {
    pub fn open(anchor: &Path) -> Result<(Self, GlobalDefinitions), ReadError> {
        let mut bytes = Vec::new();
        let read =
            File::open(anchor).and_then(|file| file.take(LONGEST_ANCHOR).read_to_end(&mut bytes));
        read.map_err(ReadError::io(anchor))?;
        if !framing::is_anchor(&bytes) {
            return Err(damaged(anchor, "it is not a whole OTF2 anchor file"));
        }
        let library = Library::get().map_err(|cause| ReadError::NoOtf2 {
            path: anchor.into(),
            cause,
        })?;
        let refused =
            |path: &Path, cause| damaged(path, format!("the OTF2 library refuses it ({cause})"));
        let reader = Reader::open(library, anchor).map_err(|cause| refused(anchor, cause))?;
        let chunks = reader.chunks().ok();
        let chunks = chunks.filter(|sizes| {
            [sizes.events, sizes.definitions]
                .iter()
                .all(|s| CHUNK_SIZES.contains(s))
        });
        let chunks = chunks.ok_or_else(|| damaged(anchor, "its chunk sizes are impossible"))?;

        let definitions = anchor.with_extension("def");
        match framing::measure(&definitions, chunks.definitions, Content::Definitions) {
            Ok(extent) if extent.is_whole => {}
            Ok(_) => {
                return Err(damaged(
                    &definitions,
                    "it is cut short or garbled, and no event can be read without it",
                ));
            }
            Err(error) => {
                let cause = format!("{}: {}", definitions.display(), cause_of(&error));
                return Err(damaged(anchor, format!("it needs {cause}")));
            }
        }
        let are_plain = reader.has_plain_files();
        let stored = reader
            .definitions()
            .map_err(|cause| refused(&definitions, cause))?;
        if stored.locations.is_empty() || stored.clock.ticks_per_second == 0 {
            return Err(damaged(&definitions, "it defines no location, or no clock"));
        }
        let mut files = Self {
            library,
            anchor: anchor.into(),
            chunks,
            are_plain,
            have_local_definitions: true,
        };
        files.have_local_definitions = !are_plain
            || stored
                .locations
                .keys()
                .any(|&id| files.of(id, "def").exists());
        Ok((files, stored))
    }

    fn of(&self, location: u64, extension: &str) -> PathBuf {
        self.anchor
            .with_extension("")
            .join(format!("{location}.{extension}"))
    }

    /// The size of a location's events, for the progress bar.
    pub fn size(&self, source: &Source) -> u64 {
        fs::metadata(self.of(source.location, "evt")).map_or(0, |metadata| metadata.len())
    }

    fn damage(&self, source: &Source, extension: &str, cause: String) -> Option<Damage> {
        let file = self.of(source.location, extension).display().to_string();
        Some(Damage { file, cause })
    }

    pub fn examine(&self, source: &Source) -> ReadablePart {
        if !self.are_plain {
            return ReadablePart {
                records: u64::MAX,
                damage: None,
            };
        }
        let unreadable = |extension, cause| ReadablePart {
            records: 0,
            damage: self.damage(source, extension, cause),
        };
        let extent = match framing::measure(
            &self.of(source.location, "evt"),
            self.chunks.events,
            Content::Events,
        ) {
            Ok(extent) => extent,
            Err(error) if error.kind() == io::ErrorKind::NotFound && source.declared == 0 => {
                return ReadablePart::default();
            }
            Err(error) => return unreadable("evt", cause_of(&error)),
        };
        if self.have_local_definitions && extent.records > 0 {
            let file = self.of(source.location, "def");
            let cause =
                match framing::measure(&file, self.chunks.definitions, Content::LocalDefinitions) {
                    Ok(extent) => (!extent.is_whole).then(|| "it is cut short or garbled".into()),
                    Err(error) => Some(cause_of(&error)),
                };
            if let Some(cause) = cause {
                return unreadable(
                    "def",
                    format!("{cause}, so its thread's events are left out"),
                );
            }
        }
        let (records, declared) = (extent.records, source.declared);
        let cause = format!("it is cut short or garbled after {records} of {declared} events");
        ReadablePart {
            records,
            damage: self
                .damage(source, "evt", cause)
                .filter(|_| !extent.is_whole),
        }
    }
}

/// A location that is being read. Its files are open only from the first batch to the last.
pub struct Cursor<'a> {
    files: &'a Files,
    source: Source,
    attributes: Attributes,
    records: Option<Records>,
    batch: Vec<(u64, Record)>,
    /// What is left. Its damage includes what reading has met.
    pub rest: ReadablePart,
    pub decoder: Decoder<'a>,
}

impl<'a> Cursor<'a> {
    pub fn new(
        files: &'a Files,
        source: Source,
        attributes: Attributes,
        rest: ReadablePart,
        decoder: Decoder<'a>,
    ) -> Self {
        Self {
            files,
            source,
            attributes,
            records: None,
            batch: Vec::new(),
            rest,
            decoder,
        }
    }

    /// Hands the decoder a batch of records. Returns false at the end.
    pub fn advance(&mut self, paths: &mut Paths) -> bool {
        if self.rest.records == 0 {
            return false;
        }
        let wanted = BATCH.min(self.rest.records);
        match self.fetch(wanted) {
            Ok(count) if count == wanted => self.rest.records -= count,
            Ok(_) => self.rest.records = 0,
            Err(cause) => self.abandon(format!("the OTF2 library cannot read all of it ({cause})")),
        }
        for (ticks, record) in self.batch.drain(..) {
            self.decoder.take(ticks, record, paths);
        }
        if self.rest.records == 0 {
            self.records = None;
            self.decoder.finish();
        }
        true
    }

    pub fn abandon(&mut self, cause: String) {
        self.rest = ReadablePart {
            records: 0,
            damage: self.files.damage(&self.source, "evt", cause),
        };
    }

    fn fetch(&mut self, wanted: u64) -> Result<u64, String> {
        let records = match &mut self.records {
            Some(records) => records,
            closed => {
                let reader = Reader::open(self.files.library, &self.files.anchor)?;
                closed.insert(reader.records(
                    self.source.location,
                    self.files.have_local_definitions,
                    self.attributes,
                )?)
            }
        };
        records.read(wanted, &mut self.batch)
    }
}

/// An analysis holds a file open for each thread, and the usual soft limit is a mere 1024.
pub fn allow_many_open_files() {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: both calls only read and write `limit`.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            limit.rlim_cur = limit.rlim_max;
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}
