//! The numbers of OTF2's enumerations, and what they mean in the model.

pub const UNDEFINED: u32 = u32::MAX;
pub const UNDEFINED_64: u64 = u64::MAX;
pub const SUBSTRATE_POSIX: u8 = 1;
pub const PROCESS_GROUP: u8 = 1;
pub const ACCELERATOR_GROUP: u8 = 2;
pub const DYNAMIC_REGION: u32 = 1;
pub const PHASE_REGION: u32 = 2;
pub const BASE_DECIMAL: u8 = 1;
pub const IO_READ: u8 = 0;
pub const IO_WRITE: u8 = 1;

pub mod value_type {
    pub const UINT64: u8 = 4;
    pub const INT64: u8 = 8;
    pub const DOUBLE: u8 = 10;
    pub const STRING: u8 = 11;
}

pub mod location_kind {
    pub const THREAD: u8 = 1;
    pub const DEVICE_QUEUE: u8 = 2;
    pub const METRICS: u8 = 3;
}

pub mod group_kind {
    /// All locations of a paradigm. The members of its other groups are positions in this one.
    pub const LOCATIONS: u8 = 4;
    pub const MEMBERS: u8 = 5;
    pub const SELF: u8 = 6;
    /// A flag: records name positions among all locations, not among the members.
    pub const GLOBAL_MEMBERS: u32 = 1;
}

pub mod metric_mode {
    pub const VALUE_MASK: u8 = 15;
    pub const ACCUMULATED: u8 = 0;
    pub const ABSOLUTE: u8 = 1;
    pub const RELATIVE: u8 = 2;
    pub const AT_POINT: u8 = 16;
}

pub mod paradigm {
    pub const OPENMP: u8 = 3;
    pub const MPI: u8 = 4;
    pub const CUDA: u8 = 5;
    pub const PTHREAD: u8 = 7;
    pub const SHMEM: u8 = 13;
    pub const OPENCL: u8 = 19;
}

/// By number, in the words of Score-P's reports.
#[rustfmt::skip]
pub const PARADIGMS: [&str; 26] = [
    "unknown", "user", "compiler", "openmp", "mpi", "cuda", "measurement", "pthread", "hmpp", "ompss",
    "hardware", "gaspi", "upc", "shmem", "winthread", "qtthread", "acethread", "tbbthread", "openacc",
    "opencl", "mtapi", "sampling", "unknown", "hip", "kokkos", "openmp target",
];

/// By number, in the words of Score-P's reports.
#[rustfmt::skip]
pub const ROLES: [&str; 39] = [
    "unknown", "function", "wrapper", "loop", "code", "parallel", "sections", "section", "workshare",
    "single", "single sblock", "master", "critical", "critical sblock", "atomic", "barrier",
    "implicit barrier", "flush", "ordered", "ordered sblock", "task", "task create", "taskwait",
    "one2all", "all2one", "all2all", "other collective", "file io", "point2point", "rma",
    "data transfer", "artificial", "thread create", "thread wait", "task", "allocate", "deallocate",
    "reallocate", "file io metadata",
];

/// The attribute that gives an `Enter` its call path.
pub const PATH_ATTRIBUTE: &str = "rsinst::call_path";
/// The attribute that says when a thread heard of a device's work.
pub const REPORTED_ATTRIBUTE: &str = "rsinst::reported";
/// The description of a metric whose least value counts. Of other levels, the greatest does.
pub const MINIMUM: &str = "minimum";
