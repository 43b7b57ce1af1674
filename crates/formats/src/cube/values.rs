//! Gives each location its cells, and its values and statistics of the further metrics.

use rayon::prelude::*;
use rsinst_model::{CallTree, Cell, Location, MetricId, PathId, Statistic, Value};

use super::column::Field;
use super::quantity::{Quantity, StoredMetric};
use super::transpose::{List, lists, transpose};
use super::{Result, memory};

/// Gives each location its cells, from visits, time, shortest and longest visit, and returns the
/// sum of its times. `progress` hears the share that is done.
pub fn fill_cells(
    quantities: &[Quantity; 4],
    locations: &mut [Location],
    progress: &dyn Fn(f64),
) -> Result<Vec<f64>> {
    let mut paths: Vec<_> = quantities[..2].iter().flat_map(Quantity::paths).collect();
    paths.sort_unstable();
    paths.dedup();
    let mut expected = 0.0;
    for quantity in &quantities[..2] {
        expected = quantity.expected_count(locations.len())?.max(expected);
    }
    let mut cells = vec![Vec::new(); locations.len()];
    let mut lists = lists(cells.iter_mut());
    let all = lists.iter_mut().map(|list| &mut *list.entries);
    memory::reserve(all, paths.len(), expected);
    let receive = |list: &mut List<Cell, f64>, cells: &[Cell]| {
        list.state += cells.iter().map(|cell| cell.time).sum::<f64>();
        list.entries.extend_from_slice(cells);
    };
    transpose(quantities, &paths, &mut lists, cell, receive, progress)?;
    let sums = Vec::from_iter(lists.iter().map(|list| list.state));
    (locations.par_iter_mut().zip(cells)).for_each(|(location, mut cells)| {
        cells.shrink_to_fit();
        location.cells = cells.into();
    });
    Ok(sums)
}

#[inline]
fn cell(path: PathId, [visits, time, min, max]: [f64; 4]) -> Option<Cell> {
    // A mean of runs may hold fractions of visits.
    let mut cell = Cell::new(path, ((visits + 0.5) as i64).max(0) as u64, time);
    if max > 0.0 {
        (cell.min, cell.max) = (min, max);
    }
    (cell.visits > 0 || time != 0.0).then_some(cell)
}

/// Gives each location its values of the further metrics.
pub fn fill_values(
    metrics: &[(&StoredMetric, MetricId)],
    tree: &CallTree,
    locations: &mut [Location],
) -> Result<()> {
    let amounts = |&(stored, _)| Quantity::amounts(&[(stored, 1.0)], tree);
    let quantities = Vec::from_iter(metrics.iter().map(amounts));
    let (mut most, mut expected) = (0, 0.0);
    for quantity in &quantities {
        most += quantity.paths().count();
        expected += quantity.expected_count(locations.len())?;
    }
    let mut lists = lists(locations.iter_mut().map(|it| &mut it.values));
    let all = lists.iter_mut().map(|list| &mut *list.entries);
    memory::reserve(all, most, expected);
    for (quantity, &(_, metric)) in quantities.into_iter().zip(metrics) {
        let paths = Vec::from_iter(quantity.paths());
        let value = |path, [amount]: [f64; 1]| {
            (amount != 0.0).then_some(Value {
                path: Some(path),
                metric,
                amount,
            })
        };
        let receive = |list: &mut List<Value>, values: &[Value]| list.entries.extend(values);
        transpose(&[quantity], &paths, &mut lists, value, receive, &|_| {})?;
    }
    for list in lists {
        list.entries.shrink_to_fit();
    }
    for &(stored, metric) in metrics {
        if stored.column.value_type.is_tuple() && !stored.inclusive {
            fill_statistics(stored, metric, locations)?;
        }
    }
    Ok(())
}

fn fill_statistics(
    stored: &StoredMetric,
    metric: MetricId,
    locations: &mut [Location],
) -> Result<()> {
    let sum = stored.column.value_type.amount;
    let fields = [Field::COUNT, sum, Field::MINIMUM, Field::MAXIMUM];
    let quantities = fields.map(|field| Quantity::field(stored, field));
    let statistic = |_, [count, sum, min, max]: [f64; 4]| {
        (count >= 1.0).then_some(Statistic {
            metric,
            count: count as u64,
            sum,
            min,
            max,
        })
    };
    let receive = |list: &mut List<Statistic>, statistics: &[Statistic]| {
        for statistic in statistics {
            match list.entries.last_mut() {
                Some(last) if last.metric == metric => last.absorb(statistic),
                _ => list.entries.push(*statistic),
            }
        }
    };
    let mut lists = lists(locations.iter_mut().map(|it| &mut it.statistics));
    transpose(
        &quantities,
        &stored.paths,
        &mut lists,
        statistic,
        receive,
        &|_| {},
    )
}
