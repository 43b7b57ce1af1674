//! Threads that are off their processors: asleep, or displaced by one another.

use rsinst_model::PathId;
use rsinst_model::StandardMetric::Comp;
use rsinst_model::code::{Code, Service};

use super::samples::{At, BRIEF, Group, may_sleep, report, service};
use crate::findings::cause::Cause;
use crate::findings::finding::Evidence;
use crate::findings::search::{Search, heaviest};
use crate::{ratio, sum, worst_crowd};

/// On a busy machine, a short wait may be counted with the time until the thread runs again.
const NOTABLE_WAITING: f64 = 0.15;

pub fn search(search: &mut Search) {
    let code = &search.summary.profile.code;
    blocked(search, code);
    shared_processors(search, code);
}

fn blocked(search: &mut Search, code: &Code) {
    let processes = &search.summary.profile.processes;
    let threads: usize = processes.iter().map(|process| process.threads.len()).sum();
    // To wait for one's own threads or children is no loss.
    if threads > search.threads || processes.iter().any(|it| it.is_child) {
        return;
    }
    // In a team, what a thread waits for may be another's work, and the rules for OpenMP judge that.
    let is_alone = |path: PathId| {
        search.summary.enclosing_parallel[path.index()].is_none() && search.is_in(path, &[Comp])
    };
    let sleeps = code
        .spots
        .iter()
        .filter(|it| service(it) == Some(Service::Sleep) && is_alone(it.path));
    let sleeps = Group::of(sleeps, |spot| spot.usage.off);
    let waits = code.waits.iter().map(|(&path, &seconds)| (path, seconds));
    let waits = Vec::from_iter(waits.filter(|wait| is_alone(wait.0)));
    let unnamed = sum(waits.iter().map(|wait| wait.1));
    let (at, function) = match (sleeps.hottest(), heaviest(waits, |wait| wait.1)) {
        (Some(spot), _) if sleeps.seconds() >= unnamed => {
            (At::line(spot), spot.callee.clone().map(|(_, name)| name))
        }
        (_, Some((path, _))) => (
            At {
                path,
                file: "",
                line: 0,
            },
            None,
        ),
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

/// Threads that share all of a host's processors have none to gain.
fn shared_processors(search: &mut Search, code: &Code) {
    let crowd = worst_crowd(search.summary).filter(|it| it.processors < code.host_processors);
    let displaced = Group::of(code.spots.iter().filter(|it| !may_sleep(it)), |it| {
        it.usage.off
    });
    let (Some(crowd), Some(spot)) = (crowd, displaced.hottest()) else {
        return;
    };
    let possible = crowd.threads.min(code.host_processors);
    let whole = search.summary.overall.total();
    let seconds = displaced
        .seconds()
        .min(whole * (1.0 - crowd.processors as f64 / possible as f64));
    let cause = Cause::SharedProcessors {
        threads: crowd.threads,
        cpus: crowd.cpus.into(),
        is_of_ranks: !search.summary.profile.ranks().is_empty(),
    };
    report(search, seconds, 1.0, At::loop_or_line(code, spot), cause);
}
