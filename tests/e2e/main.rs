//! End-to-end tests: the `rsinst` binary with real compilers and a real MPI.

mod adaptation;
mod adapters;
mod annotations;
mod cases;
mod cube;
mod endings;
mod examples;
mod filter_cases;
mod filters;
mod fortran;
mod launcher;
mod launches;
mod libwrap;
mod mpi;
mod otf2;
mod page;
mod reading;
mod resources;
mod runtime;
mod sampling;
mod snapshots;
mod support;
mod tracing;
mod waits;
mod wrapper;
