//! Processes, their threads, and what each thread measured.

use crate::resources::Resources;
use crate::{Cell, Cells, MetricId, PathId, Sampling, Statistic, Value};

/// Where a thread stood when it was last seen.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Position {
    /// It had ended, or the input does not say.
    #[default]
    Ended,
    /// In no measured region.
    Outside,
    /// An OpenMP worker between parallel regions.
    Idle,
    /// In a call path, since `seconds` ago if that visit was being timed.
    Inside { path: PathId, seconds: Option<f64> },
}

/// A thread.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Location {
    /// Its number in its first OpenMP team.
    pub omp_thread: Option<u32>,
    /// For an OpenMP worker, the index in `Process::threads` of the thread that it first worked for.
    pub master: Option<usize>,
    /// The processors that it may run on, as in `0-3,8`, or empty.
    pub cpus: String,
    /// A worker has none above its parallel regions.
    pub cells: Cells,
    /// The other metrics, in any order.
    pub values: Vec<Value>,
    /// One for each metric whose single values are known.
    pub statistics: Vec<Statistic>,
    pub position: Position,
    /// An estimate of the time that the probes added.
    pub overhead: f64,
}

impl Location {
    /// All that was measured on it.
    pub fn time(&self) -> f64 {
        self.cells.iter().fold(0.0, |sum, cell| sum + cell.time)
    }

    /// Its values of a metric, on whichever call paths; none of a metric that the run lacks.
    pub fn amounts(&self, metric: Option<MetricId>) -> impl Iterator<Item = f64> {
        let own = self
            .values
            .iter()
            .filter(move |it| Some(it.metric) == metric);
        own.map(|value| value.amount)
    }

    /// The cell of a call path, if the thread took it.
    #[inline]
    pub fn cell(&self, path: PathId) -> Option<Cell> {
        self.cells.get(path)
    }
}

/// How a process ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    /// Through `exit` or by returning from `main`.
    #[default]
    Normal,
    /// It has not.
    Running,
    /// Normally, but it had started MPI and did not finalise it.
    WithoutFinalize,
    /// By a signal, `_exit`, `exec` or the loss of its host.
    Abnormal,
}

impl Ending {
    /// The word for machine-readable reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Normal => "normal",
            Self::Running => "running",
            Self::WithoutFinalize => "without_finalize",
            Self::Abnormal => "abnormal",
        }
    }
}

/// What one process sent to one rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traffic {
    /// `None` for processes outside `MPI_COMM_WORLD`.
    pub to: Option<u32>,
    pub messages: u64,
    pub bytes: u64,
}

/// A process.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Process {
    /// Its rank in the launch. A child has its parent's.
    pub rank: Option<u32>,
    /// Forked or spawned by a measured process, so not a rank of its own.
    pub is_child: bool,
    pub pid: u32,
    pub host: String,
    /// The executable's path.
    pub program: String,
    /// The words of the command line.
    pub command: Vec<String>,
    /// A keyed digest of the whole command line if secrets in it were masked, or else empty.
    pub withheld: String,
    /// The folder in which it started.
    pub directory: String,
    /// Nanoseconds since 1970, or 0.
    pub start_time: i64,
    /// From its start until its end or, while it runs, until it was read.
    pub duration: f64,
    /// The second of the run up to which its data reaches, if the input says.
    pub as_of: Option<f64>,
    pub ending: Ending,
    /// Nothing saw it end, because its keeper or its whole host went with it. It may have lived
    /// beyond `as_of`.
    pub is_cut_off: bool,
    /// What it passed to `exit`, if that is known.
    pub exit_status: Option<u8>,
    /// Its forked children that had something to record, and no place for it.
    pub unmeasured_children: u32,
    /// Its file could not grow, so some visits are missing.
    pub out_of_space: bool,
    /// Visits that could not be recorded.
    pub dropped_visits: u64,
    /// `None` if it took no samples.
    pub sampling: Option<Sampling>,
    /// The initial thread comes first.
    pub threads: Vec<Location>,
    /// Sorted by receiver.
    pub traffic: Vec<Traffic>,
    pub resources: Resources,
}

impl Process {
    /// Its rank, unless it only inherited one.
    pub fn own_rank(&self) -> Option<u32> {
        self.rank.filter(|_| !self.is_child)
    }
}
