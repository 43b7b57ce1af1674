//! Cells in about 15 bytes each instead of 40, since a large run has a hundred million.
//!
//! No field is checked as it is unpacked, so a loop pays only for the fields that it uses.

use super::cell::Cell;
use crate::PathId;

/// The bytes that a cell's visits may take, and its shortest or longest visit.
const VISIT_WIDTHS: [u8; 4] = [1, 2, 4, 8];
const EXTREME_WIDTHS: [u8; 8] = [0, 1, 2, 3, 4, 5, 6, 8];
/// The last of those widths means that both extremes are the bits of their seconds.
const IN_SECONDS: u8 = 7;
const MOST_TICKS: f64 = (1_u64 << 47) as f64;
/// A search passes over at most so many cells.
const MARKED: usize = 32;

/// Cells of consecutive call paths.
#[derive(Clone, Copy)]
struct Run {
    first: PathId,
    length: u32,
    /// How many cells precede it.
    start: u32,
}

/// For each of a cell's three numbers, the index of its width.
#[derive(Clone, Copy)]
struct Widths(u8);

impl Widths {
    #[inline(always)]
    fn bytes(self) -> [u8; 3] {
        let code = usize::from(self.0);
        let extreme = |shift: usize| EXTREME_WIDTHS[code >> shift & 7];
        [VISIT_WIDTHS[code & 3], extreme(2), extreme(5)]
    }

    #[inline(always)]
    fn total(self) -> usize {
        let [visits, min, max] = self.bytes();
        usize::from(visits + min + max)
    }
}

#[derive(Clone)]
pub struct Packed {
    runs: Box<[Run]>,
    times: Box<[f64]>,
    widths: Box<[Widths]>,
    /// Three for each cell, little-endian: its visits, the ticks of the shortest plus one or 0 for
    /// none, and how many more the longest has. Eight spare bytes follow.
    numbers: Box<[u8]>,
    /// Where the numbers of every [`MARKED`]th cell start.
    marks: Box<[usize]>,
    tick: f64,
}

/// `None` unless the paths ascend.
fn runs_of(paths: impl Iterator<Item = PathId>) -> Option<Box<[Run]>> {
    let (mut runs, mut end) = (Vec::<Run>::new(), 0);
    for (first, start) in paths.zip(0..) {
        match runs.last_mut() {
            _ if first.index() < end => return None,
            Some(run) if first.index() == end => run.length += 1,
            _ => runs.push(Run {
                first,
                length: 1,
                start,
            }),
        }
        end = first.index() + 1;
    }
    Some(runs.into())
}

#[inline(always)]
fn in_seconds([min, more]: [u64; 2], tick: f64) -> [f64; 2] {
    let seconds = |ticks: u64| ticks.cast_signed() as f64 * tick;
    match min.checked_sub(1) {
        Some(min) => [seconds(min), seconds(min.wrapping_add(more))],
        None => [f64::INFINITY, 0.0],
    }
}

/// The numbers from which [`in_seconds`] gives a cell's extremes back, if there are any.
#[inline]
fn in_ticks(cell: &Cell, tick: f64, per_second: f64) -> Option<[u64; 2]> {
    let extremes = [cell.min, cell.max];
    let [min, max] = extremes.map(|time| (time * per_second + 0.5).clamp(0.0, MOST_TICKS) as i64);
    let numbers = match min <= max {
        true => [min + 1, max - min].map(i64::cast_unsigned),
        false => [0, 0],
    };
    (in_seconds(numbers, tick).map(f64::to_bits) == extremes.map(f64::to_bits)).then_some(numbers)
}

#[inline]
fn bytes_of(number: u64) -> u8 {
    (u64::BITS - number.leading_zeros()).div_ceil(8) as u8
}

impl Packed {
    /// The cells must be in order.
    pub fn new(cells: &[Cell], tick: f64) -> Self {
        let mut widths = Vec::with_capacity(cells.len());
        let mut marks = Vec::with_capacity(cells.len().div_ceil(MARKED));
        let (mut bytes, mut end) = (vec![0; 24 * cells.len() + 8], 0);
        let per_second = tick.recip();
        for (at, cell) in cells.iter().enumerate() {
            if at % MARKED == 0 {
                marks.push(end);
            }
            let ([min, max], [of_min, of_max]) = match in_ticks(cell, tick, per_second) {
                Some(numbers) => (numbers, numbers.map(bytes_of)),
                None => ([cell.min, cell.max].map(f64::to_bits), [IN_SECONDS; 2]),
            };
            let of_visits = bytes_of(cell.visits).next_power_of_two().ilog2() as u8;
            let own = Widths(of_visits | of_min << 2 | of_max << 5);
            for (number, width) in [cell.visits, min, max].into_iter().zip(own.bytes()) {
                bytes[end..end + 8].copy_from_slice(&number.to_le_bytes());
                end += usize::from(width);
            }
            widths.push(own);
        }
        Self {
            runs: runs_of(cells.iter().map(|cell| cell.path)).expect("the cells are in order"),
            times: cells.iter().map(|cell| cell.time).collect(),
            widths: widths.into(),
            numbers: bytes[..end + 8].into(),
            marks: marks.into(),
            tick,
        }
    }

