//! Measures a program without rebuilding it: options become libraries and variables, and then the
//! program takes this process's place.

mod adapters;
mod cuda;
mod events;
mod flags;
mod heap;
mod help;
mod launchers;
mod message;
mod mpi;
mod opencl;
mod plan;
mod preload;
mod program;
mod ranks;
mod request;
mod row;
mod run;
mod sampling;
mod selection;
mod start;
mod store;
mod tau;
#[cfg(test)]
mod tests;

pub use cuda::check_cuda;
pub use help::{PRELOAD_USAGE, RUN_USAGE, lists_events, preload_options, run_options};
pub use opencl::opencl_platforms;
pub use preload::preload;
pub use program::Unstartable;
pub use ranks::own as own_rank;
pub use run::run;
