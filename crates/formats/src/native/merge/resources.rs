//! Completes the blocks, lock holders and MPI calls of an image from the call paths on which they lie.

use rsinst_model::files::is_programs_own;
use rsinst_model::owner::Owner;

use crate::native::image::Image;

/// Gives each call site the nearest line on its call path. `line_of` knows that of one of the image's.
pub fn find_lines<'a>(image: &mut Image, line_of: impl Fn(usize) -> Option<(&'a str, u32)>) {
    let mut nearest = Vec::new();
    for call_site in image.process.resources.call_sites_mut() {
        // Parents come first, so the table grows as far as it is needed.
        for local in nearest.len()..=call_site.path.index() {
            let above = image.paths[local]
                .parent
                .and_then(|at| nearest[at as usize]);
            nearest.push(line_of(local).or(above));
        }
        if let Some((file, line)) = nearest[call_site.path.index()] {
            (call_site.file, call_site.line) = (file.into(), line);
        }
    }
}

/// Gives each MPI call its own line. One that a library makes keeps the program's line that leads
/// there, if its call path has one. `lines_of` knows those of a frame's definition, innermost first.
pub fn place_calls<'a>(image: &mut Image, lines_of: impl Fn(usize) -> Vec<(&'a str, u32)>) {
    let calls = image.process.resources.mpi_calls.iter_mut();
    for (calls, caller) in calls.zip(&image.callers) {
        let (site, lines) = (
            &mut calls.call_site,
            caller.map(&lines_of).unwrap_or_default(),
        );
        let own = lines.iter().find(|(file, _)| is_programs_own(file));
        if let Some(&(file, line)) = own.or(lines.last().filter(|_| site.file.is_empty())) {
            (site.file, site.line) = (file.into(), line);
        }
    }
}

/// Tells the blocks that MPI and OpenMP libraries allocate for themselves from the program's, by
/// the innermost code on their call paths. `owner_of` knows a path's last step.
pub fn mark_blocks(image: &mut Image, owner_of: impl Fn(usize) -> Owner) {
    let Some(heap) = &mut image.process.resources.heap else {
        return;
    };
    let mut of_runtime = Vec::with_capacity(image.paths.len());
    for (local, path) in image.paths.iter().enumerate() {
        of_runtime.push(match owner_of(local) {
            Owner::Caller => path.parent.is_some_and(|at| of_runtime[at as usize]),
            owner => owner != Owner::Program,
        });
    }
    for blocks in &mut heap.blocks {
        blocks.is_of_runtime = of_runtime[blocks.call_site.path.index()];
    }
}
