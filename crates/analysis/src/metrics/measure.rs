//! Any metric, derived or stored, broken down by call path, region or location.

use rsinst_model::{Aggregation, PathId, StandardMetric};

use super::hierarchy::MetricTotal;
use super::selection::Selection;
use super::summary::Summary;

/// One metric of one profile, at first over the whole run.
pub struct Measure<'a> {
    summary: &'a Summary<'a>,
    /// Its total is that of the whole run.
    pub metric: &'a MetricTotal,
    pub aggregation: Aggregation,
    /// For each part, whether it counts.
    wanted: Vec<bool>,
    selection: Selection,
}

impl<'a> Measure<'a> {
    /// `None` if there is no such metric, or it was not computed. `time` is measured time alone.
    pub fn named(summary: &'a Summary<'a>, name: impl AsRef<str>) -> Option<Self> {
        let metric = summary.metric(name)?;
        let measure = Self {
            summary,
            metric,
            aggregation: metric.aggregation,
            wanted: summary.wanted(summary.parts.of_metric(&metric.name)?),
            selection: Selection::default(),
        };
        Some(measure.with_idle_threads(false))
    }

    /// Chooses whether `time` includes idle threads, as its total does.
    pub fn with_idle_threads(mut self, included: bool) -> Self {
        if self.metric.name == StandardMetric::Time.name() {
            for part in self.summary.parts.idle() {
                self.wanted[part] = included;
            }
        }
        self
    }

    /// Leaves out all values beyond a selection.
    pub fn within(self, selection: Selection) -> Self {
        Self { selection, ..self }
    }

    /// Combines two values, of which 0 stands for none.
    pub fn combine(&self, a: f64, b: f64) -> f64 {
        match b {
            0.0 => a,
            _ => self.aggregation.include(Some(a).filter(|&a| a != 0.0), b),
        }
    }

    /// Gives the exclusive values of one location, by call path.
    pub(crate) fn values_of(&self, location: usize, mut emit: impl FnMut(Option<PathId>, f64)) {
        if self.selection.has_thread(location) {
            self.summary
                .amounts_of(location, &self.wanted, |_, path, value| {
                    if self.selection.has_path(path) {
                        emit(path, value);
                    }
                });
        }
    }

    /// The exclusive value of each call path.
    pub fn by_path(&self) -> Vec<f64> {
        let mut values = vec![0.0; self.summary.paths.len()];
        self.summary
            .amounts(&self.selection, &self.wanted, |_, path, value| {
                if let Some(path) = path {
                    values[path.index()] = self.combine(values[path.index()], value);
                }
            });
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

    /// The value of each location.
    pub fn by_location(&self) -> Vec<f64> {
        let totals = (0..self.summary.shares.len()).map(|location| {
            let mut total = 0.0;
            self.values_of(location, |_, value| total = self.combine(total, value));
            total
        });
        totals.collect()
    }
}
