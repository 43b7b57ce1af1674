//! `rsinst diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{bail, ensure};
use rsinst_analysis::Summary;
use rsinst_analysis::compare::{Aligner, Growth, Scaling};
use rsinst_experiment::compare::Plan;
use rsinst_experiment::files::spare_measurement;
use rsinst_experiment::runs;
use rsinst_report::terminal::{self, Screen};
use rsinst_report::words::gate_failure;
use rsinst_report::{Difference, write_diff_html, write_diff_json};

use super::choice::{Focus, parse_share};
use super::output::{StandardError, print, say, write_file};

/// Compare runs: what grew and shrank, or how a program scales
///
/// Two experiments are compared by call path. In each, the newest run counts, and the earlier ones
/// with the same command, size and build are its repeats.
///
/// With runs at several sizes, in one experiment or in three or more, the result is a scaling table
/// with the regions that scale worst. Of one experiment with a single size, the last two runs are
/// compared.
#[derive(clap::Args)]
pub struct Arguments {
    /// An experiment; EXPERIMENT@3 or EXPERIMENT@1-4 chooses its runs. By default the newest one here
    #[arg(value_name = "EXPERIMENT", value_hint = clap::ValueHint::AnyPath)]
    experiments: Vec<PathBuf>,

    /// Exit with status 1 if a run failed, or the wall time grew by more than this, and more than the repeats vary
    #[arg(long, value_name = "PERCENT", value_parser = parse_share)]
    fail_above: Option<f64>,

    /// List only call paths that changed by this share of thread time
    #[arg(long, value_name = "PERCENT", default_value = "0.5%", value_parser = parse_share)]
    min: f64,

    /// The runs solve the same problem, although their arguments differ
    #[arg(long)]
    strong: bool,

    /// The problem grows with the number of threads
    #[arg(long, conflicts_with = "strong")]
    weak: bool,

    #[command(flatten)]
    focus: Focus,

    /// Print all figures as JSON
    #[arg(long)]
    json: bool,

    /// Write a web page too, with a differential flame graph; `-` is standard output
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    html: Option<PathBuf>,
}

pub fn run(mut arguments: Arguments) -> anyhow::Result<ExitCode> {
    if arguments.experiments.is_empty() {
        arguments.experiments.push(PathBuf::new());
    }
    if let Some(file) = &arguments.html {
        spare_measurement(file, "--html")?;
    }
    let (mut aligner, focus) = (Aligner::default(), arguments.focus.name());
    let named = arguments.experiments.iter().map(|word| {
        runs::read(word, focus, &StandardError, |run| {
            aligner.digest(&Summary::of(run))
        })
    });
    let declared =
        (arguments.strong.then_some(Scaling::Strong)).or(arguments.weak.then_some(Scaling::Weak));
    let plan = Plan::of(named.collect::<Result<_, _>>()?, declared)?;
    plan.hint.iter().for_each(|hint| say(hint));
    let series = plan.series.as_ref();
    let difference = Difference {
        comparison: plan.comparison(&aligner),
        series,
        growth: series.and_then(|series| Growth::of(series, &aligner)),
        focus,
        least_share: arguments.min,
    };
    ensure!(
        difference.comparison.is_some() || arguments.fail_above.is_none(),
        "--fail-above needs two experiments: the earlier and the later"
    );

    let shown = show(&arguments, &difference, &aligner);
    // The gate holds even if a reader such as `head` has left.
    let gate = difference.comparison.as_ref().zip(arguments.fail_above);
    match gate.and_then(|(comparison, limit)| comparison.failure(limit).map(gate_failure)) {
        Some(cause) => bail!(cause),
        None => shown.map(|()| ExitCode::SUCCESS),
    }
}

fn show(arguments: &Arguments, difference: &Difference, aligner: &Aligner) -> anyhow::Result<()> {
    if let Some(file) = &arguments.html {
        write_file(file, |out| write_diff_html(difference, &aligner.union, out))?;
        if file.as_os_str() == "-" {
            return Ok(());
        }
        say(&format!("wrote {}", file.display()));
    }
    Ok(print(|out| match arguments.json {
        true => write_diff_json(difference, out),
        false => out.write_all(terminal::difference(difference, Screen::of_stdout()).as_bytes()),
    })?)
}
