//! Computation that is spread unevenly over the ranks, for which the others wait in MPI.
//!
//! Probes time a region with its unprobed callees exactly, whereas samples divide that time with
//! some error. So the rule judges the former, and frames only where no probe lies above them.

use rsinst_model::StandardMetric::Comp;
use rsinst_model::{OFF_THE_PROCESSOR, PathId, RegionId};

use crate::findings::finding::Evidence;
use crate::findings::search::{Search, UNEVEN};
use crate::{Spread, heaviest, sum};

/// A callee with this share of its caller's excess is worth naming.
const MOST: f64 = 0.5;

/// By how much the slowest process exceeds the mean, if that is uneven.
fn excess(spread: &Spread) -> f64 {
    match spread.over_processes() {
        Some(unevenness @ UNEVEN..) => spread.peak - spread.peak / unevenness,
        _ => 0.0,
    }
}

/// As in a task farm, where one rank hands out the work and none is slower than its peers.
fn sharers(spread: &Spread) -> Option<(usize, usize)> {
    let are_even = spread.peak * (spread.working as f64) < UNEVEN * spread.peak_sum;
    let are_some = (2..spread.processes).contains(&spread.working);
    (are_some && are_even).then_some((spread.working, spread.processes))
}

/// Returns the part of the time in the `waiting` calls that uneven computation explains.
pub fn search(search: &mut Search, waiting: &[PathId]) -> f64 {
    let (summary, profile) = (search.summary, search.summary.profile);
    let Some(longest_wait) = heaviest(waiting.iter().copied(), |path| search.cost(path)) else {
        return 0.0;
    };
    let probed = profile.probed_paths();
    let caller = |path| profile.calls.get(&path).map(|call| call.caller);
    let unit = |path: PathId| probed[path.index()].or(caller(path)).unwrap_or(path);
    let of_units = profile.sampling().map(|_| {
        let region = |path| Some(search.region_id(unit(path)).index());
        Spread::of_groups(summary, summary.regions.len(), region)
    });
    let spreads = of_units.as_deref().unwrap_or(search.spreads);

    // The time that the others wait for the slowest, with all their threads.
    let cost = |region: usize| {
        let (id, spread) = (RegionId::new(region), &spreads[region]);
        let sampling = profile
            .sampling()
            .filter(|_| summary.regions[region].visits == 0);
        let noise = sampling.map_or(0.0, |how| how.noise(spread.peak - excess(spread)));
        let is_work = search.region_is_in(id, &[Comp]) && !search.only_forks(id);
        match is_work && excess(spread) > noise {
            true => excess(spread) * search.threads as f64,
            false => 0.0,
        }
    };
    let regions = 0..spreads.len();
    let waited = sum(waiting.iter().map(|&path| search.cost(path)));
    let gain = sum(regions.clone().map(cost)).min(waited);
    let Some(worst) = heaviest(regions, cost).filter(|_| search.matters(gain)) else {
        return 0.0;
    };
    let is_within = |&path: &PathId| search.region_id(unit(path)).index() == worst;
    let within = Vec::from_iter(search.paths().filter(is_within));
    let Some(path) = heaviest(within.iter().copied(), |path| search.time(path)).map(unit) else {
        return 0.0;
    };

    let own_excess = |path| excess(&search.spreads[search.region_id(path).index()]);
    let callees = within.into_iter().filter(|&callee| {
        unit(callee) != callee
            && caller(callee).is_none()
            && search.region(callee).line > 0
            && own_excess(callee) >= MOST * excess(&spreads[worst])
    });
    let evidence = Evidence::SlowRank {
        rank: profile.processes[spreads[worst].busiest.0]
            .rank
            .unwrap_or(0),
        factor: spreads[worst].over_processes().unwrap_or(1.0),
        call: longest_wait,
        callee: heaviest(callees, |callee| search.time(callee)),
        sharers: sharers(&spreads[worst]).filter(|_| search.region(path).name != OFF_THE_PROCESSOR),
    };
    search.report(gain, path, evidence);
    gain
}
