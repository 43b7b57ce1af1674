//! Waiting inside parallel regions: at barriers and for locks.

use std::collections::BTreeSet;

use rsinst_model::{PathId, RegionId};

use super::granularity::{self, MANY, TINY_REGION};
use super::{FindingKind, MOST_FINDINGS, Search, UNEVEN, heaviest};
use crate::hierarchy::Activity;
use crate::units::{count, counted, seconds};
use crate::{Spread, ratio, sum};

/// Waiting at a barrier that uneven totals do not explain is excused up to this share of thread time.
const EXCUSED_WAITING: f64 = 0.2;

const BARRIERS: &[&str] = &["omp_ibarrier", "omp_ebarrier"];
const MOVING_IMBALANCE: &str =
    "the slowest thread changes from visit to visit, or threads share processors";

pub fn search(search: &mut Search) {
    let profile = search.summary.profile;
    if search.summary.shares.len() <= profile.processes.len() {
        return;
    }
    let mut explained = granularity::tiny_tasks(search);
    explained.extend(granularity::tiny_regions(search));
    barriers(search, &explained.into_iter().collect());
    let locks = [
        "omp_critical",
        "omp_lock_api",
        "omp_ordered",
        "pthread_lock_api",
    ];
    for (lock, waiting) in costliest(search, &locks) {
        contention(search, lock, waiting);
    }
    small_team(search);
}

/// A finding for each costly barrier outside the `explained` parallel regions, and one for the rest.
fn barriers(search: &mut Search, explained: &BTreeSet<PathId>) {
    let summary = search.summary;
    let is_open = |path: PathId| {
        summary.enclosing_parallel[path.index()].is_none_or(|team| !explained.contains(&team))
    };
    let mut reported = Vec::new();
    for (path, _) in costliest(search, BARRIERS)
        .into_iter()
        .filter(|&(path, _)| is_open(path))
    {
        let before = search.found.len();
        Barrier::new(search, path).explain(search);
        if search.found.len() > before {
            reported.push(region_id(search, path));
        }
    }

    let rest = search.paths().filter(|&path| {
        BARRIERS.contains(&search.category(path))
            && is_open(path)
            && !reported.contains(&region_id(search, path))
    });
    let rest: Vec<_> = rest.collect();
    let time = |path: PathId| summary.paths[path.index()].exclusive;
    let locking = summary.total("omp_critical")
        + summary.total("omp_lock_api")
        + summary.total("omp_ordered");
    let gain = sum(rest.iter().map(|&path| time(path))) - locking;
    let places: BTreeSet<_> = rest.iter().map(|&path| region_id(search, path)).collect();
    let notable = places.len() > 1 && search.share(gain) >= EXCUSED_WAITING;
    if let Some(worst) = heaviest(rest, time).filter(|_| notable) {
        Barrier::new(search, worst).stand_for_all(search, places.len(), gain);
    }
}

/// The few regions of some categories that take the most time: the hottest path and time of each.
fn costliest(search: &Search, categories: &[&str]) -> Vec<(PathId, f64)> {
    let summary = search.summary;
    let regions = summary.used_regions();
    let regions = regions.filter(|(id, _)| categories.contains(&summary.categories[id.index()]));
    let mut found: Vec<_> = regions
        .filter_map(|(id, totals)| Some((search.places.hottest_path(id)?, totals.exclusive)))
        .filter(|&(_, time)| search.matters(2.0 * time))
        .collect();
    found.sort_by(|a, b| b.1.total_cmp(&a.1));
    found.truncate(MOST_FINDINGS);
    found
}

fn region_id(search: &Search, path: PathId) -> RegionId {
    search.summary.profile.tree[path].region
}

fn contention(search: &mut Search, lock: PathId, waiting: f64) {
    let visits = search.summary.regions[region_id(search, lock).index()].visits;
    let verb = match search.region(lock).role.as_str() {
        "critical" | "ordered" => "waiting to enter",
        "atomic" => "contending for",
        _ => "waiting in",
    };
    let rest = format!(
        "is spent {verb} {}: {} of {} each",
        search.place(lock),
        counted(visits, "visit"),
        seconds(ratio(waiting, visits as f64)),
    );
    search.report(FindingKind::LockContention, waiting, lock, &rest);
}

/// A parallel region that runs long with fewer threads than others do.
fn small_team(search: &mut Search) {
    let summary = search.summary;
    let idle = |path: PathId| summary.idle.by_path[path.index()];
    let long = search.paths().filter(|&path| {
        let totals = &summary.paths[path.index()];
        // In short regions, workers miss the time that it takes to wake them.
        search.region(path).is_parallel() && idle(path) > 1e-3 * totals.visits as f64
    });
    let Some(region) = heaviest(long, idle) else {
        return;
    };
    let threads = summary.profile.locations();
    let takers = threads
        .filter(|thread| thread.cell(region).is_some())
        .count();
    if takers < search.threads {
        let rest = format!(
            "is lost by threads that take no part in {}, which runs on {takers} of {}",
            search.place(region),
            counted(search.threads as u64, "thread"),
        );
        search.report(FindingKind::SerialSection, idle(region), region, &rest);
    }
}

/// A barrier, and the work that it waits for.
struct Barrier {
    path: PathId,
    /// The construct that an implicit barrier ends, or the one around an explicit barrier.
    construct: PathId,
    visits: u64,
    waiting: f64,
    /// Waiting for locks, by which threads reach the barrier at different times.
    locking: f64,
    work: f64,
    spread: Spread,
}

