//! The total of every metric: the time hierarchy, visits, bytes, imbalance and the profile's own.

use foldhash::HashMap;
use rsinst_model::Profile;

use crate::hierarchy::{self, COUNTS, Count, Scope, TIME};
use crate::imbalance::Imbalance;
use crate::{Summary, sum};

/// A metric's value over the whole run.
#[derive(Clone, Debug, PartialEq)]
pub struct MetricTotal {
    /// The unique name.
    pub name: String,
    pub title: String,
    pub unit: String,
    /// The unique name of the metric that contains this one.
    pub parent: Option<String>,
    pub integral: bool,
    /// `None` if it was not computed.
    pub value: Option<f64>,
}

/// A derived metric: name, parent, title and value.
type Row = (&'static str, &'static str, &'static str, f64);

pub fn totals(summary: &Summary) -> Vec<MetricTotal> {
    let stored = stored_totals(summary.profile);
    let mut all = times(summary);
    all.extend(COUNTS.iter().map(|row| count(summary, &stored, row)));
    all.extend(imbalance(summary).map(|row| derived("sec", row)));

    // What the input stores takes the place of what would be derived.
    let positions = all.iter().enumerate().map(|(at, m)| (m.name.clone(), at));
    let positions: HashMap<_, _> = positions.collect();
    let metrics = &summary.profile.metrics;
    for (metric, total) in metrics.iter().zip(stored) {
        let value = (!metric.not_computed).then_some(total.unwrap_or(0.0));
        match positions.get(&metric.name) {
            // A user's metric of such a name must not pass for the run's time or visits.
            Some(_) if matches!(metric.name.as_str(), "time" | "visits") => {}
            Some(&at) => all[at].value = value.or(all[at].value),
            None => {
                let known = hierarchy::traced(&metric.name);
                let parent = metric.parent.map(|id| metrics[id.index()].name.as_str());
                all.push(MetricTotal {
                    name: metric.name.clone(),
                    title: known.map_or(&*metric.name, |node| node.title).into(),
                    unit: metric.unit.clone(),
                    parent: (parent.or(known.and_then(|node| node.parent))).map(String::from),
                    integral: metric.integral,
                    value,
                });
            }
        }
    }
    depth_first(all)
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

/// The stored metric whose time counts as OpenMP's, although its regions' is computation.
pub(crate) fn management(profile: &Profile) -> Option<rsinst_model::MetricId> {
    stored_as(profile, hierarchy::MANAGEMENT)
}

fn derived(unit: &str, (name, parent, title, value): Row) -> MetricTotal {
    MetricTotal {
        name: name.into(),
        title: title.into(),
        unit: unit.into(),
        parent: (!parent.is_empty()).then(|| parent.into()),
        integral: unit != "sec",
        value: Some(value),
    }
}

/// The profile's own metric that takes the place of the derived one of this name.
pub(crate) fn stored_as(profile: &Profile, name: &str) -> Option<rsinst_model::MetricId> {
    profile.metric_named(name).filter(|id| {
        !profile.metrics[id.index()].not_computed && !matches!(name, "time" | "visits")
    })
}

fn stored_totals(profile: &Profile) -> Vec<Option<f64>> {
    let mut totals = vec![None; profile.metrics.len()];
    for value in profile.locations().flat_map(|location| &location.values) {
        let index = value.metric.index();
        let aggregation = profile.metrics[index].aggregation;
        totals[index] = Some(aggregation.include(totals[index], value.amount));
    }
    totals
}

fn times(summary: &Summary) -> Vec<MetricTotal> {
    let mut own: HashMap<&str, f64> = HashMap::default();
    for (category, sums) in summary.categories.iter().zip(&summary.regions) {
        *own.entry(category).or_default() += sums.exclusive;
    }
    let managing = Vec::from_iter(management(summary.profile));
    let managing = sum(summary.regions.iter().map(|sums| sums.sum_of(&managing)));
    *own.entry("comp").or_default() -= managing;
    own.insert("omp_time", managing);
    let limited = sum(summary.idle.limited_by_location.iter().copied());
    own.insert("omp_limited_parallelism", limited);
    own.insert("omp_idle_threads", summary.idle.total() - limited);

    let own_time = |name| own.get(name).copied().unwrap_or(0.0);
    let mut values: Vec<_> = TIME.iter().map(|node| own_time(node.name)).collect();
    for (index, node) in TIME.iter().enumerate().rev() {
        if let Some(parent) = node.parent.and_then(hierarchy::position) {
            values[parent] += values[index];
        }
    }
    let rows = TIME.iter().zip(values);
    let rows = rows.map(|(node, value)| (node.name, node.parent.unwrap_or(""), node.title, value));
    rows.map(|row| derived("sec", row)).collect()
}

fn count(summary: &Summary, stored: &[Option<f64>], row: &Count) -> MetricTotal {
    let regions = summary.categories.iter().zip(&summary.regions);
    let regions = regions.filter(|(category, _)| row.scope.holds(category));
    let ids: Vec<_> = row.stored_ids(summary.profile).collect();
    let (unit, parts): (_, Vec<f64>) = match row.scope {
        _ if row.sums.is_empty() => ("occ", regions.map(|(_, r)| r.visits as f64).collect()),
        // This includes what belongs to no call path.
        Scope::All => (
            "bytes",
            ids.iter().filter_map(|id| stored[id.index()]).collect(),
        ),
        _ => (
            "bytes",
            regions.map(|(_, sums)| sums.sum_of(&ids)).collect(),
        ),
    };
    derived(unit, (row.name, row.parent, row.title, sum(parts)))
}

/// What lies above a mean equals what is missing below it.
fn imbalance(summary: &Summary) -> [Row; 3] {
    let above = sum(Imbalance::named(summary, "imbalance_above").by_path(summary));
    [
        ("imbalance", "", "Computational imbalance", 2.0 * above),
        ("imbalance_above", "imbalance", "Above the mean", above),
        ("imbalance_below", "imbalance", "Below the mean", above),
    ]
}
