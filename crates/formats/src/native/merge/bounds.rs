//! Finds the call paths whose own time may hold callees that nothing saw, and those callees.

use std::collections::{BTreeMap, BTreeSet};

use rsinst_model::{Bound, Fidelity, FramesBelow, Origin, PathId, Profile, RegionId};

use crate::native::image::Image;

/// Blocked time puts a call path in doubt from so many seconds on, and from this share of its own.
const NOTABLE_BLOCKING: (f64, f64) = (0.01, 0.05);

/// What the processes have said of one call path.
#[derive(Clone, Copy, Default)]
struct Doubts {
    /// A process without samples has taken it.
    is_unsampled: bool,
    is_unexplained: bool,
    resumes_fiber: bool,
    blocked: f64,
}

#[derive(Default)]
pub struct Bounds {
    paths: Vec<Doubts>,
    /// Regions that went on after their fiber had yielded.
    pub fibers: BTreeSet<RegionId>,
}

impl Bounds {
    /// `paths` has the profile's path for each of the image's.
    pub fn add(&mut self, image: &Image, paths: &[PathId], profile: &Profile) {
        self.paths.resize(profile.tree.len(), Doubts::default());
        for (local, path) in image.paths.iter().zip(paths).filter(|p| !p.0.is_frame) {
            let doubts = &mut self.paths[path.index()];
            doubts.is_unsampled |= image.process.sampling.is_none();
            doubts.is_unexplained |= local.is_unexplained;
            doubts.resumes_fiber |= local.resumes_fiber;
            doubts.blocked += local.blocked;
        }
    }

    pub fn finish(mut self, profile: &mut Profile) {
        self.paths.resize(profile.tree.len(), Doubts::default());
        let (tree, probed) = (&profile.tree, profile.probed_paths());
        let is_stopped = |path| profile.region_at(path).fidelity == Fidelity::Stopped;
        let holder = |path: PathId| probed[tree[path].parent?.index()];
        let is_counted = |path: PathId| {
            probed[path.index()] == Some(path) && profile.fidelity_at(path) == Fidelity::Sampled
        };
        // For each call path, whether it has callees that were stopped, and that were only counted.
        let mut unseen = vec![(false, false); tree.len()];
        for (id, _) in tree.iter() {
            if let Some(holder) = holder(id) {
                unseen[holder.index()].0 |= is_stopped(id);
                unseen[holder.index()].1 |= is_counted(id);
            }
        }
        let mut times = vec![0.0; tree.len()];
        if profile.sampling().is_some() {
            for cell in profile.locations().flat_map(|thread| &thread.cells) {
                times[cell.path.index()] += cell.time;
            }
        }

        // The wrapper leaves small functions without probes.
        let has_unprobed = !profile.run.builds.is_empty();
        let mut bounds = BTreeMap::new();
        for (id, path) in tree.iter() {
            let (doubts, traits) = (self.paths[id.index()], profile.region_at(id).traits());
            let (has_stopped, has_counted) = unseen[id.index()];
            let may_call = traits.frames != FramesBelow::Hidden
                && matches!(traits.origin, Origin::Program | Origin::Construct);
            let least = NOTABLE_BLOCKING
                .0
                .max(NOTABLE_BLOCKING.1 * times[id.index()]);
            let is_upper = doubts.is_unexplained && may_call
                || doubts.is_unsampled && may_call && has_unprobed
                || doubts.is_unsampled && (has_stopped || doubts.resumes_fiber)
                || doubts.blocked >= least && (has_stopped || has_counted || doubts.resumes_fiber);
            let is_below_bound = || {
                let holder = holder(id).filter(|holder| bounds.contains_key(holder));
                holder.is_some_and(|at| times[at.index()] >= NOTABLE_BLOCKING.1 * times[id.index()])
            };
            // Samples find only the atomic instruction of a construct, and not what leads up to it.
            let is_partial = || traits.origin == Origin::Construct || is_below_bound();
            if self.fibers.contains(&path.region) || is_stopped(id) && is_partial() {
                bounds.insert(id, Bound::Lower);
            } else if is_upper && !is_stopped(id) {
                bounds.insert(id, Bound::Upper);
            }
        }
        profile.bounds = bounds;
    }
}
