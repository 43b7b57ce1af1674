//! Computation outside parallel regions, during which OpenMP's workers idle.

use rsinst_model::PathId;
use rsinst_model::StandardMetric::Comp;

use crate::findings::finding::Evidence;
use crate::findings::search::Search;
use crate::{heaviest, sum};

/// A callee with this share of its caller's serial time is the better place to name.
const DOMINANT: f64 = 0.8;

pub fn search(search: &mut Search) {
    let summary = search.summary;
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

    let is_parallel = |path| search.region(path).is_parallel();
    let Some((place, idle)) = culprit(search, &own, is_parallel) else {
        return;
    };
    search.report(total, place, Evidence::SerialCode { idle });
}

/// The call path that has most of the seconds in `own`, during which others wait, and how many it
/// has. A function that never leads to a path which `employs` them counts with all its callees.
pub fn culprit(
    search: &Search,
    own: &[f64],
    employs: impl Fn(PathId) -> bool,
) -> Option<(PathId, f64)> {
    let tree = &search.summary.profile.tree;
    let mut inclusive = own.to_vec();
    tree.accumulate(&mut inclusive);
    let mut employing = Vec::from_iter(search.paths().map(|path| f64::from(employs(path))));
    tree.accumulate(&mut employing);
    let weight = |path: PathId| match employing[path.index()] {
        0.0 => inclusive[path.index()],
        _ => own[path.index()],
    };
    let mut place = heaviest(search.paths(), weight)?;
    let (children, enough) = (tree.children(), DOMINANT * weight(place));
    while let Some(&callee) = children
        .of(Some(place))
        .iter()
        .find(|&&c| weight(c) >= enough)
    {
        place = callee;
    }
    Some((place, weight(place)))
}
