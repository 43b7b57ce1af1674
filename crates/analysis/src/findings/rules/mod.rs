//! The rules, each of which looks for one family of causes.

mod builds;
mod changes;
mod delays;
mod devices;
mod granularity;
mod inlining;
mod libraries;
mod locks;
mod loops;
mod mpi;
mod openmp;
mod placement;
mod ranks;
mod samples;
mod serial;
mod standstill;

pub use loops::obstacle;

use super::search::Search;

pub const ALL: &[fn(&mut Search)] = &[
    openmp::search,
    serial::search,
    mpi::search,
    devices::search,
    builds::search,
    inlining::search,
    loops::search,
    libraries::search,
    standstill::search,
    placement::search,
    changes::search,
];
