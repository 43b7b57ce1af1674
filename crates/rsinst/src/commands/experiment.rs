//! The arguments that choose a run, which all commands that read experiments share.

use std::cell::OnceCell;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use rsinst_formats::ReadError;
use rsinst_model::Profile;

/// How long reading may take before its progress is shown.
const PATIENCE: Duration = Duration::from_millis(500);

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
        open(self.experiment.as_deref(), self.run)
    }
}

pub fn open(experiment: Option<&Path>, run: Option<usize>) -> Result<Profile, ReadError> {
    with_progress(|progress| rsinst_formats::open(experiment, run, progress))
}

/// If reading takes long, a terminal shows a progress bar meanwhile.
pub fn with_progress<T>(read: impl FnOnce(&dyn Fn(u64, u64)) -> T) -> T {
    let started = Instant::now();
    let bar = OnceCell::new();
    read(&|done, total| {
        if started.elapsed() >= PATIENCE {
            bar.get_or_init(|| progress_bar(total)).set_position(done);
        }
    })
}

/// Draws on standard error, if that is a terminal, and clears itself when dropped.
fn progress_bar(total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("Reading [{bar:40}] {bytes} of {total_bytes}");
    let style = style.expect("the template is valid").progress_chars("=> ");
    ProgressBar::new(total).with_style(style)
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
