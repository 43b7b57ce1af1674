//! Standard output, files that the user names, and messages on the way.

use std::cell::OnceCell;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use rsinst_experiment::{Listener, files};
use rsinst_report::words::harmless;

/// How long reading may take before its progress is shown.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct StandardError;

impl Listener for StandardError {
    fn say(&self, news: &str) {
        say(news);
    }

    /// If reading takes long, a terminal shows a progress bar meanwhile.
    fn progress(&self) -> Box<dyn Fn(u64, u64)> {
        let (started, bar) = (Instant::now(), OnceCell::new());
        Box::new(move |done, total| {
            if started.elapsed() >= PATIENCE {
                bar.get_or_init(|| progress_bar(total)).set_position(done);
            }
        })
    }
}

pub fn say(news: &str) {
    eprintln!("rsinst: {}", harmless(news));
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

/// `-` is standard output.
pub fn write_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    match path == Path::new("-") {
        true => print(write).context("cannot write -"),
        false => files::write_file(path, write),
    }
}
