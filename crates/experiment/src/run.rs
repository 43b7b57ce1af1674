//! Reads a run, alone or together with what its trace shows.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::ensure;
use rsinst_formats::{ReadError, Traced};
use rsinst_model::Profile;
use rsinst_model::trace::Trace;
use rsinst_replay::waits::{self, Observer};
use rsinst_replay::{Alone, clocks};

use crate::budget;
use crate::stored::{AnalysisFile, Stored};

/// Splits `EXPERIMENT@1-4`, unless a file has that very name. An empty name means the newest.
pub(crate) fn split_numbers(word: &Path) -> (Option<&Path>, Option<RangeInclusive<usize>>) {
    let split = || {
        let (path, numbers) = word.to_str().filter(|_| !word.exists())?.rsplit_once('@')?;
        let (first, last) = numbers.split_once('-').unwrap_or((numbers, numbers));
        let [first, last]: [usize; 2] = [first.parse().ok()?, last.parse().ok()?];
        Some((Path::new(path), Some(first.min(last)..=first.max(last))))
    };
    let (path, numbers) = split().unwrap_or((word, None));
    (Some(path).filter(|path| *path != Path::new("")), numbers)
}

/// Hears what the user should know while the work goes on.
pub trait Listener {
    /// `news` may quote names that anyone has chosen.
    fn say(&self, news: &str);

    /// The result hears how many bytes of how many one reading has done, and is dropped at its end.
    fn progress(&self) -> Box<dyn Fn(u64, u64)>;
}

/// Names one run.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    /// By default the newest in the current folder.
    pub experiment: Option<&'a Path>,
    /// Counted from 1; by default the newest.
    pub number: Option<usize>,
    pub listener: &'a dyn Listener,
}

/// An aligned trace, and the observer that has heard of its single waits.
pub type Observed<O> = (Box<dyn Trace>, O);

impl<'a> Run<'a> {
    /// The run that `EXPERIMENT@N` or `--run N` chooses.
    pub fn named(
        word: Option<&'a Path>,
        number: Option<usize>,
        listener: &'a dyn Listener,
    ) -> anyhow::Result<Self> {
        let (experiment, numbers) = word.map(split_numbers).unwrap_or_default();
        if let Some((word, numbers)) = word.map(Path::display).zip(numbers.as_ref()) {
            ensure!(
                numbers.start() == numbers.end(),
                "{word} names several runs, and this command reads one. Put one number after the @"
            );
            ensure!(
                number.is_none_or(|number| number == *numbers.start()),
                "{word} and --run name different runs. Leave one of them out"
            );
        }
        Ok(Self {
            experiment,
            number: number.or(numbers.map(|numbers| *numbers.start())),
            listener,
        })
    }

    /// Another run, for the same listener.
    pub fn other(self, experiment: &'a Path, number: Option<usize>) -> Self {
        Self {
            experiment: Some(experiment),
            number,
            ..self
        }
    }

    /// Reads no trace.
    pub fn profile(self) -> Result<Profile, ReadError> {
        rsinst_formats::open(self.experiment, self.number, &self.listener.progress())
    }

    /// As [`Self::profile`], but shows no progress.
    pub fn profile_quietly(self) -> Result<Profile, ReadError> {
        rsinst_formats::open(self.experiment, self.number, &|_, _| {})
    }

    /// With the trace as it was recorded.
    pub(crate) fn traced(self) -> Result<Traced, ReadError> {
        rsinst_formats::open_with_trace(self.experiment, self.number, &self.listener.progress())
    }

    /// Takes the stored analysis if it is up to date. Where none can be made, the profile says why.
    pub fn analysed(self) -> Result<Profile, ReadError> {
        let (mut profile, trace) = self.traced()?;
        let Some(trace) = trace else {
            return Ok(profile);
        };
        let file = AnalysisFile::of(&profile)?;
        match file.load() {
            Stored::Fresh(results) => {
                results.add_to(&mut profile);
                return Ok(profile);
            }
            Stored::Stale => self.listener.say(&format!(
                "{} is out of date, so the trace is analysed anew; run `rsinst analyze` again to \
                 store the result",
                file.path.display()
            )),
            Stored::Nothing => {}
        }
        let trace = align(&profile, trace);
        analyse(&mut profile, &*trace, None);
        Ok(profile)
    }

    /// As [`Self::analysed`], but always anew: a stored analysis has only sums, not the single waits.
    pub fn observed<O: Observer>(
        self,
        make_observer: impl FnOnce(&Profile, &dyn Trace) -> O,
    ) -> Result<(Profile, Option<Observed<O>>), ReadError> {
        let (mut profile, trace) = self.traced()?;
        let observed = trace.map(|trace| {
            let trace = align(&profile, trace);
            let mut observer = make_observer(&profile, &*trace);
            analyse(&mut profile, &*trace, Some(&mut observer));
            (trace, observer)
        });
        Ok((profile, observed))
    }
}

fn align(profile: &Profile, trace: Box<dyn Trace>) -> Box<dyn Trace> {
    let aligned = clocks::align(profile, trace, &mut Alone);
    aligned.expect("a process alone exchanges nothing that can fail")
}

fn analyse(profile: &mut Profile, trace: &dyn Trace, observer: Option<&mut dyn Observer>) {
    let budget = budget::of_environment();
    if let Err(cause) = budget.and_then(|budget| waits::analyse(profile, trace, budget, observer)) {
        let warning = format!("Wait states are left out: {cause}.");
        profile.run.warnings.insert(warning);
    }
}
