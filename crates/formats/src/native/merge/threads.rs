//! Reports threads whose lives do not overlap as one, where the run asks for that.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rsinst_model::{Cell, Location};

use crate::native::image::Image;

const SETTING: &str = "RSINST_MERGE_THREADS=1";

/// A trace refers to each thread by its number, so its threads stay apart.
pub fn is_wanted(image: &Image) -> bool {
    let mut notes = image.notes.iter();
    image.trace.is_none() && notes.any(|(key, value)| key == "setting" && value == SETTING)
}

/// The image's call paths must have their final numbers.
pub fn merge_threads(image: &mut Image) {
    let lanes = lanes(image);
    let mut merged: Vec<(Location, Vec<Cell>)> = Vec::new();
    for (mut thread, &lane) in image.process.threads.drain(..).zip(&lanes) {
        thread.master = thread.master.map(|master| lanes[master]);
        match merged.get_mut(lane) {
            Some((earlier, later_cells)) => {
                later_cells.extend(&thread.cells);
                continue_with(earlier, thread);
            }
            None => merged.push((thread, Vec::new())),
        }
    }
    for (mut thread, later_cells) in merged {
        thread.cells.extend(later_cells);
        image.process.threads.push(thread);
    }
    for call_site in image.process.resources.call_sites_mut() {
        call_site.thread = lanes[call_site.thread];
    }
    for travel in &mut image.process.resources.placement.travels {
        travel.thread = lanes[travel.thread];
    }
}

/// For each thread, the one that it becomes. A worker only continues one with the same number.
fn lanes(image: &Image) -> Vec<usize> {
    let mut ends = BTreeMap::<_, BinaryHeap<_>>::new();
    let mut count = 0;
    let mut lanes = Vec::new();
    for (thread, &(start, end)) in image.process.threads.iter().zip(&image.lives) {
        let ends = ends.entry(thread.omp_thread).or_default();
        let is_free = ends.peek().is_some_and(|&Reverse((end, _))| end <= start);
        let free = is_free.then(|| ends.pop()).flatten();
        let lane = free.map_or(count, |Reverse((_, lane))| lane);
        count = count.max(lane + 1);
        if end != 0 {
            ends.push(Reverse((end, lane)));
        }
        lanes.push(lane);
    }
    lanes
}

/// Takes all but the cells.
fn continue_with(earlier: &mut Location, later: Location) {
    earlier.values.extend(later.values);
    earlier.position = later.position;
    earlier.overhead += later.overhead;
    for statistic in later.statistics {
        let known = &mut earlier.statistics;
        match known.binary_search_by_key(&statistic.metric, |known| known.metric) {
            Ok(at) => known[at].absorb(&statistic),
            Err(at) => known.insert(at, statistic),
        }
    }
}
