//! The `--html` and `--open` options of `rsinst report`.

use std::env;
use std::os::unix::process::CommandExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use rsinst_analysis::Summary;
use rsinst_experiment::Run;
use rsinst_experiment::files::spare_measurement;
use rsinst_formats::ReadError;
use rsinst_model::Profile;
use rsinst_report::{Marks, PageOptions, Traced, write_html};

use super::output::{print, write_file};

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

    /// Leave a trace's timeline out of the page, which can then use a stored analysis
    #[arg(long)]
    no_timeline: bool,
}

impl Page {
    pub fn is_wanted(&self) -> bool {
        self.html.is_some() || self.open
    }

    /// Comes before any experiment is read, which may be the wrong one.
    pub fn check(&self) -> anyhow::Result<()> {
        self.html
            .iter()
            .try_for_each(|file| spare_measurement(file, "--html"))
    }

    /// Reads a run with its analysis. If the page is to have a timeline, `traced` gets what that needs.
    pub fn read(&self, run: Run, traced: &mut Option<Traced>) -> Result<Profile, ReadError> {
        if !self.is_wanted() || self.no_timeline {
            return run.analysed();
        }
        let (profile, observed) = run.observed(Marks::new)?;
        *traced = observed.map(|(trace, marks)| Traced { trace, marks });
        Ok(profile)
    }

    pub fn write(&self, summary: &Summary, traced: Option<&Traced>) -> anyhow::Result<()> {
        let options = PageOptions {
            source: !self.no_source,
            traced,
        };
        let experiment = Path::new(&summary.profile.run.experiment);
        let file = self.html.clone().unwrap_or_else(|| named_after(experiment));
        if file == Path::new("-") {
            if self.open {
                bail!("--open needs a file; give --html a name in place of `-`");
            }
            return Ok(print(|out| write_html(summary, options, out))?);
        }
        write_file(&file, |out| write_html(summary, options, out))?;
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
