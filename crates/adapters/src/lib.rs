//! What measures the calls of libraries, in a link and under `rsinst run`.

pub mod cuda;
pub mod libwrap;
pub mod mpi;
pub mod transport;
