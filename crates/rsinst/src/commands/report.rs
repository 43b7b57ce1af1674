//! `rsinst report`.

use std::process::ExitCode;

use rsinst_analysis::Summary;

use super::experiment::{Choice, print};

/// Say where a run's time went
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    choice: Choice,

    /// Print all figures as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let profile = arguments.choice.open()?;
    let summary = Summary::of(&profile);
    print(|out| rsinst_report::write_json(&summary, out))?;
    Ok(ExitCode::SUCCESS)
}
