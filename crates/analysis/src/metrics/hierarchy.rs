//! The metrics that a run has, as a tree, with their totals.

use foldhash::HashMap;
use rsinst_model::{Aggregation, Formula, Metric, Profile, StandardMetric};

use super::parts::Parts;

/// A metric and its value over a selection.
#[derive(Clone, Debug, PartialEq)]
pub struct MetricTotal {
    /// The unique name.
    pub name: String,
    pub title: String,
    pub unit: String,
    /// The unique name of the metric that contains this one.
    pub parent: Option<String>,
    pub integral: bool,
    pub aggregation: Aggregation,
    /// `None` if it was not computed.
    pub value: Option<f64>,
}

fn is_derived(metric: &StandardMetric) -> bool {
    !matches!(metric.formula(), Formula::Recorded(_) | Formula::Traced)
}

/// The metrics that have formulas and the profile's own, given the total of each part.
pub fn totals(profile: &Profile, parts: &Parts, sums: &[Option<f64>]) -> Vec<MetricTotal> {
    let derived = StandardMetric::ALL.iter().copied().filter(is_derived);
    let is_own = |m: &&Metric| !StandardMetric::named(&m.name).is_some_and(|m| is_derived(&m));
    let own = profile.metrics.iter().filter(is_own).cloned();
    let all = derived.map(Metric::from).chain(own).map(|metric| {
        let standard = StandardMetric::named(&metric.name);
        let parent = metric.parent.map(|id| &*profile.metrics[id.index()].name);
        let parent = parent.or_else(|| Some(standard?.parent()?.name()));
        let terms = parts.of_metric(&metric.name);
        let first = terms.iter().flatten().next();
        let aggregation = first.map_or(Aggregation::Sum, |&part| parts.aggregation(part));
        let total = |terms: Vec<usize>| {
            let terms = terms.into_iter().filter_map(|part| sums[part]);
            let total = terms.reduce(|a, b| aggregation.include(Some(a), b));
            total.unwrap_or(0.0)
        };
        MetricTotal {
            title: standard.map_or(&*metric.name, |m| m.title()).into(),
            name: metric.name,
            unit: metric.unit,
            parent: parent.map(String::from),
            integral: metric.integral,
            aggregation,
            value: terms.map(total),
        }
    });
    depth_first(all.collect())
}

/// Moves each metric behind its parent's earlier descendants.
fn depth_first(all: Vec<MetricTotal>) -> Vec<MetricTotal> {
    let mut children = vec![Vec::new(); all.len() + 1];
    let mut positions: HashMap<&str, usize> = HashMap::default();
    for (at, metric) in all.iter().enumerate() {
        let parent = metric
            .parent
            .as_deref()
            .and_then(|name| positions.get(name));
        children[parent.copied().unwrap_or(all.len())].push(at);
        positions.insert(&metric.name, at);
    }
    let mut pending = vec![all.len()];
    let mut ordered = Vec::with_capacity(all.len());
    while let Some(at) = pending.pop() {
        ordered.extend(all.get(at).cloned());
        pending.extend(children[at].iter().rev());
    }
    ordered
}
