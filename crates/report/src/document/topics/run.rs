//! What ran, where and when, and what the measurement left out.

use std::collections::{BTreeMap, BTreeSet};

use rsinst_analysis::units::counted;
use rsinst_model::owner::Owner;
use rsinst_model::{Fidelity, Location, Process, Profile, StandardMetric};
use schemars::JsonSchema;
use serde::Serialize;

use super::standings;
use crate::document::context::Context;
use crate::words;

/// The command, program and folder are those of the first process.
#[derive(Serialize, JsonSchema)]
pub struct Run<'a> {
    pub experiment: &'a str,
    /// Its number among the `count` runs of the experiment, from 1.
    pub number: usize,
    pub count: usize,
    /// What `RSINST_LABEL` has called it.
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<&'a str>,
    /// The regions that all figures are about, if not the whole run.
    #[serde(skip_serializing_if = "Option::is_none")]
    focus: Option<&'a str>,
    pub program: Option<&'a str>,
    pub command: Option<&'a [String]>,
    pub directory: Option<&'a str>,
    pub hosts: BTreeSet<&'a str>,
    #[schemars(with = "Option<String>")]
    pub start_time: Option<jiff::Timestamp>,
    /// Measured or not; 0 if unknown.
    pub launched_ranks: u32,
    /// OpenMP's and rsinst's variables.
    pub settings: BTreeMap<&'a str, &'a str>,
    pub builds: Vec<Build<'a>>,
    pub mpi_library: &'a str,
    pub clock: &'a str,
}

#[derive(Serialize, JsonSchema)]
pub struct Build<'a> {
    pub step: &'a str,
    pub compiler: &'a str,
    pub flags: &'a str,
}

impl<'a> Run<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        let (run, first) = (&profile.run, profile.processes.first());
        let hosts = profile.processes.iter().map(|process| &*process.host);
        let start = profile.start_time().map(i128::from);
        let builds = run.builds.iter().map(|build| Build {
            step: &build.step,
            compiler: &build.compiler,
            flags: &build.flags,
        });
        Self {
            experiment: &run.experiment,
            number: run.number,
            count: run.count,
            label: run.label(),
            focus: run.focus.as_ref().map(|focus| &*focus.name),
            program: first.map(|process| &*process.program),
            command: first.map(|process| &*process.command),
            directory: first.map(|process| &*process.directory),
            hosts: hosts.filter(|host| !host.is_empty()).collect(),
            start_time: start.and_then(|time| jiff::Timestamp::from_nanosecond(time).ok()),
            launched_ranks: run.launched_ranks,
            settings: BTreeMap::from_iter(run.settings.iter().filter_map(|s| s.split_once('='))),
            builds: builds.collect(),
            mpi_library: &run.mpi_library,
            clock: &run.clock,
        }
    }

    /// `app.rsinst`, or `app.rsinst, run 2 of 3, "tiled", only solve`.
    pub fn name(&self) -> String {
        let mut name: String = match self.count {
            ..=1 => self.experiment.into(),
            count => format!("{}, run {} of {count}", self.experiment, self.number),
        };
        name.extend(self.label.map(|label| format!(", \"{label}\"")));
        name.extend(self.focus.map(|focus| format!(", only {focus}")));
        name
    }

    /// Empty if unknown.
    pub fn command_line(&self) -> String {
        shell_words::join(self.command.unwrap_or_default())
    }
}

/// What stands above every view.
pub struct Heading<'a> {
    pub run: Run<'a>,
    pub wall_time: f64,
    /// `2 ranks x 4 threads`.
    pub size: String,
    /// Why the run is incomplete, if it is.
    pub incomplete: Vec<String>,
    /// Where the threads of unfinished processes are, and the title of that.
    pub standings: (&'static str, Vec<String>),
}

impl<'a> Heading<'a> {
    pub fn new(context: &Context<'a>) -> Self {
        let profile = context.profile;
        let title = match profile.is_running() {
            true => "Where its threads stand",
            false => "Where its threads stood",
        };
        Self {
            run: Run::new(profile),
            wall_time: profile.wall_time(),
            size: size(profile),
            incomplete: words::incompleteness(profile),
            standings: (title, standings::sentences(profile, 8)),
        }
    }
}

