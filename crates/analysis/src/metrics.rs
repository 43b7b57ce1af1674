//! The total of every metric: the time hierarchy, visits, bytes, imbalance and the profile's own.

use foldhash::HashMap;
use rsinst_model::{MetricId, Profile};

use crate::Summary;
use crate::hierarchy::{self, Activity, TIME};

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

/// A derived metric other than time: name, parent, title and value.
type Row = (&'static str, &'static str, &'static str, f64);

pub fn totals(summary: &Summary) -> Vec<MetricTotal> {
    let stored = stored_totals(summary.profile);
    let mut all = times(summary);
    all.extend(derived("occ", &counts(summary)));
    all.extend(derived("bytes", &bytes(summary, &stored)));
    all.extend(derived("sec", &imbalance(summary)));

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
            None => all.push(MetricTotal {
                name: metric.name.clone(),
                title: metric.name.clone(),
                unit: metric.unit.clone(),
                parent: metric.parent.map(|id| metrics[id.index()].name.clone()),
                integral: metric.integral,
                value,
            }),
        }
    }
    all
}

fn derived<'a>(unit: &'a str, rows: &'a [Row]) -> impl Iterator<Item = MetricTotal> + 'a {
    rows.iter()
        .map(|&(name, parent, title, value)| MetricTotal {
            name: name.into(),
            title: title.into(),
            unit: unit.into(),
            parent: (!parent.is_empty()).then(|| parent.into()),
            integral: *unit != *"sec",
            value: Some(value),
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
    let limited = summary.idle.limited_parallelism;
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
    derived("sec", &rows.collect::<Vec<_>>()).collect()
}

/// The sum of a figure over the regions whose category passes a test.
fn sum_where(summary: &Summary, test: impl Fn(&str) -> bool, figure: impl Fn(usize) -> f64) -> f64 {
    let regions = summary.categories.iter().enumerate();
    let chosen = regions.filter(|(_, category)| test(category));
    chosen.fold(0.0, |sum, (region, _)| sum + figure(region))
}

#[rustfmt::skip]
fn counts(summary: &Summary) -> [Row; 4] {
    let visits = |region: usize| summary.regions[region].visits as f64;
    let individual = sum_where(summary, |category| category == "mpi_io_individual", visits);
    let collective = sum_where(summary, |category| category == "mpi_io_collective", visits);
    [
        ("visits", "", "Visits", sum_where(summary, |_| true, visits)),
        ("mpi_file_ops", "", "MPI file operations", individual + collective),
        ("mpi_file_iops", "mpi_file_ops", "Individual", individual),
        ("mpi_file_cops", "mpi_file_ops", "Collective", collective),
    ]
}

#[rustfmt::skip]
fn bytes(summary: &Summary, stored: &[Option<f64>]) -> [Row; 13] {
    let id = |name| summary.profile.metric_named(name);
    let total = |name| id(name).and_then(|id| stored[id.index()]).unwrap_or(0.0);
    let moved = |metric: Option<MetricId>, categories: &[&str]| {
        let of_region = |region: usize| summary.regions[region].values.get(&metric?).copied();
        sum_where(summary, |category| categories.contains(&category), |r| of_region(r).unwrap_or(0.0))
    };
    let directions = ["bytes_sent", "bytes_received"];
    let [sent, received] = directions.map(total);
    let [put, get] = ["bytes_put", "bytes_get"].map(total);
    let p2p = directions.map(|name| moved(id(name), &["mpi_point2point"]));
    let coll = directions.map(|name| moved(id(name), &["mpi_collective", "mpi_sync_collective"]));
    let other = sent + received - p2p[0] - p2p[1] - coll[0] - coll[1];
    [
        ("bytes", "", "Bytes transferred", sent + received + put + get),
        ("bytes_p2p", "bytes", "Point-to-point", p2p[0] + p2p[1]),
        ("bytes_sent_p2p", "bytes_p2p", "Sent", p2p[0]),
        ("bytes_received_p2p", "bytes_p2p", "Received", p2p[1]),
        ("bytes_coll", "bytes", "Collective", coll[0] + coll[1]),
        ("bytes_sent_coll", "bytes_coll", "Sent", coll[0]),
        ("bytes_received_coll", "bytes_coll", "Received", coll[1]),
        ("bytes_rma", "bytes", "One-sided", put + get),
        ("bytes_put", "bytes_rma", "Put", put),
        ("bytes_get", "bytes_rma", "Got", get),
        ("bytes_other", "bytes", "Other", other),
        ("bytes_sent", "", "Bytes sent", sent),
        ("bytes_received", "", "Bytes received", received),
    ]
}

/// For each call path, the computation time above its mean, which equals that missing below it.
/// The mean is over all threads inside parallel regions, and over masters outside.
pub(crate) fn time_above_mean(summary: &Summary) -> Vec<f64> {
    let profile = summary.profile;
    let cells = || profile.locations().flat_map(|location| &location.cells);
    let mut takers = vec![0_usize; profile.tree.len()];
    cells().for_each(|cell| takers[cell.path.index()] += 1);
    let masters = profile.processes.iter().filter(|p| !p.is_child).count();
    let means = takers.iter().enumerate().map(|(path, &takers)| {
        let pool = match summary.enclosing_parallel[path] {
            Some(_) => summary.shares.len(),
            None => masters,
        };
        match summary.activities[path] {
            Activity::Computation => summary.paths[path].exclusive / pool.max(takers).max(1) as f64,
            _ => f64::INFINITY,
        }
    });
    let means: Vec<_> = means.collect();
    let mut above = vec![0.0; means.len()];
    for cell in cells() {
        above[cell.path.index()] += (cell.time - means[cell.path.index()]).max(0.0);
    }
    above
}

fn imbalance(summary: &Summary) -> [Row; 3] {
    let above = time_above_mean(summary).iter().fold(0.0, |a, b| a + b);
    [
        ("imbalance", "", "Computational imbalance", 2.0 * above),
        ("imbalance_above", "imbalance", "Above the mean", above),
        ("imbalance_below", "imbalance", "Below the mean", above),
    ]
}
