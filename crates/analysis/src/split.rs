//! The split of thread time into the metrics at the top of its hierarchy.

use rsinst_model::StandardMetric::{self, Comp, Execution, Mpi, OmpIdleThreads, OmpTime, Time};

use crate::{Measure, Shares, Summary};

/// The metrics that divide all time among them.
pub fn parts() -> impl Iterator<Item = StandardMetric> {
    let all = StandardMetric::ALL.iter().copied();
    all.filter(|&m| m != Execution && matches!(m.parent(), Some(Time | Execution)))
}

/// The commonest parts are at hand, which saves a pass over all call paths of all threads.
fn common(shares: &Shares, part: StandardMetric) -> Option<f64> {
    match part {
        Comp => Some(shares.computation),
        Mpi => Some(shares.mpi),
        OmpTime => Some(shares.openmp),
        OmpIdleThreads => Some(shares.idle),
        _ => None,
    }
}

/// The [`parts`] on which the run spent time, with that time.
pub fn totals(summary: &Summary) -> Vec<(StandardMetric, f64)> {
    // A user's metric may bear such a name as `overhead`, without being thread time.
    let other = |part| summary.total(part).min(summary.overall.other);
    let total = |part| common(&summary.overall, part).unwrap_or_else(|| other(part));
    let totals = parts().map(|part| (part, total(part)));
    totals.filter(|&(_, time)| time > 0.0).collect()
}

/// The time of each location in one of the [`parts`].
pub fn by_location(summary: &Summary, part: StandardMetric) -> Vec<f64> {
    let at_hand = Option::from_iter(summary.shares.iter().map(|own| common(own, part)));
    let all = at_hand.or_else(|| Some(Measure::named(summary, part)?.by_location()));
    all.expect("every run has the time metrics")
}
