//! Gives the samples of an image to its call paths and source lines.

use rsinst_model::{Cell, PathId, Profile, StandardMetric, Value};

use super::frames::{Frames, Portion, TreePlace};
use crate::native::image::{Image, PARTS_OF_TIME};

/// From so many samples on, they may correct the estimate of a thread's overhead.
const FEWEST_IN_PROBES: u64 = 10;

/// A process that tells the parts of its time apart has them all, even if they are zero.
pub fn define_metrics(image: &Image, profile: &mut Profile) {
    if image.process.sampling.is_some_and(|how| how.period > 0.0) {
        for metric in PARTS_OF_TIME {
            profile.define_metric(metric);
        }
    }
}

/// Adds the samples to lines and to `hits`, and drops the cells of frames without a path. Returns
/// for each thread the cells that no node stands for, such as those of calls with inlined callees.
pub fn take(
    image: &mut Image,
    places: &[TreePlace],
    profile: &mut Profile,
    frames: &mut Frames,
) -> Vec<Vec<Cell>> {
    let mut extra_cells = vec![Vec::new(); image.process.threads.len()];
    add_blocked_time(image, places, profile, frames, &mut extra_cells);
    if !image.paths.iter().any(|path| path.is_frame) && image.values.is_empty() {
        return extra_cells;
    }
    let hits = count_hits(image, places, profile);
    let kernel_times = kernel_times(image);
    let path_of = |local: usize| places[local].path;
    for (thread, extra) in image.process.threads.iter_mut().zip(&mut extra_cells) {
        let has_path = |cell: &Cell| path_of(cell.path.index()).is_some();
        if !thread.cells.iter().all(|cell| has_path(&cell)) {
            thread.cells.edit(|cells| cells.retain(has_path));
        }
        let in_probes = thread
            .cells
            .iter()
            .filter(|it| places[it.path.index()].is_in_probe);
        let (time, samples) = in_probes.fold((0.0, 0_u64), |(time, samples), cell| {
            (
                time + cell.time,
                samples.saturating_add(hits[cell.path.index()]),
            )
        });
        // Nothing counts the visits of a stopped probe.
        if samples >= FEWEST_IN_PROBES {
            thread.overhead = thread.overhead.max(time);
        }
        for cell in &thread.cells {
            let local = cell.path.index();
            if cell.time > 0.0 || hits[local] > 0 {
                let portion = Portion {
                    time: cell.time,
                    kernel_time: kernel_times[local],
                    hits: hits[local],
                };
                frames.add_to_lines(profile, places[local], portion);
            }
            if !image.paths[local].is_frame {
                continue;
            }
            let parent = image.paths[local].parent;
            let above = parent.and_then(|at| path_of(at as usize));
            let calls = path_of(local).map(|path| profile.tree.ancestry(path));
            let calls = calls
                .into_iter()
                .flatten()
                .take_while(|&p| Some(p) != above);
            extra.extend(calls.skip(1).map(|path| Cell::new(path, 0, 0.0)));
        }
    }
    extra_cells
}

/// That of each of the image's paths.
fn kernel_times(image: &Image) -> Vec<f64> {
    let mut times = vec![0.0; image.paths.len()];
    for value in &image.values {
        let part = image.definitions[value.definition].part_of_time;
        if let (Some(local), Some(StandardMetric::KernelTime)) = (value.path, part) {
            times[local] += value.seconds();
        }
    }
    times
}

/// Gives the threads the time off the processor that they could not place themselves.
fn add_blocked_time(
    image: &mut Image,
    places: &[TreePlace],
    profile: &mut Profile,
    frames: &mut Frames,
    extra_cells: &mut [Vec<Cell>],
) {
    let metric = profile.metric_named(StandardMetric::OffCpuTime);
    let Some(metric) = metric.filter(|_| image.process.sampling.is_some()) else {
        return;
    };
    let value = |path, amount| Value {
        path,
        metric,
        amount,
    };
    for thread in &mut image.process.threads {
        let nodes = thread.cells.iter().map(|cell| cell.path.index());
        let blocked = nodes.filter(|&local| image.paths[local].blocked > 0.0);
        let values = blocked.map(|local| value(places[local].path, image.paths[local].blocked));
        thread.values.extend(values);
    }
    if let Some((thread, seconds)) = image.off_outside {
        let path = frames.off_the_processor(profile);
        extra_cells[thread].push(Cell::new(path, 0, seconds));
        let values = &mut image.process.threads[thread].values;
        values.push(value(Some(path), seconds));
    }
}

/// Gives the threads their values of `hits`, and returns those of each of the image's paths.
fn count_hits(image: &mut Image, places: &[TreePlace], profile: &mut Profile) -> Vec<u64> {
    let mut hits = vec![0_u64; places.len()];
    let samples = image.values.iter();
    for value in samples.filter(|value| image.definitions[value.definition].gives_hits) {
        let mut add = |metric: StandardMetric, path: Option<PathId>| {
            let known = profile.metric_named(metric);
            image.process.threads[value.thread].values.push(Value {
                path,
                metric: known.unwrap_or_else(|| profile.define_metric(metric)),
                amount: value.count as f64,
            });
        };
        let place = value.path.map(|local| places[local]).unwrap_or_default();
        add(StandardMetric::Hits, place.path);
        if place.is_incomplete {
            add(StandardMetric::SamplesIncomplete, None);
        }
        if let Some(local) = value.path {
            hits[local] = hits[local].saturating_add(value.count);
        }
    }
    hits
}
