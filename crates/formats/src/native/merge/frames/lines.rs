//! Adds up time by source line. A library's time also goes to the program's line that called it.

use std::collections::BTreeMap;

use rsinst_model::{CallingLine, HotLine, PathId, Profile, RegionId};

use super::Frames;
use super::place::{OwnLine, TreePlace};

#[derive(Default)]
pub(super) struct Lines {
    hot: BTreeMap<(String, u32, RegionId), Sums>,
    /// The time that each call path has from each line of the program that leads to it.
    calls: BTreeMap<(PathId, OwnLine), f64>,
}

#[derive(Default)]
struct Sums {
    time: f64,
    library_time: f64,
    kernel_time: f64,
    hits: u64,
    is_repeated: bool,
}

/// What one node has for its lines.
#[derive(Clone, Copy, Default)]
pub struct Portion {
    pub time: f64,
    pub kernel_time: f64,
    pub hits: u64,
}

impl Lines {
    fn add(&mut self, (file, line): (&str, u32), region: RegionId, portion: Portion) -> &mut Sums {
        let sums = self.hot.entry((file.into(), line, region)).or_default();
        sums.time += portion.time;
        sums.kernel_time += portion.kernel_time.min(portion.time);
        sums.hits = sums.hits.saturating_add(portion.hits);
        sums
    }
}

impl Frames {
    /// Adds a node's own time and samples to the lines that run at its place.
    pub fn add_to_lines(&mut self, profile: &Profile, place: TreePlace, portion: Portion) {
        let Some(path) = place.path else { return };
        if let Some(own) = place.called_from {
            *self.lines.calls.entry((path, own)).or_default() += portion.time;
        }
        let Some(frame) = place.line_of.map(|id| &self.frames[id.0]) else {
            return;
        };
        if let Some((call, _)) = frame.calls.last().filter(|(call, _)| call.at_line > 0) {
            let region = place.function.unwrap_or(profile.tree[path].region);
            let sums = (self.lines).add((&call.at_file, call.at_line), region, portion);
            sums.is_repeated |= place.called_from.is_some();
        }
        if let Some(own) = place.called_from {
            let (call, _) = &self.frames[own.frame.0].calls[own.call];
            let sums = (self.lines).add((&call.at_file, call.at_line), own.function, portion);
            sums.library_time += portion.time;
        }
    }

    pub(super) fn finish_lines(&mut self, profile: &mut Profile) {
        let Lines { hot, calls } = std::mem::take(&mut self.lines);
        let lines = hot.into_iter().map(|((file, line, region), sums)| HotLine {
            file,
            line,
            region,
            time: sums.time,
            library_time: sums.library_time,
            kernel_time: sums.kernel_time,
            hits: sums.hits,
            is_repeated: sums.is_repeated,
        });
        profile.lines = lines.collect();
        profile.lines.sort_by(|a, b| {
            let by_time = b.time.total_cmp(&a.time);
            by_time.then(a.is_repeated.cmp(&b.is_repeated))
        });

        let mut calls = Vec::from_iter(calls);
        // The heaviest line of a path comes last, and stays.
        calls.sort_by(|a, b| a.1.total_cmp(&b.1));
        for ((path, own), _) in calls {
            let (call, _) = &self.frames[own.frame.0].calls[own.call];
            let line = CallingLine {
                caller: own.path,
                file: call.at_file.clone(),
                line: call.at_line,
            };
            profile.calls.insert(path, line);
        }
    }
}
