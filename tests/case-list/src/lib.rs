//! `tests!(GROUP, check)` declares a test for each case of the group `c` (with C++), `fortran` or
//! `mpi`. The test is named after the case's file, and calls `check` with the file's name.

include!(concat!(env!("OUT_DIR"), "/tests.rs"));
