//! Metric hierarchy, efficiencies and findings.
//!
//! [`Summary::of`] makes the sums that every report starts from.

pub mod hierarchy;
mod idle;
mod metrics;
mod standing;
mod summary;
mod totals;

pub use idle::Idle;
pub use metrics::MetricTotal;
pub use standing::{Standing, ThreadRef, standings};
pub use summary::{Shares, Summary};
pub use totals::Totals;
