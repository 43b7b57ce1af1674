//! Finds the experiment that a user means, and chooses its reader.

use std::fs;
use std::path::{Path, PathBuf};

use rsinst_model::Profile;

use crate::error::numbered_run;
use crate::{ReadError, Traced, cube, native, otf2};

/// Reads one run of an experiment: by default the newest run, and the newest experiment in the
/// current folder. `progress` hears how many bytes of how many have been read.
pub fn open(
    experiment: Option<&Path>,
    run: Option<usize>,
    progress: &dyn Fn(u64, u64),
) -> Result<Profile, ReadError> {
    let path = named_or_newest(experiment)?;
    if is_cube(&path) {
        return cube::folder::read(&path, run, progress);
    }
    if let Some(anchor) = otf2_anchor(&path) {
        return Ok(otf2::read(&anchor, run, progress)?.0);
    }
    native::read(&path, run, progress)
}

/// As [`open`], with the run's trace. Its clocks are as they were recorded.
pub fn open_with_trace(
    experiment: Option<&Path>,
    run: Option<usize>,
    progress: &dyn Fn(u64, u64),
) -> Result<Traced, ReadError> {
    let path = named_or_newest(experiment)?;
    if let Some(traced) = open_otf2(&path, run, progress)? {
        return Ok(traced);
    }
    if is_cube(&path) {
        return Ok((cube::folder::read(&path, run, progress)?, None));
    }
    native::read_with_trace(&path, run, progress)
}

/// The experiment that a user means. A program stands for the one that its runs have left.
pub fn named_or_newest(experiment: Option<&Path>) -> Result<PathBuf, ReadError> {
    let Some(path) = experiment else {
        return newest_experiment(Path::new("."));
    };
    let beside = path.with_added_extension("rsinst");
    let here = Path::new(beside.file_name().unwrap_or_default());
    let mut folders = [&*beside, here].into_iter().filter(|_| path.is_file());
    Ok(folders.find(|it| it.is_dir()).unwrap_or(path).into())
}

/// The folder of one run of a traced experiment, or the file if the experiment is one.
pub fn run_path(experiment: &Path, number: usize) -> Result<PathBuf, ReadError> {
    numbered_run(experiment, &native::runs(experiment)?, number).cloned()
}

/// The runs of one of rsinst's own experiments, oldest first. Each can be opened as an experiment,
/// which saves listing all others again. `None` for other tools' experiments.
pub fn run_paths(experiment: &Path) -> Result<Option<Vec<PathBuf>>, ReadError> {
    let is_own = !is_cube(experiment) && otf2_anchor(experiment).is_none();
    is_own.then(|| native::runs(experiment)).transpose()
}

/// Whether a path is a CUBE4 report or a folder of Score-P or Scalasca. An export into one of
/// rsinst's own experiments does not make it one.
pub fn is_cube(path: &Path) -> bool {
    cube::folder::claims(path) && native::latest_start(path).is_none()
}

/// An export into one of rsinst's own experiments does not take its place.
fn otf2_anchor(path: &Path) -> Option<PathBuf> {
    otf2::anchor_of(path).filter(|_| native::latest_start(path).is_none())
}

/// `None` if the experiment has no OTF2 trace. A report beside an unreadable trace stands in for it.
fn open_otf2(
    path: &Path,
    run: Option<usize>,
    progress: &dyn Fn(u64, u64),
) -> Result<Option<Traced>, ReadError> {
    let Some(anchor) = otf2_anchor(path) else {
        return Ok(None);
    };
    match otf2::read(&anchor, run, progress) {
        Ok((profile, trace)) => Ok(Some((profile, Some(trace)))),
        Err(cause) if is_cube(path) => {
            let mut profile = cube::folder::read(path, run, progress)?;
            let warning = format!("The trace was left out: {cause}.");
            profile.run.warnings.insert(warning);
            Ok(Some((profile, None)))
        }
        Err(cause) => Err(cause),
    }
}

fn latest_start(folder: &Path) -> Option<i64> {
    native::latest_start(folder)
        .or_else(|| cube::folder::measured_at(folder))
        .or_else(|| otf2::measured_at(folder))
}

/// The experiment in `folder` whose last run started last; failing that, `folder` itself.
fn newest_experiment(folder: &Path) -> Result<PathBuf, ReadError> {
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
