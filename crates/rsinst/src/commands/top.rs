//! `rsinst top`.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use rsinst_analysis::Summary;
use rsinst_report::terminal::{self, Monitor, Screen};

use super::choice::Choice;
use super::output::print;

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

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let mut profile = arguments.choice.run().profile()?;
    // Stay with this run, even if a newer one starts.
    let (experiment, number) = (profile.run.experiment.clone(), profile.run.number);
    let experiment = arguments
        .choice
        .experiment
        .as_deref()
        .unwrap_or(Path::new(&experiment));
    let reread = || {
        arguments
            .choice
            .run()
            .other(experiment, Some(number))
            .profile_quietly()
    };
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
