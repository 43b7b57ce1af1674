//! The call tree as JSON for Hatchet's `GraphFrame.from_literal`, summed over all threads.

use std::io::{self, Write};

use foldhash::HashMap;
use rsinst_model::{MetricId, PathId, Profile};
use serde_json::{Map, Value, json};

use super::label;

/// The columns that Hatchet or this writer fills.
const COLUMNS: [&str; 5] = ["node", "name", "_hatchet_nid", "time", "visits"];

/// Hatchet takes a metric with this in its name for an inclusive one.
const INCLUSIVE: &str = "(inc)";

struct Totals {
    visits: Vec<u64>,
    exclusive: Vec<f64>,
    inclusive: Vec<f64>,
    values: HashMap<(PathId, MetricId), f64>,
    /// The metrics that some call path has, with their columns.
    columns: Vec<(MetricId, String)>,
}

impl Totals {
    fn of(profile: &Profile) -> Self {
        let mut visits = vec![0_u64; profile.tree.len()];
        let mut exclusive = vec![0.0; profile.tree.len()];
        let mut values = HashMap::default();
        let mut is_used = vec![false; profile.metrics.len()];
        for thread in profile.locations() {
            for cell in &thread.cells {
                let index = cell.path.index();
                visits[index] = visits[index].saturating_add(cell.visits);
                exclusive[index] += cell.time;
            }
            for value in &thread.values {
                let Some(path) = value.path else { continue };
                let aggregation = profile.metrics[value.metric.index()].aggregation;
                let key = (path, value.metric);
                values.insert(
                    key,
                    aggregation.include(values.get(&key).copied(), value.amount),
                );
                is_used[value.metric.index()] = true;
            }
        }
        let mut inclusive = exclusive.clone();
        profile.tree.accumulate(&mut inclusive);
        let metrics = profile.metrics.iter().enumerate();
        let used = metrics.filter(|(index, metric)| is_used[*index] && !metric.not_computed);
        let columns = used.map(|(index, metric)| (MetricId::new(index), column(&metric.name)));
        Self {
            columns: columns.collect(),
            visits,
            exclusive,
            inclusive,
            values,
        }
    }

    /// Every call path has every column, because Hatchet takes their names from one.
    fn metrics(&self, path: PathId) -> Value {
        let index = path.index();
        let mut metrics = Map::new();
        metrics.insert("time".into(), self.exclusive[index].into());
        metrics.insert(format!("time {INCLUSIVE}"), self.inclusive[index].into());
        metrics.insert("visits".into(), self.visits[index].into());
        for (metric, column) in &self.columns {
            let value = self.values.get(&(path, *metric)).copied();
            metrics.insert(column.clone(), value.unwrap_or(0.0).into());
        }
        metrics.into()
    }
}

fn column(name: &str) -> String {
    match COLUMNS.contains(&name) {
        true => format!("{name} (user)"),
        false => name.replace(INCLUSIVE, "[inc]"),
    }
}

/// Does not recurse, since a call tree may be deeper than the stack.
pub fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let totals = Totals::of(profile);
    let mut open = 0;
    write!(out, "[")?;
    for (path, depth) in profile.tree.children().preorder() {
        if open > depth {
            write!(out, "{},", "]}".repeat(open - depth))?;
        }
        open = depth + 1;
        let region = profile.region_at(path);
        let frame = json!({
            "name": label(region),
            "type": region.kind.name(),
            "file": region.file,
            "line": region.line,
            "fidelity": region.fidelity.name(),
        });
        let metrics = totals.metrics(path);
        write!(
            out,
            "\n{{\"frame\":{frame},\"metrics\":{metrics},\"children\":["
        )?;
    }
    writeln!(out, "{}]", "]}".repeat(open))
}
