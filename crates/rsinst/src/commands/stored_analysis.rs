//! The file in which `rsinst analyze` leaves its result, and whether that still fits its run.

use std::fs::{self, DirEntry};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::Context;
use rsinst_formats::ReadError;
use rsinst_model::Profile;
use rsinst_replay::waits::Results;

use super::output::write_file;

/// The file holds this, the run's fingerprint, a checksum of the rest, and the results.
const MAGIC: &[u8; 8] = b"RSWAITS\n";
const EXTENSION: &str = "analysis";

pub enum Stored {
    Nothing,
    /// It is of other files or another rsinst, or damaged.
    Stale,
    Fresh(Results),
}

/// The place of one run's result.
pub struct Shelf {
    pub path: PathBuf,
    pub fingerprint: u64,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The names and sizes of a folder's files. Their dates would not survive a copy.
fn listing(folder: &Path) -> Vec<(std::ffi::OsString, u64)> {
    let describe = |entry: DirEntry| {
        let (name, path) = (entry.file_name(), entry.path());
        let extension = path.extension()?.to_str()?;
        let is_input = ["profile", "trace", "evt", "def"].contains(&extension);
        Some((
            name,
            fs::metadata(path.as_path())
                .ok()
                .filter(|_| is_input)?
                .len(),
        ))
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.filter_map(describe).collect();
    files.sort();
    files
}

/// What the results' numbers refer to, and a trace of what was measured.
fn outline(profile: &Profile) -> u64 {
    let mut hasher = DefaultHasher::new();
    for (id, path) in profile.tree.iter() {
        (path, &profile.region_at(id).name).hash(&mut hasher);
    }
    for thread in profile.locations() {
        thread.cells.len().hash(&mut hasher);
        for cell in &thread.cells {
            (cell.path, cell.visits, cell.time.to_bits()).hash(&mut hasher);
        }
    }
    hasher.finish()
}

impl Shelf {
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
        let version = (env!("CARGO_PKG_VERSION"), Results::VERSION);
        Ok(Self {
            path: path.with_extension(EXTENSION),
            fingerprint: hash((version, listing(&inputs), outline(profile))),
        })
    }

    /// To be asked before the work, which can be long.
    pub fn check_writable(&self) -> anyhow::Result<()> {
        let folder = Path::new(".").join(self.path.with_file_name(""));
        let trial =
            tempfile::tempfile_in(folder).map_err(|error| std::io::Error::from(error.kind()));
        trial.map(drop).with_context(|| {
            let path = self.path.display();
            format!("`rsinst report` needs no stored result, and {path} cannot be written")
        })
    }

    fn head(&self, body: &[u8]) -> Vec<u8> {
        [
            *MAGIC,
            self.fingerprint.to_le_bytes(),
            hash(body).to_le_bytes(),
        ]
        .concat()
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
        match bytes.split_at_checked(3 * MAGIC.len()) {
            Some((head, body)) if head == self.head(body) => {
                Stored::Fresh(Results::from_bytes(body))
            }
            _ => Stored::Stale,
        }
    }
}
