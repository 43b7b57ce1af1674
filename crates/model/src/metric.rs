//! Quantities other than visits and time: bytes, counters and users' own metrics.

use crate::{Aggregation, Formula, MetricId, PathId, StandardMetric};

/// The definition of a metric.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metric {
    /// The unique name, such as `bytes_sent`.
    pub name: String,
    /// `bytes`, `sec`, `occ` or whatever the user chose.
    pub unit: String,
    /// Whether the values are whole numbers. They are exact up to 2⁵³.
    pub integral: bool,
    pub aggregation: Aggregation,
    /// The metric whose values contain this one's.
    pub parent: Option<MetricId>,
    /// The input defines it in a way that is not evaluated, so it has no values and is not zero.
    pub not_computed: bool,
}

impl From<StandardMetric> for Metric {
    fn from(standard: StandardMetric) -> Self {
        Self {
            name: standard.name().into(),
            unit: standard.unit().into(),
            integral: standard.unit() != "sec",
            aggregation: match standard.formula() {
                Formula::Recorded(aggregation) => aggregation,
                _ => Aggregation::Sum,
            },
            ..Self::default()
        }
    }
}

/// A metric's exclusive value on one call path of one thread.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Value {
    /// `None` for a value of the thread as a whole.
    pub path: Option<PathId>,
    pub metric: MetricId,
    pub amount: f64,
}

/// The single values that one thread added to a metric, on whichever call paths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Statistic {
    pub metric: MetricId,
    pub count: u64,
    pub sum: f64,
    pub min: f64,
    pub max: f64,
}

impl Statistic {
    /// Adds further values of the same metric.
    pub fn absorb(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.sum += other.sum;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
    }
}
