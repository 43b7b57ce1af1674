//! Any metric, derived or stored, broken down by call path, region or location.

use rsinst_model::{Aggregation, Cell, Emit, Location, MetricId, PathId};

use crate::hierarchy::{self, COUNTS, Scope};
use crate::{MetricTotal, Summary, metrics, sum};

/// Where a metric's values come from.
enum Source {
    Time,
    Visits,
    Stored(Vec<MetricId>),
    /// Of all idle threads, or only of those left out of a team.
    Idle {
        limited: bool,
    },
    /// The time above each path's mean, times a factor.
    Imbalance {
        means: Vec<f64>,
        factor: f64,
    },
}

/// One metric of one profile. `time` here is measured time, without idle threads.
pub struct Measure<'a> {
    summary: &'a Summary<'a>,
    pub metric: &'a MetricTotal,
    pub aggregation: Aggregation,
    source: Source,
    /// For each region, whether it counts.
    counted: Vec<bool>,
}

impl<'a> Measure<'a> {
    /// `None` if there is no such metric, or it was not computed.
    pub fn named(summary: &'a Summary<'a>, name: &str) -> Option<Self> {
        let metric = summary.metric(name).filter(|m| m.value.is_some())?;
        let profile = summary.profile;
        let stored = metrics::stored_as(profile, name);
        let categories = summary.categories.iter();
        let within = |scope: Scope| categories.clone().map(|c| scope.holds(c)).collect();
        let (source, counted) = if let Some(id) = stored {
            (Source::Stored(vec![id]), within(Scope::All))
        } else if let Some(row) = COUNTS.iter().find(|row| row.name == name) {
            let source = match row.sums {
                [] => Source::Visits,
                _ => Source::Stored(row.stored_ids(profile).collect()),
            };
            (source, within(row.scope))
        } else if name.starts_with("imbalance") {
            let means = metrics::mean_computation(summary);
            let factor = if name == "imbalance" { 2.0 } else { 1.0 };
            (Source::Imbalance { means, factor }, within(Scope::All))
        } else if matches!(name, "omp_idle_threads" | "omp_limited_parallelism") {
            let limited = name == "omp_limited_parallelism";
            let parallel = profile.regions.iter().map(|r| !limited || r.is_parallel());
            (Source::Idle { limited }, parallel.collect())
        } else {
            let below = categories.map(|category| hierarchy::is_within(category, name));
            (Source::Time, below.collect())
        };
        Some(Self {
            summary,
            metric,
            aggregation: stored
                .map_or(Aggregation::Sum, |m| profile.metrics[m.index()].aggregation),
            source,
            counted,
        })
    }

    pub fn is_idle_time(&self) -> bool {
        matches!(self.source, Source::Idle { .. })
    }

    fn counts(&self, path: PathId) -> bool {
        self.counted[self.summary.profile.tree[path].region.index()]
    }

    /// Combines two values, of which 0 stands for none.
    pub fn combine(&self, a: f64, b: f64) -> f64 {
        match b {
            0.0 => a,
            _ => self.aggregation.include(Some(a).filter(|&a| a != 0.0), b),
        }
    }

    fn of_cell(&self, cell: &Cell) -> f64 {
        match &self.source {
            Source::Time => cell.time,
            Source::Visits => cell.visits as f64,
            Source::Imbalance { means, factor } => {
                (cell.time - means[cell.path.index()]).max(0.0) * factor
            }
            Source::Stored(_) | Source::Idle { .. } => 0.0,
        }
    }

    /// Gives the exclusive values of one location, by call path. Idle time is not kept that way.
    pub(crate) fn values_of(&self, location: &Location, emit: Emit) {
        if let Source::Stored(ids) = &self.source {
            let values = location.values.iter().filter(|v| ids.contains(&v.metric));
            let counted = |path| self.counts(path);
            let unplaced = || !self.counted.contains(&false);
            for value in values.filter(|v| v.path.map_or_else(unplaced, counted)) {
                emit(value.path, value.amount);
            }
            return;
        }
        for cell in location.cells.iter().filter(|cell| self.counts(cell.path)) {
            emit(Some(cell.path), self.of_cell(cell));
        }
    }

    /// The exclusive value of each call path.
    pub fn by_path(&self) -> Vec<f64> {
        let summary = self.summary;
        let totals = summary.paths.iter();
        let mut values: Vec<f64> = match &self.source {
            Source::Time => totals.map(|path| path.exclusive).collect(),
            Source::Visits => totals.map(|path| path.visits as f64).collect(),
            Source::Stored(ids) => totals.map(|path| path.sum_of(ids)).collect(),
            Source::Idle { .. } => summary.idle.by_path.clone(),
            Source::Imbalance { .. } => {
                let mut values = vec![0.0; totals.len()];
                let cells = summary.profile.locations().flat_map(|t| &t.cells);
                cells.for_each(|cell| values[cell.path.index()] += self.of_cell(cell));
                values
            }
        };
        for (path, _) in summary.profile.tree.iter() {
            if !self.counts(path) {
                values[path.index()] = 0.0;
            }
        }
        values
    }

    /// The inclusive value of each call path, from the result of [`Self::by_path`].
    pub fn inclusive(&self, exclusive: &[f64]) -> Vec<f64> {
        let mut values = exclusive.to_vec();
        for (id, path) in self.summary.profile.tree.iter().rev() {
            if let Some(parent) = path.parent {
                values[parent.index()] = self.combine(values[parent.index()], values[id.index()]);
            }
        }
        values
    }

    /// The exclusive and inclusive value of each region, from those of the call paths.
    pub fn by_region(&self, exclusive: &[f64], inclusive: &[f64]) -> Vec<(f64, f64)> {
        let mut values = vec![(0.0, 0.0); self.summary.regions.len()];
        for (id, path) in self.summary.profile.tree.iter() {
            let (own, all) = &mut values[path.region.index()];
            *own = self.combine(*own, exclusive[id.index()]);
            if self.summary.outermost[id.index()] {
                *all = self.combine(*all, inclusive[id.index()]);
            }
        }
        values
    }

    /// The value of each location, on all call paths or on the `chosen` ones. Idle time is not kept
    /// by call path and location at once, so for it the choice has no effect.
    pub fn by_location(&self, chosen: Option<&[bool]>) -> Vec<f64> {
        let wanted = |path: PathId| self.counts(path) && chosen.is_none_or(|c| c[path.index()]);
        let of_location = |location: &Location| match &self.source {
            Source::Stored(ids) => {
                let values = location.values.iter().filter(|v| ids.contains(&v.metric));
                let values = values.filter(|value| value.path.map_or(chosen.is_none(), wanted));
                values.fold(0.0, |total, value| self.combine(total, value.amount))
            }
            _ => {
                let cells = location.cells.iter().filter(|cell| wanted(cell.path));
                sum(cells.map(|cell| self.of_cell(cell)))
            }
        };
        match self.source {
            Source::Idle { limited: true } => self.summary.idle.limited_by_location.clone(),
            Source::Idle { limited: false } => self.summary.idle.by_location.clone(),
            _ => self.summary.profile.locations().map(of_location).collect(),
        }
    }
}
