//! The experiment folders of Score-P and Scalasca: their reports, and the runs of a multi-run one.

use std::fs::{self, File};
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use rsinst_model::Profile;
use rsinst_model::algebra::{Combination, Method, structural_difference};

use super::archive;
use crate::ReadError;
use crate::error::numbered_run;

/// Its presence makes a folder a multi-run experiment.
const MULTI_RUN_MARK: &str = "scalasca_run.cfg";

/// The reports that a folder may hold, each before its remapped form, the most telling first.
pub const REPORTS: [(&str, &str); 5] = [
    ("scout+profile.cubex", "trace+summary.cubex"),
    ("scout_aggr.cubex", "trace_aggr.cubex"),
    ("profile_aggr.cubex", "summary_aggr.cubex"),
    ("scout.cubex", "trace.cubex"),
    ("profile.cubex", "summary.cubex"),
];

type Progress<'a> = &'a dyn Fn(u64, u64);

fn modified(path: &Path) -> Option<SystemTime> {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    metadata.modified().ok()
}

/// Whether `result` exists, and none of its `sources` has changed since.
pub fn is_up_to_date(result: &Path, sources: &[PathBuf]) -> bool {
    let made = modified(result);
    made.is_some() && sources.iter().all(|source| modified(source) <= made)
}

pub fn is_multi_run(folder: &Path) -> bool {
    folder.join(MULTI_RUN_MARK).is_file()
}

/// When a folder was measured, in nanoseconds since 1970; `None` if it is no such experiment.
pub fn measured_at(folder: &Path) -> Option<i64> {
    let (raw, remapped) = (REPORTS.map(|names| names.0), REPORTS.map(|names| names.1));
    let names = [MULTI_RUN_MARK]
        .into_iter()
        .chain(raw.into_iter().rev())
        .chain(remapped);
    let time = names
        .filter_map(|name| modified(&folder.join(name)))
        .next()?;
    Some(
        time.duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_nanos() as i64,
    )
}

/// Whether a path is for this module to read, by its name or by its content.
pub fn claims(path: &Path) -> bool {
    if !path.is_file() {
        return measured_at(path).is_some();
    }
    let name = path.to_string_lossy().to_lowercase();
    let name = name.trim_end_matches(".gz");
    let mut start = Vec::new();
    let head = File::open(path).and_then(|file| file.take(512).read_to_end(&mut start));
    name.ends_with(".cubex")
        || name.ends_with(".cube")
        || head.is_ok() && archive::looks_like_report(&start)
}

/// Reads a report, or the most telling one of a folder. Of a multi-run experiment, that is one run
/// or else the aggregate of all, which is made in memory if the folder holds none.
pub fn read(path: &Path, run: Option<usize>, progress: Progress) -> Result<Profile, ReadError> {
    let runs = match is_multi_run(path) {
        true => run_folders(path)?,
        false => vec![path.to_owned()],
    };
    let Some(wanted) = run else {
        return match is_multi_run(path) {
            true => read_aggregate(path, progress),
            false => read_single(path, progress),
        };
    };
    let mut profile = read_single(numbered_run(path, &runs, wanted)?, progress)?;
    (profile.run.number, profile.run.count) = (wanted, runs.len());
    Ok(profile)
}

/// The first of `reports` that the folder holds and that is no older than `sources`.
fn best_report(folder: &Path, reports: &[(&str, &str)], sources: &[PathBuf]) -> Option<PathBuf> {
    let mut candidates = reports.iter().flat_map(|&(raw, remapped)| {
        // A summary adds nothing that is not derived here anyway. A remapped trace analysis does:
        // it puts the wait states in their places.
        let adds_nothing = raw.starts_with("profile");
        let (raw, remapped) = (folder.join(raw), folder.join(remapped));
        match adds_nothing || !is_up_to_date(&remapped, std::slice::from_ref(&raw)) {
            true => [raw, remapped],
            false => [remapped, raw],
        }
    });
    candidates.find(|report| is_up_to_date(report, sources))
}

fn read_single(path: &Path, progress: Progress) -> Result<Profile, ReadError> {
    if path.is_file() {
        return super::read(path, progress);
    }
    let report = best_report(path, &REPORTS, &[]);
    super::read(&report.ok_or_else(|| no_report(path))?, progress)
}

fn no_report(folder: &Path) -> ReadError {
    ReadError::NotCube {
        path: folder.into(),
        cause: "no run in it has a profile.cubex or scout.cubex".into(),
    }
}

