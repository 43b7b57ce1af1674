//! The rules, each of which looks for one family of causes.

mod delays;
mod granularity;
mod locks;
mod mpi;
mod openmp;
mod ranks;
mod serial;

use super::search::Search;

pub const ALL: &[fn(&mut Search)] = &[openmp::search, serial::search, mpi::search];
