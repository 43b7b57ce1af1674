//! The delays that a trace shows to be the cause of waiting in MPI.

use rsinst_model::PathId;
use rsinst_model::StandardMetric::{DelayMpi, Mpi};

use crate::findings::finding::Evidence;
use crate::findings::search::Search;
use crate::waits::PathTime;
use crate::{heaviest, ratio, sum};

const MOST_DELAYS: usize = 3;

/// Returns the part of the thread time in the `waiting` calls that the findings explain.
pub fn search(search: &mut Search, waiting: &[PathId]) -> f64 {
    let profile = search.summary.profile;
    let own_time = sum(waiting.iter().map(|&path| search.time(path)));
    // A master that waits keeps its workers idle.
    let team = ratio(sum(waiting.iter().map(|&p| search.cost(p))), own_time);
    let mut delays = PathTime::by_region(search.summary, DelayMpi);
    delays.retain(|delay| !search.is_in(delay.path, &[Mpi]));
    let mut explained = 0.0;
    for delay in delays.iter().take(MOST_DELAYS) {
        let (culprit, gain) = (delay.most.0, delay.seconds * team);
        let waits = profile.analysed.iter().flat_map(|all| &all.dependencies);
        let caused = waits.filter(|wait| wait.cause == culprit && search.is_in(wait.path, &[Mpi]));
        let longest = heaviest(caused, |wait| wait.seconds);
        let evidence = Evidence::Delay {
            culprit: (culprit, delay.most.1 / delay.seconds),
            longest_wait: longest.map(|wait| (search.place(wait.path), wait.metric)),
        };
        if search.report(gain, delay.path, evidence) {
            explained += gain;
        }
    }
    explained
}
