//! Several runs of one experiment.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::Context;
use rsinst_formats::ReadError;
use rsinst_formats::cube::folder;
use rsinst_model::Profile;
use rsinst_model::algebra::Method;

use crate::run::{Listener, Run};

pub struct Runs<T> {
    /// Oldest first.
    pub runs: Vec<T>,
    /// All of them count: the user chose them by number, or Scalasca made them as repeats.
    pub chosen: bool,
}

/// Splits `EXPERIMENT@1-4`, unless a file has that very name.
fn split_numbers(word: &Path) -> Option<(&Path, RangeInclusive<usize>)> {
    let (path, numbers) = word.to_str().filter(|_| !word.exists())?.rsplit_once('@')?;
    let (first, last) = numbers.split_once('-').unwrap_or((numbers, numbers));
    let numbers = first.parse().ok()?..=last.parse().ok()?;
    (!numbers.is_empty()).then_some((Path::new(path), numbers))
}

/// Reads and analyses the runs that a word names, one at a time, and keeps what `digest` makes of each.
pub fn read<T>(
    word: &Path,
    listener: &dyn Listener,
    mut digest: impl FnMut(&Profile) -> T,
) -> Result<Runs<T>, ReadError> {
    let mut read = |path, number| {
        let run = Run {
            experiment: Some(path),
            number,
            listener,
        };
        run.analysed()
            .map(|profile| (digest(&profile), profile.run.number))
    };
    let chosen = match split_numbers(word) {
        None if folder::is_multi_run(word) => Some((word, folder::last_repeats(word)?)),
        chosen => chosen,
    };
    if let Some((path, numbers)) = chosen {
        let runs = numbers.map(|number| Ok(read(path, Some(number))?.0));
        let runs = runs.collect::<Result<_, ReadError>>()?;
        return Ok(Runs { runs, chosen: true });
    }
    let (newest, count) = read(word, None)?;
    let mut runs = Vec::new();
    for number in 1..count {
        match read(word, Some(number)) {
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

/// Combines all runs in one of rsinst's own experiments, or else the analyses of those with a trace.
pub(crate) fn combine(
    newest: Run,
    of_traces: bool,
    method: Method,
    strict: bool,
) -> anyhow::Result<Profile> {
    let open = |number| match (Run { number, ..newest }) {
        run if of_traces => run.analysed(),
        run => run.profile(),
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
