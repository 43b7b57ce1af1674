//! Values by call path and thread, within a fixed budget.
//!
//! A grid has a column for each thread. Where that would be too many values, neighbouring
//! processes are joined into blocks, and at last threads too. No value is ever left out.

use std::ops::Range;

use rsinst_analysis::{Amount, Breakdown, Summary};
use rsinst_model::{Aggregation, Process};
use serde::{Serialize, Serializer};

use super::numbering::Numbering;
use crate::words;

/// The values of the grid by call path, each of which takes about 16 bytes.
const PATH_BUDGET: usize = 500_000;
/// The values of the grid for the whole run.
const RUN_BUDGET: usize = 200_000;
const MOST_BLOCKS: usize = 16_384;
const MOST_COLUMNS: usize = 65_536;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Grid {
    pub processes_per_block: usize,
    threads_per_column: usize,
    blocks: Vec<Block>,
    /// For each part.
    series: Vec<Series>,
}

/// One process, or several.
#[derive(Serialize)]
struct Block {
    name: String,
    /// The first rank, for axes.
    label: String,
    /// Empty if there are several.
    host: String,
    /// For each of its columns, the threads in it.
    columns: Vec<u32>,
}

/// The values of one part, as parallel lists.
#[derive(Default, Serialize)]
struct Series {
    /// Pairs of a column and the number of values that belong to it.
    runs: Vec<usize>,
    paths: Vec<u32>,
    values: Vec<Figure>,
}

/// A whole number is written exactly, another with seven digits.
pub struct Figure(pub f64);

impl Serialize for Figure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            whole if whole == (whole as i64) as f64 => serializer.serialize_i64(whole as i64),
            small if (small as f32).is_finite() => serializer.serialize_f32(small as f32),
            large => serializer.serialize_f64(large),
        }
    }
}

/// How many processes, and how many threads of each, share a column.
#[derive(Clone, Copy, PartialEq)]
struct Grouping {
    processes: usize,
    threads: usize,
}

/// How many values there are, and on how many different pairs of part and path.
#[derive(Clone, Copy, Default)]
struct Census {
    values: usize,
    rows: usize,
}

pub struct GridBuilder<'a> {
    processes: &'a [Process],
    breakdown: &'a Breakdown<'a>,
    numbering: &'a Numbering,
    /// For each thread of each process, the number under which it is shown.
    numbers: Vec<Vec<usize>>,
    /// For each process, how many such numbers there are.
    widths: Vec<usize>,
}

impl<'a> GridBuilder<'a> {
    pub fn new(summary: &'a Summary, breakdown: &'a Breakdown, numbering: &'a Numbering) -> Self {
        let processes = &summary.profile.processes;
        let mut seats = &summary.idle.seats[..];
        let numbers = processes.iter().map(|process| {
            let (own, rest) = seats.split_at(process.threads.len());
            seats = rest;
            thread_numbers(process, own)
        });
        let numbers: Vec<_> = numbers.collect();
        let width = |numbers: &Vec<usize>| numbers.iter().max().map_or(0, |last| last + 1);
        Self {
            processes,
            breakdown,
            numbering,
            widths: numbers.iter().map(width).collect(),
            numbers,
        }
    }

    /// The grid by call path and, if it can be finer, one for the whole run.
    pub fn build(&self) -> (Grid, Option<Grid>) {
        let (by_path, parts) = self.census();
        let coarse = self.grouping(by_path, PATH_BUDGET);
        let whole_run = Census {
            values: parts * self.widths.iter().sum::<usize>(),
            rows: parts,
        };
        let fine = self.grouping(whole_run, RUN_BUDGET);
        let is_finer = self.column_count(fine) > self.column_count(coarse);
        (
            self.grid(coarse, |amount| self.numbering.path(amount.path)),
            is_finer.then(|| self.grid(fine, |_| 0)),
        )
    }

    /// The size of the grid by call path, and the number of parts that have values.
    fn census(&self) -> (Census, usize) {
        let mut seen = vec![Vec::new(); self.breakdown.part_count()];
        let mut census = Census::default();
        for process in 0..self.processes.len() {
            self.breakdown.visit(process, |amount| {
                let paths = &mut seen[amount.part];
                paths.resize(self.numbering.paths.len() + 1, false);
                let seen = &mut paths[self.numbering.path(amount.path) as usize];
                census.rows += usize::from(!std::mem::replace(seen, true));
                census.values += 1;
            });
        }
        (census, seen.iter().filter(|p| !p.is_empty()).count())
    }

    fn column_count(&self, grouping: Grouping) -> usize {
        let blocks = self.widths.chunks(grouping.processes);
        let widest = blocks.filter_map(|widths| widths.iter().max());
        widest.map(|width| width.div_ceil(grouping.threads)).sum()
    }

