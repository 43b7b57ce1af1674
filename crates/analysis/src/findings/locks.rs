//! Waiting for critical sections, atomic updates, ordered blocks and locks.

use rsinst_model::{PathId, RegionId};

use super::openmp::{costliest, region_id};
use super::{FindingKind, Search, heaviest};
use crate::units::{counted, seconds};
use crate::{ratio, sum};

const LOCKS: &[&str] = &[
    "omp_critical",
    "omp_lock_api",
    "omp_ordered",
    "pthread_lock_api",
];

/// A finding for each costly lock, and one for the rest together.
pub fn search(search: &mut Search) {
    let summary = search.summary;
    let mut reported = Vec::new();
    for (lock, waiting) in costliest(search, LOCKS) {
        if search.matters(waiting) {
            reported.push(region_id(search, lock));
            let rest = format!("is spent {}", contention(search, lock));
            search.report(FindingKind::LockContention, waiting, lock, &rest);
        }
    }

    let regions = summary.used_regions().map(|(id, _)| id);
    let others = regions
        .filter(|id| LOCKS.contains(&summary.categories[id.index()]) && !reported.contains(id));
    let others: Vec<_> = others.collect();
    let time = |lock: RegionId| summary.regions[lock.index()].exclusive;
    let worst = heaviest(others.iter().copied(), time);
    if let Some(lock) = worst.and_then(|worst| search.places.hottest_path(worst)) {
        let rest = format!(
            "goes into mutual exclusion in {}, most of all {}",
            counted(others.len() as u64, "place"),
            contention(search, lock),
        );
        let waiting = sum(others.into_iter().map(time));
        search.report(FindingKind::LockContention, waiting, lock, &rest);
    }
}

/// `waiting to enter the critical section at app.c:9: 20 visits of 1.00 ms each`.
fn contention(search: &Search, lock: PathId) -> String {
    let totals = &search.summary.regions[region_id(search, lock).index()];
    let verb = match search.region(lock).role.as_str() {
        "critical" | "ordered" => "waiting to enter",
        "atomic" => "contending for",
        _ => "waiting in",
    };
    format!(
        "{verb} {}: {} of {} each{}",
        search.place(lock),
        counted(totals.visits, "visit"),
        seconds(ratio(totals.exclusive, totals.visits as f64)),
        holder(search, lock).unwrap_or_default(),
    )
}

/// `; the holder most to blame is update at app.c:12, for 1.20 s`.
fn holder(search: &Search, lock: PathId) -> Option<String> {
    let profile = search.summary.profile;
    // Holders of the same family of locks, such as `pthread_mutex`.
    let family = |path| {
        search
            .region(path)
            .short_name
            .rsplit_once('_')
            .map(|name| name.0)
    };
    let is_condition = |path| search.region(path).role == "condition";
    let blames = crate::resources::blames(profile);
    let worst = blames
        .iter()
        .find(|blame| family(blame.site.path) == family(lock) || is_condition(blame.site.path));
    let worst = worst.filter(|_| search.region(lock).kind == "pthread")?;
    let function = &search.region(search.site(worst.site.path)).short_name;
    let source = match worst.site.source().as_str() {
        "" => String::new(),
        source => format!(" at {source}"),
    };
    Some(format!(
        "; the holder most to blame is {function}{source}, for {}",
        seconds(worst.time)
    ))
}
