//! What Scalasca's `square` does to an experiment, and the files that it leaves in a Score-P or
//! Scalasca folder. No file that a run wrote is ever touched.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use rsinst_analysis::{Summary, remapped};
use rsinst_formats::ReadError;
use rsinst_formats::cube::{self, folder};
use rsinst_formats::otf2::ANCHOR;
use rsinst_model::algebra::Method;
use rsinst_model::{Profile, StandardMetric};

use crate::files::write_file;
use crate::run::Run;
use crate::runs;

/// Gives the verdict of the sanity checks, and their whole text.
pub type Check<'a> = &'a dyn Fn(&Profile) -> (String, String);

pub struct Square<'a> {
    pub run: Run<'a>,
    /// Just to read someone else's experiment needs none of the files.
    pub must_write: bool,
    /// Redo what is up to date.
    pub force: bool,
    pub idle_threads: bool,
    /// How to combine the profiles of several runs, and the analyses of their traces.
    pub summaries: Option<Method>,
    pub analyses: Option<Method>,
    /// Also post-process each single run of a multi-run experiment.
    pub all_runs: bool,
    /// Refuse to combine runs whose call trees or visits differ.
    pub strict: bool,
    pub verbose: bool,
    pub check: Option<Check<'a>>,
}

/// A result that could not be stored, as opposed to an input that could not be read.
#[derive(Debug)]
struct Unwritable;

impl std::fmt::Display for Unwritable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("the experiment's folder must be writable")
    }
}

impl Square<'_> {
    /// Post-processes the experiment. Unless runs are combined, `read` reads the one that is meant.
    /// Also returns the text of the checks, unless that went to a file.
    pub fn open(
        &self,
        read: impl FnOnce(Run) -> Result<Profile, ReadError>,
    ) -> anyhow::Result<(Profile, String)> {
        let path = rsinst_formats::named_or_newest(self.run.experiment)?;
        let (run, is_cube) = (
            self.run.other(&path, self.run.number),
            rsinst_formats::is_cube(&path),
        );
        let is_processed = is_cube && path.is_dir() && run.number.is_none();
        let if_needed = |outcome: anyhow::Result<()>| match outcome {
            Err(error) if error.is::<Unwritable>() && !self.must_write => Ok(()),
            outcome => outcome,
        };
        if is_processed {
            if_needed(self.process(&path))?;
        }
        let mut profile = match self.analyses.or(self.summaries) {
            Some(method) if !is_cube && run.number.is_none() => {
                runs::combine(run, self.analyses.is_some(), method, self.strict)?
            }
            _ => read(run)?,
        };
        if_needed(self.leave_analysis(&path, &profile))?;
        let check = self.check.filter(|_| !is_processed);
        let text = check.map(|check| check(&profile).1).unwrap_or_default();
        if !self.idle_threads {
            forget_idle_threads(&mut profile);
        }
        Ok((profile, text))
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
        let summary = Summary::with_idle_threads(profile, self.idle_threads);
        let series = remapped(&summary, self.idle_threads);
        store(self.run, path, |out| cube::write(profile, &series, out))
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
        self.analyse_runs(experiment)?;
        let runs = folder::run_reports(experiment)?;
        let kinds = [
            ("profile_aggr.cubex", self.summaries),
            ("scout_aggr.cubex", self.analyses),
        ];
        let mut aggregates = Vec::new();
        for (reports, (name, choice)) in runs.iter().zip(kinds).filter(|pair| !pair.0.is_empty()) {
            let path = experiment.join(name);
            // The aggregate that is there may be of the other method.
            if choice.is_some() || self.is_due(&path, reports) {
                self.store(
                    &path,
                    &folder::aggregate(reports, choice.unwrap_or(Method::Merge), self.strict)?,
                )?;
            }
            aggregates.push(path);
        }
        if aggregates.len() == 2 {
            let path = experiment.join("scout+profile.cubex");
            if self.is_due(&path, &aggregates) {
                let both = aggregates
                    .iter()
                    .map(|report| self.run.other(report, None).profile());
                self.store(&path, &folder::combine(both, Method::Merge, self.strict)?)?;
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
            let (result, sources) = (result.display(), sources.join(", "));
            self.run.listener.say(&match is_due {
                true => format!("making {result} from {sources}"),
                false => format!("{result} is up to date; -F redoes it"),
            });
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
            self.store_remapped(&result, &self.run.other(report, None).profile()?)?;
        }
        if let Some(check) = self.check {
            let (verdict, text) = check(&self.run.other(&result, None).profile()?);
            let path = report.with_file_name(format!("{name}.check"));
            write_file(&path, |out| out.write_all(text.as_bytes())).context(Unwritable)?;
            self.run
                .listener
                .say(&format!("wrote {}: {verdict}", path.display()));
        }
        Ok(())
    }

    /// Does what Scalasca's `scan` does for each run that has a trace and no analysis.
    fn analyse_runs(&self, experiment: &Path) -> anyhow::Result<()> {
        let listener = self.run.listener;
        let entries = std::fs::read_dir(experiment)
            .into_iter()
            .flatten()
            .flatten();
        for run in entries.map(|entry| entry.path()) {
            let report = run.join("scout.cubex");
            if !run.join(ANCHOR).is_file() || report.exists() {
                continue;
            }
            match self.run.other(&run, None).analysed() {
                Ok(profile) if profile.analysed.is_some() => self.store(&report, &profile)?,
                Ok(profile) => (profile.run.warnings.iter()).for_each(|text| listener.say(text)),
                Err(cause) => listener.say(&format!("a trace is left out: {cause}")),
            }
        }
        Ok(())
    }

    fn store(&self, path: &Path, profile: &Profile) -> anyhow::Result<()> {
        store(self.run, path, |out| {
            cube::write(profile, &profile.series(), out)
        })
    }
}

/// Leaves a score beside the report that it is of, if that is a CUBE4 report.
pub fn store_score(run: Run, profile: &Profile, name: &str, table: &[u8]) -> anyhow::Result<()> {
    let report = Path::new(&profile.run.experiment);
    if rsinst_formats::is_cube(report) {
        store(run, &report.with_file_name(name), |out| {
            out.write_all(table)
        })?;
    }
    Ok(())
}

fn store(
    run: Run,
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    write_file(path, write).context(Unwritable)?;
    run.listener.say(&format!("wrote {}", path.display()));
    Ok(())
}

/// Drops the idle time that a remapped report has stored.
fn forget_idle_threads(profile: &mut Profile) {
    let idle = [
        StandardMetric::OmpIdleThreads,
        StandardMetric::OmpLimitedParallelism,
    ];
    let idle = idle.map(|metric| profile.metric_named(metric.name()));
    for thread in profile.processes.iter_mut().flat_map(|p| &mut p.threads) {
        (thread.values).retain(|value| !idle.contains(&Some(value.metric)));
    }
}
