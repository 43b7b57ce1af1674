//! Compares runs: two sets of them by call path, or a series at several sizes.
//!
//! Each run is first reduced to a [`Digest`], which leaves out the start and end of MPI.

mod change;
mod digest;
mod growth;
mod series;

pub use change::{Change, Comparison, Estimate, GateFailure, PathChange};
pub use digest::{Aligner, Digest, Failure, Size};
pub use growth::{Axis, Curve, Growth, Term, Trend};
pub use series::{Scaling, Series, Step};
