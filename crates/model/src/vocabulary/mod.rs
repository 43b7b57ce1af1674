//! The kinds of region and the metrics that rsinst knows, as the tables in `spec/` define them.

mod kinds;
mod metrics;
#[cfg(test)]
mod tests;

pub use kinds::{Filtering, FramesBelow, Kind, Origin, Role, Traits};
pub use metrics::{Aggregation, Formula, Scope, StandardMetric};
