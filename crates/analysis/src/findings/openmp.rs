//! Waiting inside parallel regions: at barriers, and for the threads that have work.

use std::collections::BTreeSet;

use rsinst_model::{PathId, RegionId};

use super::granularity::{self, MANY, TINY_REGION};
use super::{FindingKind, MOST_FINDINGS, Search, UNEVEN, heaviest, locks, shares_work};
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
    locks::search(search);
    small_team(search);
}

/// A finding for each costly barrier outside the `explained` parallel regions, and one for the rest.
fn barriers(search: &mut Search, explained: &BTreeSet<PathId>) {
    let summary = search.summary;
    let is_open = |path: PathId| {
        summary.enclosing_parallel[path.index()].is_none_or(|team| !explained.contains(&team))
    };
    let (mut reported, mut blamed) = (Vec::new(), Vec::new());
    for (path, _) in costliest(search, BARRIERS)
        .into_iter()
        .filter(|&(path, _)| is_open(path))
    {
        let before = search.found.len();
        let barrier = Barrier::new(search, path);
        barrier.explain(search);
        if search.found.len() > before {
            blamed.push(region_id(search, barrier.construct));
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
    let Some(worst) = heaviest(rest, time).filter(|_| places.len() > 1) else {
        return;
    };
    if search.share(gain) >= EXCUSED_WAITING {
        Barrier::new(search, worst).stand_for_all(search, places.len(), gain);
    } else if search.matters(gain) {
        blamed.extend(explained.iter().map(|&team| region_id(search, team)));
        uneven_constructs(search, &blamed, gain);
    }
}

/// The part of some `waiting` that uneven work explains, in all constructs but the `blamed` together.
fn uneven_constructs(search: &mut Search, blamed: &[RegionId], waiting: f64) {
    let summary = search.summary;
    let blamed: BTreeSet<_> = blamed.iter().collect();
    // For each call path, whether it is left out, and the innermost construct that shares out its work.
    let mut places: Vec<(bool, Option<RegionId>)> = Vec::new();
    for (id, path) in summary.profile.tree.iter() {
        let (left_out, outer) = path.parent.map_or((false, None), |p| places[p.index()]);
        let region = search.region(id);
        let is_construct = region.is_parallel() || shares_work(region);
        places.push((
            left_out || blamed.contains(&path.region),
            is_construct.then_some(path.region).or(outer),
        ));
    }
    let spreads = Spread::of_groups(summary, summary.regions.len(), |path| {
        let (left_out, construct) = places[path.index()];
        let is_work = !left_out && summary.activities[path.index()] != Activity::OpenMp;
        let construct = construct.filter(|&construct| is_work && !search.only_forks(construct));
        construct.map(RegionId::index)
    });
    let team_size = ratio(
        search.threads as f64,
        summary.profile.processes.len() as f64,
    );
    let is_tiny = |region: usize| {
        spreads[region].mean_sum * team_size < TINY_REGION * summary.regions[region].visits as f64
    };
    let excess = |region: usize| match spreads[region].over_threads() {
        // In a short construct, the time to wake the workers looks like work of the master.
        Some(UNEVEN..) if !is_tiny(region) => {
            (spreads[region].peak_sum - spreads[region].mean_sum) * team_size
        }
        _ => 0.0,
    };
    let uneven: Vec<_> = (0..spreads.len()).filter(|&r| excess(r) > 0.0).collect();
    let worst = heaviest(uneven.iter().copied(), excess).filter(|_| uneven.len() > 1);
    let Some(path) = worst.and_then(|worst| search.places.hottest_path(RegionId::new(worst)))
    else {
        return;
    };
    let rest = format!(
        "is spent waiting for uneven work in {}, most of all in {}, where {}",
        counted(uneven.len() as u64, "construct"),
        search.place(path),
        busiest(search, &spreads[region_id(search, path).index()]),
    );
    let gain = waiting.min(sum(uneven.into_iter().map(excess)));
    search.report(FindingKind::ThreadImbalance, gain, path, &rest);
}

/// `thread 0 works 2.9 times the mean`.
fn busiest(search: &Search, spread: &Spread) -> String {
    let (process, thread) = spread.busiest;
    let who = match &search.summary.profile.processes[..] {
        [_, _, ..] => "the busiest thread of a process".into(),
        processes => {
            let number = processes[process].threads[thread].omp_thread;
            format!("thread {}", number.unwrap_or(thread as u32))
        }
    };
    let unevenness = spread.over_threads().unwrap_or(1.0);
    format!("{who} works {unevenness:.1} times the mean")
}

/// The few regions of some categories that take the most time: the hottest path and time of each.
pub fn costliest(search: &Search, categories: &[&str]) -> Vec<(PathId, f64)> {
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

pub fn region_id(search: &Search, path: PathId) -> RegionId {
    search.summary.profile.tree[path].region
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
                "is spent waiting {at} {place}; {}",
                busiest(search, &self.spread),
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
            Some(UNEVEN..) => busiest(search, &self.spread),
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
}