    /// The finest grouping that keeps to a budget, or else a single column.
    fn grouping(&self, census: Census, budget: usize) -> Grouping {
        let count = self.processes.len();
        let fits = |grouping: Grouping| {
            let columns = self.column_count(grouping);
            let values = census.values.min(census.rows * columns);
            let blocks = count.div_ceil(grouping.processes);
            columns <= 1 || (values <= budget && blocks <= MOST_BLOCKS && columns <= MOST_COLUMNS)
        };
        let mut grouping = Grouping {
            processes: 1,
            threads: 1,
        };
        // Powers of two keep a block within a host, where hosts run that many ranks.
        while !fits(grouping) {
            if grouping.processes < count {
                grouping.processes *= 2;
            } else {
                grouping.threads *= 2;
            }
        }
        grouping
    }

    fn grid(&self, grouping: Grouping, path_of: impl Fn(&Amount) -> u32) -> Grid {
        let parts = 0..self.breakdown.part_count();
        let aggregations = parts.map(|part| self.breakdown.aggregation(part));
        let mut gatherers: Vec<_> = aggregations.map(Gatherer::new).collect();
        let mut blocks = Vec::new();
        let mut first_column = 0;
        for start in (0..self.processes.len()).step_by(grouping.processes) {
            let members = start..self.processes.len().min(start + grouping.processes);
            for index in members.clone() {
                self.breakdown.visit(index, |amount| {
                    let column = self.numbers[index][amount.thread] / grouping.threads;
                    gatherers[amount.part].add(column, path_of(&amount), amount.value);
                });
            }
            gatherers.iter_mut().for_each(|g| g.flush(first_column));
            let block = self.block(members, grouping.threads);
            first_column += block.columns.len();
            blocks.push(block);
        }
        Grid {
            processes_per_block: grouping.processes.min(self.processes.len()),
            threads_per_column: grouping.threads,
            blocks,
            series: gatherers.into_iter().map(|g| g.series).collect(),
        }
    }

    fn block(&self, members: Range<usize>, threads_per_column: usize) -> Block {
        let mut columns = Vec::new();
        for &width in &self.widths[members.clone()] {
            columns.resize(columns.len().max(width.div_ceil(threads_per_column)), 0);
            (0..width).for_each(|thread| columns[thread / threads_per_column] += 1);
        }
        let processes: Vec<_> = self.processes[members].iter().collect();
        let first = processes[0];
        let one_host = processes.iter().all(|process| process.host == first.host);
        Block {
            name: words::process_list(&processes),
            label: match first.own_rank() {
                Some(rank) => rank.to_string(),
                None => format!("pid {}", first.pid),
            },
            host: if one_host { &first.host } else { "" }.into(),
            columns,
        }
    }
}

/// Numbers a process's threads: the initial one, its OpenMP workers in order, then the rest.
/// Workers that took over one another's seat share a number.
pub fn thread_numbers(process: &Process, seats: &[usize]) -> Vec<usize> {
    let mut firsts: Vec<_> = (0..seats.len()).filter(|&t| seats[t] == t).collect();
    firsts.sort_by_key(|&index| {
        let thread = &process.threads[index];
        let master = thread.master.unwrap_or(index);
        (master, thread.master.is_some(), thread.omp_thread)
    });
    let mut numbers = vec![0; seats.len()];
    for (number, &thread) in firsts.iter().enumerate() {
        numbers[thread] = number;
    }
    seats.iter().map(|&seat| numbers[seat]).collect()
}

/// Adds up one part's values over the processes of a block.
struct Gatherer {
    aggregation: Aggregation,
    /// For each column of the block.
    totals: Vec<foldhash::HashMap<u32, f64>>,
    series: Series,
}

impl Gatherer {
    fn new(aggregation: Aggregation) -> Self {
        Self {
            aggregation,
            totals: Vec::new(),
            series: Series::default(),
        }
    }

    #[inline]
    fn add(&mut self, column: usize, path: u32, value: f64) {
        if column >= self.totals.len() {
            self.totals.resize_with(column + 1, Default::default);
        }
        self.totals[column]
            .entry(path)
            .and_modify(|total| *total = self.aggregation.include(Some(*total), value))
            .or_insert(value);
    }

    fn flush(&mut self, first_column: usize) {
        for (totals, column) in self.totals.drain(..).zip(first_column..) {
            let mut totals = Vec::from_iter(totals);
            totals.retain(|&(_, total)| total != 0.0 || self.aggregation != Aggregation::Sum);
            totals.sort_unstable_by_key(|&(path, _)| path);
            if !totals.is_empty() {
                self.series.runs.extend([column, totals.len()]);
            }
            for (path, value) in totals {
                self.series.paths.push(path);
                self.series.values.push(Figure(value));
            }
        }
    }
}
