//! Turns rows by call path into lists by location, in blocks that fit the processor's cache.

use std::array;

use rayon::prelude::*;
use rsinst_model::PathId;

use super::quantity::{Quantity, Scratch};
use super::{Result, memory};

/// How many values one thread turns around at a time.
const BLOCK_VALUES: usize = 1 << 18;
/// With fewer rows at a time, each location's list would be visited for too few entries.
const LEAST_HEIGHT: usize = 8;
/// The fewest locations that get a block of their own. Each stretch of a row costs a system call.
const NARROWEST_BAND: usize = 2048;
const CACHE_LINE_VALUES: usize = 8;
const PROGRESS_STEPS: usize = 8;

/// One location's list while it is filled, and what else is gathered for it.
pub struct List<'a, T, S = ()> {
    pub entries: &'a mut Vec<T>,
    pub state: S,
}

/// Each gets a state that starts as the default.
pub fn lists<'a, T, S: Default>(all: impl Iterator<Item = &'a mut Vec<T>>) -> Vec<List<'a, T, S>> {
    let list = |entries| List {
        entries,
        state: S::default(),
    };
    all.map(list).collect()
}

/// Fills `lists`. `entry` makes one from the quantities' values on a path, `receive` adds some to a
/// list in the order of `paths`, and `progress` hears the share that is done.
pub fn transpose<T: Send, S: Send, const N: usize>(
    quantities: &[Quantity; N],
    paths: &[PathId],
    lists: &mut [List<T, S>],
    entry: impl Fn(PathId, [f64; N]) -> Option<T> + Sync,
    receive: impl Fn(&mut List<T, S>, &[T]) + Sync,
    progress: &dyn Fn(f64),
) -> Result<()> {
    let (total, threads) = (lists.len(), rayon::current_num_threads());
    let bands = match total / NARROWEST_BAND {
        _ if quantities.iter().any(Quantity::is_compressed) => 1,
        most if most < threads => most.max(1),
        most => most - most % threads,
    };
    let width = total.div_ceil(bands);
    // Threads that have no band of their own help with the others'.
    let new_block = || Block::new(width, paths.len(), threads.div_ceil(bands));
    let step = paths.len().div_ceil(PROGRESS_STEPS).max(LEAST_HEIGHT);
    for (done, part) in paths.chunks(step).enumerate() {
        let bands = lists.par_chunks_mut(width).enumerate();
        bands.try_for_each_init(new_block, |block, (band, lists)| {
            for paths in part.chunks(block.height) {
                block.read(quantities, paths, band * width, lists.len())?;
                let share = lists.len().div_ceil(block.scratches.len());
                lists
                    .par_chunks_mut(share)
                    .enumerate()
                    .for_each(|(number, lists)| {
                        block.distribute(paths, number * share, lists, &entry, &receive);
                    });
            }
            Result::Ok(())
        })?;
        progress((done * step + part.len()) as f64 / paths.len() as f64);
    }
    Ok(())
}

/// For each of some paths, a row of values for each of `N` quantities.
struct Block<const N: usize> {
    values: Vec<f64>,
    /// The most paths that it holds.
    height: usize,
    /// The distance between rows.
    stride: usize,
    /// One for each thread that shares it.
    scratches: Vec<Scratch>,
}

impl<const N: usize> Block<N> {
    fn new(width: usize, paths: usize, threads: usize) -> Self {
        // Rows that lie a power of two apart would compete for the same lines of the cache.
        let stride = (width.div_ceil(CACHE_LINE_VALUES) | 1) * CACHE_LINE_VALUES;
        let height = (threads * BLOCK_VALUES / (N * stride))
            .max(LEAST_HEIGHT)
            .min(paths);
        Self {
            values: vec![0.0; height * N * stride],
            height,
            stride,
            scratches: (0..threads).map(|_| Scratch::default()).collect(),
        }
    }

    /// Takes the values of `width` locations from the `first` on.
    fn read(
        &mut self,
        quantities: &[Quantity; N],
        paths: &[PathId],
        first: usize,
        width: usize,
    ) -> Result<()> {
        let share = paths.len().div_ceil(self.scratches.len());
        let rows = self.values.par_chunks_mut(share * N * self.stride);
        let shares = rows.zip(paths.par_chunks(share)).zip(&mut self.scratches);
        shares.try_for_each(|((rows, paths), scratch)| {
            let mut rows = rows.chunks_mut(self.stride);
            for &path in paths {
                for (quantity, row) in quantities.iter().zip(&mut rows) {
                    quantity.evaluate(path, first, scratch, &mut row[..width])?;
                }
            }
            Ok(())
        })
    }

    /// Hands the columns from the `first` on to their lists.
    fn distribute<T, S>(
        &self,
        paths: &[PathId],
        first: usize,
        lists: &mut [List<T, S>],
        entry: impl Fn(PathId, [f64; N]) -> Option<T>,
        receive: impl Fn(&mut List<T, S>, &[T]),
    ) {
        let mut entries = Vec::with_capacity(paths.len());
        for column in 0..lists.len() {
            if let Some(next) = lists.get_mut(column + 1) {
                memory::prefetch_room(next.entries, paths.len());
            }
            entries.clear();
            for (number, &path) in paths.iter().enumerate() {
                let value = |row| self.values[(number * N + row) * self.stride + first + column];
                if let Some(entry) = entry(path, array::from_fn(value)) {
                    entries.push(entry);
                }
            }
            receive(&mut lists[column], &entries);
        }
    }
}
