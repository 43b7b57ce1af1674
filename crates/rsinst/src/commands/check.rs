//! `rsinst check`.

use std::path::PathBuf;
use std::process::ExitCode;

use rsinst_analysis::sanity::Extent;
use rsinst_experiment::files::spare_measurement;
use rsinst_filter::{Filter, Subject};
use rsinst_model::Region;
use rsinst_report::check::examine;

use super::choice::Choice;
use super::output::write_file;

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
    let outcome = examine(&arguments.choice.run()?.profile()?, extent);
    write_file(&arguments.output, |out| {
        out.write_all(outcome.text.as_bytes())
    })?;
    let passed = outcome.failures == 0 && !(arguments.strict && outcome.warnings > 0);
    Ok(ExitCode::from(u8::from(!passed)))
}
