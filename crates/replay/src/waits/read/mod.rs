//! First, each location's events are read.

mod batches;
mod membership;
pub mod mpi_calls;
pub mod scan;
