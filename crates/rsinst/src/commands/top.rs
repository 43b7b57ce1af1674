//! `rsinst top`.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use rsinst_analysis::Summary;
use rsinst_experiment::Run;
use rsinst_formats::ReadError;
use rsinst_model::Profile;
use rsinst_report::terminal::{self, Monitor, Screen};

use super::choice::Choice;
use super::output::print;

/// How long to wait for the first process of a run.
const PATIENCE: Duration = Duration::from_secs(3);

/// Watch a running job: where each rank and thread is, and what is hot now
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    choice: Choice,

    /// The time between two readings
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = parse_interval)]
    interval: Duration,

    /// Print one snapshot and end, as happens when the output is no terminal
    #[arg(long)]
    once: bool,
}

fn parse_interval(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|s| (0.1..=3600.0).contains(s));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("expected between 0.1 and 3600 seconds")
}

/// A job makes the folder of its run a moment before the first profile shows in it.
fn first_reading(run: Run) -> Result<Profile, ReadError> {
    let is_empty = |error: &ReadError| match error {
        ReadError::InRun { cause, .. } => matches!(**cause, ReadError::Empty(_)),
        other => matches!(other, ReadError::Empty(_)),
    };
    let start = Instant::now();
    loop {
        match run.profile() {
            Err(error) if is_empty(&error) && start.elapsed() < PATIENCE => {}
            outcome => return outcome,
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let run = arguments.choice.run()?;
    let mut profile = first_reading(run)?;
    // Stay with this run, even if a newer one starts.
    let (experiment, number) = (profile.run.experiment.clone(), profile.run.number);
    let experiment = run.experiment.unwrap_or(Path::new(&experiment));
    let reread = || run.other(experiment, Some(number)).profile_quietly();
    if !arguments.once && io::stdout().is_terminal() && io::stdin().is_terminal() {
        terminal::watch(profile, arguments.interval, reread)?;
        return Ok(ExitCode::SUCCESS);
    }

    let mut monitor = Monitor::default();
    if profile.is_running() {
        monitor.observe(&Summary::of(&profile));
        std::thread::sleep(arguments.interval);
        profile = reread()?;
    }
    let summary = Summary::of(&profile);
    monitor.observe(&summary);
    let text = monitor.snapshot(&summary, Screen::of_stdout());
    print(|out| out.write_all(text.as_bytes()))?;
    Ok(ExitCode::SUCCESS)
}
