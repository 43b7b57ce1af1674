//! Lists the runs of an experiment folder, and the files of a run.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::layout::header::{HEADER_SIZE, Header};
use crate::ReadError;

/// Ranks start together, so this many files date a run of any size.
const FILES_THAT_DATE_A_RUN: usize = 256;

pub struct ProfileFile {
    pub path: PathBuf,
    pub size: u64,
}

/// The entries of a folder whose names pass a test, sorted.
fn entries(folder: &Path, wanted: fn(&str) -> bool) -> Result<Vec<PathBuf>, ReadError> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).map_err(ReadError::io(folder))? {
        let entry = entry.map_err(ReadError::io(folder))?;
        if wanted(&entry.file_name().to_string_lossy()) {
            paths.push(entry.path());
        }
    }
    paths.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(paths)
}

fn run_folders(experiment: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let mut runs = entries(experiment, |name| name.starts_with("run-"))?;
    runs.retain(|run| run.is_dir());
    Ok(runs)
}

fn profile_paths(run: &Path) -> Result<Vec<PathBuf>, ReadError> {
    entries(run, |name| {
        name.ends_with(".profile") && !name.starts_with('.')
    })
}

/// The runs at `path`, oldest first; never none. A run's folder, or one file, is its own only run.
pub fn runs(path: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let metadata = fs::metadata(path).map_err(ReadError::io(path))?;
    if metadata.is_file() {
        return Ok(vec![path.into()]);
    }
    if !metadata.is_dir() {
        return Err(ReadError::Foreign(path.into()));
    }
    let mut runs = run_folders(path)?;
    if runs.len() > 1 {
        runs.sort_by_cached_key(|run| start(run));
    }
    if !runs.is_empty() {
        Ok(runs)
    } else if !profile_paths(path)?.is_empty() {
        Ok(vec![path.into()])
    } else if is_named_as_experiment(path) || entries(path, |_| true)?.is_empty() {
        Err(ReadError::Empty(path.into()))
    } else {
        Err(ReadError::Foreign(path.into()))
    }
}

/// The images that a snapshot was taken of, if they lie on this node; otherwise the file itself.
fn freshest(file: PathBuf) -> Vec<PathBuf> {
    let name = file.file_name().unwrap_or_default();
    let node = file.with_file_name(format!(".{}.node", name.display()));
    let is_source = fs::read_link(node.join(".snapshot")).is_ok_and(|named| named == name);
    let images = is_source.then(|| profile_paths(&node).ok()).flatten();
    images
        .filter(|images| !images.is_empty())
        .unwrap_or_else(|| vec![file])
}

/// Whether a file was listed on the node, and has since left with the final snapshot.
pub fn has_left_node(file: &ProfileFile) -> bool {
    let folder = file.path.parent().and_then(Path::extension);
    folder.is_some_and(|suffix| suffix == "node") && file.path.symlink_metadata().is_err()
}

/// The process files of a run. Pipes and devices are left out, since opening one may never return.
pub fn files(run: &Path) -> Result<Vec<ProfileFile>, ReadError> {
    let paths = match run.is_dir() {
        true => profile_paths(run)?.into_iter().flat_map(freshest).collect(),
        false => vec![run.into()],
    };
    let files = paths.into_iter().filter_map(|path| {
        let size = match fs::metadata(&path) {
            Ok(metadata) => metadata.is_file().then_some(metadata.len())?,
            // Reading it will fail too, and name the cause.
            Err(_) => 0,
        };
        Some(ProfileFile { path, size })
    });
    Ok(files.collect())
}

fn is_named_as_experiment(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix == "rsinst")
}

/// When the newest run in a folder started, in nanoseconds since 1970, if it is an experiment.
pub fn latest_start(folder: &Path) -> Option<i64> {
    let mut runs = run_folders(folder).ok()?;
    if is_named_as_experiment(folder) {
        let latest = runs.iter().map(|run| start(run)).max();
        return Some(latest.unwrap_or_else(|| modified(folder)));
    }
    // Scientists have folders named `run-1` of their own.
    runs.retain(|run| profile_paths(run).is_ok_and(|paths| !paths.is_empty()));
    runs.iter().map(|run| start(run)).max()
}

/// When a run started; if no header says, when its folder last changed.
fn start(run: &Path) -> i64 {
    let paths = profile_paths(run).unwrap_or_default();
    let sample = paths.iter().take(FILES_THAT_DATE_A_RUN);
    let starts = sample.filter(|path| path.is_file()).filter_map(|path| {
        let mut bytes = [0; HEADER_SIZE];
        File::open(path).ok()?.read_exact(&mut bytes).ok()?;
        Some(Header::parse(&bytes).ok()?.start_time)
    });
    starts.min().unwrap_or_else(|| modified(run))
}

fn modified(path: &Path) -> i64 {
    let time = fs::metadata(path).and_then(|metadata| metadata.modified());
    let age = time.ok().and_then(|t| t.duration_since(UNIX_EPOCH).ok());
    age.map_or(0, |age| age.as_nanos() as i64)
}
