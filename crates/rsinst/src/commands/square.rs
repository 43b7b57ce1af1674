//! The flags that `rsinst report` takes over from Scalasca's `square`, and the files that they
//! leave in a Score-P or Scalasca folder. No file that a run wrote is ever touched.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use clap::{Args, FromArgMatches, ValueEnum};
use rsinst_analysis::sanity::Extent;
use rsinst_analysis::{Summary, remapped};
use rsinst_formats::cube::{self, folder};
use rsinst_formats::otf2::ANCHOR;
use rsinst_model::Profile;
use rsinst_model::algebra::Method;
use rsinst_report::terminal::harmless;

use super::analysed::open_analysed;
use super::experiment::{Choice, open, print};
use super::output::write_file;
use super::score::{Options, Scorer};

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "The flags of Scalasca's square")]
pub struct Flags {
    /// Print the score instead of the report; beside a .cubex file, also write scorep.score
    #[arg(short = 's', conflicts_with_all = ["json", "ViewFlags", "Narrowing", "Page"])]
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

fn method(choice: Option<Aggregation>) -> Method {
    match choice {
        Some(Aggregation::Mean) => Method::Mean,
        _ => Method::Merge,
    }
}

/// A result that could not be stored, as opposed to an input that could not be read.
#[derive(Debug)]
struct Unwritable;

impl std::fmt::Display for Unwritable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("the experiment's folder must be writable")
    }
}

impl Flags {
    /// Post-processes the experiment and reads it.
    pub fn open(&self, choice: &Choice) -> anyhow::Result<Profile> {
        self.open_by(choice, |path, run| open_analysed(Some(path), run))
    }

    /// As `open`. Unless runs are combined, `read` reads the one that is meant.
    pub fn open_by(
        &self,
        choice: &Choice,
        read: impl FnOnce(&Path, Option<usize>) -> Result<Profile, rsinst_formats::ReadError>,
    ) -> anyhow::Result<Profile> {
        if !self.score
            && (self.filter.is_some() || self.counters.is_some() || !self.score_options.is_empty())
        {
            eprintln!("rsinst: -f, -c and -x have no effect without -s");
        }
        let path = match &choice.experiment {
            Some(path) => path.clone(),
            None => rsinst_formats::newest_experiment(Path::new("."))?,
        };
        let is_cube = rsinst_formats::is_cube(&path);
        let is_processed = is_cube && path.is_dir() && choice.run.is_none();
        if is_processed {
            match self.process(&path) {
                // Reading someone else's experiment needs none of these files.
                Err(error) if error.is::<Unwritable>() && *self == Self::default() => {}
                outcome => outcome?,
            }
        }
        let mut profile = match self.summaries.or(self.analyses) {
            Some(_) if !is_cube && choice.run.is_none() => self.combine_own_runs(&path)?,
            _ if self.score => open(Some(&path), choice.run)?,
            _ => read(&path, choice.run)?,
        };
        match self.leave_analysis(&path, &profile) {
            Err(error) if error.is::<Unwritable>() && *self == Self::default() => {}
            outcome => outcome?,
        }
        if let Some(extent) = self.extent().filter(|_| !is_processed) {
            eprint!("{}", rsinst_report::check::examine(&profile, extent).text);
        }
        if self.no_idle_threads {
            forget_idle_threads(&mut profile);
        }
        Ok(profile)
    }

    /// Prints the score and, beside a CUBE4 report, stores it.
    pub fn score(&self, choice: &Choice) -> anyhow::Result<()> {
        let scorer = Scorer::new(self.score_options()?)?;
        let profile = self.open(choice)?;
        let table = scorer.score(&profile)?;
        let report = Path::new(&profile.run.experiment);
        if rsinst_formats::is_cube(report) {
            let path = report.with_file_name(scorer.file_name());
            write_file(&path, |out| out.write_all(&table)).context(Unwritable)?;
            say(format_args!("wrote {}", path.display()));
        }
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

    fn extent(&self) -> Option<Extent<'static>> {
        let level = self.checks.filter(|&level| level != Level::None)?;
        Some(Extent {
            lines: true,
            negative_inclusive: level == Level::Full,
            negative_exclusive: level == Level::Full,
            excludes: None,
        })
    }

