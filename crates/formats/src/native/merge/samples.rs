//! Gives the samples of an image to its call paths and source lines.

use rsinst_model::{Cell, PathId, Profile, StandardMetric, Value};

use super::frames::{Frames, TreePlace};
use crate::native::image::Image;

/// Adds the samples to lines and to `hits`, and drops the cells of frames without a path. Returns
/// for each thread the cells of the calls that other calls are inlined in.
pub fn take(
    image: &mut Image,
    places: &[TreePlace],
    profile: &mut Profile,
    frames: &mut Frames,
) -> Vec<Vec<Cell>> {
    let mut extra_cells = vec![Vec::new(); image.process.threads.len()];
    if !image.paths.iter().any(|path| path.is_frame) && image.values.is_empty() {
        return extra_cells;
    }
    let hits = count_hits(image, places, profile);
    let path_of = |local: usize| places[local].path;
    for (thread, extra) in image.process.threads.iter_mut().zip(&mut extra_cells) {
        thread
            .cells
            .retain(|cell| path_of(cell.path.index()).is_some());
        let cells = thread.cells.iter();
        for cell in cells.filter(|cell| image.paths[cell.path.index()].is_frame) {
            let local = cell.path.index();
            if cell.time > 0.0 || hits[local] > 0 {
                frames.add_to_line(profile, places[local], cell.time, hits[local]);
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
