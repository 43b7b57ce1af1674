//! Computation outside parallel regions, during which OpenMP's workers idle.

use rsinst_model::PathId;
use rsinst_model::StandardMetric::Comp;

use crate::findings::finding::Evidence;
use crate::findings::search::{Search, heaviest};
use crate::sum;

/// A callee with this share of its caller's serial time is the better place to name.
const DOMINANT: f64 = 0.8;

pub fn search(search: &mut Search) {
    let summary = search.summary;
    let tree = &summary.profile.tree;
    let own = search.paths().map(|path| {
        let serial = summary.enclosing_parallel[path.index()].is_none();
        match serial && search.is_in(path, &[Comp]) {
            true => summary.idle.by_path[path.index()],
            false => 0.0,
        }
    });
    let own: Vec<_> = own.collect();
    let total = sum(own.iter().copied());
    if !search.matters(total) {
        return;
    }

    // A function that never leads to a parallel region is serial with all its callees.
    let mut inclusive = own.clone();
    tree.accumulate(&mut inclusive);
    let parallel_below = search
        .paths()
        .map(|p| f64::from(search.region(p).is_parallel()));
    let mut parallel_below: Vec<_> = parallel_below.collect();
    tree.accumulate(&mut parallel_below);
    let weight = |path: PathId| match parallel_below[path.index()] {
        0.0 => inclusive[path.index()],
        _ => own[path.index()],
    };
    let Some(mut place) = heaviest(search.paths(), weight) else {
        return;
    };
    let (children, enough) = (tree.children(), DOMINANT * weight(place));
    while let Some(&callee) = children
        .of(Some(place))
        .iter()
        .find(|&&c| weight(c) >= enough)
    {
        place = callee;
    }

    let idle = weight(place);
    search.report(total, place, Evidence::SerialCode { idle });
}
