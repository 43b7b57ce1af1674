//! Gives an image's history the tracks of the profile's call paths.

use std::collections::BTreeMap;

use rsinst_model::PathId;
use rsinst_model::history::Track;

use crate::native::image::Image;

/// The cells still have the image's numbers. `paths` says what each of those becomes.
pub fn add_tracks(image: &mut Image, paths: &[PathId]) {
    let shapes = std::mem::take(&mut image.shapes);
    let Some(history) = &mut image.process.resources.history else {
        return;
    };
    let mut parts = BTreeMap::<_, (f64, f64)>::new();
    for cell in image.process.threads.iter().flat_map(|it| &it.cells) {
        let group = shapes.groups.get(cell.path.index());
        if let Some(&group) = group.filter(|group| shapes.of_groups.contains_key(*group)) {
            let (time, visits) = parts.entry((paths[cell.path.index()], group)).or_default();
            (*time, *visits) = (*time + cell.time, *visits + cell.visits as f64);
        }
    }
    let of = |shares: &[f64], all: f64| shares.iter().map(|it| (it * all) as f32).collect();
    let tracks = parts.into_iter().map(|((path, group), (time, visits))| {
        let shape = &shapes.of_groups[&group];
        let (time, visits) = (of(&shape.time, time), of(&shape.visits, visits));
        (path, Track { time, visits })
    });
    history.tracks = tracks.collect();
}
