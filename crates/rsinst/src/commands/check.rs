//! `rsinst check`.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use rsinst_analysis::sanity::{self, Check, Extent};
use rsinst_filter::{Filter, Subject};
use rsinst_model::{Profile, Region};
use rsinst_report::terminal::harmless;
use rsinst_report::words;

use super::experiment::Choice;
use super::output::{spare_measurement, write_file};

/// Look for signs of a faulty measurement
///
/// The exit status is 1 if figures are in doubt. Poor names and places are only warnings.
#[derive(clap::Args)]
pub struct Arguments {
    /// Skip the check of line numbers
    #[arg(short = 'l')]
    skip_lines: bool,

    /// Skip the check for negative inclusive values
    #[arg(short = 'n')]
    skip_inclusive: bool,

    /// Skip the check for negative exclusive values
    #[arg(short = 'x')]
    skip_exclusive: bool,

    /// Check that nothing was measured which this filter excludes
    #[arg(short, long, value_name = "FILE")]
    filter: Option<PathBuf>,

    /// Fail on warnings too
    #[arg(long)]
    strict: bool,

    /// Write the results to this file
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,

    #[command(flatten)]
    choice: Choice,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    spare_measurement(&arguments.output, "-o")?;
    let filter = arguments.filter.as_deref().map(Filter::read).transpose()?;
    let by_filter = |region: &Region| {
        filter
            .as_ref()
            .is_some_and(|filter| filter.excludes(Subject::in_scorep(region)))
    };
    let extent = Extent {
        lines: !arguments.skip_lines,
        negative_inclusive: !arguments.skip_inclusive,
        negative_exclusive: !arguments.skip_exclusive,
        excludes: filter.is_some().then_some(&by_filter),
    };
    let outcome = examine(&arguments.choice.open()?, extent);
    write_file(&arguments.output, |out| {
        out.write_all(outcome.text.as_bytes())
    })?;
    let passed = outcome.failures == 0 && !(arguments.strict && outcome.warnings > 0);
    Ok(ExitCode::from(u8::from(!passed)))
}

#[derive(Default)]
pub struct Outcome {
    /// A line for each check, with its first offenders, and then the verdict.
    pub text: String,
    pub failures: usize,
    pub warnings: usize,
}

impl Outcome {
    pub fn verdict(&self) -> String {
        format!("{} failed, {} with warnings", self.failures, self.warnings)
    }
}

pub fn examine(profile: &Profile, extent: Extent) -> Outcome {
    let of_run = |claim, is_serious, examples: Vec<String>| Check {
        claim,
        is_serious,
        offenders: examples.len(),
        examples,
    };
    let warnings = profile.run.warnings.iter().cloned().collect();
    let mut checks = vec![
        of_run("the run is complete", true, words::incompleteness(profile)),
        of_run("the measurement carries no warning", false, warnings),
    ];
    checks.extend(sanity::check(profile, extent));

    let mut outcome = Outcome::default();
    let mut lines = Vec::new();
    for check in &checks {
        let status = match (check.offenders, check.is_serious) {
            (0, _) => "ok",
            (_, true) => "FAILED",
            (_, false) => "warning",
        };
        outcome.failures += usize::from(status == "FAILED");
        outcome.warnings += usize::from(status == "warning");
        lines.push(format!("{status:<8} {}", check.claim));
        lines.extend(
            check
                .examples
                .iter()
                .map(|text| format!("{:10} {text}", "")),
        );
        if let more @ 1.. = check.offenders - check.examples.len() {
            lines.push(format!("{:10} and {more} more", ""));
        }
    }
    let (experiment, count) = (&profile.run.experiment, checks.len());
    lines.push(format!(
        "{experiment}: {count} checks, {}",
        outcome.verdict()
    ));
    for line in lines {
        let _ = writeln!(outcome.text, "{}", harmless(&line));
    }
    outcome
}
