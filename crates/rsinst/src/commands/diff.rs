//! `rsinst diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{bail, ensure};
use rsinst_analysis::{Aligner, Comparison, Summary};
use rsinst_experiment::{compare, runs};
use rsinst_report::terminal::{self, Screen};
use rsinst_report::words::gate_failure;

use super::choice::parse_share;
use super::output::{StandardError, print};

/// Compare runs: what grew and shrank, or how a program scales
///
/// Two experiments are compared by call path. In each, the newest run counts, and the earlier ones
/// with the same command, size and compiler flags are its repeats.
///
/// With runs at several sizes, in one experiment or in three or more, the result is a scaling table.
/// Of one experiment with a single size, the last two runs are compared.
#[derive(clap::Args)]
pub struct Arguments {
    /// An experiment; EXPERIMENT@3 or EXPERIMENT@1-4 chooses its runs
    #[arg(required = true, value_name = "EXPERIMENT", value_hint = clap::ValueHint::AnyPath)]
    experiments: Vec<PathBuf>,

    /// Exit with status 1 if the wall time grew by more than this, and more than the repeats vary
    #[arg(long, value_name = "PERCENT", value_parser = parse_share)]
    fail_above: Option<f64>,

    /// List only call paths that changed by this share of thread time
    #[arg(long, value_name = "PERCENT", default_value = "0.5%", value_parser = parse_share)]
    min: f64,

    /// Print all figures as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let mut aligner = Aligner::default();
    let sides = arguments.experiments.iter().map(|word| {
        runs::read(word, &StandardError, |run| {
            aligner.digest(&Summary::of(run))
        })
    });
    let sides = sides.collect::<Result<_, _>>()?;
    let (pair, steps) = compare::plan(sides)?;
    let comparison = pair.as_ref().map(|[before, after]| Comparison {
        union: &aligner.union,
        before,
        after,
    });
    ensure!(
        comparison.is_some() || arguments.fail_above.is_none(),
        "--fail-above needs two experiments: the earlier and the later"
    );

    let printed = if arguments.json {
        print(|out| rsinst_report::write_diff_json(comparison.as_ref(), &steps, out))
    } else {
        let screen = Screen::of_stdout();
        let changes = comparison
            .iter()
            .map(|c| terminal::comparison(c, arguments.min, screen));
        let table = (!steps.is_empty()).then(|| terminal::scaling_table(&steps, screen));
        let text = changes.chain(table).collect::<Vec<_>>().join("\n");
        print(|out| out.write_all(text.as_bytes()))
    };
    // The gate holds even if a reader such as `head` has left.
    let gate = comparison.zip(arguments.fail_above);
    match gate.and_then(|(comparison, limit)| comparison.failure(limit).map(gate_failure)) {
        Some(cause) => bail!(cause),
        None => Ok(printed.map(|()| ExitCode::SUCCESS)?),
    }
}
