//! Ranks and threads that lose time by the processors on which they run.

use std::collections::BTreeMap;

use rsinst_model::StandardMetric::Comp;
use rsinst_model::code::Code;
use rsinst_model::placement::HostUse;
use rsinst_model::{Location, PathId};

use super::samples::{At, BRIEF, Group, may_sleep, report};
use crate::crowding::{Bindings, processors};
use crate::findings::cause::{Cause, Misplacement, Parallelism};
use crate::findings::finding::{Evidence, Finding};
use crate::findings::search::{Search, UNEVEN};
use crate::{Summary, heaviest, ratio, sum};

/// Fewer moves may be those of the start.
const MANY_MOVES: u64 = 10;
/// Two groups of threads differ as a whole if their means lie so many deviations apart. Work that
/// grows evenly from thread to thread makes 4 at most.
const APART: f64 = 6.0;
/// So much of an allocation may be left over,
const SPARE: f64 = 0.25;
/// or all of it for so many seconds.
const SHORT_RUN: f64 = 1.0;

/// What a rule has found: thread time, the part of it that could be won, and why.
type Loss = (f64, f64, Misplacement);

/// The run's part in the life of one host.
struct Host<'a> {
    bindings: Bindings<'a>,
    /// As its longest-lived process saw it, but with what all have used.
    load: Option<HostUse>,
    moves: u64,
    displaced: f64,
}

pub fn search(search: &mut Search) {
    let (summary, code) = (search.summary, &search.summary.profile.code);
    let running = code.spots.iter().filter(|it| !may_sleep(it));
    let running = Group::of(running, |it| it.usage.time());
    let computing = search.paths().filter(|&path| search.is_in(path, &[Comp]));
    let Some(path) = heaviest(computing, |path| search.time(path)).filter(|_| search.threads > 1)
    else {
        return;
    };
    let at = running.hottest().map(|spot| At::loop_or_line(code, spot));
    let at = at.unwrap_or(At::region(path));
    let hosts = hosts(summary);
    // Moves and the host's load are known only for the whole run.
    let is_whole = summary.profile.run.focus.is_none();
    // Samples miss what threads lose before and after their sleep at a barrier.
    let queued = summary.profile.queued();
    let displaced = sum(running.spots().map(|it| it.usage.off)).max(queued);
    let at_barriers = search
        .found
        .iter()
        .filter(|it| is_for_want_of_processors(it));
    let displaced = displaced + sum(at_barriers.map(|it| it.seconds));
    let losses = match crowded(summary, code, &hosts, displaced) {
        None if is_whole => vec![moving(&hosts), straddling(search), unused(search, &hosts)],
        crowded => vec![crowded],
    };
    let teams = summary.processes().map(|(_, all)| summary.team_size(all));
    let parallelism = Parallelism {
        has_ranks: summary.profile.ranks().len() > 1,
        team: teams.max().unwrap_or(1),
    };
    for (seconds, gain, misplacement) in losses.into_iter().flatten() {
        let cause = Cause::Placement(misplacement.clone(), parallelism);
        if report(search, seconds, gain, at, cause) {
            search.found.retain(|it| match misplacement {
                Misplacement::Crowded { .. } => !is_for_want_of_processors(it),
                Misplacement::Straddling { .. } => {
                    !is_of_imbalance(it, parallelism) || it.seconds > UNEVEN * seconds
                }
                _ => true,
            });
        }
    }
}

/// Threads that take turns wait for one another at barriers, however even their work.
fn is_for_want_of_processors(finding: &Finding) -> bool {
    matches!(
        finding.evidence,
        Evidence::MovingImbalance | Evidence::ManyBarriers { busiest: None, .. }
    )
}

fn is_of_imbalance(finding: &Finding, parallelism: Parallelism) -> bool {
    match finding.evidence {
        Evidence::UnevenWork(_) | Evidence::UnevenConstructs { .. } => true,
        Evidence::SlowRank { .. } => parallelism.team == 1,
        _ => false,
    }
}

fn hosts<'a>(summary: &Summary<'a>) -> BTreeMap<&'a str, Host<'a>> {
    let hosts = Bindings::all(summary).into_iter().map(|(name, bindings)| {
        let host = Host {
            bindings,
            load: None,
            moves: 0,
            displaced: 0.0,
        };
        (name, host)
    });
    let mut hosts = BTreeMap::from_iter(hosts);
    for process in &summary.profile.processes {
        let Some(host) = hosts.get_mut(process.host.as_str()) else {
            continue;
        };
        let placement = &process.resources.placement;
        for travel in &placement.travels {
            let cpus = process.threads.get(travel.thread).map(|it| &it.cpus);
            // A thread that was bound has moved at the program's wish.
            if cpus.and_then(|cpus| processors(cpus)) > Some(1) {
                host.moves += travel.moves;
                host.displaced += travel.displaced;
            }
        }
        if let Some(own) = placement.host {
            let known = host.load.unwrap_or_default();
            host.load = Some(HostUse {
                used: known.used + own.used,
                ..if own.seconds > known.seconds {
                    own
                } else {
                    known
                }
            });
        }
    }
    hosts
}