impl Barrier {
    fn new(search: &Search, path: PathId) -> Self {
        let summary = search.summary;
        let tree = &summary.profile.tree;
        let barrier = search.region(path);
        let team = summary.enclosing_parallel[path.index()];
        let is_own = |other: PathId| {
            let other = search.region(other);
            let same_lines = other.line == barrier.line || other.end_line == barrier.line;
            let ends_there = other.kind == "omp" && other.file == barrier.file && same_lines;
            ends_there && other.role != barrier.role && barrier.role != "barrier"
        };
        let parent = tree[path].parent;
        let sibling = search
            .paths()
            .find(|&p| tree[p].parent == parent && is_own(p));
        // The loop of a combined directive stands beside the barrier, under the parallel region.
        let own = match parent.filter(|&parent| is_own(parent)) {
            Some(parent) if !search.region(parent).is_parallel() => Some(parent),
            parent => sibling.or(parent),
        };
        let construct = own.or(team).unwrap_or(path);

        // Tasks hang under their parallel region, whichever construct made them.
        let is_task = |p: PathId| tree[p].parent == team && search.region(p).role == "task";
        let scope = match team {
            Some(team) if search.paths().any(is_task) => team,
            _ => construct,
        };
        let mut within: Vec<bool> = Vec::with_capacity(tree.len());
        for (_, node) in tree.iter() {
            let below = node.parent.is_some_and(|parent| within[parent.index()]);
            within.push(below || node.region == tree[scope].region);
        }
        let is_work =
            |p: PathId| within[p.index()] && summary.activities[p.index()] != Activity::OpenMp;
        let is_lock = |p: PathId| {
            let category = search.category(p);
            within[p.index()] && matches!(category, "omp_critical" | "omp_lock_api" | "omp_ordered")
        };
        let time = |p: PathId| summary.paths[p.index()].exclusive;
        let totals = &summary.regions[tree[path].region.index()];
        Self {
            path,
            construct,
            visits: totals.visits,
            waiting: totals.exclusive,
            locking: sum(search.paths().filter(|&p| is_lock(p)).map(time)),
            work: sum(search.paths().filter(|&p| is_work(p)).map(time)),
            spread: Spread::of_groups(summary, 1, |p| is_work(p).then_some(0))[0],
        }
    }

    fn explain(&self, search: &mut Search) {
        let Some(unevenness) = self.spread.over_threads() else {
            return;
        };
        let (site, at) = self.site(search);
        let place = search.place(site);
        let work_per_visit = ratio(self.work, self.visits as f64);
        let explained = self.waiting.min(self.work * (unevenness - 1.0));
        let unexplained = self.waiting - explained - self.locking;
        let (kind, gain, rest) = if self.visits >= MANY && work_per_visit < TINY_REGION {
            let rest = format!(
                "goes into synchronising threads {at} {place}, which has only {} of work in \
                 each of its {} visits",
                seconds(work_per_visit),
                count(self.visits),
            );
            (FindingKind::TinyParallelRegions, self.waiting, rest)
        } else if search.region(self.construct).role == "single" && unevenness >= UNEVEN {
            let rest = format!("is spent waiting while one thread runs {place}");
            (FindingKind::SerialSection, self.waiting, rest)
        } else if search.share(unexplained) >= EXCUSED_WAITING && unexplained > explained {
            let rest = format!(
                "is spent waiting {at} {place}, more than the threads' totals of work explain: \
                 {MOVING_IMBALANCE}"
            );
            (FindingKind::ThreadImbalance, explained + unexplained, rest)
        } else if unevenness >= UNEVEN {
            let rest = format!(
                "is spent waiting {at} {place}; {} works {unevenness:.1} times the mean",
                self.busiest(search),
            );
            (FindingKind::ThreadImbalance, explained, rest)
        } else {
            return;
        };
        search.report(kind, gain, site, &rest);
    }

    /// Reports the waiting at many barriers, of which this is the costliest.
    fn stand_for_all(&self, search: &mut Search, barriers: usize, gain: f64) {
        let (site, at) = self.site(search);
        let evidence = match self.spread.over_threads() {
            Some(unevenness) if unevenness >= UNEVEN => {
                format!(
                    "{} works {unevenness:.1} times the mean",
                    self.busiest(search)
                )
            }
            _ => format!("the threads' totals are even: {MOVING_IMBALANCE}"),
        };
        let rest = format!(
            "is spent waiting at {}, most of all {at} {}, where {evidence}",
            counted(barriers as u64, "barrier"),
            search.place(site),
        );
        search.report(FindingKind::ThreadImbalance, gain, site, &rest);
    }

    /// The place to name, and the words that lead to it.
    fn site(&self, search: &Search) -> (PathId, &'static str) {
        match search.region(self.path).role.as_str() {
            "barrier" => (self.path, "at"),
            _ => (self.construct, "at the end of"),
        }
    }

    fn busiest(&self, search: &Search) -> String {
        let (process, thread) = self.spread.busiest;
        let processes = &search.summary.profile.processes;
        if processes.len() > 1 {
            return "the busiest thread of a process".into();
        }
        let number = processes[process].threads[thread].omp_thread;
        format!("thread {}", number.unwrap_or(thread as u32))
    }
}
