//! How a process was sampled, and what its samples say beyond the times of call paths.

use std::fmt;
use std::str::FromStr;

use crate::{PathId, Profile, RegionId};

/// The name of the region that has an initial thread's blocked time outside all others.
pub const OFF_THE_PROCESSOR: &str = "(off the processor)";

/// What the weights of a process's samples stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SampledTime {
    /// Processor time, to which the reader adds the time off the processor.
    Wall,
    /// Processor time alone.
    Processor,
    /// Elapsed time, from a timer that also interrupts a thread that waits.
    Real,
}

const NAMES: [(SampledTime, &str); 3] = [
    (SampledTime::Wall, "wall"),
    (SampledTime::Processor, "processor"),
    (SampledTime::Real, "real"),
];

/// Its text is that of an image's note `samples`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    pub time: SampledTime,
    /// The seconds between samples; 0 in a run that recorded neither that nor its time off the
    /// processor.
    pub period: f64,
}

impl Sampling {
    /// The standard deviation of the weights that samples find in so many seconds.
    pub fn deviation(self, seconds: f64) -> f64 {
        (seconds * self.period).sqrt()
    }

    /// How far chance can move those weights. Code that runs for a few periods may get no sample.
    pub fn noise(self, seconds: f64) -> f64 {
        3.0 * self.deviation(seconds + self.period)
    }
}

impl fmt::Display for Sampling {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (_, name) = NAMES[self.time as usize];
        write!(out, "{name} {:.0}", self.period * 1e9)
    }
}

impl FromStr for Sampling {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (name, nanoseconds) = text.split_once(' ').ok_or(())?;
        Ok(Self {
            time: NAMES.iter().find(|row| row.1 == name).ok_or(())?.0,
            period: nanoseconds.parse::<u64>().map_err(drop)? as f64 / 1e9,
        })
    }
}

/// A source line at which samples found the program, over all threads.
#[derive(Clone, Debug, PartialEq)]
pub struct HotLine {
    pub file: String,
    pub line: u32,
    /// The function that holds it.
    pub region: RegionId,
    /// With that of the libraries that it calls.
    pub time: f64,
    pub library_time: f64,
    /// The part of `time` in the kernel, on the line's own behalf or on that of its libraries.
    pub kernel_time: f64,
    pub hits: u64,
    /// It is a library's, and its time is also that of the program's lines that lead to it.
    pub is_repeated: bool,
}

/// The line of the program's own source from which a call path gets most of its time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallingLine {
    /// The call path that holds the line.
    pub caller: PathId,
    pub file: String,
    pub line: u32,
}

/// Why the time of a call path is not all its own, or not all there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// Its own time may hold callees that nothing saw.
    Upper,
    /// Some of its time may be with a caller that has the other bound.
    Lower,
}

impl Profile {
    /// That of the first process that took samples.
    pub fn sampling(&self) -> Option<Sampling> {
        self.processes.iter().find_map(|process| process.sampling)
    }

    /// For each call path, the one that would have its time if no samples had been taken: itself,
    /// unless only stacks show it. `None` for frames outside all probes.
    pub fn probed_paths(&self) -> Vec<Option<PathId>> {
        let mut is_frame = vec![false; self.tree.len()];
        for path in self.sampled_paths.iter().flatten() {
            is_frame[path.index()] = true;
        }
        if is_frame.contains(&true) {
            for cell in self.locations().flat_map(|thread| &thread.cells) {
                is_frame[cell.path.index()] &= cell.visits == 0;
            }
        }
        self.tree
            .top_down(|path, above| match is_frame[path.index()] {
                true => above.flatten(),
                false => Some(path),
            })
    }

    /// Each region's own time on the chosen call paths. As in its lines, that of the libraries which
    /// it calls is included.
    pub(crate) fn times_of_regions(&self, is_chosen: impl Fn(PathId) -> bool) -> Vec<f64> {
        let mut times = vec![0.0; self.regions.len()];
        for cell in self.locations().flat_map(|thread| &thread.cells) {
            let caller = self.calls.get(&cell.path).map(|call| call.caller);
            let paths = caller.into_iter().chain([cell.path]);
            for path in paths.filter(|&path| is_chosen(path)) {
                times[self.tree[path].region.index()] += cell.time;
            }
        }
        times
    }

    /// Lines are kept neither by call path nor over time, so each shrinks as its region's time does.
    pub(crate) fn shrink_lines(&mut self, before: &[f64], after: &[f64]) {
        self.lines.retain_mut(|line| {
            let kept = after[line.region.index()] / before[line.region.index()];
            line.time *= kept;
            line.library_time *= kept;
            line.kernel_time *= kept;
            line.hits = (line.hits as f64 * kept).round() as u64;
            kept > 0.0
        });
        self.lines.sort_by(|a, b| b.time.total_cmp(&a.time));
    }
}
