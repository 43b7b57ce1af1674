//! Work that is cut too finely: tiny parallel regions, tasks and chunks of loops.

use std::collections::BTreeMap;

use rsinst_model::StandardMetric::{OmpIbarrier, OmpTime};
use rsinst_model::{PathId, Role};

use crate::findings::finding::Evidence;
use crate::findings::search::{MANY, Search, calls};
use crate::{heaviest, sum};

/// With less work than this, in seconds for each thread, forking and joining cost as much.
pub const TINY_REGION: f64 = 25e-6;
/// Likewise for creating and scheduling a task.
const TINY_TASK: f64 = 10e-6;
/// The most that is put down to managing one task, and the least: that much may hide in the time of
/// the task that creates it.
const TASK_COST: (f64, f64) = (0.2e-6, 20e-6);

/// All tiny parallel regions make one finding. Returns them, if it does explain their waiting.
pub fn tiny_regions(search: &mut Search) -> Vec<PathId> {
    let summary = search.summary;
    // For each outermost parallel region: its work, and the time to wake and join its threads.
    let mut teams = BTreeMap::<PathId, (f64, f64)>::new();
    for path in search.paths() {
        let Some(team) = summary.enclosing_parallel[path.index()] else {
            continue;
        };
        let (work, overhead) = teams.entry(team).or_default();
        let time = search.time(path);
        *overhead += summary.idle.by_path[path.index()];
        if search.only_forks(search.region_id(path)) || search.is_in(path, &[OmpIbarrier]) {
            *overhead += time;
        } else if !search.is_in(path, &[OmpTime]) {
            *work += time;
        }
    }
    teams.retain(|&team, &mut (work, _)| work < TINY_REGION * search.visits(team));
    let number = sum(teams.keys().map(|&team| search.visits(team)));
    let gain = sum(teams.values().map(|team| team.1));
    let worst = heaviest(teams.keys().copied(), |team| teams[&team].1);
    let Some(worst) = worst.filter(|_| number >= MANY as f64 && search.matters(gain)) else {
        return Vec::new();
    };
    let evidence = Evidence::TinyRegions {
        regions: teams.len(),
        visits: number as u64,
        work: sum(teams.values().map(|team| team.0)) / number,
    };
    search.report(gain, worst, evidence);
    teams.into_keys().collect()
}

/// Returns the parallel regions whose waiting tiny tasks explain.
pub fn tiny_tasks(search: &mut Search) -> Vec<PathId> {
    let summary = search.summary;
    let mut teams = BTreeMap::<PathId, Vec<PathId>>::new();
    for path in search.paths() {
        let is_task = search.region(path).role == Role::Task && summary.outermost[path.index()];
        if let Some(team) = summary.enclosing_parallel[path.index()].filter(|_| is_task) {
            teams.entry(team).or_default().push(path);
        }
    }
    let mut explained = Vec::new();
    for (team, tasks) in teams {
        let visits = |task: PathId| search.visits(task);
        let time = |task: PathId| summary.paths[task.index()].inclusive;
        let tiny = || {
            tasks
                .iter()
                .copied()
                .filter(|&t| time(t) < TINY_TASK * visits(t))
        };
        let (number, work) = (sum(tiny().map(visits)), sum(tiny().map(time)));
        let outside_tasks = time(team) - sum(tasks.iter().map(|&task| time(task)));
        let gain = (outside_tasks + work.min(number * TASK_COST.0)).min(number * TASK_COST.1);
        if let Some(task) = heaviest(tiny(), visits).filter(|_| number >= MANY as f64)
            && let tasks = calls(visits(task) as u64, time(task), 0.0)
            && search.report(gain, task, Evidence::TinyTasks(tasks))
        {
            explained.push(team);
        }
    }
    explained
}

/// Samples find the library handing out the steps of a loop.
pub fn tiny_chunks(search: &mut Search) {
    let summary = search.summary;
    let hands_out = |&path: &PathId| {
        let name = &search.region(path).name;
        let is_dynamic = name.contains("dynamic") || name.contains("guided");
        name.starts_with("__kmpc_dispatch_next") || name.starts_with("GOMP_loop_") && is_dynamic
    };
    let mut loops = BTreeMap::<PathId, f64>::new();
    for path in search.paths().filter(hands_out) {
        let caller = summary.profile.tree[path].parent;
        if let Some(caller) = caller.filter(|&it| search.region(it).role == Role::Loop) {
            *loops.entry(caller).or_default() += summary.paths[path.index()].inclusive;
        }
    }
    let noise = |time| {
        summary
            .profile
            .sampling()
            .map_or(0.0, |how| how.noise(time))
    };
    if let Some((&worst, &time)) = heaviest(&loops, |(_, &time)| time)
        && time > noise(time)
    {
        search.report(time, worst, Evidence::TinyChunks);
    }
}
