//! Why an experiment cannot be read.

use std::io;
use std::path::{Path, PathBuf};

/// Each message names the file, the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(
        "no experiment in {0}. Run a program that was built with rsinst, which leaves a folder \
         PROGRAM.rsinst, or name an experiment"
    )]
    NoExperiment(PathBuf),
    #[error("{0} does not exist. Name the folder that the run left, usually PROGRAM.rsinst")]
    Missing(PathBuf),
    #[error("cannot read {path}: {cause}")]
    Io { path: PathBuf, cause: io::Error },
    #[error("{0} is not an experiment. Name the folder that the run left, usually PROGRAM.rsinst")]
    Foreign(PathBuf),
    #[error(
        "{0} is empty: it holds no measurement. Run the program again, and look for a warning \
         from rsinst in its output"
    )]
    Empty(PathBuf),
    #[error(
        "{path} has no run {wanted}; runs are numbered from 1, and it holds {count}. `rsinst \
         list` shows them"
    )]
    NoSuchRun {
        path: PathBuf,
        wanted: usize,
        count: usize,
    },
    #[error(
        "{path} has format version {version}, which is newer than this rsinst reads. Update rsinst"
    )]
    Newer { path: PathBuf, version: u32 },
    #[error("{path} is damaged: {cause}. Copy it again from where it was made, or repeat the run")]
    Damaged { path: PathBuf, cause: String },
    #[error("{path} is refused: {limit}. If it is a genuine report, cut it down with Cube's tools")]
    BeyondLimit { path: PathBuf, limit: String },
    #[error(
        "{path} is not a CUBE4 report: {cause}. Name a .cubex file, or the folder that Score-P or \
         Scalasca left"
    )]
    NotCube { path: PathBuf, cause: String },
    #[error("{path} is an OTF2 trace, and {cause}")]
    NoOtf2 {
        path: PathBuf,
        cause: crate::otf2::Unavailable,
    },
    #[error(
        "{first} and {second} differ in call tree or visits: {difference}. `rsinst report -I` \
         combines them all the same, and --run chooses one run"
    )]
    RunsDiffer {
        first: String,
        second: String,
        difference: String,
    },
    #[error("{0}. Choose one run with --run")]
    Incompatible(#[from] rsinst_model::algebra::Incompatible),
    #[error("{cause}. That is run {number} of {count}; choose another with --run")]
    InRun {
        cause: Box<ReadError>,
        number: usize,
        count: usize,
    },
}

impl ReadError {
    /// For `map_err`, on an operation on `path`.
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self + '_ {
        |cause| match cause.kind() {
            io::ErrorKind::NotFound => Self::Missing(path.into()),
            _ => Self::Io {
                path: path.into(),
                cause,
            },
        }
    }
}

/// The run with this number, counted from 1, among those of an experiment.
pub(crate) fn numbered_run<'a>(
    experiment: &Path,
    runs: &'a [PathBuf],
    wanted: usize,
) -> Result<&'a PathBuf, ReadError> {
    runs.get(wanted.wrapping_sub(1))
        .ok_or_else(|| ReadError::NoSuchRun {
            path: experiment.into(),
            wanted,
            count: runs.len(),
        })
}
