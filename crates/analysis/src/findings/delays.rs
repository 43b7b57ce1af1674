//! The delays that a trace shows to be the cause of waiting in MPI.

use rsinst_model::PathId;
use rsinst_model::trace::Dependency;

use super::{FindingKind, Search, heaviest};
use crate::hierarchy::{self, Activity};
use crate::waits::{Spot, location_name};
use crate::{ratio, sum};

const MOST_DELAYS: usize = 3;
/// A location with this share of a call path's cost is its only culprit worth naming.
const NEARLY_ALL: f64 = 0.9;
/// So many calls of a culprit's path are named.
const INNER_CALLS: usize = 4;

/// Returns the part of the thread time in the `waiting` calls that the findings explain.
pub fn search(search: &mut Search, waiting: &[PathId]) -> f64 {
    let summary = search.summary;
    let own_time = waiting.iter().map(|p| summary.paths[p.index()].exclusive);
    // A master that waits keeps its workers idle.
    let team = ratio(sum(waiting.iter().map(|&p| search.cost(p))), sum(own_time));
    let mut delays = Spot::by_region(summary.profile, "delay_mpi");
    delays.retain(|delay| summary.activities[delay.path.index()] != Activity::Mpi);
    let mut explained = 0.0;
    for delay in delays.iter().take(MOST_DELAYS) {
        let gain = delay.seconds * team;
        if search.matters(gain) {
            let rest = sentence(search, delay);
            search.report(FindingKind::Delay, gain, delay.path, &rest);
            explained += gain;
        }
    }
    explained
}

fn sentence(search: &Search, delay: &Spot) -> String {
    let profile = search.summary.profile;
    let (culprit, share) = (delay.most.0, delay.most.1 / delay.seconds);
    let who = match location_name(profile, culprit) {
        name if share >= NEARLY_ALL => format!("on {name}"),
        name => format!("most of all on {name} ({:.0}%)", share * 100.0),
    };
    let mut sentence = format!(
        "is lost waiting in MPI because of {}{}, {who}",
        search.place(delay.path),
        callers(search, delay.path)
    );
    let metric = |own: &Dependency| hierarchy::traced(&profile.metrics[own.metric.index()].name);
    let all = profile.analysed.iter().flat_map(|all| &all.dependencies);
    let in_mpi = |own: &&Dependency| search.summary.activities[own.path.index()] == Activity::Mpi;
    let caused = all.filter(in_mpi).filter(|own| own.cause == culprit);
    if let Some(longest) = heaviest(caused, |own| own.seconds) {
        sentence += &format!(
            "; others wait for it longest in {} ({})",
            search.place(longest.path),
            metric(longest).map_or("", |node| node.title),
        );
    }
    sentence
}

/// ` (main > solve > relax)`, or nothing for a path at the top.
fn callers(search: &Search, path: PathId) -> String {
    let ancestry = search.summary.profile.tree.ancestry(path);
    let names = ancestry.map(|call| search.region(call).short_name.as_str());
    let mut names: Vec<_> = names.take(INNER_CALLS + 1).collect();
    if let Some(outermost) = names.get_mut(INNER_CALLS) {
        *outermost = "...";
    }
    names.reverse();
    match names.len() {
        1 => String::new(),
        _ => format!(" ({})", names.join(" > ")),
    }
}
