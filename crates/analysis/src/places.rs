//! Finds the function around a region that has no telling name or no source of its own.

use rsinst_model::files::file_name;
use rsinst_model::{Kind, Origin, PathId, Region, RegionId};

use crate::Summary;

/// `solver.f90:212`.
pub fn file_and_line(file: &str, line: u32) -> String {
    format!("{}:{line}", file_name(file))
}

/// The same for a region; empty for one without a source.
pub fn source_of(region: &Region) -> String {
    let file = file_name(&region.file);
    match region.line {
        _ if region.kind == Kind::Mpi || file.is_empty() => String::new(),
        0 => file.into(),
        line => file_and_line(file, line),
    }
}

/// The surroundings of regions and call paths.
pub struct Places<'a> {
    summary: &'a Summary<'a>,
    /// For each call path, the nearest function or annotated region above it.
    callers: Vec<Option<RegionId>>,
    /// For each region, its call path with the most exclusive time.
    hottest: Vec<Option<PathId>>,
}

impl<'a> Places<'a> {
    pub fn of(summary: &'a Summary<'a>) -> Self {
        let profile = summary.profile;
        let mut callers: Vec<Option<RegionId>> = Vec::with_capacity(profile.tree.len());
        let mut hottest: Vec<Option<PathId>> = vec![None; profile.regions.len()];
        let time = |path: PathId| summary.paths[path.index()].exclusive;
        for (id, path) in profile.tree.iter() {
            callers.push(path.parent.and_then(|parent| {
                match profile.region_at(parent).traits().origin {
                    Origin::Program => Some(profile.tree[parent].region),
                    _ => callers[parent.index()],
                }
            }));
            let best = &mut hottest[path.region.index()];
            if best.is_none_or(|best| time(id) > time(best)) {
                *best = Some(id);
            }
        }
        Self {
            summary,
            callers,
            hottest,
        }
    }

    /// The nearest function or annotated region above a call path.
    pub fn caller(&self, path: PathId) -> Option<RegionId> {
        self.callers[path.index()]
    }

    /// A region's call path with the most exclusive time.
    pub fn hottest_path(&self, region: RegionId) -> Option<PathId> {
        self.hottest[region.index()]
    }

    /// The function in whose text a construct stands, if that is on its hottest path.
    pub fn owner(&self, construct: RegionId) -> Option<&'a Region> {
        let profile = self.summary.profile;
        let inner = profile.region(construct);
        let outer = profile.region(self.caller(self.hottest_path(construct)?)?);
        let within =
            inner.line >= outer.line && (outer.end_line == 0 || inner.line <= outer.end_line);
        (inner.is_of_directive() && inner.file == outer.file && within).then_some(outer)
    }
}
