//! The page's numbers for call paths and regions.
//!
//! Unused ones are left out. Path 0 is the whole run, and the others follow depth first, so that
//! a subtree is a range of numbers. Region 0 belongs to path 0.

use rsinst_analysis::Summary;
use rsinst_model::{PathId, RegionId};

pub struct Numbering {
    /// The paths from number 1 on.
    pub paths: Vec<PathId>,
    /// The regions from number 1 on.
    pub regions: Vec<RegionId>,
    path_numbers: Vec<u32>,
    region_numbers: Vec<u32>,
}

impl Numbering {
    pub fn new(summary: &Summary) -> Self {
        let children = summary.profile.tree.children();
        let paths = children.preorder().map(|(path, _)| path);
        let paths: Vec<_> = paths.filter(|p| summary.paths[p.index()].used).collect();
        let regions: Vec<_> = summary.used_regions().map(|(id, _)| id).collect();
        Self {
            path_numbers: numbers(summary.paths.len(), paths.iter().map(|id| id.index())),
            region_numbers: numbers(summary.regions.len(), regions.iter().map(|id| id.index())),
            paths,
            regions,
        }
    }

    #[inline]
    pub fn path(&self, path: Option<PathId>) -> u32 {
        path.map_or(0, |path| self.path_numbers[path.index()])
    }

    pub fn region(&self, region: RegionId) -> u32 {
        self.region_numbers[region.index()]
    }
}

fn numbers(length: usize, order: impl Iterator<Item = usize>) -> Vec<u32> {
    let mut numbers = vec![0; length];
    for (index, number) in order.zip(1..) {
        numbers[index] = number;
    }
    numbers
}
