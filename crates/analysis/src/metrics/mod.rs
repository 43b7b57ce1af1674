//! The one evaluator of metrics. `spec/metrics.txt` says what each metric is.
//!
//! Metrics overlap: `mpi` contains `mpi_collective`. So all that threads recorded is first divided
//! into *parts* that do not, such as the own time of one time metric or the bytes sent by
//! collectives (`parts`), and a metric is the sum of some parts. A [`Summary`] yields the *amounts*
//! of those parts for a [`Selection`] of call paths and threads, and every figure adds them up:
//!
//! | To get | Use |
//! |---|---|
//! | the total of every metric, as a tree | [`Summary::metrics`], or [`Summary::metrics_within`] a selection |
//! | one metric by call path, region or thread | [`Measure`], and [`Measure::within`] a selection |
//! | all parts by call path and thread, for a page that adds them up itself | [`Breakdown`] |
//! | all metrics by call path and thread, for a CUBE4 report | [`remapped`] |
//!
//! Where a method takes a metric's unique name, it takes a `StandardMetric` too.

mod breakdown;
mod hierarchy;
mod idle;
mod imbalance;
mod measure;
mod parts;
mod remap;
mod selection;
mod shares;
mod summary;
#[cfg(test)]
mod tests;
mod totals;

pub use breakdown::{Amount, Breakdown};
pub use hierarchy::MetricTotal;
pub use idle::Idle;
pub use measure::Measure;
pub use remap::remapped;
pub use selection::Selection;
pub use shares::{Activity, Shares};
pub use summary::Summary;
pub use totals::Totals;
