//! Waiting inside parallel regions: at barriers and for locks.

use rsinst_model::{PathId, RegionId};

use super::granularity::{self, MANY, TINY_REGION};
use super::{FindingKind, MOST_FINDINGS, Search, UNEVEN, heaviest};
use crate::hierarchy::Activity;
use crate::units::{count, counted, seconds};
use crate::{Spread, ratio, sum};

/// Waiting at a barrier that uneven totals do not explain is excused up to this share of thread time.
const EXCUSED_WAITING: f64 = 0.2;

pub fn search(search: &mut Search) {
    let profile = search.summary.profile;
    if search.summary.shares.len() <= profile.processes.len() {
        return;
    }
    let mut explained = granularity::tiny_tasks(search);
    explained.extend(granularity::tiny_regions(search));
    for (barrier, _) in costliest(search, &["omp_ibarrier", "omp_ebarrier"]) {
        let team = search.summary.enclosing_parallel[barrier.index()];
        if team.is_none_or(|team| !explained.contains(&team)) {
            Barrier::new(search, barrier).explain(search);
        }
    }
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
        let explicit = search.region(self.path).role == "barrier";
        let site = if explicit { self.path } else { self.construct };
        let place = search.place(site);
        let at = if explicit { "at" } else { "at the end of" };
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
                "is spent waiting {at} {place}, more than the threads' totals of work explain: the \
                 slowest thread changes from visit to visit, or threads share processors"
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
