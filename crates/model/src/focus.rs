//! Makes a part of a run the whole: the visits of some call paths, with all that lies below them.

use std::collections::BTreeMap;

use crate::CallSite;
use crate::{
    Aggregation, CallTree, Location, MetricId, PathId, Position, Process, Profile, StandardMetric,
};

/// The part of its run that a profile holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Focus {
    /// As the user has named it.
    pub name: String,
    /// Of the whole run.
    pub wall_time: f64,
    /// Some of it ran inside parallel regions, which are no longer in the tree.
    pub is_within_teams: bool,
}

/// For each call path of the whole run, the one that it has become.
pub type PathMap = Vec<Option<PathId>>;

impl Profile {
    /// `chosen` has an entry for each call path. The outermost chosen ones become the roots, and
    /// each process lasts as long as its busiest thread spent in them.
    pub fn focus(&mut self, name: &str, chosen: &[bool]) -> PathMap {
        let (mut tree, mut map) = (CallTree::default(), PathMap::new());
        let (mut in_team, mut is_within_teams) = (Vec::new(), false);
        for (id, path) in self.tree.iter() {
            let parent = path.parent.and_then(|parent| map[parent.index()]);
            let is_below_team = path.parent.is_some_and(|parent| in_team[parent.index()]);
            let is_root = parent.is_none() && chosen[id.index()];
            is_within_teams |= is_root && is_below_team;
            in_team.push(is_below_team || self.region(path.region).is_parallel());
            map.push((is_root || parent.is_some()).then(|| tree.child(parent, path.region)));
        }
        self.run.focus = Some(Focus {
            name: name.into(),
            wall_time: self.wall_time(),
            is_within_teams,
        });
        let kept = self.times_of_regions(|path| map[path.index()].is_some());
        self.shrink_lines(&self.times_of_regions(|_| true), &kept);
        self.code.keep_paths(&map);
        self.tree = tree;

        let moved = |path: &PathId| map[path.index()];
        if let Some(sampled) = &mut self.sampled_paths {
            *sampled = sampled.iter().filter_map(moved).collect();
        }
        let bounds = self.bounds.iter();
        self.bounds = BTreeMap::from_iter(bounds.filter_map(|(path, &b)| Some((moved(path)?, b))));
        let calls = std::mem::take(&mut self.calls).into_iter();
        self.calls = BTreeMap::from_iter(calls.filter_map(|(path, mut call)| {
            call.caller = moved(&call.caller)?;
            Some((moved(&path)?, call))
        }));
        if let Some(analysed) = &mut self.analysed {
            let all = &mut analysed.dependencies;
            all.retain_mut(|dependency| move_path(&mut dependency.path, &map));
        }
        let metrics = self.metrics.iter();
        let is_extreme = Vec::from_iter(metrics.map(|m| m.aggregation != Aggregation::Sum));
        let sent = self.metric_named(StandardMetric::BytesSent);
        let sent_before = self.total_of(sent);
        for process in &mut self.processes {
            focus_process(process, &map, &is_extreme);
        }
        // Receivers are not recorded by call path.
        if self.total_of(sent) < sent_before || sent_before == 0.0 {
            self.processes.iter_mut().for_each(|p| p.traffic.clear());
        }
        map
    }

    fn total_of(&self, metric: Option<MetricId>) -> f64 {
        self.locations().flat_map(|it| it.amounts(metric)).sum()
    }
}

/// Returns whether the path remains.
fn move_path(path: &mut PathId, map: &PathMap) -> bool {
    map[path.index()].map(|moved| *path = moved).is_some()
}

fn focus_process(process: &mut Process, map: &PathMap, is_extreme: &[bool]) {
    for thread in &mut process.threads {
        focus_thread(thread, map, is_extreme);
    }
    let times = process.threads.iter().map(Location::time);
    process.duration = times.fold(0.0, f64::max);

    let remains = |site: &mut CallSite| move_path(&mut site.path, map);
    let resources = &mut process.resources;
    resources.files.clear();
    (resources.holders).retain_mut(|holder| remains(&mut holder.call_site));
    (resources.mpi_calls).retain_mut(|calls| remains(&mut calls.call_site));
    (resources.long_visits).retain_mut(|visit| remains(&mut visit.call_site));
    if let Some(history) = &mut resources.history {
        history.tracks.retain_mut(|(path, _)| move_path(path, map));
    }
    if let Some(heap) = &mut resources.heap {
        heap.course.clear();
        heap.blocks
            .retain_mut(|blocks| remains(&mut blocks.call_site));
        heap.overruns.retain_mut(|overrun| {
            overrun.call_site.take_if(|site| !remains(site));
            overrun.allocation.take_if(|site| !remains(site));
            overrun.call_site.is_some() || overrun.allocation.is_some()
        });
    }
}

fn focus_thread(thread: &mut Location, map: &PathMap, is_extreme: &[bool]) {
    let visits = |thread: &Location| thread.cells.iter().map(|c| c.visits as f64).sum::<f64>();
    let all_visits = visits(thread).max(1.0);
    (thread.cells).edit(|cells| cells.retain_mut(|cell| move_path(&mut cell.path, map)));
    thread.overhead *= visits(thread).abs() / all_visits;
    // A peak of the whole thread stays, since 0 would be wrong.
    thread.values.retain_mut(|value| match &mut value.path {
        Some(path) => move_path(path, map),
        None => is_extreme[value.metric.index()],
    });
    thread.statistics.clear();
    if let Position::Inside { path, .. } = &mut thread.position
        && !move_path(path, map)
    {
        thread.position = Position::Outside;
    }
}
