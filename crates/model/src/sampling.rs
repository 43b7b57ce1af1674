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

impl HotLine {
    /// Keeps this part of its times.
    pub(crate) fn scale(&mut self, kept: f64) {
        self.time *= kept;
        self.library_time *= kept;
        self.kernel_time *= kept;
    }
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
        let mut probed: Vec<Option<PathId>> = Vec::with_capacity(is_frame.len());
        for (id, path) in self.tree.iter() {
            probed.push(match is_frame[id.index()] {
                true => path.parent.and_then(|parent| probed[parent.index()]),
                false => Some(id),
            });
        }
        probed
    }
}