/// Whether the MPI library has started a thread for itself.
fn is_of_mpi(profile: &Profile, thread: &Location) -> bool {
    let first = thread.cells.first();
    let root = first.and_then(|cell| profile.tree.ancestry(cell.path).last());
    root.is_some_and(|root| {
        let region = profile.region_at(root);
        region.line == 0 && Owner::of_library(&region.file) == Owner::Mpi
    })
}

/// The MPI library's own threads are not counted.
fn size(profile: &Profile) -> String {
    let team_of = |process: &Process| {
        let others = process.threads.iter().skip(1);
        let helpers = others.filter(|thread| is_of_mpi(profile, thread)).count();
        (process.threads.len() - helpers) as u64
    };
    let parents = profile.processes.iter().filter(|p| !p.is_child);
    let teams = Vec::from_iter(parents.map(team_of));
    let (processes, threads) = (teams.len() as u64, teams.iter().sum());
    let has_ranks = !profile.ranks().is_empty();
    let whole = counted(processes, if has_ranks { "rank" } else { "process" });
    let text = match teams[..] {
        _ if threads <= processes => whole,
        [_] if !has_ranks => counted(threads, "thread"),
        [first, ..] if teams.iter().all(|&team| team == first) => {
            format!("{whole} x {}", counted(first, "thread"))
        }
        _ => format!("{whole} with {}", counted(threads, "thread")),
    };
    match profile.processes.len() as u64 - processes {
        0 => text,
        children => format!("{text} and {}", counted(children, "child process")),
    }
}

/// What the measurement cost and what it left out.
#[derive(Serialize, JsonSchema)]
pub struct Measurement<'a> {
    /// The thread time that the probes added.
    pub estimated_overhead: f64,
    stopped_regions: Vec<&'a str>,
    filtered_regions: Vec<&'a str>,
    pub dropped_visits: u64,
    pub dropped_samples: u64,
    /// Samples whose stacks could not be followed to the start.
    pub incomplete_samples: u64,
    /// The filter's patterns that matched nothing.
    pub unmatched_patterns: &'a [String],
    /// Whether visits are missing because a file could not grow.
    out_of_space: bool,
    /// The first and last of each range.
    missing_ranks: Vec<[u32; 2]>,
    damaged_files: Vec<DamagedFile<'a>>,
    pub warnings: &'a BTreeSet<String>,
}

#[derive(Serialize, JsonSchema)]
struct DamagedFile<'a> {
    file: &'a str,
    cause: &'a str,
}

impl<'a> Measurement<'a> {
    pub fn new(context: &Context<'a>) -> Self {
        let (profile, run) = (context.profile, &context.profile.run);
        let dropped = profile.processes.iter().map(|p| p.dropped_visits);
        let stopped = profile
            .regions
            .iter()
            .filter(|r| r.fidelity == Fidelity::Stopped);
        let filtered = run.filtered.iter().map(|&id| profile.region(id));
        let missing = profile.missing_ranks().into_iter();
        let damaged = run.damaged.iter().map(|damage| DamagedFile {
            file: &damage.file,
            cause: &damage.cause,
        });
        Self {
            estimated_overhead: context.summary.overhead(),
            stopped_regions: stopped.map(|region| &*region.name).collect(),
            filtered_regions: filtered.map(|region| &*region.name).collect(),
            dropped_visits: dropped.fold(0, u64::saturating_add),
            dropped_samples: context.summary.total(StandardMetric::SamplesDropped) as u64,
            incomplete_samples: context.summary.total(StandardMetric::SamplesIncomplete) as u64,
            unmatched_patterns: &run.unmatched_patterns,
            out_of_space: profile.processes.iter().any(|p| p.out_of_space),
            missing_ranks: missing.map(|gap| [*gap.start(), *gap.end()]).collect(),
            damaged_files: damaged.collect(),
            warnings: &run.warnings,
        }
    }
}
