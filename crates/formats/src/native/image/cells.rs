//! Gives each thread of an image the visits and times of its nodes.

use rsinst_model::{Cell, Cells, PathId, Position};

use super::decoded::{Image, TEN_YEARS};
use super::nodes::Node;
use super::timing::{Timing, exclusive_times, exclusive_times_with_frames};
use crate::native::layout::header::{Header, State};
use crate::native::layout::records::{Entry, Records, last_moment};
use crate::native::layout::{Fault, corrupt};

/// The value of `entered` in a node that is open but not being timed.
const OPEN_UNTIMED: u64 = 1;

impl Image {
    /// Gives each thread its cells, position, master and overhead.
    pub(super) fn fill_threads(
        &mut self,
        header: &Header,
        records: &Records,
        nodes: &[Node],
        end: u64,
    ) -> Result<(), Fault> {
        let tick = header.ticks_per_second.recip();
        let mut counts = vec![0; records.threads.len()];
        nodes.iter().for_each(|node| counts[node.thread] += 1);
        let mut cells = Vec::from_iter(counts.iter().map(|&count| Vec::with_capacity(count)));
        let mut until = Vec::with_capacity(counts.len());
        for (index, location) in self.process.threads.iter_mut().enumerate() {
            let (position, last) = last_moment(&records.threads[index], end);
            location.position = position;
            until.push(last);
        }

        let open_for = |node: &Node| {
            let entered = node.entry.fields.u64(48);
            let ticks = until[node.thread].saturating_sub(entered);
            (entered > OPEN_UNTIMED).then_some(ticks as f64 * tick)
        };
        let timings = nodes.iter().zip(&self.paths).map(|(node, path)| {
            let parent = path.parent.map(|parent| parent as usize);
            Timing {
                caller: parent.filter(|&parent| nodes[parent].thread == node.thread),
                inclusive: node.entry.fields.u64(24) as f64 * tick + open_for(node).unwrap_or(0.0),
                estimated: path.sampled,
            }
        });
        let timings: Vec<_> = timings.collect();
        let exclusive = match self.process.sampling {
            Some(sampling) => self.divide_time((header, records, end), nodes, &timings, sampling),
            None if self.paths.iter().any(|path| path.is_frame) => {
                let weights = self.paths.iter().map(|path| path.is_frame.then_some(0.0));
                exclusive_times_with_frames(&timings, &Vec::from_iter(weights))
            }
            None => exclusive_times(&timings),
        };

        // Only a process that exited is sure to have noted its last tick.
        let longest = match header.state {
            State::Exited => 2.0 * self.process.duration + 60.0,
            _ => TEN_YEARS,
        };
        let mut measured = vec![0.0; counts.len()];
        for (index, node) in nodes.iter().enumerate() {
            if timings[index].inclusive > longest && !timings[index].estimated {
                return Err(corrupt("an impossible time", node.entry.offset));
            }
            let location = &mut self.process.threads[node.thread];
            let path = PathId::new(index);
            let seconds = open_for(node);
            let cell = cell(&node.entry, path, exclusive[index], seconds, tick);
            let timed = node.entry.fields.u64(56).min(cell.visits);
            let cost = timed as f64 * header.timed_cost
                + (cell.visits - timed) as f64 * header.counted_cost;
            location.overhead += cost * tick;
            cells[node.thread].push(cell);
            measured[node.thread] += cell.time;

            // Parents come first, so the last open node is the innermost.
            let standing = !matches!(location.position, Position::Ended | Position::Idle);
            if standing && node.entry.fields.u64(48) != 0 {
                location.position = Position::Inside { path, seconds };
            }
            if let (None, Some(parent)) = (timings[index].caller, self.paths[index].parent) {
                location.master.get_or_insert(nodes[parent as usize].thread);
            }
        }
        for (location, cells) in self.process.threads.iter_mut().zip(cells) {
            location.cells = Cells::packed(cells, tick);
        }
        if header.state != State::Exited {
            self.process.duration = measured.into_iter().fold(self.process.duration, f64::max);
        }
        Ok(())
    }
}

/// A node's cell. A visit that is still open counts among the shortest and longest.
#[inline]
fn cell(node: &Entry, path: PathId, time: f64, open_for: Option<f64>, tick: f64) -> Cell {
    let mut cell = Cell::new(path, node.fields.u64(16), time);
    if node.fields.u64(56) > 0 {
        cell.max = node.fields.u64(40) as f64 * tick;
        cell.min = cell.max.min(node.fields.u64(32) as f64 * tick);
    }
    if let Some(seconds) = open_for.filter(|_| cell.visits > 0) {
        cell.min = cell.min.min(seconds);
        cell.max = cell.max.max(seconds);
    }
    cell
}
