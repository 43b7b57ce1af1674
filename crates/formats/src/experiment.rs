//! Finds the experiment that a user means, and chooses its reader.

use std::fs;
use std::path::{Path, PathBuf};

use rsinst_model::Profile;
use rsinst_model::trace::Trace;

use crate::{ReadError, cube, native};

/// Reads one run of an experiment: by default the newest run, and the newest experiment in the
/// current folder. `progress` hears how many bytes of how many have been read.
pub fn open(
    experiment: Option<&Path>,
    run: Option<usize>,
    progress: &dyn Fn(u64, u64),
) -> Result<Profile, ReadError> {
    let path = match experiment {
        Some(path) => path.to_owned(),
        None => newest_experiment(Path::new("."))?,
    };
    if is_cube(&path) {
        return cube::folder::read(&path, run, progress);
    }
    if is_trace(&path) {
        return Err(ReadError::Trace(path));
    }
    native::read(&path, run, progress)
}

/// A run's profile, and its trace if it has one.
pub type Traced = (Profile, Option<Box<dyn Trace>>);

/// As [`open`], with the run's trace. Its clocks are as they were recorded.
pub fn open_with_trace(
    experiment: Option<&Path>,
    run: Option<usize>,
    progress: &dyn Fn(u64, u64),
) -> Result<Traced, ReadError> {
    Ok((open(experiment, run, progress)?, None))
}

/// Whether a path is a CUBE4 report or a folder of Score-P or Scalasca. An export into one of
/// rsinst's own experiments does not make it one.
pub fn is_cube(path: &Path) -> bool {
    cube::folder::claims(path) && native::latest_start(path).is_none()
}

fn is_trace(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("otf2") && path.is_file() || path.join("traces.otf2").is_file()
}

fn latest_start(folder: &Path) -> Option<i64> {
    native::latest_start(folder).or_else(|| cube::folder::measured_at(folder))
}

/// The experiment in `folder` whose last run started last; failing that, `folder` itself.
pub fn newest_experiment(folder: &Path) -> Result<PathBuf, ReadError> {
    let entries = fs::read_dir(folder).map_err(ReadError::io(folder))?;
    let dated = entries.flatten().filter_map(|entry| {
        let path = entry.path();
        Some((latest_start(&path)?, path))
    });
    // The runs of a multi-run experiment are experiments too, but the whole is meant.
    match dated.max().filter(|_| !cube::folder::is_multi_run(folder)) {
        Some((_, path)) => Ok(path.strip_prefix(".").unwrap_or(&path).to_owned()),
        None if latest_start(folder).is_some() => Ok(folder.to_owned()),
        None => {
            let shown = fs::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
            Err(ReadError::NoExperiment(shown))
        }
    }
}
