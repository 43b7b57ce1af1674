//! Reads rsinst's own experiments, which `spec/profile-format.md` defines.
//!
//! `folder` finds a run's files, and `file` splits them and a node's `snapshot` into images, whose bytes `layout` knows. Each
//! `image` is decoded on its own, in parallel, and `merge` joins them into one profile in a fixed
//! order. `trace` reads the events that the images point to.

mod file;
mod folder;
mod image;
mod layout;
mod merge;
mod snapshot;
mod trace;

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rsinst_model::{Damage, Profile};

use crate::error::numbered_run;
use crate::{ReadError, Traced};
use folder::ProfileFile;
pub(crate) use folder::{latest_start, runs};
use layout::Fault;
use merge::Merger;
use trace::NativeTrace;

/// How much is decoded between two merges; it bounds the memory for unmerged processes.
const BATCH_BYTES: u64 = 16 << 20;

/// Reads a run of an experiment folder, by default the newest. `path` may also be the folder of one
/// run, or one process file. `progress` hears how many bytes of how many have been read.
pub fn read(
    path: &Path,
    run: Option<usize>,
    progress: &dyn Fn(u64, u64),
) -> Result<Profile, ReadError> {
    Ok(read_as_wanted(path, run, false, progress)?.0)
}

/// As [`read`], with the run's trace if it has one.
pub fn read_with_trace(
    path: &Path,
    run: Option<usize>,
    progress: &dyn Fn(u64, u64),
) -> Result<Traced, ReadError> {
    read_as_wanted(path, run, true, progress)
}

fn read_as_wanted(
    path: &Path,
    run: Option<usize>,
    with_trace: bool,
    progress: &dyn Fn(u64, u64),
) -> Result<Traced, ReadError> {
    let runs = folder::runs(path)?;
    let count = runs.len();
    let number = run.unwrap_or(count);
    let chosen = numbered_run(path, &runs, number)?;
    let (mut profile, trace) =
        read_run(chosen, with_trace, progress).map_err(|cause| match count {
            1 => cause,
            _ => ReadError::InRun {
                cause: Box::new(cause),
                number,
                count,
            },
        })?;
    profile.run.experiment = path.display().to_string();
    profile.run.number = number;
    profile.run.count = count;
    Ok((profile, trace))
}

fn read_run(
    run: &Path,
    with_trace: bool,
    progress: &dyn Fn(u64, u64),
) -> Result<Traced, ReadError> {
    let observer = image::Observer::here();
    let files = folder::files(run, &observer)?;
    let total = files.iter().map(|file| file.size).sum();
    let mut merger = Merger::new(run, with_trace);
    let mut faults: Vec<(PathBuf, Fault)> = Vec::new();
    let mut done = 0;
    let decode = |batch: &[ProfileFile]| -> Vec<_> {
        let decode = |buffer: &mut _, file| file::decode(file, &observer, buffer);
        batch.par_iter().map_init(Vec::new, decode).collect()
    };
    let mut batches = batches(&files).peekable();
    let mut decoded = batches.peek().map_or_else(Vec::new, |first| decode(first));
    while let Some(batch) = batches.next() {
        // The next batch is decoded while this one is merged.
        let images = std::mem::take(&mut decoded).into_iter().flatten();
        rayon::in_place_scope(|scope| {
            if let Some(next) = batches.peek() {
                scope.spawn(|_| decoded = decode(next));
            }
            for (path, image) in images {
                let merged = image.and_then(|image| merger.add(image));
                faults.extend(merged.err().map(|fault| (path, fault)));
            }
        });
        done += batch.iter().map(|file| file.size).sum::<u64>();
        progress(done, total);
    }

    let damage = faults.iter().map(|(path, fault)| Damage {
        file: path.display().to_string(),
        cause: fault.to_string(),
    });
    let (mut profile, parts) = merger.finish(damage.collect());
    if profile.processes.is_empty() {
        return Err(nothing_readable(run, faults));
    }
    let trace = NativeTrace::new(&mut profile, parts);
    Ok((profile, trace.map(|trace| Box::new(trace) as _)))
}

/// Splits the files into runs of about [`BATCH_BYTES`], with at least one for each processor.
fn batches(mut files: &[ProfileFile]) -> impl Iterator<Item = &[ProfileFile]> {
    let least = rayon::current_num_threads().min(8);
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fitting = files.iter().take_while(|file| {
            bytes += file.size;
            bytes <= BATCH_BYTES
        });
        let count = fitting.count().max(least).min(files.len());
        files.split_off(..count).filter(|batch| !batch.is_empty())
    })
}

fn nothing_readable(run: &Path, faults: Vec<(PathBuf, Fault)>) -> ReadError {
    let others = faults.len().saturating_sub(1);
    match faults.into_iter().next() {
        None => ReadError::Empty(run.into()),
        Some((path, Fault::Newer(version))) => ReadError::Newer { path, version },
        Some((path, Fault::Io(cause))) => ReadError::Io { path, cause },
        Some((path, Fault::Foreign)) if path == run => ReadError::Foreign(path),
        Some((path, fault)) => ReadError::Damaged {
            path,
            cause: match others {
                0 => fault.to_string(),
                _ => format!("{fault}, and no other process of the run can be read either"),
            },
        },
    }
}
