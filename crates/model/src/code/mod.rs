//! What samples say of the program's own code: its loops, its instructions, and the work that it
//! asks of libraries.

mod counters;
mod instructions;
mod service;

use std::collections::BTreeMap;

pub use counters::{Counter, Counts};
pub use instructions::{Block, Mix};
pub use service::Service;

use crate::loops::Loop;
use crate::{Build, PathId, RegionId};

/// Empty for a run without samples or without lines.
#[derive(Clone, Debug, Default)]
pub struct Code {
    /// Those in which samples fell. An outer loop precedes its inner ones.
    pub loops: Vec<SampledLoop>,
    pub builds: Vec<Build>,
    pub spots: Vec<HotSpot>,
    /// The time for which threads slept in a timed region, where no sample says in which call.
    pub waits: BTreeMap<PathId, f64>,
    /// The width of vectors that the processors are known to have, or 0.
    pub vector_bits: u32,
    /// The most processors that a host is known to have, or 0.
    pub host_processors: u64,
}

impl Code {
    /// Keeps what lies on the paths that `map` has new numbers for. Other loops are left without spots.
    pub fn keep_paths(&mut self, map: &[Option<PathId>]) {
        let moved = |path: PathId| map[path.index()];
        self.spots
            .retain_mut(|spot| moved(spot.path).map(|path| spot.path = path).is_some());
        let mut paths = Vec::from_iter(self.loops.iter().map(|it| moved(it.path)));
        for spot in &self.spots {
            for index in std::iter::successors(spot.in_loop, |&at| self.loops[at].outer) {
                paths[index].get_or_insert(spot.path);
            }
        }
        for (sampled, path) in self.loops.iter_mut().zip(paths) {
            sampled.path = path.unwrap_or(PathId::new(0));
        }
        let waits = self.waits.iter();
        self.waits = waits
            .filter_map(|(&path, &time)| Some((moved(path)?, time)))
            .collect();
    }
}

#[derive(Clone, Debug)]
pub struct SampledLoop {
    pub source: Loop,
    /// An index into [`Code::loops`].
    pub outer: Option<usize>,
    /// Whether the source has no loop inside it.
    pub is_innermost: bool,
    /// One call path of the function or construct that holds it.
    pub path: PathId,
}

/// The samples of one line of the program on one call path, over all threads.
#[derive(Clone, Debug)]
pub struct HotSpot {
    /// That of the function or construct that holds the line.
    pub path: PathId,
    pub file: String,
    pub line: u32,
    /// The innermost loop on the stack, as an index into [`Code::loops`].
    pub in_loop: Option<usize>,
    /// An index into [`Code::builds`].
    pub build: Option<usize>,
    /// The library function that the line has called, if its purpose is known.
    pub callee: Option<(Service, String)>,
    pub usage: Usage,
    /// Of the samples that found the line's own instructions running.
    pub mix: Mix,
    /// Whether the line is in a function that the loop calls, and that is not inlined.
    pub is_called: bool,
    /// That function, if it is small, was not in a loop of its own, and is called by name from
    /// another object file.
    pub brief_callee: Option<RegionId>,
}

/// What some samples stand for, in seconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub samples: u64,
    /// On the processor,
    pub busy: f64,
    /// of which this was in the kernel,
    pub kernel: f64,
    /// and of that, this on page faults.
    pub faults: f64,
    /// Off the processor.
    pub off: f64,
    /// Empty unless such events were sampled too.
    pub counts: Counts,
}

impl Usage {
    pub fn absorb(&mut self, other: &Self) {
        self.samples = self.samples.saturating_add(other.samples);
        self.busy += other.busy;
        self.kernel += other.kernel;
        self.faults += other.faults;
        self.off += other.off;
        self.counts.absorb(&other.counts);
    }

    pub fn time(&self) -> f64 {
        self.busy + self.off
    }

    /// On the processor, but not in the kernel.
    pub fn in_user_mode(&self) -> f64 {
        (self.busy - self.kernel).max(0.0)
    }
}
