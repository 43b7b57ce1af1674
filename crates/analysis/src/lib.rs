//! The figures of a run, and findings as data. `report` has the words for them.
//!
//! [`Summary::of`] makes the sums that every report starts from.

pub mod call_sites;
pub mod compare;
mod coverage;
mod crowding;
mod efficiency;
pub mod findings;
pub mod intervals;
pub mod loops;
pub mod metrics;
mod places;
pub mod resources;
pub mod sanity;
pub mod score;
pub mod split;
mod spread;
mod standing;
pub mod units;
pub mod waits;

pub use coverage::{Cohort, silent_hosts};
pub use crowding::{Crowd, worst_crowd};
pub use efficiency::{Efficiencies, Efficiency, Network, Stretch};
pub use metrics::{
    Activity, Amount, Breakdown, Idle, Measure, MetricTotal, Selection, Shares, Summary, Totals,
    remapped,
};
pub use places::{Places, file_and_line, source_of};
pub use spread::Spread;
pub use standing::{Standing, ThreadRef, standings};

/// A sum whose empty value is 0. That of `Iterator::sum` is −0, which prints with its sign.
pub fn sum(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, |sum, value| sum + value)
}

/// `part / whole`, or 0 of nothing.
pub fn ratio(part: f64, whole: f64) -> f64 {
    if whole == 0.0 { 0.0 } else { part / whole }
}

/// The item with the largest weight, which must be above zero.
pub fn heaviest<T: Copy>(
    items: impl IntoIterator<Item = T>,
    weight: impl Fn(T) -> f64,
) -> Option<T> {
    let items = items.into_iter().filter(|&item| weight(item) > 0.0);
    items.max_by(|&a, &b| weight(a).total_cmp(&weight(b)))
}
