//! The arguments that all commands which read experiments share.

use std::path::PathBuf;

use rsinst_experiment::{Run, focus};
use rsinst_model::Profile;

use super::output::StandardError;

#[derive(clap::Args)]
pub struct Choice {
    /// The experiment, or EXPERIMENT@N for its run N; by default the newest one in the current folder
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    pub experiment: Option<PathBuf>,

    /// Which run of the experiment, counted from 1; by default the newest
    #[arg(long, value_name = "N")]
    pub run: Option<usize>,
}

impl Choice {
    pub fn run(&self) -> anyhow::Result<Run<'_>> {
        Run::named(self.experiment.as_deref(), self.run, &StandardError)
    }
}

#[derive(clap::Args)]
pub struct Focus {
    /// Take a function, construct or annotated phase for the whole, with all below it
    ///
    /// NAME@LINE or NAME@FILE:LINE chooses among namesakes, as in "omp parallel@solver.c:120".
    #[arg(long, value_name = "NAME")]
    focus: Option<String>,
}

impl Focus {
    pub fn name(&self) -> Option<&str> {
        self.focus.as_deref()
    }

    pub fn of(&self, mut profile: Profile) -> anyhow::Result<Profile> {
        if let Some(name) = self.name() {
            focus::apply(&mut profile, name)?;
        }
        Ok(profile)
    }
}

/// Reads `5%` or `5` as 0.05.
pub fn parse_share(text: &str) -> Result<f64, String> {
    match text.trim().trim_end_matches('%').trim_end().parse::<f64>() {
        Ok(percent) if percent.is_finite() && percent >= 0.0 => Ok(percent / 100.0),
        _ => Err("expected a percentage, such as 5%".into()),
    }
}
