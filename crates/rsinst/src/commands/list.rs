//! `rsinst list`.

use std::path::PathBuf;
use std::process::ExitCode;

use rsinst_analysis::Summary;
use rsinst_experiment::runs;
use rsinst_report::ListedRun;
use rsinst_report::terminal::{self, Screen};

use super::output::{StandardError, print};

/// List the runs of an experiment, with their sizes, builds, labels and endings
///
/// The size is that of processes times threads. RSINST_LABEL gives a run its label, and any command
/// takes run 3 as EXPERIMENT@3.
#[derive(clap::Args)]
pub struct Arguments {
    /// The experiment; by default the newest one in the current folder
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    experiment: Option<PathBuf>,

    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let word = arguments.experiment.unwrap_or_default();
    let runs = runs::list(&word, &StandardError, |run| {
        ListedRun::new(&Summary::of(&run))
    })?;
    match arguments.json {
        true => print(|out| rsinst_report::write_list_json(&runs, out))?,
        false => print(|out| out.write_all(terminal::list(&runs, Screen::of_stdout()).as_bytes()))?,
    }
    Ok(ExitCode::SUCCESS)
}
