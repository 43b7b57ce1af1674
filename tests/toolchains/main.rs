//! End-to-end tests with the compilers, MPI libraries and tools that Debian's defaults lack.
//! `.ci/toolchains` installs those, and runs these.

mod advice;
mod build_systems;
mod cases;
mod command_lines;
mod cuda;
mod devices;
mod flags;
mod line_tables;
mod mpi;
mod python;
mod rewriting;
mod support;
