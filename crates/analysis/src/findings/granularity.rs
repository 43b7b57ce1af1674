//! Work that is cut too finely: tiny parallel regions and tiny tasks.

use std::collections::BTreeMap;

use rsinst_model::PathId;

use super::{FindingKind, Search, heaviest};
use crate::hierarchy::Activity;
use crate::sum;
use crate::units::{count, counted, seconds};

/// Fewer visits than this are not "many".
pub const MANY: u64 = 1000;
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
        let time = summary.paths[path.index()].exclusive;
        *overhead += summary.idle.by_path[path.index()];
        if search.only_forks(summary.profile.tree[path].region)
            || search.category(path) == "omp_ibarrier"
        {
            *overhead += time;
        } else if summary.activities[path.index()] != Activity::OpenMp {
            *work += time;
        }
    }
    let visits = |team: PathId| summary.paths[team.index()].visits as f64;
    teams.retain(|&team, &mut (work, _)| work < TINY_REGION * visits(team));
    let number = sum(teams.keys().map(|&team| visits(team)));
    let gain = sum(teams.values().map(|team| team.1));
    let worst = heaviest(teams.keys().copied(), |team| teams[&team].1);
    let Some(worst) = worst.filter(|_| number >= MANY as f64 && search.matters(gain)) else {
        return Vec::new();
    };
    let which = match teams.len() {
        1 => search.place(worst),
        many => format!(
            "{} (the costliest is {})",
            counted(many as u64, "tiny region"),
            search.place(worst)
        ),
    };
    let rest = format!(
        "goes into starting and joining threads for {which}: {} visits with only {} of work each",
        count(number as u64),
        seconds(sum(teams.values().map(|team| team.0)) / number),
    );
    search.report(FindingKind::TinyParallelRegions, gain, worst, &rest);
    teams.into_keys().collect()
}

/// Returns the parallel regions whose waiting tiny tasks explain.
pub fn tiny_tasks(search: &mut Search) -> Vec<PathId> {
    let summary = search.summary;
    let mut teams = BTreeMap::<PathId, Vec<PathId>>::new();
    for path in search.paths() {
        let is_task = search.region(path).role == "task" && summary.outermost[path.index()];
        if let Some(team) = summary.enclosing_parallel[path.index()].filter(|_| is_task) {
            teams.entry(team).or_default().push(path);
        }
    }
    let mut explained = Vec::new();
    for (team, tasks) in teams {
        let visits = |task: PathId| summary.paths[task.index()].visits as f64;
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
        let most_frequent = heaviest(tiny(), visits);
        if let Some(task) = most_frequent.filter(|_| number >= MANY as f64 && search.matters(gain))
        {
            let rest = format!(
                "goes into managing tiny tasks: {} runs {} times for only {} each",
                search.place(task),
                count(visits(task) as u64),
                seconds(time(task) / visits(task)),
            );
            search.report(FindingKind::TinyTasks, gain, task, &rest);
            explained.push(team);
        }
    }
    explained
}
