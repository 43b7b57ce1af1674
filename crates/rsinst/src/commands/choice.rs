//! The arguments that all commands which read experiments share.

use std::path::PathBuf;

use rsinst_experiment::Run;

use super::output::StandardError;

#[derive(clap::Args)]
pub struct Choice {
    /// The experiment; by default the newest one in the current folder
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    pub experiment: Option<PathBuf>,

    /// Which run of the experiment, counted from 1; by default the newest
    #[arg(long, value_name = "N")]
    pub run: Option<usize>,
}

impl Choice {
    pub fn run(&self) -> Run<'_> {
        Run {
            experiment: self.experiment.as_deref(),
            number: self.run,
            listener: &StandardError,
        }
    }
}

/// Reads `5%` or `5` as 0.05.
pub fn parse_share(text: &str) -> Result<f64, String> {
    match text.trim().trim_end_matches('%').trim_end().parse::<f64>() {
        Ok(percent) if percent.is_finite() && percent >= 0.0 => Ok(percent / 100.0),
        _ => Err("expected a percentage, such as 5%".into()),
    }
}
