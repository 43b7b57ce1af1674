//! Waiting inside parallel regions: at barriers, and for the threads that have work.

use std::collections::BTreeSet;

use rsinst_model::StandardMetric::{OmpBarrier, OmpTime};
use rsinst_model::{Kind, PathId, RegionId, Role};

use super::granularity::{self, TINY_REGION};
use super::locks;
use crate::findings::finding::{Busiest, Evidence};
use crate::findings::search::{MANY, Search, UNEVEN, shares_work};
use crate::{Spread, heaviest, ratio, sum};

/// Waiting at a barrier that uneven totals do not explain is excused up to this share of thread time.
const EXCUSED_WAITING: f64 = 0.2;

pub fn search(search: &mut Search) {
    let profile = search.summary.profile;
    if search.summary.shares.len() <= profile.processes.len() {
        return;
    }
    let mut explained = granularity::tiny_tasks(search);
    explained.extend(granularity::tiny_regions(search));
    barriers(search, &explained.into_iter().collect());
    granularity::tiny_chunks(search);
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
    for (path, _) in search.costliest(&[OmpBarrier]) {
        if is_open(path)
            && let barrier = Barrier::new(search, path)
            && let Some((gain, evidence)) = barrier.cause(search)
            && search.report(gain, barrier.site(search), evidence)
        {
            blamed.push(search.region_id(barrier.construct));
            reported.push(search.region_id(path));
        }
    }

    let mut rest = search.paths_in(&[OmpBarrier]);
    rest.retain(|&path| is_open(path) && !reported.contains(&search.region_id(path)));
    let time = |path| search.time(path);
    let locking = sum(locks::OF_OPENMP.map(|metric| summary.total(metric)));
    let gain = sum(rest.iter().copied().map(time)) - locking;
    let places: BTreeSet<_> = rest.iter().map(|&path| search.region_id(path)).collect();
    let Some(worst) = heaviest(rest, time).filter(|_| places.len() > 1) else {
        return;
    };
    if search.share(gain) >= EXCUSED_WAITING {
        let worst = Barrier::new(search, worst);
        let busiest = Some(busiest(search, &worst.spread));
        let evidence = Evidence::ManyBarriers {
            barriers: places.len(),
            busiest: busiest.filter(|busiest| busiest.factor >= UNEVEN),
        };
        search.report(gain, worst.site(search), evidence);
    } else if search.matters(gain) {
        blamed.extend(explained.iter().map(|&team| search.region_id(team)));
        uneven_constructs(search, &blamed, gain);
    }
}

/// The part of some `waiting` that uneven work explains, in all constructs but the `blamed` together.
fn uneven_constructs(search: &mut Search, blamed: &[RegionId], waiting: f64) {
    let summary = search.summary;
    let blamed: BTreeSet<_> = blamed.iter().collect();
    // For each call path, whether it is left out, and the innermost construct that shares out its work.
    let places = summary.profile.tree.top_down(|path, above| {
        let (left_out, outer) = above.unwrap_or((false, None));
        let (id, region) = (search.region_id(path), search.region(path));
        let own = (region.is_parallel() || shares_work(region)).then_some(id);
        (left_out || blamed.contains(&id), own.or(outer))
    });
    let spreads = Spread::of_groups(summary, summary.regions.len(), |path| {
        let (left_out, construct) = places[path.index()];
        let is_work = !left_out && !search.is_in(path, &[OmpTime]);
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
    let evidence = Evidence::UnevenConstructs {
        constructs: uneven.len(),
        busiest: busiest(search, &spreads[search.region_id(path).index()]),
    };
    let gain = waiting.min(sum(uneven.into_iter().map(excess)));
    search.report(gain, path, evidence);
}

fn busiest(search: &Search, spread: &Spread) -> Busiest {
    let (_, index) = spread.busiest;
    Busiest {
        thread: match &search.summary.profile.processes[..] {
            [only] => Some(only.threads[index].omp_thread.unwrap_or(index as u32)),
            _ => None,
        },
        factor: spread.over_threads().unwrap_or(1.0),
    }
}

/// A parallel region that runs long with fewer threads than others do.
fn small_team(search: &mut Search) {
    let summary = search.summary;
    let idle = |path: PathId| summary.idle.by_path[path.index()];
    // In short regions, workers miss the time that it takes to wake them.
    let is_long = |&p: &PathId| search.region(p).is_parallel() && idle(p) > 1e-3 * search.visits(p);
    let long = search.paths().filter(is_long);
    let Some(region) = heaviest(long, idle) else {
        return;
    };
    let all = summary.profile.locations();
    let (takers, threads) = (all.filter_map(|t| t.cell(region)).count(), search.threads);
    if takers < threads {
        search.report(
            idle(region),
            region,
            Evidence::SmallTeam { takers, threads },
        );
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
            let ends_there = other.kind == Kind::Omp && other.file == barrier.file && same_lines;
            ends_there && other.role != barrier.role && barrier.role != Role::Barrier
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
        let is_task = |p: PathId| tree[p].parent == team && search.region(p).role == Role::Task;
        let scope = match team {
            Some(team) if search.paths().any(is_task) => team,
            _ => construct,
        };
        let within = tree.within(|path| tree[path].region == tree[scope].region);
        let is_work = |p: PathId| within[p.index()] && !search.is_in(p, &[OmpTime]);
        let is_lock = |p: PathId| within[p.index()] && search.is_in(p, &locks::OF_OPENMP);
        let time = |path| search.time(path);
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

    /// The waiting that has a cause, and that cause.
    fn cause(&self, search: &Search) -> Option<(f64, Evidence)> {
        let unevenness = self.spread.over_threads()?;
        let (visits, work) = (self.visits, ratio(self.work, self.visits as f64));
        let explained = self.waiting.min(self.work * (unevenness - 1.0));
        let unexplained = self.waiting - explained - self.locking;
        if visits >= MANY && work < TINY_REGION {
            Some((self.waiting, Evidence::TinyStretches { visits, work }))
        } else if search.region(self.construct).role == Role::Single && unevenness >= UNEVEN {
            Some((self.waiting, Evidence::SingleBlock))
        } else if search.share(unexplained) >= EXCUSED_WAITING && unexplained > explained {
            Some((explained + unexplained, Evidence::MovingImbalance))
        } else {
            let evidence = Evidence::UnevenWork(busiest(search, &self.spread));
            (unevenness >= UNEVEN).then_some((explained, evidence))
        }
    }

    /// The call path to name.
    fn site(&self, search: &Search) -> PathId {
        match search.region(self.path).role {
            Role::Barrier => self.path,
            _ => self.construct,
        }
    }
}
