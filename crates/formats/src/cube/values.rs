//! Turns rows by call path, inclusive or not, into exclusive values by thread.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use rsinst_model::{CallTree, Cell, Location, MetricId, PathId, Statistic, Value};

use super::Result;
use super::column::{Buffers, Column, Field};

/// A difference this small beside its terms is rounding, and stands for zero.
const ROUNDING: f64 = 1e-13;
/// No measurement is this large, and sums of smaller numbers stay finite.
const IMPLAUSIBLE: f64 = 1e100;
/// How many values of each metric are turned around at a time, to stay in the processor's cache.
const BLOCK_VALUES: usize = 1 << 17;

/// A metric's column, with the call path of each of its stored rows.
pub struct Stored<'a> {
    pub column: Column<'a>,
    pub paths: Vec<PathId>,
    pub inclusive: bool,
    /// Set once a value has been left out for not being a number.
    pub has_invalid: AtomicBool,
}

/// A stored row that adds to, or takes from, the exclusive values of a call path.
struct Term<'a> {
    path: PathId,
    stored: &'a Stored<'a>,
    position: usize,
    field: Field,
    sign: f64,
}

/// How to get the exclusive values of one quantity. Its cost is that of the stored rows, however
/// many call paths have none.
#[derive(Default)]
pub struct Quantity<'a> {
    /// Sorted by path.
    terms: Vec<Term<'a>>,
}

#[derive(Default)]
struct Scratch {
    buffers: Buffers,
    term: Vec<f64>,
    magnitude: Vec<f64>,
}

impl<'a> Quantity<'a> {
    /// The sum or difference of some metrics' amounts, each with its sign.
    pub fn amounts(parts: &[(&'a Stored<'a>, f64)], tree: &CallTree) -> Self {
        let mut terms = Vec::new();
        for &(stored, sign) in parts {
            let own = Self::field(stored, stored.column.value_type.amount).terms;
            for term in own {
                if let Some(path) = tree[term.path].parent.filter(|_| stored.inclusive) {
                    let sign = -sign;
                    terms.push(Term { path, sign, ..term });
                }
                terms.push(Term { sign, ..term });
            }
        }
        terms.sort_by_key(|term| term.path);
        Self { terms }
    }

    /// One field, as it is stored.
    pub fn field(stored: &'a Stored<'a>, field: Field) -> Self {
        let terms = stored.paths.iter().enumerate();
        let terms = terms.map(|(position, &path)| Term {
            path,
            stored,
            position,
            field,
            sign: 1.0,
        });
        let mut terms: Vec<_> = terms.collect();
        terms.sort_by_key(|term| term.path);
        Self { terms }
    }

    /// The call paths on which it may differ from zero, in order.
    fn paths(&self) -> impl Iterator<Item = PathId> {
        let groups = self.terms.chunk_by(|a, b| a.path == b.path);
        groups.map(|terms| terms[0].path)
    }

    /// Fills `row` with a value for each location.
    fn evaluate(&self, path: PathId, scratch: &mut Scratch, row: &mut [f64]) -> Result<()> {
        let start = self.terms.partition_point(|term| term.path < path);
        let end = self.terms.partition_point(|term| term.path <= path);
        if let [only] = &self.terms[start..end]
            && only.sign > 0.0
        {
            return only.read(&mut scratch.buffers, row);
        }
        row.fill(0.0);
        scratch.term.resize(row.len(), 0.0);
        scratch.magnitude.clear();
        scratch.magnitude.resize(row.len(), 0.0);
        for term in &self.terms[start..end] {
            term.read(&mut scratch.buffers, &mut scratch.term)?;
            let sums = row.iter_mut().zip(&mut scratch.magnitude);
            for ((sum, magnitude), value) in sums.zip(&scratch.term) {
                *sum += term.sign * value;
                *magnitude += value.abs();
            }
        }
        for (sum, magnitude) in row.iter_mut().zip(&scratch.magnitude) {
            // Whole numbers are exact, so their small differences are real.
            if sum.abs() < (ROUNDING * magnitude).min(0.5) {
                *sum = 0.0;
            }
        }
        Ok(())
    }
}