/// The folders of a multi-run experiment that hold reports, in the order of their names.
fn run_folders(folder: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let entries = fs::read_dir(folder).map_err(ReadError::io(folder))?;
    let paths = entries.flatten().map(|entry| entry.path());
    let mut runs: Vec<_> = paths.filter(|path| measured_at(path).is_some()).collect();
    runs.sort();
    Ok(runs)
}

/// The runtime summaries and the trace analyses of a multi-run experiment's runs.
pub fn run_reports(folder: &Path) -> Result<[Vec<PathBuf>; 2], ReadError> {
    let runs = run_folders(folder)?;
    Ok(["profile.cubex", "scout.cubex"].map(|name| {
        let reports = runs.iter().map(|run| run.join(name));
        reports.filter(|report| report.is_file()).collect()
    }))
}

fn read_aggregate(folder: &Path, progress: Progress) -> Result<Profile, ReadError> {
    let kinds = run_reports(folder)?;
    let complete = match kinds.each_ref().map(Vec::is_empty) {
        [false, false] => &REPORTS[..1],
        [true, false] => &REPORTS[1..2],
        [false, true] => &REPORTS[2..3],
        [true, true] => &REPORTS[..3],
    };
    if let Some(report) = best_report(folder, complete, &kinds.concat()) {
        return super::read(&report, progress);
    }
    if kinds.iter().all(Vec::is_empty) {
        return Err(no_report(folder));
    }
    let kinds = kinds.iter().filter(|reports| !reports.is_empty());
    let aggregates = kinds.map(|reports| aggregate(reports, Method::Merge, true));
    let mut profile = combine(aggregates, Method::Merge, true)?;
    profile.run.experiment = folder.display().to_string();
    Ok(profile)
}

/// A run's folder without the `_rN` that numbers the repeats of one configuration.
fn configuration(folder: &Path) -> String {
    let folder = folder.to_string_lossy();
    let stem = folder.trim_end_matches(|c: char| c.is_ascii_digit());
    let repeated = stem
        .strip_suffix("_r")
        .filter(|_| stem.len() < folder.len());
    repeated.unwrap_or(&folder).into()
}

/// The numbers of the runs of a multi-run experiment's last configuration, whose times a merge keeps.
pub fn last_repeats(folder: &Path) -> Result<RangeInclusive<usize>, ReadError> {
    let runs = run_folders(folder)?;
    let mut configurations = runs.chunk_by(|a, b| configuration(a) == configuration(b));
    let repeats = configurations
        .next_back()
        .ok_or_else(|| no_report(folder))?;
    Ok(runs.len() - repeats.len() + 1..=runs.len())
}

/// Averages the repeats of each configuration, and combines the configurations by `method`.
pub fn aggregate(reports: &[PathBuf], method: Method, strict: bool) -> Result<Profile, ReadError> {
    let configurations =
        reports.chunk_by(|a, b| a.parent().map(configuration) == b.parent().map(configuration));
    let means = configurations.map(|repeats| {
        let runs = repeats.iter().map(|report| super::read(report, &|_, _| {}));
        combine(runs, Method::Mean, strict)
    });
    combine(means, method, strict)
}

/// Combines runs that agree in call tree and visits. Unless `strict`, a difference is only noted.
pub fn combine(
    runs: impl Iterator<Item = Result<Profile, ReadError>>,
    method: Method,
    strict: bool,
) -> Result<Profile, ReadError> {
    let mut runs = runs.peekable();
    let mut combination = Combination::new(method);
    let mut is_first = true;
    while let Some(run) = runs.next() {
        let mut run = run?;
        match runs.peek() {
            None if is_first => return Ok(run),
            Some(Ok(next)) => compare(&mut run, next, strict)?,
            _ => {}
        }
        combination.add(run)?;
        is_first = false;
    }
    Ok(combination.finish())
}

fn compare(run: &mut Profile, next: &Profile, strict: bool) -> Result<(), ReadError> {
    match structural_difference(run, next) {
        None => {}
        Some(difference) if strict => {
            return Err(ReadError::RunsDiffer {
                first: run.run.experiment.clone(),
                second: next.run.experiment.clone(),
                difference: difference.replace(char::is_control, "?"),
            });
        }
        Some(_) => {
            let warning = "Runs that differ in call tree or visits were combined.";
            run.run.warnings.insert(warning.into());
        }
    }
    Ok(())
}
