//! End-to-end tests: the `rsinst` binary with real compilers and a real MPI.

mod support;
