//! The `--html` and `--open` options of `rsinst report`.

use std::env;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::process::CommandExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use rsinst_analysis::Summary;
use rsinst_report::{PageOptions, write_html};

use super::experiment::print;

/// An opener that cannot show the page gives up within this time; a browser goes on running.
const OPENER_PATIENCE: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[command(next_help_heading = "Web page")]
pub struct Page {
    /// Write the report as one web page that works offline; `-` is standard output
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    html: Option<PathBuf>,

    /// Show the page in a browser; without --html it is written to EXPERIMENT.html here
    #[arg(long)]
    open: bool,

    /// Keep source text out of the page
    #[arg(long)]
    no_source: bool,
}

impl Page {
    pub fn is_wanted(&self) -> bool {
        self.html.is_some() || self.open
    }

    pub fn write(&self, summary: &Summary) -> anyhow::Result<()> {
        let options = PageOptions {
            source: !self.no_source,
        };
        let experiment = Path::new(&summary.profile.run.experiment);
        let file = self.html.clone().unwrap_or_else(|| named_after(experiment));
        if file == Path::new("-") {
            if self.open {
                bail!("--open needs a file; give --html a name in place of `-`");
            }
            return Ok(print(|out| write_html(summary, options, out))?);
        }
        if is_measurement(&file) {
            bail!(
                "{} is a measurement, and the page would replace it; \
                 write `--html FILE.html` before the experiment",
                file.display()
            );
        }
        File::create(&file)
            .map(BufWriter::new)
            .and_then(|mut out| write_html(summary, options, &mut out).and_then(|()| out.flush()))
            .with_context(|| format!("cannot write the page {}", file.display()))?;
        eprintln!("rsinst: wrote {}", file.display());
        if self.open { show(&file) } else { Ok(()) }
    }
}

fn named_after(experiment: &Path) -> PathBuf {
    let mut name = experiment
        .file_name()
        .unwrap_or("report".as_ref())
        .to_owned();
    name.push(".html");
    name.into()
}

/// In `rsinst report --html run.cubex` the page's name was forgotten.
fn is_measurement(file: &Path) -> bool {
    let name = file.to_string_lossy().to_lowercase();
    let name = name.trim_end_matches('/').trim_end_matches(".gz");
    let endings = [".cubex", ".otf2", ".profile", ".rsinst"];
    file.exists() && endings.iter().any(|ending| name.ends_with(ending))
}

fn setting(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// Starts `$BROWSER`, or the desktop's opener if there is a display.
fn show(file: &Path) -> anyhow::Result<()> {
    let display = setting("DISPLAY").or_else(|| setting("WAYLAND_DISPLAY"));
    let Some(openers) = setting("BROWSER").or(display.map(|_| "xdg-open".into())) else {
        eprintln!("rsinst: there is no display here; copy the page to your own computer");
        return Ok(());
    };
    let file = path::absolute(file)?;
    // By convention, `BROWSER` lists commands to try in turn.
    let mut outcome = Ok(());
    for opener in openers.split(':') {
        outcome = start(opener, &file).with_context(|| {
            format!("cannot show the page with `{opener}` (set BROWSER to your browser's command)")
        });
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

fn start(opener: &str, file: &Path) -> anyhow::Result<()> {
    let mut words = shell_words::split(opener)?;
    words.retain(|word| word != "%s");
    let (program, arguments) = words.split_first().context("the command is empty")?;
    let mut child = Command::new(program)
        .args(arguments)
        .arg(file)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()?;
    let started = Instant::now();
    while started.elapsed() < OPENER_PATIENCE {
        match child.try_wait()? {
            Some(status) if status.success() => break,
            Some(status) => bail!("it ended with {status}"),
            None => std::thread::sleep(Duration::from_millis(20)),
        }
    }
    Ok(())
}
