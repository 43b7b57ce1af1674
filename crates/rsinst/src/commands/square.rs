//! The flags that `rsinst report` takes over from Scalasca's `square`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, anyhow};
use clap::{Args, FromArgMatches, ValueEnum};
use rsinst_analysis::sanity::Extent;
use rsinst_experiment::Run;
use rsinst_experiment::square::{Square, store_score};
use rsinst_formats::ReadError;
use rsinst_model::Profile;
use rsinst_model::algebra::Method;

use super::choice::Choice;
use super::output::print;
use super::score::{Options, Scorer};

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = crate::help::SQUARE)]
pub struct Flags {
    /// Print the score instead of the report; beside a .cubex file, also write scorep.score
    #[arg(short = 's', conflicts_with_all = ["json", "ViewFlags", "Narrowing", "Page", "focus"])]
    pub score: bool,

    /// With -s: show what this filter would save
    #[arg(short = 'f', value_name = "FILE")]
    filter: Option<PathBuf>,

    /// With -s: allow for this many hardware counters
    #[arg(short = 'c', value_name = "N")]
    counters: Option<u32>,

    /// With -s: further options of `rsinst score`, such as "-m -s visits"
    #[arg(short = 'x', value_name = "OPTIONS", allow_hyphen_values = true)]
    score_options: Vec<String>,

    /// Redo summary.cubex and the aggregates, even if they are up to date
    #[arg(short = 'F')]
    force: bool,

    /// Run the sanity checks; quick skips those for negative values
    #[arg(short = 'C', value_name = "LEVEL")]
    checks: Option<Level>,

    /// Leave out the time of idle threads
    #[arg(short = 'n')]
    pub no_idle_threads: bool,

    /// How to combine the profiles of several runs [default: merge]
    #[arg(short = 'S', value_name = "METHOD")]
    summaries: Option<Aggregation>,

    /// How to combine the trace analyses of several runs, into trace.cubex [default: merge]
    #[arg(short = 'T', value_name = "METHOD")]
    analyses: Option<Aggregation>,

    /// Also post-process each single run of a multi-run experiment
    #[arg(short = 'A')]
    all_runs: bool,

    /// Combine runs even if their call trees or visits differ
    #[arg(short = 'I')]
    ignore_differences: bool,

    /// Also say what is skipped, and which runs are combined
    #[arg(short = 'v')]
    verbose: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Level {
    None,
    Quick,
    Full,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Aggregation {
    Mean,
    Merge,
}

impl Aggregation {
    fn method(self) -> Method {
        match self {
            Self::Mean => Method::Mean,
            Self::Merge => Method::Merge,
        }
    }
}

impl Flags {
    /// Post-processes the experiment. Unless runs are combined, `read` reads the one that is meant.
    pub fn open(
        &self,
        choice: &Choice,
        read: impl FnOnce(Run) -> Result<Profile, ReadError>,
    ) -> anyhow::Result<Profile> {
        if !self.score
            && (self.filter.is_some() || self.counters.is_some() || !self.score_options.is_empty())
        {
            eprintln!("rsinst: -f, -c and -x have no effect without -s");
        }
        let check = |profile: &Profile| {
            let outcome = rsinst_report::check::examine(profile, self.extent());
            (outcome.verdict(), outcome.text)
        };
        let square = Square {
            run: choice.run()?,
            must_write: *self != Self::default(),
            force: self.force,
            idle_threads: !self.no_idle_threads,
            summaries: self.summaries.map(Aggregation::method),
            analyses: self.analyses.map(Aggregation::method),
            all_runs: self.all_runs,
            strict: !self.ignore_differences,
            verbose: self.verbose,
            check: matches!(self.checks, Some(Level::Quick | Level::Full)).then_some(&check),
        };
        let (profile, checks) = square.open(read)?;
        eprint!("{checks}");
        Ok(profile)
    }

    /// Prints the score and, beside a CUBE4 report, stores it.
    pub fn score(&self, choice: &Choice) -> anyhow::Result<()> {
        let scorer = Scorer::new(self.score_options()?)?;
        let profile = self.open(choice, |run| run.profile())?;
        let table = scorer.score(&profile)?;
        store_score(choice.run()?, &profile, &scorer.file_name(), &table)?;
        Ok(print(|out| out.write_all(&table))?)
    }

    fn score_options(&self) -> anyhow::Result<Options> {
        let mut words: Vec<OsString> = Vec::new();
        if let Some(filter) = &self.filter {
            words.extend(["-f".into(), filter.into()]);
        }
        words.extend(self.counters.map(|count| format!("-c{count}").into()));
        for text in &self.score_options {
            let split = shell_words::split(text).with_context(|| format!("in -x {text}"))?;
            words.extend(split.into_iter().map(OsString::from));
        }
        let command =
            Options::augment_args(clap::Command::new("rsinst score")).no_binary_name(true);
        let matches = command.try_get_matches_from(words).map_err(|error| {
            let text = error.to_string();
            let cause = text
                .lines()
                .next()
                .unwrap_or_default()
                .trim_start_matches("error: ");
            anyhow!("in -f, -c or -x: {cause}. `rsinst score --help` lists the options")
        })?;
        let mut options = Options::from_arg_matches(&matches)?;
        options.regions = true;
        Ok(options)
    }

    fn extent(&self) -> Extent<'static> {
        Extent {
            lines: true,
            negative_inclusive: self.checks == Some(Level::Full),
            negative_exclusive: self.checks == Some(Level::Full),
            excludes: None,
        }
    }
}
