//! Writers for other tools' formats. That of CUBE4 is [`crate::cube::write`].

pub mod csv;
pub mod folded;
pub mod hatchet;
pub(crate) mod lanes;
pub mod perfetto;
pub mod pprof;
mod protobuf;
pub mod tau;

use std::io;

use rsinst_model::{Profile, Region};

use crate::cube::names::scorep_name;
use crate::labels::one_line;

/// The bound on the frames in an export that spells out every call path from its root, whose size
/// grows with the square of their depth.
const MOST_FRAMES: u64 = 100_000_000;

/// A region's name on one line, with the place of an OpenMP construct and with its parameters.
fn label(region: &Region) -> String {
    let mut label = scorep_name(region).into_owned();
    for parameter in &region.parameters {
        label += &format!(" [{}={}]", parameter.key, parameter.value);
    }
    match label.trim() {
        "" => "(unnamed)".into(),
        label => one_line(label),
    }
}

/// The frames of these call paths, each written in full.
fn frames(profile: &Profile, paths: impl Iterator<Item = usize>) -> u64 {
    let depths = profile
        .tree
        .top_down(|_, above: Option<u64>| above.unwrap_or(0) + 1);
    paths.map(|path| depths[path]).sum()
}

/// Refuses a profile whose call paths, each written in full for every cell, are too many frames.
fn check_frames(profile: &Profile, paths: impl Iterator<Item = usize>) -> io::Result<()> {
    match frames(profile, paths) {
        ..=MOST_FRAMES => Ok(()),
        frames => Err(io::Error::other(format!(
            "this format repeats the callers of every call path, which makes {frames} frames here; \
             the limit is {MOST_FRAMES}. Export to cubex or csv instead"
        ))),
    }
}

/// Seconds in whole units, of which there are `per_second`. A negative time counts as none.
fn whole(seconds: f64, per_second: f64) -> u64 {
    (seconds * per_second).round() as u64
}
