//! The cells of one thread.

mod cell;
mod packed;

use std::fmt;

use crate::PathId;
pub use cell::Cell;
use packed::{Packed, Unpacking};

/// Sorted by path, each path at most once. Whatever makes or changes them restores that order, and
/// joins the cells of one path.
#[derive(Clone)]
pub struct Cells(Storage);

#[derive(Clone)]
enum Storage {
    Plain(Vec<Cell>),
    Packed(Box<Packed>),
}

fn put_in_order(cells: &mut Vec<Cell>) {
    if cells.is_sorted_by(|earlier, later| earlier.path < later.path) {
        return;
    }
    cells.sort_unstable_by_key(|cell| cell.path);
    cells.dedup_by(|later, earlier| {
        let same = later.path == earlier.path;
        if same {
            earlier.absorb(later);
        }
        same
    });
}

impl Cells {
    /// Keeps every figure exactly. That takes about a third of the room where the shortest and
    /// longest visits are whole ticks of so many seconds.
    pub fn packed(mut cells: Vec<Cell>, tick: f64) -> Self {
        put_in_order(&mut cells);
        Self(Storage::Packed(Box::new(Packed::new(&cells, tick))))
    }

    #[inline]
    pub fn iter(&self) -> CellIter<'_> {
        CellIter(match &self.0 {
            Storage::Plain(cells) => Reading::Plain(cells.iter()),
            Storage::Packed(cells) => Reading::Packed(cells.iter()),
        })
    }

    pub fn len(&self) -> usize {
        self.iter().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn first(&self) -> Option<Cell> {
        self.iter().next()
    }

    #[inline]
    pub fn get(&self, path: PathId) -> Option<Cell> {
        match &self.0 {
            Storage::Plain(cells) => {
                let found = cells.binary_search_by_key(&path, |cell| cell.path);
                found.ok().map(|index| cells[index])
            }
            Storage::Packed(cells) => cells.get(path),
        }
    }

    pub fn to_vec(&self) -> Vec<Cell> {
        self.iter().collect()
    }

    /// Changes them as a list. Packed cells are packed anew, so one call should make all changes.
    pub fn edit(&mut self, change: impl FnOnce(&mut Vec<Cell>)) {
        match &mut self.0 {
            Storage::Plain(cells) => {
                change(cells);
                put_in_order(cells);
            }
            Storage::Packed(packed) => {
                let mut cells = Vec::from_iter(packed.iter());
                change(&mut cells);
                *self = Self::packed(cells, packed.tick());
            }
        }
    }

    /// Moves each cell to the entry that `paths` has for its present path.
    pub fn renumber(&mut self, paths: &[PathId]) {
        if let Storage::Packed(packed) = &mut self.0
            && packed.renumber_in_order(paths)
        {
            return;
        }
        self.edit(|cells| (cells.iter_mut()).for_each(|cell| cell.path = paths[cell.path.index()]));
    }
}

impl Default for Cells {
    fn default() -> Self {
        Self(Storage::Plain(Vec::new()))
    }
}

impl fmt::Debug for Cells {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_list().entries(self).finish()
    }
}

impl PartialEq for Cells {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other)
    }
}

impl From<Vec<Cell>> for Cells {
    fn from(mut cells: Vec<Cell>) -> Self {
        put_in_order(&mut cells);
        Self(Storage::Plain(cells))
    }
}

impl FromIterator<Cell> for Cells {
    fn from_iter<I: IntoIterator<Item = Cell>>(cells: I) -> Self {
        Vec::from_iter(cells).into()
    }
}

impl Extend<Cell> for Cells {
    fn extend<I: IntoIterator<Item = Cell>>(&mut self, more: I) {
        let mut more = more.into_iter().peekable();
        if more.peek().is_some() {
            self.edit(|cells| cells.extend(more));
        }
    }
}

impl<'a> IntoIterator for &'a Cells {
    type Item = Cell;
    type IntoIter = CellIter<'a>;

    #[inline]
    fn into_iter(self) -> CellIter<'a> {
        self.iter()
    }
}

/// Gives a thread's cells in order.
#[derive(Clone)]
pub struct CellIter<'a>(Reading<'a>);

#[derive(Clone)]
enum Reading<'a> {
    Plain(std::slice::Iter<'a, Cell>),
    Packed(Unpacking<'a>),
}

impl Iterator for CellIter<'_> {
    type Item = Cell;

    #[inline(always)]
    fn next(&mut self) -> Option<Cell> {
        match &mut self.0 {
            Reading::Plain(cells) => cells.next().copied(),
            Reading::Packed(cells) => cells.next(),
        }
    }

    #[inline]
    fn fold<B, F: FnMut(B, Cell) -> B>(self, start: B, add: F) -> B {
        match self.0 {
            Reading::Plain(cells) => cells.copied().fold(start, add),
            Reading::Packed(cells) => cells.fold(start, add),
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        match &self.0 {
            Reading::Plain(cells) => cells.size_hint(),
            Reading::Packed(cells) => cells.size_hint(),
        }
    }
}

impl ExactSizeIterator for CellIter<'_> {}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const TICK: f64 = 1.0 / 2_445_400_117.0;
    const PATHS: usize = 400;

    fn of_any_length() -> impl Strategy<Value = u64> {
        (any::<u64>(), 0..64).prop_map(|(number, shift)| number >> shift)
    }

    fn seconds() -> impl Strategy<Value = f64> {
        prop_oneof![
            8 => of_any_length().prop_map(|ticks| ticks as f64 * TICK),
            1 => prop::sample::select(&[0.0, -0.0, f64::INFINITY, f64::NAN][..]),
            1 => any::<f64>(),
        ]
    }

    fn cells() -> impl Strategy<Value = Vec<Cell>> {
        let extremes = prop::option::weighted(0.8, (seconds(), seconds()));
        let cell = (0..PATHS, of_any_length(), any::<f64>(), extremes);
        let cell = cell.prop_map(|(path, visits, time, extremes)| {
            let mut cell = Cell::new(PathId::new(path), visits, time);
            (cell.min, cell.max) = extremes.unwrap_or((cell.min, cell.max));
            cell
        });
        prop::collection::vec(cell, 0..PATHS)
    }

    fn bits(cell: Cell) -> (PathId, u64, [u64; 3]) {
        let times = [cell.time, cell.min, cell.max].map(f64::to_bits);
        (cell.path, cell.visits, times)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::with_cases(64)
        })]

        #[test]
        fn packed_cells_keep_every_bit(cells in cells(), step in 1..4_usize) {
            let mut both = [Cells::from(cells.clone()), Cells::packed(cells, TICK)];
            let in_order = Vec::from_iter((0..PATHS).map(|path| PathId::new(3 + step * path)));
            let joined = Vec::from_iter((0..4 * PATHS).map(|path| PathId::new(path % 251)));
            for paths in [in_order, joined] {
                both.iter_mut().for_each(|cells| cells.renumber(&paths));
                let [plain, packed] = &both;
                prop_assert_eq!(plain.len(), packed.len());
                prop_assert!(plain.iter().map(bits).eq(packed.iter().map(bits)));
                for path in (0..4 * PATHS).map(PathId::new) {
                    prop_assert_eq!(plain.get(path).map(bits), packed.get(path).map(bits));
                }
            }
        }
    }
}
