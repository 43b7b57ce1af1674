//! The kinds of region, metrics and settings that rsinst knows, as the tables in `spec/` define them.

mod kinds;
mod metrics;
mod settings;
#[cfg(test)]
mod tests;

pub use kinds::{Filtering, FramesBelow, Kind, Origin, Role, Traits};
pub use metrics::{Aggregation, Formula, Scope, StandardMetric};
pub use settings::Setting;