    pub fn tick(&self) -> f64 {
        self.tick
    }

    #[inline]
    pub fn iter(&self) -> Unpacking<'_> {
        Unpacking {
            cells: self,
            runs: self.runs.iter(),
            paths: 0..0,
            at: 0,
            offset: 0,
        }
    }

    #[inline]
    pub fn get(&self, path: PathId) -> Option<Cell> {
        let earlier = self.runs.partition_point(|run| run.first <= path);
        let run = self.runs.get(earlier.checked_sub(1)?)?;
        let step = path.index() - run.first.index();
        let at = (step < run.length as usize).then_some(run.start as usize + step)?;
        let passed = self.widths.get(at - at % MARKED..at)?.iter();
        let offset = self.marks.get(at / MARKED)? + passed.map(|it| it.total()).sum::<usize>();
        Some(self.unpack(path, at, offset)?.0)
    }

    /// Changes nothing, and returns false, if the cells would have to change places.
    pub fn renumber_in_order(&mut self, paths: &[PathId]) -> bool {
        let of_run = |run: &Run| &paths[run.first.index()..][..run.length as usize];
        let runs = runs_of(self.runs.iter().flat_map(of_run).copied());
        runs.map(|runs| self.runs = runs).is_some()
    }

    /// Also returns where the next cell's numbers start.
    #[inline(always)]
    fn unpack(&self, path: PathId, at: usize, mut offset: usize) -> Option<(Cell, usize)> {
        let (&time, &widths) = (self.times.get(at)?, self.widths.get(at)?);
        let mut number = |width: u8| {
            let bytes = self.numbers.get(offset..).and_then(<[u8]>::first_chunk);
            let word = bytes.map_or(0, |&bytes| u64::from_le_bytes(bytes));
            offset += usize::from(width);
            word & !u64::MAX.unbounded_shl(8 * u32::from(width))
        };
        let [of_visits, of_min, of_max] = widths.bytes();
        let (visits, extremes) = (number(of_visits), [number(of_min), number(of_max)]);
        let [min, max] = match widths.0 >> 5 {
            IN_SECONDS => [f64::from_bits(extremes[0]), f64::from_bits(extremes[1])],
            _ => in_seconds(extremes, self.tick),
        };
        let cell = Cell {
            path,
            visits,
            time,
            min,
            max,
        };
        Some((cell, offset))
    }
}

#[derive(Clone)]
pub struct Unpacking<'a> {
    cells: &'a Packed,
    /// The later runs, and the rest of the present one.
    runs: std::slice::Iter<'a, Run>,
    paths: std::ops::Range<usize>,
    at: usize,
    offset: usize,
}

impl Iterator for Unpacking<'_> {
    type Item = Cell;

    #[inline(always)]
    fn next(&mut self) -> Option<Cell> {
        if self.paths.start == self.paths.end {
            let run = self.runs.next()?;
            self.paths = run.first.index()..run.first.index() + run.length as usize;
        }
        let path = PathId::new(self.paths.start);
        let (cell, offset) = self.cells.unpack(path, self.at, self.offset)?;
        (self.paths.start, self.at, self.offset) = (self.paths.start + 1, self.at + 1, offset);
        Some(cell)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.cells.times.len() - self.at;
        (left, Some(left))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_usual_cell_takes_about_sixteen_bytes() {
        let tick = 1.0 / 2.4e9;
        let cells = Vec::from_iter((0..1000).map(|path| Cell {
            min: (900 + path) as f64 * tick,
            max: (2_000_000 + 77 * path) as f64 * tick,
            ..Cell::new(PathId::new(path), path as u64, 0.1)
        }));
        let it = Packed::new(&cells, tick);
        let sizes = [
            size_of_val(&*it.runs),
            size_of_val(&*it.times),
            size_of_val(&*it.widths),
            size_of_val(&*it.numbers),
            size_of_val(&*it.marks),
        ];
        assert_eq!(sizes, [12, 8000, 1000, 6752, 256]);
    }
}
