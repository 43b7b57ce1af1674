//! Tells the blocks that MPI and OpenMP libraries allocate for themselves from the program's.

use rsinst_model::owner::Owner;

use super::image::Image;

/// The innermost code on its call path decides on a block. `owner_of` knows a path's last step.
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
        blocks.is_of_runtime = of_runtime[blocks.spot.path.index()];
    }
}
