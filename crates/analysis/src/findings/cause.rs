//! Why code is slow, as samples, the binary and the source text show it.

use rsinst_model::code::Service;
use rsinst_model::loops::{Access, CarriedRead, Temporary};

#[derive(Clone, Debug, PartialEq)]
pub struct Slowness {
    /// Of all thread time, the part that the cause is about. Only some of it can be won.
    pub share: f64,
    /// The line or loop that has most of it; empty and 0 if only the function is known.
    pub file: String,
    pub line: u32,
    pub cause: Cause,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    Unoptimised(Shortcoming),
    /// `index` is the loop's place among the run's, here and below.
    ScalarLoop {
        index: usize,
        obstacle: Obstacle,
        /// So many further loops have the same obstacle, which a flag removes from all.
        others: usize,
    },
    /// The access would be contiguous with the loop of its step number `better` innermost.
    StridedLoop {
        index: usize,
        access: Access,
        better: usize,
    },
    LibraryTime {
        service: Service,
        function: String,
    },
    Allocation(Option<Temporary>),
    /// The compiler's own loops copy an argument there and back.
    Packing(Temporary),
    /// With `is_repeated`, memory is known to go back to the kernel again and again.
    PageFaults {
        is_repeated: bool,
        temporary: Option<Temporary>,
    },
    /// The kernel, or waiting, has `in_system` of the time.
    InputOutput {
        in_system: f64,
    },
    /// In this function, if it is known.
    Blocked(Option<String>),
    Placement(Misplacement, Parallelism),
}

impl Cause {
    /// The word for machine-readable reports.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Unoptimised(_) => "unoptimised",
            Self::ScalarLoop { .. } => "scalar_loop",
            Self::StridedLoop { .. } => "strided_loop",
            Self::LibraryTime { .. } => "library_time",
            Self::Allocation(_) | Self::Packing(_) => "allocation",
            Self::PageFaults { .. } => "page_faults",
            Self::InputOutput { .. } => "io",
            Self::Blocked(_) => "blocked",
            Self::Placement(..) => "placement",
        }
    }
}

/// What is wrong with the processors on which ranks or threads run.
#[derive(Clone, Debug, PartialEq)]
pub enum Misplacement {
    /// They are bound to fewer processors than their number.
    Crowded { threads: u64, cpus: String },
    /// They are not bound, and displace one another.
    Moving { moves: u64 },
    /// So many run on another NUMA node than their process began on, and compute `factor` times as
    /// long as the rest.
    Straddling { threads: usize, factor: f64 },
    /// Of the cores that the scheduler has given to the job.
    Unused { used: u64, allocated: u64 },
}

/// How a run is parallel, which decides the settings that place it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parallelism {
    pub has_ranks: bool,
    /// The most threads of a process.
    pub team: usize,
}

/// What a build's flags cost.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shortcoming {
    NoOptimisation,
    /// With the flag that turns them on.
    Checks(String),
    /// The processor has wider ones.
    NarrowVectors,
    /// Loops call small functions in other files, and the link does not optimise.
    NoInlining,
}

/// What keeps a loop from working on several numbers at once.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    Recurrence(CarriedRead),
    Sum,
    /// The same in a loop that takes no directive, such as that of Fortran's `SUM`.
    ArraySum,
    /// `sqrt` must set `errno`.
    Errno,
    /// The level of optimisation.
    Level,
    Call,
    Branch,
    Overlap,
}

impl Obstacle {
    pub fn is_removed_by_flag(&self) -> bool {
        matches!(self, Self::ArraySum | Self::Errno | Self::Level)
    }
}