    /// Combines all runs in one of rsinst's own experiments; with -T, those that have a trace.
    fn combine_own_runs(&self, path: &Path) -> anyhow::Result<Profile> {
        let open = |run| match self.analyses {
            Some(_) => open_analysed(Some(path), run),
            None => open(Some(path), run),
        };
        let newest = open(None)?;
        let runs = (1..newest.run.count).map(|number| open(Some(number)));
        let is_untraced = |run: &Profile| self.analyses.is_some() && run.analysed.is_none();
        let runs = runs.chain([Ok(newest)]);
        let mut runs = runs
            .filter(|run| !run.as_ref().is_ok_and(is_untraced))
            .peekable();
        let first = runs.next().with_context(|| {
            let path = path.display();
            format!("-T needs a trace, and no run in {path} has one. Run with RSINST_TRACE=1")
        })?;
        if runs.peek().is_none() {
            return Ok(first?);
        }
        let (method, mut count) = (method(self.analyses.or(self.summaries)), 0);
        let runs = [first].into_iter().chain(runs).inspect(|_| count += 1);
        let mut profile = folder::combine(runs, method, !self.ignore_differences)?;
        let noun = if method == Method::Mean {
            "mean"
        } else {
            "merge"
        };
        profile.run.experiment += &format!(", {noun} of {count} runs");
        (profile.run.number, profile.run.count) = (1, 1);
        Ok(profile)
    }

    /// Leaves the analysis of a trace as `trace.cubex`: in Score-P's folder unless Scalasca has
    /// analysed it, and in any other if -T asks for it.
    fn leave_analysis(&self, experiment: &Path, profile: &Profile) -> anyhow::Result<()> {
        let (result, anchor) = (experiment.join("trace.cubex"), experiment.join(ANCHOR));
        let has = |name| experiment.join(name).is_file();
        if !experiment.is_dir() || has("scout.cubex") || folder::is_multi_run(experiment) {
            return Ok(());
        }
        let is_read_only = experiment.metadata()?.permissions().readonly();
        let is_wanted = match self.analyses {
            Some(_) => profile.analysed.is_some() || !rsinst_formats::is_cube(experiment),
            None if is_read_only || !has("scorep.cfg") => false,
            None => profile.analysed.is_some() && self.is_due(&result, &[anchor]),
        };
        if is_wanted {
            self.store_remapped(&result, profile)?;
        }
        Ok(())
    }

    fn store_remapped(&self, path: &Path, profile: &Profile) -> anyhow::Result<()> {
        let summary = Summary::with_idle_threads(profile, !self.no_idle_threads);
        let series = remapped(&summary, !self.no_idle_threads);
        write_file(path, |out| cube::write(profile, &series, out)).context(Unwritable)?;
        say(format_args!("wrote {}", path.display()));
        Ok(())
    }

    fn process(&self, experiment: &Path) -> anyhow::Result<()> {
        let reports = match folder::is_multi_run(experiment) {
            true => self.aggregate(experiment)?,
            false => ["profile.cubex", "scout.cubex"]
                .map(|name| experiment.join(name))
                .into(),
        };
        for report in reports.iter().filter(|report| report.is_file()) {
            self.remap(report)?;
        }
        Ok(())
    }

