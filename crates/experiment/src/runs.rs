//! Several runs of one experiment.

use std::path::{Path, PathBuf};

use anyhow::Context;
use rsinst_formats::ReadError;
use rsinst_formats::cube::folder;
use rsinst_model::Profile;
use rsinst_model::algebra::Method;

use crate::focus;
use crate::run::{Listener, Run, split_numbers};

pub struct Runs<T> {
    /// Oldest first, and never none.
    pub runs: Vec<T>,
    /// All of them count: the user chose them by number, or Scalasca made them as repeats.
    pub chosen: bool,
}

/// An experiment whose runs have been listed, so that reading all takes no longer than reading each.
struct Listed<'a> {
    path: PathBuf,
    /// `None` for another tool's experiment.
    runs: Option<Vec<PathBuf>>,
    listener: &'a dyn Listener,
}

type Reader = fn(Run) -> Result<Profile, ReadError>;

impl<'a> Listed<'a> {
    fn new(path: Option<&Path>, listener: &'a dyn Listener) -> Result<Self, ReadError> {
        let path = rsinst_formats::named_or_newest(path)?;
        Ok(Self {
            runs: rsinst_formats::run_paths(&path)?,
            path,
            listener,
        })
    }

    /// By default the newest run.
    fn read(&self, number: Option<usize>, read: Reader) -> Result<Profile, ReadError> {
        let whole = Run {
            experiment: Some(&self.path),
            number,
            listener: self.listener,
        };
        let runs = self.runs.as_deref().unwrap_or_default();
        let (number, count) = (number.unwrap_or(runs.len()), runs.len());
        let Some(folder) = runs.get(number.wrapping_sub(1)).filter(|_| count > 1) else {
            return read(whole);
        };
        let mut profile = read(whole.other(folder, None))?;
        profile.run.experiment = self.path.display().to_string();
        (profile.run.number, profile.run.count) = (number, count);
        Ok(profile)
    }
}

/// Reads and analyses the runs that a word names, one at a time, and keeps what `digest` makes of each.
pub fn read<T>(
    word: &Path,
    focus: Option<&str>,
    listener: &dyn Listener,
    mut digest: impl FnMut(&Profile) -> T,
) -> anyhow::Result<Runs<T>> {
    let (path, numbers) = split_numbers(word);
    let listed = Listed::new(path, listener)?;
    let mut read = |number| {
        let mut profile = listed.read(number, |run| run.analysed())?;
        if let Some(name) = focus {
            focus::apply(&mut profile, name)?;
        }
        anyhow::Ok((digest(&profile), profile.run.number))
    };
    let numbers = match numbers {
        None if folder::is_multi_run(&listed.path) => Some(folder::last_repeats(&listed.path)?),
        numbers => numbers,
    };
    if let Some(numbers) = numbers {
        let runs = numbers.map(|number| Ok(read(Some(number))?.0));
        let runs = runs.collect::<anyhow::Result<_>>()?;
        return Ok(Runs { runs, chosen: true });
    }
    let (newest, count) = read(None)?;
    let mut runs = Vec::new();
    for number in 1..count {
        match read(Some(number)) {
            Ok((run, _)) => runs.push(run),
            Err(error) => listener.say(&format!("run {number} is left out: {error}")),
        }
    }
    runs.push(newest);
    Ok(Runs {
        runs,
        chosen: false,
    })
}

/// What `describe` makes of each run that a word names and that can be read. Reads no trace.
pub fn list<T>(
    word: &Path,
    listener: &dyn Listener,
    describe: impl Fn(Profile) -> T,
) -> Result<Vec<T>, ReadError> {
    let (path, numbers) = split_numbers(word);
    let listed = Listed::new(path, listener)?;
    let read = |number| listed.read(Some(number), |run| run.profile());
    let count = match &listed.runs {
        Some(runs) => runs.len(),
        None => read(1)?.run.count,
    };
    let mut found = Vec::new();
    for number in numbers.unwrap_or(1..=count) {
        match read(number) {
            Ok(profile) => found.push(describe(profile)),
            Err(error) if count == 1 || !(1..=count).contains(&number) => return Err(error),
            Err(error) => listener.say(&format!("run {number} is left out: {error}")),
        }
    }
    Ok(found)
}

/// Combines all runs in one of rsinst's own experiments, or else the analyses of those with a trace.
pub(crate) fn combine(
    newest: Run,
    of_traces: bool,
    method: Method,
    strict: bool,
) -> anyhow::Result<Profile> {
    let listed = Listed::new(newest.experiment, newest.listener)?;
    let open = |number| match of_traces {
        true => listed.read(number, |run| run.analysed()),
        false => listed.read(number, |run| run.profile()),
    };
    let newest = open(None)?;
    let path = newest.run.experiment.clone();
    let runs = (1..newest.run.count).map(|number| open(Some(number)));
    let is_untraced = |run: &Profile| of_traces && run.analysed.is_none();
    let runs = runs.chain([Ok(newest)]);
    let mut runs = runs
        .filter(|run| !run.as_ref().is_ok_and(is_untraced))
        .peekable();
    let first = runs.next().with_context(|| {
        format!("-T needs a trace, and no run in {path} has one. Run with RSINST_TRACE=1")
    })?;
    if runs.peek().is_none() {
        return Ok(first?);
    }
    let mut count = 0;
    let runs = [first].into_iter().chain(runs).inspect(|_| count += 1);
    let mut profile = folder::combine(runs, method, strict)?;
    let noun = if method == Method::Mean {
        "mean"
    } else {
        "merge"
    };
    profile.run.experiment += &format!(", {noun} of {count} runs");
    (profile.run.number, profile.run.count) = (1, 1);
    Ok(profile)
}
