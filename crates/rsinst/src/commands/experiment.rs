//! The arguments that choose a run, which all commands that read experiments share.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use rsinst_formats::ReadError;
use rsinst_model::Profile;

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
    pub fn open(&self) -> Result<Profile, ReadError> {
        rsinst_formats::open(self.experiment.as_deref(), self.run, &|_, _| {})
    }
}

/// Writes to standard output through a buffer.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out)?;
    out.flush()
}

/// Reads `5%` or `5` as 0.05.
pub fn parse_share(text: &str) -> Result<f64, String> {
    match text.trim().trim_end_matches('%').trim_end().parse::<f64>() {
        Ok(percent) if percent.is_finite() && percent >= 0.0 => Ok(percent / 100.0),
        _ => Err("expected a percentage, such as 5%".into()),
    }
}
