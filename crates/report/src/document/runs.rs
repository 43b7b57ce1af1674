//! The runs of an experiment, a row for each.

use rsinst_analysis::Summary;
use rsinst_analysis::compare::Size;
use rsinst_analysis::units::seconds;
use rsinst_model::Ending;
use serde::Serialize;

use super::section::{Row, Section};
use super::topics::run::Run;

/// `docs/json.md` describes its keys.
#[derive(Serialize)]
pub struct ListedRun {
    number: usize,
    start_time: Option<jiff::Timestamp>,
    wall_time: f64,
    processes: usize,
    threads: usize,
    command: Vec<String>,
    label: Option<String>,
    build: Option<String>,
    ending: &'static str,
    exit_status: Option<u8>,
    complete: bool,
    #[serde(skip)]
    outcome: String,
}

/// Enough digits to tell any number of builds apart that people keep.
pub fn build_name(build: u64) -> String {
    format!("{:08x}", build >> 32)
}

impl ListedRun {
    pub fn new(summary: &Summary) -> Self {
        let (profile, size) = (summary.profile, Size::of(summary));
        let (run, ending) = (Run::new(profile), profile.ending());
        let outcome = match (ending, profile.exit_status()) {
            (_, Some(status @ 1..)) => format!("exit {status}"),
            (Ending::WithoutFinalize, _) => "no MPI_Finalize".into(),
            (Ending::Normal, _) if !profile.is_complete() => "incomplete".into(),
            _ => ending.name().into(),
        };
        Self {
            number: run.number,
            start_time: run.start_time,
            wall_time: profile.wall_time(),
            processes: size.processes,
            threads: size.threads,
            command: run.command.unwrap_or_default().to_vec(),
            label: profile.run.label().map(String::from),
            build: profile.run.build().map(build_name),
            ending: ending.name(),
            exit_status: profile.exit_status(),
            complete: profile.is_complete(),
            outcome,
        }
    }
}

pub fn section(runs: &[ListedRun]) -> Section {
    let zone = jiff::tz::TimeZone::system();
    let rows = runs.iter().map(|run| {
        let start = run.start_time.map(|start| start.to_zoned(zone.clone()));
        let start = start.map(|start| start.strftime("%F %R").to_string());
        let size = match run.threads % run.processes.max(1) {
            0 => format!("{} x {}", run.processes, run.threads / run.processes.max(1)),
            _ => format!("{} with {}", run.processes, run.threads),
        };
        Row::default()
            .word("run", run.number.to_string())
            .word("started", start.unwrap_or_default())
            .figure("time", run.wall_time, seconds)
            .word("size", size)
            .word("build", run.build.clone().unwrap_or_default())
            .name("ending", &run.outcome)
            .name("label", run.label.clone().unwrap_or_default())
            .name("command", shell_words::join(&run.command))
    });
    Section::new("Runs").table(rows)
}
