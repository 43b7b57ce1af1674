//! What the analysis of a trace finds besides metrics.

use crate::{MetricId, PathId};

/// For how long all others waited for one location, on one of their call paths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dependency {
    /// The wait state.
    pub metric: MetricId,
    pub path: PathId,
    /// A position in [`crate::Profile::locations`].
    pub cause: usize,
    pub seconds: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Analysed {
    pub dependencies: Vec<Dependency>,
    pub events: u64,
    /// Those whose two ends were found.
    pub messages: u64,
    pub unmatched_sends: u64,
    pub unmatched_receives: u64,
    /// Operations and teams of which some member's events are missing.
    pub incomplete_collectives: u64,
    pub incomplete_teams: u64,
    /// Locations whose events end early.
    pub truncated_locations: u64,
    /// The trace's [`super::Definitions::notes`].
    pub notes: Vec<String>,
}
