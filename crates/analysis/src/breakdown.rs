//! Every metric by call path and thread.
//!
//! Metrics overlap, so values are given for *parts* that do not: the time of one category, the
//! bytes sent by collectives, and so on. A metric is the sum of some parts.

use std::collections::BTreeMap;

use rsinst_model::{Aggregation, Location, MetricId, PathId, Process};

use crate::hierarchy::{self, COUNTS, Scope, TIME};
use crate::idle::Team;
use crate::{Summary, imbalance, metrics};

// The first parts are the own times of the metrics in `TIME`.
const ABOVE_MEAN: usize = TIME.len();
/// From here on, each *counter* has a part for each *class*. The counters are the visits and then
/// the profile's own metrics. A class is the categories that no metric in `COUNTS` tells apart.
const COUNTED: usize = ABOVE_MEAN + 1;
const VISITS: usize = 0;

fn counter_of(metric: MetricId) -> usize {
    VISITS + 1 + metric.index()
}

/// An exclusive value of one part.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Amount {
    /// The index in `Process::threads`.
    pub thread: usize,
    pub part: usize,
    /// `None` for a value of the thread as a whole.
    pub path: Option<PathId>,
    pub value: f64,
}

fn time_part(name: &str) -> usize {
    hierarchy::position(name).expect("a category is a time metric")
}

fn is_same_class(a: &str, b: &str) -> bool {
    COUNTS
        .iter()
        .all(|row| row.scope.holds(a) == row.scope.holds(b))
}

/// Yields the values behind the totals in [`Summary::metrics`].
pub struct Breakdown<'a> {
    summary: &'a Summary<'a>,
    /// One category of each class. The first class also takes what belongs to no call path.
    classes: Vec<&'static str>,
    /// For each call path, the part of its time and its class.
    places: Vec<(usize, usize)>,
    means: Vec<f64>,
    has_idle_time: bool,
    management: Option<MetricId>,
}

impl<'a> Breakdown<'a> {
    pub fn of(summary: &'a Summary<'a>) -> Self {
        let mut classes = Vec::new();
        let class_of = TIME.iter().map(|node| {
            let known = classes
                .iter()
                .position(|c: &&str| is_same_class(c, node.name));
            known.unwrap_or_else(|| {
                classes.push(node.name);
                classes.len() - 1
            })
        });
        let class_of: Vec<_> = class_of.collect();
        let parts = summary.profile.tree.iter();
        let parts = parts.map(|(_, path)| time_part(summary.categories[path.region.index()]));
        Self {
            summary,
            classes,
            places: parts.map(|part| (part, class_of[part])).collect(),
            means: imbalance::mean_computation(summary),
            has_idle_time: summary.idle.total() != 0.0,
            management: metrics::management(summary.profile),
        }
    }

    fn counted_part(&self, counter: usize, class: usize) -> usize {
        COUNTED + counter * self.classes.len() + class
    }

    /// Parts are numbered from 0 up to this.
    pub fn part_count(&self) -> usize {
        self.counted_part(1 + self.summary.profile.metrics.len(), 0)
    }

    /// How the values of a part combine.
    pub fn aggregation(&self, part: usize) -> Aggregation {
        let metrics = &self.summary.profile.metrics;
        match part.checked_sub(self.counted_part(VISITS + 1, 0)) {
            Some(offset) => metrics[offset / self.classes.len()].aggregation,
            None => Aggregation::Sum,
        }
    }

    /// The parts of the metric with this unique name, if it can be broken down. The time missing
    /// below the mean cannot: it lies on call paths that a thread never took.
    pub fn parts(&self, name: &str) -> Option<Vec<usize>> {
        let profile = self.summary.profile;
        if let Some(id) = metrics::stored_as(profile, name) {
            return Some(self.counted_parts(&[counter_of(id)], Scope::All));
        }
        if hierarchy::position(name).is_some() {
            let within = |part: &usize| hierarchy::is_within(TIME[*part].name, name);
            return Some((0..TIME.len()).filter(within).collect());
        }
        if name == "imbalance_above" {
            return Some(vec![ABOVE_MEAN]);
        }
        let row = COUNTS.iter().find(|row| row.name == name)?;
        let counters = match row.sums {
            [] => vec![VISITS],
            _ => row.stored_ids(profile).map(counter_of).collect(),
        };
        Some(self.counted_parts(&counters, row.scope))
    }

    fn counted_parts(&self, counters: &[usize], scope: Scope) -> Vec<usize> {
        let classes = (0..self.classes.len()).filter(|&class| scope.holds(self.classes[class]));
        let parts = |class| counters.iter().map(move |&c| self.counted_part(c, class));
        classes.flat_map(parts).collect()
    }

    /// Passes on every value of one of the profile's processes. Sums are never passed a zero.
    pub fn visit(&self, process: &Process, mut receive: impl FnMut(Amount)) {
        let mut emit = |thread, part, path, value| {
            if value != 0.0 || self.aggregation(part) != Aggregation::Sum {
                receive(Amount {
                    thread,
                    part,
                    path,
                    value,
                });
            }
        };
        for (thread, location) in process.threads.iter().enumerate() {
            self.visit_thread(location, |part, path, value| {
                emit(thread, part, path, value);
            });
        }
        if self.has_idle_time {
            self.visit_idle(process, emit);
        }
    }

    fn visit_thread(&self, thread: &Location, mut emit: impl FnMut(usize, Option<PathId>, f64)) {
        let managing = thread
            .values
            .iter()
            .filter(|value| Some(value.metric) == self.management);
        let managing: BTreeMap<_, _> = managing.map(|value| (value.path, value.amount)).collect();
        for (&path, &time) in &managing {
            emit(time_part("omp_time"), path, time);
        }
        for cell in &thread.cells {
            let (path, (time, class)) = (Some(cell.path), self.places[cell.path.index()]);
            let above_mean = cell.time - self.means[cell.path.index()];
            emit(time, path, cell.time - managing.get(&path).unwrap_or(&0.0));
            emit(self.counted_part(VISITS, class), path, cell.visits as f64);
            emit(ABOVE_MEAN, path, above_mean.max(0.0));
        }
        for value in &thread.values {
            let class = value.path.map_or(0, |path| self.places[path.index()].1);
            let part = self.counted_part(counter_of(value.metric), class);
            emit(part, value.path, value.amount);
        }
    }

    /// Spells out, for each worker, what [`crate::Idle`] only adds up.
    fn visit_idle(
        &self,
        process: &Process,
        mut emit: impl FnMut(usize, usize, Option<PathId>, f64),
    ) {
        let [serial, limited] = ["omp_idle_threads", "omp_limited_parallelism"].map(time_part);
        for team in Team::all(process, &self.summary.enclosing_parallel) {
            for seat in &team.seats {
                for (path, time) in team.serial() {
                    emit(seat[0], serial, Some(path), time);
                }
                for (region, time) in team.missed(seat) {
                    emit(seat[0], limited, Some(region), time);
                }
            }
        }
    }
}