    /// Writes a multi-run experiment's aggregates, and returns the reports to remap.
    fn aggregate(&self, experiment: &Path) -> anyhow::Result<Vec<PathBuf>> {
        analyse_runs(experiment)?;
        let runs = folder::run_reports(experiment)?;
        let strict = !self.ignore_differences;
        let kinds = [
            ("profile_aggr.cubex", self.summaries),
            ("scout_aggr.cubex", self.analyses),
        ];
        let mut aggregates = Vec::new();
        for (reports, (name, choice)) in runs.iter().zip(kinds).filter(|pair| !pair.0.is_empty()) {
            let path = experiment.join(name);
            // The aggregate that is there may be of the other method.
            if choice.is_some() || self.is_due(&path, reports) {
                store(&path, &folder::aggregate(reports, method(choice), strict)?)?;
            }
            aggregates.push(path);
        }
        if aggregates.len() == 2 {
            let path = experiment.join("scout+profile.cubex");
            if self.is_due(&path, &aggregates) {
                let both = aggregates.iter().map(|report| open(Some(report), None));
                store(&path, &folder::combine(both, Method::Merge, strict)?)?;
            }
            aggregates = vec![path];
        }
        let singles = runs.into_iter().flatten().filter(|_| self.all_runs);
        Ok(singles.chain(aggregates).collect())
    }

    fn is_due(&self, result: &Path, sources: &[PathBuf]) -> bool {
        let is_due = self.force || !folder::is_up_to_date(result, sources);
        if self.verbose {
            let sources = Vec::from_iter(sources.iter().map(|source| source.display().to_string()));
            match is_due {
                true => say(format_args!(
                    "making {} from {}",
                    result.display(),
                    sources.join(", ")
                )),
                false => say(format_args!(
                    "{} is up to date; -F redoes it",
                    result.display()
                )),
            }
        }
        is_due
    }

    /// Stores a report with the whole metric hierarchy, and checks the result.
    fn remap(&self, report: &Path) -> anyhow::Result<()> {
        let Some((_, name)) = folder::REPORTS
            .iter()
            .find(|names| report.ends_with(names.0))
        else {
            return Ok(());
        };
        let result = report.with_file_name(name);
        if self.is_due(&result, &[report.to_owned()]) {
            self.store_remapped(&result, &open(Some(report), None)?)?;
        }
        if let Some(extent) = self.extent() {
            let outcome = rsinst_report::check::examine(&open(Some(&result), None)?, extent);
            let path = report.with_file_name(format!("{name}.check"));
            write_file(&path, |out| out.write_all(outcome.text.as_bytes())).context(Unwritable)?;
            say(format_args!(
                "wrote {}: {}",
                path.display(),
                outcome.verdict()
            ));
        }
        Ok(())
    }
}

/// Does what Scalasca's `scan` does for each run that has a trace and no analysis.
fn analyse_runs(experiment: &Path) -> anyhow::Result<()> {
    let entries = std::fs::read_dir(experiment)
        .into_iter()
        .flatten()
        .flatten();
    for run in entries.map(|entry| entry.path()) {
        let report = run.join("scout.cubex");
        if !run.join(ANCHOR).is_file() || report.exists() {
            continue;
        }
        match open_analysed(Some(&run), None) {
            Ok(profile) if profile.analysed.is_some() => store(&report, &profile)?,
            Ok(profile) => {
                (profile.run.warnings.iter()).for_each(|text| say(format_args!("{text}")))
            }
            Err(cause) => say(format_args!("a trace is left out: {cause}")),
        }
    }
    Ok(())
}

/// The names of an experiment's folders may be anyone's.
fn say(news: std::fmt::Arguments) {
    eprintln!("rsinst: {}", harmless(&news.to_string()));
}

fn store(path: &Path, profile: &Profile) -> anyhow::Result<()> {
    write_file(path, |out| cube::write(profile, &profile.series(), out)).context(Unwritable)?;
    say(format_args!("wrote {}", path.display()));
    Ok(())
}

/// Drops the idle time that a remapped report has stored.
fn forget_idle_threads(profile: &mut Profile) {
    let idle =
        ["omp_idle_threads", "omp_limited_parallelism"].map(|name| profile.metric_named(name));
    for thread in profile
        .processes
        .iter_mut()
        .flat_map(|process| &mut process.threads)
    {
        thread
            .values
            .retain(|value| !idle.contains(&Some(value.metric)));
    }
}
