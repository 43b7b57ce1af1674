//! What a rule has found, as data.

use rsinst_model::{MetricId, PathId, StandardMetric};

use super::cause::Slowness;

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The thread time that could be won, at most.
    pub seconds: f64,
    /// The same as a share of all thread time.
    pub share: f64,
    pub place: Place,
    pub evidence: Evidence,
}

/// A call path, and where it is in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub path: PathId,
    /// The path itself if its region has a source, else the nearest above it that has.
    pub site: PathId,
}

/// Why time is lost at a finding's place. Times are in seconds.
#[derive(Clone, Debug, PartialEq)]
pub enum Evidence {
    /// The place keeps other ranks waiting.
    Delay {
        /// The location that causes most of that, and its share.
        culprit: (usize, f64),
        /// Where others wait longest for that location, and in which state.
        longest_wait: Option<(Place, MetricId)>,
    },
    /// A rank works `factor` times the mean at the place, and others wait longest in `call`.
    SlowRank {
        rank: u32,
        factor: f64,
        call: PathId,
        /// A function without probes below the place that has most of the excess.
        callee: Option<PathId>,
        /// How many ranks work there, and of how many, if those work evenly and the rest not at all.
        sharers: Option<(usize, usize)>,
    },
    /// The place is a barrier, or a construct that ends in one.
    UnevenWork(Busiest),
    /// Likewise, but the threads' totals are too even to explain the waiting.
    MovingImbalance,
    /// The place is the costliest of several barriers.
    ManyBarriers {
        barriers: usize,
        busiest: Option<Busiest>,
    },
    /// The place is the most uneven of several constructs.
    UnevenConstructs {
        constructs: usize,
        busiest: Busiest,
    },
    /// Workers idle outside parallel regions, for `idle` of it while the place runs.
    SerialCode {
        idle: f64,
    },
    /// A team waits for the `single` block at the place.
    SingleBlock,
    /// A parallel region runs on only some of the threads.
    SmallTeam {
        takers: usize,
        threads: usize,
    },
    /// Threads wait for the lock at the place, which may be the costliest `among` several.
    Contention {
        among: Option<usize>,
        calls: Calls,
        holder: Option<Holder>,
    },
    /// The place is the costliest of some parallel regions with little `work` in a visit.
    TinyRegions {
        regions: usize,
        visits: u64,
        work: f64,
    },
    /// The place is a barrier, or a construct that ends in one, with little `work` before it.
    TinyStretches {
        visits: u64,
        work: f64,
    },
    TinyTasks(Calls),
    /// The place is a loop whose schedule hands out too few steps at a time.
    TinyChunks,
    /// The place sends most of many messages, whose mean size is `bytes`.
    TinyMessages {
        messages: u64,
        bytes: f64,
    },
    /// The place is the hottest call of its kind. The flag is set if imbalance is blamed apart.
    PointToPoint(Calls, bool),
    Collectives(Calls, bool),
    InputOutput(Calls),
    /// What samples show of the code that runs at the place.
    Slow(Slowness),
    Trend(Trend),
    Device(DeviceLoss),
}

/// Why a device gets less done than it could.
#[derive(Clone, Debug, PartialEq)]
pub enum DeviceLoss {
    /// It waits for the host, for this `share` of that while the place runs. A place that also gives it
    /// work has the file and line of its own hottest code.
    Idle {
        share: f64,
        line: Option<(String, u32)>,
    },
    /// So many `bytes` come from it and go back, most of them in the place's `copies`. The time is
    /// an estimate if the library has given none.
    Transfers {
        bytes: f64,
        copies: Calls,
        is_estimate: bool,
    },
}

/// How a place changes as the run goes on. Moments are seconds of the run, and processes are indices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trend {
    /// The own time of one visit, early and late.
    SlowingDown { since: f64, before: f64, after: f64 },
    /// One visit takes `time`, with its callees, and the others their `usual` one.
    Spike {
        at: f64,
        time: f64,
        usual: f64,
        process: usize,
    },
    /// Resident sizes in bytes. It costs no time.
    MemoryGrowth {
        since: f64,
        until: f64,
        before: f64,
        after: f64,
        process: usize,
    },
}

impl Evidence {
    /// The word for machine-readable reports.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Delay { .. } => "delay",
            Self::SlowRank { .. } => "rank_imbalance",
            Self::UnevenWork(_)
            | Self::MovingImbalance
            | Self::ManyBarriers { .. }
            | Self::UnevenConstructs { .. } => "thread_imbalance",
            Self::SerialCode { .. } | Self::SingleBlock | Self::SmallTeam { .. } => {
                "serial_section"
            }
            Self::Contention { .. } => "lock_contention",
            Self::TinyRegions { .. } | Self::TinyStretches { .. } => "tiny_parallel_regions",
            Self::TinyTasks(_) | Self::TinyChunks => "tiny_tasks",
            Self::TinyMessages { .. } => "tiny_messages",
            Self::PointToPoint(..) => "point_to_point",
            Self::Collectives(..) => "collectives",
            Self::InputOutput(_) => "io",
            Self::Slow(slowness) => slowness.cause.kind(),
            Self::Trend(Trend::SlowingDown { .. }) => "slowing_down",
            Self::Trend(Trend::Spike { .. }) => "spike",
            Self::Trend(Trend::MemoryGrowth { .. }) => "memory_growth",
            Self::Device(DeviceLoss::Idle { .. }) => "device_idle",
            Self::Device(DeviceLoss::Transfers { .. }) => "device_transfers",
        }
    }

    /// The metric that shows it best.
    pub fn metric(&self) -> StandardMetric {
        match self {
            Self::Delay { .. } => StandardMetric::DelayMpi,
            Self::SlowRank { .. } => StandardMetric::Comp,
            Self::SerialCode { .. } | Self::SingleBlock | Self::SmallTeam { .. } => {
                StandardMetric::Time
            }
            _ => StandardMetric::Execution,
        }
    }
}

/// The thread that works longest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Busiest {
    /// Its number, if the run has only one process.
    pub thread: Option<u32>,
    /// Its work against the mean.
    pub factor: f64,
}

/// Some visits, with the mean time and bytes of one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calls {
    pub count: u64,
    pub seconds: f64,
    pub bytes: f64,
}

/// The holder of a lock that is most to blame.
#[derive(Clone, Debug, PartialEq)]
pub struct Holder {
    pub function: PathId,
    /// `solver.f90:212`; empty if the line is unknown.
    pub source: String,
    /// The waiting that it caused.
    pub seconds: f64,
}
