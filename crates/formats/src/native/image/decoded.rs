//! A decoded image: a process whose paths, regions and metrics are still numbered its own way.

use std::ops::Range;

use foldhash::HashMap;
use rsinst_model::history::Track;
use rsinst_model::{Process, StandardMetric};

use super::trace_parts::TraceParts;

/// No run is longer than this many seconds, so a later tick is damage.
pub const TEN_YEARS: f64 = 3.2e8;

/// The metrics that tell parts of the samples' weights from the rest, parents first.
pub const PARTS_OF_TIME: [StandardMetric; 3] = [
    StandardMetric::KernelTime,
    StandardMetric::PageFaultTime,
    StandardMetric::OffCpuTime,
];

/// A record that defines a region or something else.
pub struct LocalDefinition {
    pub offset: usize,
    /// Its place in [`Image::texts`].
    pub text: Range<usize>,
    pub stopped: bool,
    pub filtered: bool,
    /// The region went on after its fiber had yielded.
    pub is_of_fiber: bool,
    /// Of a metric: its values are the time of frames, and their number is that of samples.
    pub gives_time: bool,
    pub gives_hits: bool,
    /// Which of [`PARTS_OF_TIME`] it is.
    pub part_of_time: Option<StandardMetric>,
}

/// A call path of one thread. A cell's `PathId` is an index into [`Image::paths`].
pub struct LocalPath {
    pub parent: Option<u32>,
    pub definition: u32,
    pub sampled: bool,
    /// It comes from a stack, and no probe has opened it.
    pub is_frame: bool,
    /// It is the frame that holds the region above.
    pub is_anchor: bool,
    pub resumes_fiber: bool,
    /// The part of its own time for which its thread was blocked, and which no value holds.
    pub blocked: f64,
    /// Much of its own time is neither blocked nor sampled.
    pub is_unexplained: bool,
}

/// A value record, whose numbers have the type that its metric's definition names.
pub struct LocalValue {
    pub thread: usize,
    pub path: Option<usize>,
    pub definition: usize,
    pub count: u64,
    pub sum_min_max: [u64; 3],
}

/// How the nodes of an image divide among its stretches.
#[derive(Default)]
pub struct Shapes {
    /// For each of the image's paths.
    pub groups: Vec<usize>,
    /// The shares of the stretches, for those groups that do not follow the rest.
    pub of_groups: HashMap<usize, Track<f64>>,
}

#[derive(Default)]
pub struct Image {
    pub process: Process,
    pub launched_ranks: u32,
    pub mpi_started: bool,
    /// The initial thread, and for how long it was off the processor outside all regions.
    pub off_outside: Option<(usize, f64)>,
    /// The notes that describe the run rather than the process.
    pub notes: Vec<(String, String)>,
    pub texts: Vec<u8>,
    pub definitions: Vec<LocalDefinition>,
    /// Parents first.
    pub paths: Vec<LocalPath>,
    pub values: Vec<LocalValue>,
    pub trace: Option<TraceParts>,
    /// For each of the process's MPI calls, the definition of the frame that made it.
    pub callers: Vec<Option<usize>>,
    pub shapes: Shapes,
    /// The first tick of each thread, and its last or 0.
    pub lives: Vec<(u64, u64)>,
}
