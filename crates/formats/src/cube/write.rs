//! Writes a report that both Cube and the stricter pycubexr read: one root call path, sparse
//! indexes, plain little-endian data, and the anchor last.

use std::io::{self, Write};

use foldhash::HashMap;
use rsinst_model::{Aggregation, CallTree, PathId, Profile, Series};

use super::archive::{write_end, write_member};
use super::column::{DATA_MAGIC, INDEX_MAGIC, SPARSE};
use super::layout::{Encoding, Layout};
use super::{rows, write_anchor};

/// For each cnode, the values that differ from zero, with their locations' ids.
type Table = Vec<Vec<(usize, f64)>>;

impl Layout<'_> {
    fn tabulate(&self, series: &Series, inclusive: bool) -> Table {
        let mut table: Table = vec![Vec::new(); self.tree.len()];
        let threads = self
            .processes
            .iter()
            .flat_map(|&(first, process)| (first..).zip(&process.threads));
        let mut totals = Totals::new(self.tree.len());
        for (id, (position, thread)) in threads.enumerate() {
            (series.values)(position, thread, &mut |path, amount| {
                // What belongs to no call path goes to the root.
                let cnode = path.map_or(PathId::new(0), |path| self.cnodes[path.index()]);
                totals.include(cnode, amount, series.aggregation);
            });
            if inclusive {
                totals.accumulate(&self.tree);
            }
            for cnode in totals.touched.drain(..) {
                let amount = totals.amounts[cnode.index()].take().filter(|&a| a != 0.0);
                table[cnode.index()].extend(amount.map(|amount| (id, amount)));
            }
        }
        table
    }
}

/// The values of one thread, at a cost that does not depend on other threads' call paths.
struct Totals {
    amounts: Vec<Option<f64>>,
    touched: Vec<PathId>,
}

impl Totals {
    fn new(paths: usize) -> Self {
        Self {
            amounts: vec![None; paths],
            touched: Vec::new(),
        }
    }

    fn include(&mut self, cnode: PathId, amount: f64, aggregation: Aggregation) {
        let total = &mut self.amounts[cnode.index()];
        if total.is_none() {
            self.touched.push(cnode);
        }
        *total = Some(aggregation.include(*total, amount));
    }

    /// Turns exclusive values into inclusive ones.
    fn accumulate(&mut self, tree: &CallTree) {
        let mut next = 0;
        while let Some(&cnode) = self.touched.get(next) {
            if let Some(parent) = tree[cnode].parent {
                self.include(parent, 0.0, Aggregation::Sum);
            }
            next += 1;
        }
        self.touched.sort_unstable();
        for at in (0..self.touched.len()).rev() {
            let cnode = self.touched[at];
            if let (Some(parent), Some(amount)) = (tree[cnode].parent, self.amounts[cnode.index()])
            {
                self.include(parent, amount, Aggregation::Sum);
            }
        }
    }
}

/// Writes a profile's call tree and threads with the values of `series`, which are
/// [`Profile::series`] or a hierarchy that was derived from them.
pub fn write(profile: &Profile, series: &[Series], out: &mut dyn Write) -> io::Result<()> {
    let layout = Layout::of(profile);
    let width = profile.locations().count();
    let in_document: Vec<_> = (0..layout.tree.len()).map(PathId::new).collect();
    let inclusive_order = rows::inclusive_order(&layout.tree);
    let mut metrics = Vec::new();
    for (id, (series, depth)) in nested(series).into_iter().enumerate() {
        // As in Score-P's files, times are inclusive and counts are not.
        let inclusive = series.aggregation == Aggregation::Sum && !series.integral;
        let table = layout.tabulate(series, inclusive);
        let value_type = value_type(series, &table);
        let order = if inclusive {
            &inclusive_order
        } else {
            &in_document
        };
        let rows = order
            .iter()
            .map(|cnode| &table[cnode.index()][..])
            .enumerate();
        let mut rows: Vec<_> = rows.filter(|(_, row)| !row.is_empty()).collect();
        if rows.is_empty() {
            // pycubexr takes a metric without members, or without rows, for an error.
            rows.push((0, &[]));
        }
        write_index(out, id, &rows)?;
        write_data(out, id, &rows, width, value_type)?;
        let encoding = Encoding {
            inclusive,
            value_type,
        };
        metrics.push((series, depth, encoding));
    }
    let mut anchor = Vec::new();
    write_anchor::write(&layout, &metrics, &mut anchor)?;
    write_member(out, "anchor.xml", anchor.len() as u64, |out| {
        out.write_all(&anchor)
    })?;
    write_end(out)
}

/// The series depth first, each with its depth. One whose parent is absent is a root.
fn nested<'a, 'b>(series: &'a [Series<'b>]) -> Vec<(&'a Series<'b>, usize)> {
    let names = series.iter().enumerate();
    let positions: HashMap<_, _> = names.map(|(at, series)| (&series.name, at)).collect();
    let mut children = HashMap::<Option<usize>, Vec<usize>>::default();
    for (at, series) in series.iter().enumerate().rev() {
        let parent = series.parent.as_ref().and_then(|name| positions.get(name));
        children.entry(parent.copied()).or_default().push(at);
    }
    let roots = children.remove(&None).unwrap_or_default();
    let mut pending: Vec<_> = roots.into_iter().map(|at| (at, 0)).collect();
    let mut order = Vec::new();
    while let Some((at, depth)) = pending.pop() {
        order.push((&series[at], depth));
        let below = children.remove(&Some(at)).unwrap_or_default();
        pending.extend(below.into_iter().map(|child| (child, depth + 1)));
    }
    order
}

fn value_type(series: &Series, table: &Table) -> &'static str {
    match series.aggregation {
        Aggregation::Minimum => "MINDOUBLE",
        Aggregation::Maximum => "MAXDOUBLE",
        Aggregation::Sum if !series.integral => "DOUBLE",
        Aggregation::Sum if table.iter().flatten().any(|entry| entry.1 < 0.0) => "INT64",
        Aggregation::Sum => "UINT64",
    }
}

/// A row's number and its values.
type Row<'a> = (usize, &'a [(usize, f64)]);

fn write_index(out: &mut dyn Write, id: usize, rows: &[Row]) -> io::Result<()> {
    let (byte_order, version) = (1_u32.to_le_bytes(), [0; 2]);
    let count = (rows.len() as u32).to_le_bytes();
    let mut index = [INDEX_MAGIC, &byte_order, &version, &[SPARSE], &count].concat();
    index.extend(rows.iter().flat_map(|row| (row.0 as u32).to_le_bytes()));
    write_member(out, &format!("{id}.index"), index.len() as u64, |out| {
        out.write_all(&index)
    })
}

fn write_data(
    out: &mut dyn Write,
    id: usize,
    rows: &[Row],
    width: usize,
    value_type: &str,
) -> io::Result<()> {
    let integral = value_type.contains("INT");
    let size = DATA_MAGIC.len() as u64 + 8 * width as u64 * rows.len() as u64;
    write_member(out, &format!("{id}.data"), size, |out| {
        out.write_all(DATA_MAGIC)?;
        let mut bytes = vec![[0; 8]; width];
        for (_, values) in rows {
            bytes.fill([0; 8]);
            for &(location, amount) in *values {
                bytes[location] = match integral {
                    true => (amount.round() as i64).to_le_bytes(),
                    false => amount.to_le_bytes(),
                };
            }
            out.write_all(bytes.as_flattened())?;
        }
        Ok(())
    })
}
