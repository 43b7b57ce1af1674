//! Threads that sleep, or wait for the system.

use rsinst_model::PathId;
use rsinst_model::StandardMetric::Comp;
use rsinst_model::code::{Code, Service};

use super::samples::{At, BRIEF, Group, may_sleep, report, service};
use crate::findings::cause::Cause;
use crate::findings::finding::Evidence;
use crate::findings::search::Search;
use crate::{heaviest, ratio, sum};

/// On a busy machine, a short wait may be counted with the time until the thread runs again.
const NOTABLE_WAITING: f64 = 0.15;

pub fn search(search: &mut Search) {
    let code = &search.summary.profile.code;
    let processes = &search.summary.profile.processes;
    let threads: usize = processes.iter().map(|process| process.threads.len()).sum();
    // To wait for one's own threads or children is no loss.
    if threads > search.threads || processes.iter().any(|it| it.is_child) {
        return;
    }
    let computes = |path: PathId| search.is_in(path, &[Comp]);
    let sleeps = code.spots.iter();
    let sleeps = sleeps.filter(|it| service(it) == Some(Service::Sleep) && computes(it.path));
    let sleeps = Group::of(sleeps, |spot| spot.usage.off);
    let waits = code.waits.iter().map(|(&path, &seconds)| (path, seconds));
    let waits =
        waits.filter(|&(path, _)| computes(path) && !search.only_forks(search.region_id(path)));
    let (in_teams, mut waits): (Vec<_>, Vec<_>) =
        waits.partition(|wait| search.summary.enclosing_parallel[wait.0.index()].is_some());
    let asleep = asleep_in_teams(search, code, sum(in_teams.iter().map(|wait| wait.1)));
    waits.extend(
        in_teams
            .iter()
            .map(|&(path, seconds)| (path, seconds * asleep)),
    );
    let unnamed = sum(waits.iter().map(|wait| wait.1));
    let (at, function) = match (sleeps.hottest(), heaviest(waits, |wait| wait.1)) {
        (Some(spot), _) if sleeps.seconds() >= unnamed => {
            (At::line(spot), spot.callee.clone().map(|(_, name)| name))
        }
        (_, Some((path, _))) => (At::region(path), None),
        _ => return,
    };
    let seconds = sleeps.seconds() + unnamed;
    if search.share(seconds) < NOTABLE_WAITING || seconds < BRIEF {
        return;
    }
    // Where the sleeper keeps other threads or ranks waiting, that finding says more.
    let of_others = search
        .found
        .iter()
        .filter(|it| !matches!(it.evidence, Evidence::Slow(_)));
    let most = of_others.map(|it| it.seconds).reduce(f64::max);
    let gain = 0.9 * most.map_or(1.0, |most| ratio(most, seconds).min(1.0));
    report(search, seconds, gain, at, Cause::Blocked(function));
}

/// The part of the teams' `waiting` that is certainly sleep. Threads that sleep at barriers cannot
/// tell their samples when they were pre-empted, so that may pass for waiting too.
fn asleep_in_teams(search: &Search, code: &Code, waiting: f64) -> f64 {
    let processes = search.summary.profile.processes.iter();
    let queued: Option<f64> = processes.map(|it| it.resources.placement.queued).sum();
    let running = code.spots.iter().filter(|it| !may_sleep(it));
    let placed = sum(running.map(|it| it.usage.off));
    queued.map_or(0.0, |queued| {
        ratio(waiting - (queued - placed).max(0.0), waiting).max(0.0)
    })
}
