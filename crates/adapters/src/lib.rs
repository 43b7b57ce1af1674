//! What measures the calls of libraries, in a link and under `rsinst run`.

mod building;
mod cuda;
mod kokkos;
mod layers;
pub mod libwrap;
mod method;
pub mod mpi;
mod nvtx;
mod offload;
mod opencl;
pub mod program;
mod registry;

pub use method::{Insertion, Launch, Link, Preload};
pub use registry::{ADAPTERS, Adapter, Addition, Wishes};
