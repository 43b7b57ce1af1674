//! The file in which `rsinst analyze` leaves its result, and whether that still fits its run.
//! `spec/analysis-format.md` defines it.

use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};

use anyhow::Context;
use crc32fast::Hasher;
use rsinst_formats::ReadError;
use rsinst_model::Profile;
use rsinst_replay::waits::Results;

use crate::files::write_file;

const MAGIC: &[u8; 8] = b"RSWAITS\n";
/// Grows when the layout changes, or when the same trace would give other figures.
const VERSION: u32 = 2;
const HEAD: usize = 20;

pub enum Stored {
    /// Or one of another version, which is no news to the user.
    Nothing,
    /// It is of other files, or damaged.
    Stale,
    Fresh(Box<Results>),
}

pub struct AnalysisFile {
    pub path: PathBuf,
    pub fingerprint: u32,
}

/// The names and sizes of a folder's files. Their dates would not survive a copy.
fn listing(folder: &Path) -> Vec<(std::ffi::OsString, u64)> {
    let describe = |entry: DirEntry| {
        let path = entry.path();
        let is_input = ["profile", "trace", "evt", "def"].contains(&path.extension()?.to_str()?);
        is_input.then(|| Some((entry.file_name(), fs::metadata(&path).ok()?.len())))?
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.filter_map(describe).collect();
    files.sort();
    files
}

/// Of the files, of what the results' numbers refer to, and of what was measured.
fn fingerprint(folder: &Path, profile: &Profile) -> u32 {
    let mut sum = Hasher::new();
    let mut add = |numbers: &[u64], text: &[u8]| {
        numbers
            .iter()
            .for_each(|number| sum.update(&number.to_le_bytes()));
        sum.update(text);
    };
    for (name, size) in listing(folder) {
        add(&[size, name.len() as u64], name.as_encoded_bytes());
    }
    for (id, path) in profile.tree.iter() {
        let parent = path.parent.map_or(0, |parent| parent.index() as u64 + 1);
        let name = &profile.region_at(id).name;
        add(&[parent, name.len() as u64], name.as_bytes());
    }
    for thread in profile.locations() {
        add(&[thread.cells.len() as u64], &[]);
        for cell in &thread.cells {
            add(
                &[
                    cell.path.index() as u64 + 1,
                    cell.visits,
                    cell.time.to_bits(),
                ],
                &[],
            );
        }
    }
    sum.finalize()
}

impl AnalysisFile {
    /// In a run's folder, or beside the file that was named. `profile` is as it was read.
    pub fn of(profile: &Profile) -> Result<Self, ReadError> {
        let source =
            rsinst_formats::run_path(Path::new(&profile.run.experiment), profile.run.number)?;
        let (path, inputs) = match source.is_dir() {
            true => (source.join("waits"), source),
            false if source.extension() == Some("profile".as_ref()) => (
                source.clone(),
                Path::new(".").join(source.with_file_name("")),
            ),
            false => (source.clone(), source.with_extension("")),
        };
        Ok(Self {
            path: path.with_extension("analysis"),
            fingerprint: fingerprint(&inputs, profile),
        })
    }

    /// To be asked before the work, which can be long.
    pub fn check_writable(&self) -> anyhow::Result<()> {
        let folder = Path::new(".").join(self.path.with_file_name(""));
        let trial =
            tempfile::tempfile_in(folder).map_err(|error| std::io::Error::from(error.kind()));
        trial.map(drop).with_context(|| {
            let path = self.path.display();
            format!("{path} cannot be written (`rsinst report` also works without it)")
        })
    }

    fn head(&self, body: &[u8]) -> Vec<u8> {
        let numbers = [VERSION, self.fingerprint, crc32fast::hash(body)].map(u32::to_le_bytes);
        [MAGIC, numbers.as_flattened()].concat()
    }

    pub fn store(&self, results: &Results) -> anyhow::Result<()> {
        let body = results.to_bytes();
        write_file(&self.path, |out| {
            out.write_all(&self.head(&body))?;
            out.write_all(&body)
        })
    }

    pub fn load(&self) -> Stored {
        if !self.path.is_file() {
            return Stored::Nothing;
        }
        let bytes = fs::read(&self.path).unwrap_or_default();
        match bytes.split_at_checked(HEAD) {
            Some((head, body)) if head == self.head(body) => {
                Stored::Fresh(Box::new(Results::from_bytes(body)))
            }
            Some((head, _)) if head.starts_with(MAGIC) && head[8..12] != VERSION.to_le_bytes() => {
                Stored::Nothing
            }
            _ => Stored::Stale,
        }
    }
}