impl Term<'_> {
    fn read(&self, buffers: &mut Buffers, row: &mut [f64]) -> Result<()> {
        let column = &self.stored.column;
        column.decode(self.position, self.field, buffers, row)?;
        let mut invalid = false;
        for value in row {
            let valid = value.abs() < IMPLAUSIBLE;
            invalid |= !valid;
            *value = if valid { *value } else { 0.0 };
        }
        // In a tuple's extremes, the largest number stands for none.
        if invalid && self.field.offset == column.value_type.amount.offset {
            self.stored.has_invalid.store(true, Ordering::Relaxed);
        }
        Ok(())
    }
}

/// Gives each location its cells, from visits, time, shortest and longest visit. `progress` hears
/// the share that is done.
pub fn fill_cells(
    quantities: &[Quantity; 4],
    locations: &mut [Location],
    progress: &dyn Fn(f64),
) -> Result<()> {
    let mut paths: Vec<_> = quantities[..2].iter().flat_map(Quantity::paths).collect();
    paths.sort_unstable();
    paths.dedup();
    let width = locations.len();
    let height = (BLOCK_VALUES / width).clamp(1, paths.len().max(1));
    let mut block = vec![0.0; height * 4 * width];
    for location in locations.iter_mut() {
        location.cells.reserve_exact(paths.len());
    }
    for (done, part) in paths.chunks(height).enumerate() {
        let rows = block.par_chunks_mut(4 * width).zip(part);
        rows.try_for_each_init(Scratch::default, |scratch, (rows, &path)| {
            let mut rows = quantities.iter().zip(rows.chunks_mut(width));
            rows.try_for_each(|(quantity, row)| quantity.evaluate(path, scratch, row))
        })?;
        let numbered = locations.par_iter_mut().enumerate().with_min_len(64);
        numbered.for_each(|(at, location)| {
            for (rows, &path) in block.chunks_exact(4 * width).zip(part) {
                let values = [0, 1, 2, 3].map(|quantity| rows[quantity * width + at]);
                location.cells.extend(cell(path, values));
            }
        });
        progress((done * height + part.len()) as f64 / paths.len() as f64);
    }
    for location in locations {
        location.cells.shrink_to_fit();
    }
    Ok(())
}

#[inline]
fn cell(path: PathId, [visits, time, min, max]: [f64; 4]) -> Option<Cell> {
    // A mean of runs may hold fractions of visits.
    let mut cell = Cell::new(path, (visits + 0.5) as i64 as u64, time);
    if visits < 0.0 {
        cell.visits = 0;
    }
    if max > 0.0 {
        (cell.min, cell.max) = (min, max);
    }
    (cell.visits > 0 || time != 0.0).then_some(cell)
}

/// Gives each location its values of one further metric.
pub fn fill_values(
    stored: &Stored,
    metric: MetricId,
    tree: &CallTree,
    locations: &mut [Location],
) -> Result<()> {
    let quantity = Quantity::amounts(&[(stored, 1.0)], tree);
    let (mut scratch, mut row) = (Scratch::default(), vec![0.0; locations.len()]);
    for path in quantity.paths() {
        quantity.evaluate(path, &mut scratch, &mut row)?;
        for (location, &amount) in locations.iter_mut().zip(&row) {
            if amount != 0.0 {
                location.values.push(Value {
                    path: Some(path),
                    metric,
                    amount,
                });
            }
        }
    }
    match stored.column.value_type.is_tuple() && !stored.inclusive {
        true => fill_statistics(stored, metric, locations),
        false => Ok(()),
    }
}

fn fill_statistics(stored: &Stored, metric: MetricId, locations: &mut [Location]) -> Result<()> {
    let sum = stored.column.value_type.amount;
    let fields = [Field::COUNT, sum, Field::MINIMUM, Field::MAXIMUM];
    let quantities = fields.map(|field| Quantity::field(stored, field));
    let mut rows = fields.map(|_| vec![0.0; locations.len()]);
    let mut scratch = Scratch::default();
    for &path in &stored.paths {
        for (quantity, row) in quantities.iter().zip(&mut rows) {
            quantity.evaluate(path, &mut scratch, row)?;
        }
        for (at, location) in locations.iter_mut().enumerate() {
            let [count, sum, min, max] = rows.each_ref().map(|row| row[at]);
            let statistic = Statistic {
                metric,
                count: count as u64,
                sum,
                min,
                max,
            };
            match location.statistics.last_mut() {
                _ if statistic.count == 0 => {}
                Some(last) if last.metric == metric => last.absorb(&statistic),
                _ => location.statistics.push(statistic),
            }
        }
    }
    Ok(())
}
