//! Waiting for critical sections, atomic updates, ordered blocks and locks.

use rsinst_model::StandardMetric::{self, OmpCritical, OmpLockApi, OmpOrdered, PthreadLockApi};
use rsinst_model::{Kind, PathId, RegionId, Role};

use crate::findings::finding::{Evidence, Holder};
use crate::findings::search::{Search, calls};
use crate::{heaviest, sum};

pub const OF_OPENMP: [StandardMetric; 3] = [OmpCritical, OmpLockApi, OmpOrdered];

/// A finding for each costly lock, and one for the rest together.
pub fn search(search: &mut Search) {
    let (summary, locks) = (search.summary, [&OF_OPENMP[..], &[PthreadLockApi]].concat());
    let mut reported = Vec::new();
    for (lock, waiting) in search.costliest(&locks) {
        if search.report(waiting, lock, contention(search, lock, None)) {
            reported.push(search.region_id(lock));
        }
    }

    let regions = summary.used_regions().map(|(id, _)| id);
    let others = regions.filter(|id| search.region_is_in(*id, &locks) && !reported.contains(id));
    let others: Vec<_> = others.collect();
    let time = |lock: RegionId| summary.regions[lock.index()].exclusive;
    let worst = heaviest(others.iter().copied(), time);
    if let Some(lock) = worst.and_then(|worst| search.places.hottest_path(worst)) {
        let evidence = contention(search, lock, Some(others.len()));
        search.report(sum(others.into_iter().map(time)), lock, evidence);
    }
}

fn contention(search: &Search, lock: PathId, among: Option<usize>) -> Evidence {
    let totals = &search.summary.regions[search.region_id(lock).index()];
    Evidence::Contention {
        among,
        calls: calls(totals.visits, totals.exclusive, 0.0),
        holder: holder(search, lock).filter(|_| search.region(lock).kind == Kind::Pthread),
    }
}

fn holder(search: &Search, lock: PathId) -> Option<Holder> {
    // Holders of the same family of locks, such as `pthread_mutex`.
    let family = |path| Some(search.region(path).short_name.rsplit_once('_')?.0);
    let holds = |path| family(path) == family(lock) || search.region(path).role == Role::Condition;
    let blames = crate::resources::blames(search.summary.profile);
    let worst = blames.iter().find(|blame| holds(blame.site.path))?;
    Some(Holder {
        function: search.place(worst.site.path).site,
        source: worst.site.source(),
        seconds: worst.time,
    })
}
