//! Sums over all threads, for each call path and for each region.

use std::collections::BTreeMap;

use rsinst_model::{MetricId, Profile};

/// The figures of a call path or region, over all threads.
#[derive(Clone, Debug, PartialEq)]
pub struct Totals {
    pub visits: u64,
    pub exclusive: f64,
    /// The exclusive times of all that lies below, on whichever thread. Recursion counts once.
    pub inclusive: f64,
    /// The shortest timed visit; infinite if there was none.
    pub min: f64,
    /// The longest timed visit.
    pub max: f64,
    /// Exclusive values of the profile's other metrics.
    pub values: BTreeMap<MetricId, f64>,
    /// Whether anything was recorded in it or below it.
    pub used: bool,
}

impl Default for Totals {
    fn default() -> Self {
        Self {
            visits: 0,
            exclusive: 0.0,
            inclusive: 0.0,
            min: f64::INFINITY,
            max: 0.0,
            values: BTreeMap::new(),
            used: false,
        }
    }
}

impl Totals {
    /// The shortest and the longest visit, if any was timed.
    pub fn extremes(&self) -> Option<(f64, f64)> {
        self.min.is_finite().then_some((self.min, self.max))
    }

    /// The sum of its values of some metrics.
    pub fn sum_of(&self, metrics: &[MetricId]) -> f64 {
        crate::sum(metrics.iter().filter_map(|id| self.values.get(id).copied()))
    }

    #[inline]
    fn add_visits(&mut self, visits: u64, exclusive: f64, min: f64, max: f64) {
        self.visits = self.visits.saturating_add(visits);
        self.exclusive += exclusive;
        self.min = self.min.min(min);
        self.max = self.max.max(max);
    }

    fn add_value(&mut self, profile: &Profile, metric: MetricId, amount: f64) {
        let aggregation = profile.metrics[metric.index()].aggregation;
        self.values
            .entry(metric)
            .and_modify(|total| *total = aggregation.include(Some(*total), amount))
            .or_insert(amount);
    }
}

pub fn of_paths(profile: &Profile) -> Vec<Totals> {
    let mut paths = vec![Totals::default(); profile.tree.len()];
    for location in profile.locations() {
        for cell in &location.cells {
            let totals = &mut paths[cell.path.index()];
            totals.add_visits(cell.visits, cell.time, cell.min, cell.max);
        }
        for value in &location.values {
            if let Some(path) = value.path {
                paths[path.index()].add_value(profile, value.metric, value.amount);
            }
        }
    }
    for (id, path) in profile.tree.iter().rev() {
        let own = &mut paths[id.index()];
        own.inclusive += own.exclusive;
        own.used |= profile.run.shows_empty_paths;
        own.used |= own.visits > 0 || own.exclusive != 0.0 || !own.values.is_empty();
        let (inclusive, used) = (own.inclusive, own.used);
        if let Some(parent) = path.parent {
            paths[parent.index()].inclusive += inclusive;
            paths[parent.index()].used |= used;
        }
    }
    paths
}

/// For each call path, whether its region is not already open above it.
pub fn outermost_visits(profile: &Profile) -> Vec<bool> {
    let mut outermost = vec![false; profile.tree.len()];
    let mut times_open = vec![0_u32; profile.regions.len()];
    let mut open: Vec<usize> = Vec::new();
    for (path, depth) in profile.tree.children().preorder() {
        open.drain(depth..).for_each(|left| times_open[left] -= 1);
        let region = profile.tree[path].region.index();
        outermost[path.index()] = times_open[region] == 0;
        times_open[region] += 1;
        open.push(region);
    }
    outermost
}

pub fn of_regions(profile: &Profile, paths: &[Totals], outermost: &[bool]) -> Vec<Totals> {
    let mut regions = vec![Totals::default(); profile.regions.len()];
    for (id, path) in profile.tree.iter() {
        let (from, to) = (&paths[id.index()], &mut regions[path.region.index()]);
        to.add_visits(from.visits, from.exclusive, from.min, from.max);
        to.used |= from.used;
        if outermost[id.index()] {
            to.inclusive += from.inclusive;
        }
        for (&metric, &amount) in &from.values {
            to.add_value(profile, metric, amount);
        }
    }
    regions
}
