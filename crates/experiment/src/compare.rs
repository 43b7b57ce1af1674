//! Which of the runs that the user names are compared, and how.

use anyhow::{bail, ensure};
use rsinst_analysis::compare::{Aligner, Comparison, Digest, Scaling, Series};

use crate::runs::Runs;

/// With fewer, different arguments on one size of machine are no series of problems.
const FEWEST_PROBLEMS: usize = 3;

/// A run with its repeats.
struct Side {
    runs: Vec<Digest>,
    /// Repeats that failed.
    failed: Vec<Digest>,
}

pub struct Plan {
    pair: Option<[Side; 2]>,
    pub series: Option<Series>,
    /// What else the user may have meant.
    pub hint: Option<String>,
}

impl Plan {
    /// `named` has the runs of each argument, and `declared` is what the user says of them.
    pub fn of(named: Vec<Runs<Digest>>, declared: Option<Scaling>) -> anyhow::Result<Self> {
        let series_of = |runs| {
            Some(Series::of(runs, declared))
                .filter(|series| series.has_several_sizes() || series.problems >= FEWEST_PROBLEMS)
        };
        let all = || named.iter().flat_map(|side| side.runs.clone()).collect();
        let (pair, series) = match &named[..] {
            [before, after] => {
                let pair = [before, after].map(|side| with_repeats(&side.runs, side.chosen));
                let series = series_of([&pair[0].runs[..], &pair[1].runs].concat());
                (Some(pair), series)
            }
            [only] => match series_of(all()) {
                Some(series) if series.has_several_sizes() => (None, Some(series)),
                series => {
                    let is_sized = |series: &Series| series.steps[0].problem_size.is_some();
                    (Some(last_two(&only.runs)?), series.filter(is_sized))
                }
            },
            _ => match series_of(all()) {
                None => bail!(
                    "a scaling table needs complete runs at several sizes; to compare runs of one \
                     size, name two experiments"
                ),
                series => (None, series),
            },
        };
        ensure!(
            declared.is_none() || series.as_ref().is_some_and(Series::has_several_sizes),
            "--strong and --weak need complete runs with different numbers of threads or ranks; \
             `rsinst list` shows those of each run"
        );
        let hint = match &named[..] {
            [only] if pair.is_some() => earlier_build(&only.runs),
            _ => None,
        };
        Ok(Self { pair, series, hint })
    }

    pub fn comparison<'a>(&'a self, aligner: &'a Aligner) -> Option<Comparison<'a>> {
        self.pair.as_ref().map(|[before, after]| Comparison {
            union: &aligner.union,
            before: &before.runs,
            after: &after.runs,
            failed: [&before.failed, &after.failed],
        })
    }
}

/// Unless they repeat each other, each brings its own repeats.
fn last_two(runs: &[Digest]) -> anyhow::Result<[Side; 2]> {
    let [.., before, after] = runs else {
        bail!(
            "there is only one run, so nothing to compare it with. Run the program again, or name \
             a second run or experiment"
        );
    };
    let count = runs.len();
    Ok(match before.is_like(after) {
        true => [count - 2, count - 1].map(|at| with_repeats(&runs[at..=at], true)),
        false => [count - 1, count].map(|end| with_repeats(&runs[..end], false)),
    })
}

/// How to compare the last two builds, where the last two runs are of one.
fn earlier_build(runs: &[Digest]) -> Option<String> {
    let mut groups = runs.chunk_by(Digest::is_like).rev();
    let (after, before) = (groups.next()?, groups.next()?);
    let [old, new] = [before, after].map(|group| {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let runs = format!("{}@{}-{}", first.experiment, first.number, last.number);
        shell_words::quote(&runs).into_owned()
    });
    (after.len() > 1 && !after[0].is_of_build(&before[0])).then(|| {
        format!("the last two runs are of one build. To compare it with the one before: rsinst diff {old} {new}")
    })
}

/// The last of the runs with its repeats or, if they were `chosen`, all of them.
fn with_repeats(runs: &[Digest], chosen: bool) -> Side {
    let (newest, earlier) = runs.split_last().expect("an experiment has a run");
    let alike = || earlier.iter().filter(|run| run.is_like(newest));
    let (mut runs, failed) = match chosen {
        true => (earlier.to_vec(), Vec::new()),
        false => (
            Vec::from_iter(
                alike()
                    .filter(|run| run.is_sound() && newest.is_sound())
                    .cloned(),
            ),
            Vec::from_iter(alike().filter(|run| run.failure.is_some()).cloned()),
        ),
    };
    runs.push(newest.clone());
    Side { runs, failed }
}
