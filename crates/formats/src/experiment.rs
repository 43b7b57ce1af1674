//! Finds the experiment that a user means, and chooses its reader.

use std::fs;
use std::path::{Path, PathBuf};

use rsinst_model::Profile;

use crate::{ReadError, native};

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
    native::read(&path, run, progress)
}

/// The experiment in `folder` whose last run started last; failing that, `folder` itself.
pub fn newest_experiment(folder: &Path) -> Result<PathBuf, ReadError> {
    let entries = fs::read_dir(folder).map_err(ReadError::io(folder))?;
    let dated = entries.flatten().filter_map(|entry| {
        let path = entry.path();
        Some((native::latest_start(&path)?, path))
    });
    match dated.max() {
        Some((_, path)) => Ok(path.strip_prefix(".").unwrap_or(&path).to_owned()),
        None if native::latest_start(folder).is_some() => Ok(folder.to_owned()),
        None => {
            let shown = fs::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
            Err(ReadError::NoExperiment(shown))
        }
    }
}
