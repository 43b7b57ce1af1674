//! The hierarchy of metrics, with their totals.

use std::collections::BTreeMap;

use rsinst_analysis::{Summary, ratio, units};
use schemars::JsonSchema;
use serde::Serialize;

use crate::document::section::{Row, Section};

/// Metrics other than time are exact up to 2^53.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Number {
    Whole(i128),
    Real(f64),
}

impl Number {
    pub fn new(value: f64, integral: bool) -> Self {
        match integral {
            true => Self::Whole((value as i128).clamp(i64::MIN.into(), u64::MAX.into())),
            false => Self::Real(value),
        }
    }
}

pub fn totals<'a>(summary: &'a Summary) -> BTreeMap<&'a str, Number> {
    let metrics = summary.metrics.iter();
    let totals = metrics.filter_map(|m| Some((&*m.name, Number::new(m.value?, m.integral))));
    totals.collect()
}

#[derive(Serialize, JsonSchema)]
pub struct MetricDefinition<'a> {
    name: &'a str,
    title: &'a str,
    /// `sec`, `bytes`, `occ` for a count, or what the program chose.
    unit: &'a str,
    /// The metric whose values contain this one's.
    parent: Option<&'a str>,
    /// False if the input defines it by a formula that rsinst does not evaluate.
    computed: bool,
}

impl<'a> MetricDefinition<'a> {
    pub fn all(summary: &'a Summary) -> Vec<Self> {
        Vec::from_iter(summary.metrics.iter().map(|metric| Self {
            name: &metric.name,
            title: &metric.title,
            unit: &metric.unit,
            parent: metric.parent.as_deref(),
            computed: metric.value.is_some(),
        }))
    }
}

/// Some `levels` of the hierarchy, less the metrics that are zero or a smaller part of their root.
pub fn section(summary: &Summary, levels: Option<usize>, least_share: f64) -> Section {
    // For each metric seen so far: its depth, and the value of its root.
    let mut above = BTreeMap::<&str, (usize, f64)>::new();
    let rows = summary.metrics.iter().filter_map(|metric| {
        let parent = metric.parent.as_deref().and_then(|name| above.get(name));
        let own = (0, metric.value.unwrap_or(0.0));
        let (depth, whole) = parent.map_or(own, |&(depth, whole)| (depth + 1, whole));
        above.insert(&metric.name, (depth, whole));
        let least = if depth > 0 {
            least_share * whole.abs()
        } else {
            0.0
        };
        let is_shown = levels.is_none_or(|levels| depth < levels)
            && metric
                .value
                .is_none_or(|value| value != 0.0 && value.abs() >= least);
        let amount = |value| units::amount(value, &metric.unit, metric.integral);
        let row = Row::default()
            .name("Metric", "  ".repeat(depth.min(10)) + &metric.title)
            .word("value", metric.value.map_or("not computed".into(), amount))
            .share(
                metric
                    .value
                    .filter(|_| depth > 0)
                    .map(|value| ratio(value, whole)),
            )
            .name("name for --metric", &metric.name);
        is_shown.then_some(row)
    });
    Section::new("Metrics").table(rows)
}
