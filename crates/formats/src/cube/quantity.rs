//! Gives the exclusive values of one call path from the stored rows, inclusive or not.

use std::sync::atomic::{AtomicBool, Ordering};

use rsinst_model::{CallTree, PathId};

use super::Result;
use super::column::{Buffers, Column, Field};

/// A difference this small beside its terms is rounding, and stands for zero.
const ROUNDING: f64 = 1e-13;
const SAMPLED_ROWS: usize = 8;

/// A metric's column, with the call path of each of its stored rows.
pub struct StoredMetric<'a> {
    pub column: Column<'a>,
    pub paths: Vec<PathId>,
    pub inclusive: bool,
    /// Set once a value has been left out for not being a number.
    pub has_invalid: AtomicBool,
}

/// A stored row that adds to, or takes from, the exclusive values of a call path.
struct Term<'a> {
    path: PathId,
    stored: &'a StoredMetric<'a>,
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

/// Space that one thread reuses from row to row.
#[derive(Default)]
pub struct Scratch {
    buffers: Buffers,
    term: Vec<f64>,
    magnitude: Vec<f64>,
}

impl<'a> Quantity<'a> {
    /// The sum or difference of some metrics' amounts, each with its sign.
    pub fn amounts(parts: &[(&'a StoredMetric<'a>, f64)], tree: &CallTree) -> Self {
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
    pub fn field(stored: &'a StoredMetric<'a>, field: Field) -> Self {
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
    pub fn paths(&self) -> impl Iterator<Item = PathId> {
        let groups = self.terms.chunk_by(|a, b| a.path == b.path);
        groups.map(|terms| terms[0].path)
    }

    /// How many values other than zero a location has on average, going by a sample of the rows.
    pub fn expected_count(&self, width: usize) -> Result<f64> {
        let paths = Vec::from_iter(self.paths());
        let (mut scratch, mut row) = (Scratch::default(), vec![0.0; width]);
        let (step, mut count) = (paths.len().div_ceil(SAMPLED_ROWS), 0);
        for &path in paths.iter().skip(step / 2).step_by(step.max(1)) {
            self.evaluate(path, 0, &mut scratch, &mut row)?;
            count += step * row.iter().filter(|&&value| value != 0.0).count();
        }
        Ok(count as f64 / width as f64)
    }

    /// Whether a part of a row costs as much to read as the whole.
    pub fn is_compressed(&self) -> bool {
        self.terms
            .iter()
            .any(|term| term.stored.column.is_compressed())
    }

    /// Fills `row` with a value for each location from the `first` on.
    pub fn evaluate(
        &self,
        path: PathId,
        first: usize,
        scratch: &mut Scratch,
        row: &mut [f64],
    ) -> Result<()> {
        let start = self.terms.partition_point(|term| term.path < path);
        let end = self.terms.partition_point(|term| term.path <= path);
        if let [only] = &self.terms[start..end]
            && only.sign > 0.0
        {
            return only.read(first, &mut scratch.buffers, row);
        }
        row.fill(0.0);
        scratch.term.resize(row.len(), 0.0);
        scratch.magnitude.clear();
        scratch.magnitude.resize(row.len(), 0.0);
        for term in &self.terms[start..end] {
            term.read(first, &mut scratch.buffers, &mut scratch.term)?;
            let sums = row.iter_mut().zip(&mut scratch.magnitude);
            for ((sum, magnitude), value) in sums.zip(&scratch.term) {
                *sum += term.sign * value;
                *magnitude += value.abs();
            }
        }
        for (sum, magnitude) in row.iter_mut().zip(&scratch.magnitude) {
            // Whole numbers are exact, so their small differences are real.
            let is_rounding = (sum.abs() < ROUNDING * magnitude) & (sum.abs() < 0.5);
            *sum = if is_rounding { 0.0 } else { *sum };
        }
        Ok(())
    }
}

impl Term<'_> {
    fn read(&self, first: usize, buffers: &mut Buffers, row: &mut [f64]) -> Result<()> {
        let column = &self.stored.column;
        let all_valid = column.decode(self.position, first, self.field, buffers, row)?;
        // In a tuple's extremes, the largest number stands for none.
        if !all_valid && self.field.offset == column.value_type.amount.offset {
            self.stored.has_invalid.store(true, Ordering::Relaxed);
        }
        Ok(())
    }
}
