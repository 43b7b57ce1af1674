//! Lists the runs of an experiment folder, and the files of a run.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant, UNIX_EPOCH};

use super::image::{Observer, now};
use super::layout::header::{HEADER_SIZE, Header};
use super::snapshot;
use crate::ReadError;

/// Ranks start together, so this many files date a run of any size.
const FILES_THAT_DATE_A_RUN: usize = 256;

/// How late a keeper may be with its first file, which a short program does not wait for.
const LATEST_FIRST_FILE: Duration = Duration::from_secs(2);

/// The profile file of a process or of a node.
pub struct ProfileFile {
    pub path: PathBuf,
    /// The node's snapshot file, and whether its keeper still writes that.
    pub snapshot: Option<PathBuf>,
    pub goes_on: bool,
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

fn is_named_as_run(name: &str) -> bool {
    name.starts_with("run-")
}

fn run_folders(experiment: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let mut runs = entries(experiment, is_named_as_run)?;
    runs.retain(|run| run.is_dir());
    Ok(runs)
}

fn profile_paths(run: &Path) -> Result<Vec<PathBuf>, ReadError> {
    entries(run, |name| {
        (name.ends_with(".profile") || name.ends_with(".snapshot")) && !name.starts_with('.')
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
    } else if !awaited_profile_paths(path)?.is_empty() {
        Ok(vec![path.into()])
    } else if is_named_as_experiment(path) || entries(path, |_| true)?.is_empty() {
        Err(ReadError::Empty(path.into()))
    } else {
        Err(ReadError::Foreign(path.into()))
    }
}

fn is_snapshot(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix == "snapshot")
}

/// The profile files of a run. If its folder is new, this waits for the first.
fn awaited_profile_paths(run: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let age = now() - modified(run) as f64 * 1e-9;
    let is_run = run
        .file_name()
        .is_some_and(|name| is_named_as_run(&name.to_string_lossy()));
    let is_new = is_run && age.abs() < LATEST_FIRST_FILE.as_secs_f64();
    let start = Instant::now();
    loop {
        let paths = profile_paths(run)?;
        let size = |path: &Path| fs::metadata(path).map_or(0, |metadata| metadata.len());
        let has_begun = |path: &PathBuf| !is_snapshot(path) || size(path) > 0;
        if !is_new || paths.iter().any(has_begun) || start.elapsed() > LATEST_FIRST_FILE {
            return Ok(paths);
        }
        sleep(Duration::from_millis(20));
    }
}

/// The profile files of a run, up to date. Pipes and devices are left out, since opening one may
/// never return.
pub fn files(run: &Path, observer: &Observer) -> Result<Vec<ProfileFile>, ReadError> {
    let paths = match run.is_dir() {
        true => awaited_profile_paths(run)?,
        false => {
            let snapshot = Some(run.with_extension("snapshot")).filter(|path| path.exists());
            [run.into()].into_iter().chain(snapshot).collect()
        }
    };
    let mut files = BTreeMap::new();
    for path in paths {
        let size = match fs::metadata(&path) {
            Ok(metadata) if !metadata.is_file() => continue,
            // Where this fails, reading will too, and name the cause.
            metadata => metadata.map_or(0, |metadata| metadata.len()),
        };
        let (path, snapshot) = match is_snapshot(&path) {
            true => (path.with_extension("profile"), Some(path)),
            false => (path, None),
        };
        let file = files.entry(path.clone().into_os_string());
        let file = file.or_insert(ProfileFile {
            path,
            snapshot: None,
            goes_on: false,
            size: 0,
        });
        file.snapshot = snapshot.or(file.snapshot.take());
        file.size += size;
    }
    let mut files = Vec::from_iter(files.into_values());
    let snapshots = Vec::from_iter(files.iter().filter_map(|file| file.snapshot.as_deref()));
    let verdicts = snapshot::await_keepers(&snapshots, observer);
    let kept = files.iter_mut().filter(|file| file.snapshot.is_some());
    kept.zip(verdicts)
        .for_each(|(file, goes_on)| file.goes_on = goes_on);
    Ok(files)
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
    // A snapshot is read whole, and holds many processes.
    let (snapshots, profiles): (Vec<_>, Vec<_>) = paths.iter().partition(|path| is_snapshot(path));
    let sample = profiles.into_iter().take(FILES_THAT_DATE_A_RUN);
    let sample = sample.chain(snapshots.into_iter().take(2));
    let starts = sample.filter(|path| path.is_file()).filter_map(|path| {
        if is_snapshot(path) {
            let images = snapshot::read(path).ok()??.images;
            return Some(Header::parse(&images).ok()?.start_time);
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_run_is_read_once_its_keeper_has_written() {
        let run = tempfile::TempDir::with_prefix("run-").unwrap();
        let snapshot = run.path().join("node.snapshot");
        let found = std::thread::scope(|scope| {
            scope.spawn(|| {
                for content in ["", "head"] {
                    sleep(Duration::from_millis(50));
                    fs::write(&snapshot, content).unwrap();
                }
            });
            files(&runs(run.path()).unwrap()[0], &Observer::here()).unwrap()
        });
        assert_eq!(Vec::from_iter(found.iter().map(|file| file.size)), [4]);
    }
}