/// Threads that have all of a host's processors between them have none to gain.
fn crowded(
    summary: &Summary,
    code: &Code,
    hosts: &BTreeMap<&str, Host>,
    displaced: f64,
) -> Option<Loss> {
    let crowds = hosts.iter().filter_map(|(name, host)| {
        let crowd = host.bindings.worst_crowd(name)?;
        let (threads, used) = (host.bindings.threads(), host.bindings.processors());
        let now = used.min(threads - crowd.excess());
        let possible = threads.min(code.host_processors);
        (possible > now).then(|| (crowd, 1.0 - now as f64 / possible as f64))
    });
    let (crowd, part) = heaviest(crowds, |(_, part)| part)?;
    let misplacement = Misplacement::Crowded {
        threads: crowd.threads,
        cpus: crowd.cpus.into(),
    };
    let seconds = displaced.min(summary.overall.total() * part);
    Some((seconds, 1.0, misplacement))
}

/// Binding cannot win back what other programs have taken, nor make up for too few processors.
fn moving(hosts: &BTreeMap<&str, Host>) -> Option<Loss> {
    let (mut moves, mut seconds) = (0, 0.0);
    for (name, host) in hosts {
        let has_room = host.bindings.worst_crowd(name).is_none();
        if let Some(load) = host.load.filter(|_| has_room) {
            let of_others = f64::from(load.processors) * load.seconds - load.idle - load.used;
            seconds += (host.displaced - of_others.max(0.0)).clamp(0.0, load.idle);
            moves += host.moves;
        }
    }
    (moves >= MANY_MOVES && seconds > BRIEF).then_some((
        seconds,
        1.0,
        Misplacement::Moving { moves },
    ))
}

/// A thread's computing, without what its team cannot share.
fn work(search: &Search, thread: &Location) -> f64 {
    let has_teams = search.threads > search.summary.profile.processes.len();
    let is_shared =
        |path: PathId| !has_teams || search.summary.enclosing_parallel[path.index()].is_some();
    let cells = thread.cells.iter();
    let cells = cells.filter(|cell| is_shared(cell.path) && search.is_in(cell.path, &[Comp]));
    sum(cells.map(|cell| cell.time))
}

/// Their mean and its deviation, if there are several.
fn spread(times: &[f64]) -> Option<(f64, f64)> {
    let count = times.len() as f64;
    let mean = sum(times.iter().copied()) / count;
    let variance = sum(times.iter().map(|time| (time - mean).powi(2))) / count;
    (times.len() > 1).then(|| (mean, variance.sqrt()))
}

/// Compares the threads that ran on another NUMA node than their process began on with the rest:
/// within each team or, without teams, among the ranks.
fn straddling(search: &Search) -> Option<Loss> {
    let summary = search.summary;
    // The work of those at home, and of those away.
    let mut groups = BTreeMap::<Option<usize>, [Vec<f64>; 2]>::new();
    for (process, locations) in summary.processes().filter(|it| !it.0.is_child) {
        let team = (summary.team_size(locations.clone()) > 1).then_some(locations.start);
        let travels = process.resources.placement.travels.iter();
        let away = BTreeMap::from_iter(travels.map(|it| (it.thread, it.away)));
        for ((index, thread), location) in process.threads.iter().enumerate().zip(locations) {
            if index == 0 || summary.idle.opens_seat(index, location) {
                let is_away = away.get(&index).is_some_and(|&it| it > thread.time() / 2.0);
                groups.entry(team).or_default()[usize::from(is_away)].push(work(search, thread));
            }
        }
    }
    let (mut seconds, mut threads, mut slow, mut usual) = (0.0, 0, 0.0, 0.0);
    for [home, away] in groups.values() {
        if let (Some(near), Some(far)) = (spread(home), spread(away))
            && far.0 >= UNEVEN * near.0
            && far.0 - near.0 > APART * near.1.max(far.1)
        {
            seconds += (far.0 - near.0) * (home.len() + away.len()) as f64;
            threads += away.len();
            (slow, usual) = (slow + far.0, usual + near.0);
        }
    }
    let factor = ratio(slow, usual);
    (factor > 0.0).then_some((seconds, 1.0, Misplacement::Straddling { threads, factor }))
}

/// Counts whole cores, since their further hardware threads often gain nothing. A core is unused
/// only if the host had one idle: the job may run other programs too.
fn unused(search: &Search, hosts: &BTreeMap<&str, Host>) -> Option<Loss> {
    let (mut allocated, mut spare) = (0, 0);
    for host in hosts.values() {
        let load = (host.load).filter(|it| it.allocated > 0 && it.seconds >= SHORT_RUN)?;
        let cores = |processors| u64::from(processors / load.processors_per_core.max(1));
        let own = cores(load.allocated.min(load.processors));
        let busy = f64::from(load.processors) - load.idle / load.seconds;
        let idle = cores(load.processors).saturating_sub(busy.round() as u64);
        let taken = (host.bindings.threads()).max((load.used / load.seconds).round() as u64);
        allocated += own;
        spare += own.saturating_sub(taken).min(idle);
    }
    let part = ratio(spare as f64, allocated as f64);
    let locations = search.summary.profile.locations();
    let seconds = sum(locations.map(|thread| work(search, thread)));
    let used = allocated - spare;
    (part > SPARE && search.share(seconds) > 0.5).then_some((
        seconds,
        part / 2.0,
        Misplacement::Unused { used, allocated },
    ))
}
