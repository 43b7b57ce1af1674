//! The run over time: how each process's totals divide among the stretches of its life.

use std::collections::BTreeMap;

use crate::{Cell, OFF_THE_PROCESSOR, PathId, Process, Profile, StandardMetric, Value};

/// What the kernel says that a process has used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Its largest resident size, in bytes.
    pub memory_peak: u64,
    pub page_faults: u64,
}

/// A part of a process's life, which begins where the one before has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stretch {
    /// Seconds from [`History::start`].
    pub end: f64,
    /// The largest resident size in it.
    pub resident: f64,
    pub bytes_sent: f64,
    pub bytes_received: f64,
    pub page_faults: f64,
    /// The processor time of all threads.
    pub processor: f64,
    /// Its share of what no track holds.
    pub rest: f64,
}

/// The exclusive time and the visits of a call path, with an entry for each stretch.
#[derive(Clone, Debug, PartialEq)]
pub struct Track<T = f32> {
    pub time: Vec<T>,
    pub visits: Vec<T>,
}

impl<T: Clone + Default> Track<T> {
    pub fn empty(length: usize) -> Self {
        let [time, visits] = [(); 2].map(|()| vec![T::default(); length]);
        Self { time, visits }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// The second of the run at which the first stretch begins.
    pub start: f64,
    /// There is at least one.
    pub stretches: Vec<Stretch>,
    /// Over all threads. A call path may have none, or several.
    pub tracks: Vec<(PathId, Track)>,
}

/// The longest visit of a call path on one thread, if it was long and not the first.
#[derive(Clone, Debug, PartialEq)]
pub struct LongVisit {
    pub call_site: crate::CallSite,
    /// Seconds from the start of the process.
    pub start: f64,
    pub time: f64,
}

/// All time and visits of a process.
pub struct Division {
    pub tracks: BTreeMap<PathId, Track<f64>>,
    /// The other call paths, which divide as [`Stretch::rest`] says.
    pub rest: Vec<Cell>,
}

impl History {
    /// The second of the run at which it ends.
    pub fn end(&self) -> f64 {
        self.start + self.stretches.last().map_or(0.0, |last| last.end)
    }

    /// The seconds of the run at which each stretch begins and ends.
    pub fn bounds(&self) -> impl Iterator<Item = (f64, f64)> {
        let ends = self.stretches.iter().map(|it| self.start + it.end);
        ends.scan(self.start, |start, end| {
            Some((std::mem::replace(start, end), end))
        })
    }
}

/// Scales weights so that they add up to `total`. Returns false if they are all zero.
pub fn scale_to(weights: &mut [f64], total: f64) -> bool {
    let sum: f64 = weights.iter().sum();
    if sum > 0.0 {
        weights.iter_mut().for_each(|it| *it = *it / sum * total);
    }
    sum > 0.0
}

impl Profile {
    /// Gives the histories their places in the run, and adds the processes' usage to the metrics.
    /// Call it once, after [`Self::date_processes`].
    pub fn add_usage(&mut self) {
        let mut processes = std::mem::take(&mut self.processes);
        for process in &mut processes {
            if let (Some(history), Some(end)) = (&mut process.resources.history, process.as_of) {
                history.start = (end - process.duration).max(0.0);
            }
            let (Some(usage), Some(thread)) =
                (process.resources.usage, process.threads.first_mut())
            else {
                continue;
            };
            for (metric, amount) in [
                (StandardMetric::MemoryPeak, usage.memory_peak),
                (StandardMetric::PageFaults, usage.page_faults),
            ] {
                thread.values.push(Value {
                    path: None,
                    metric: self.define_metric(metric),
                    amount: amount as f64,
                });
            }
        }
        self.processes = processes;
    }

    /// Whether the run says what happened when. Without a keeper, only a short one does.
    pub fn has_history(&self) -> bool {
        const SHORT: f64 = 1.0;
        let mut all = self.processes.iter();
        let is_short = self.wall_time() < SHORT;
        all.any(|process| {
            let history = process.resources.history.as_ref();
            history.is_some_and(|history| history.stretches.len() > 1 || is_short)
        })
    }

    /// Divides the cells of a process, whose history this is. The parts add up to them.
    pub fn divide(&self, process: &Process, history: &History) -> Division {
        let all = crate::Cells::from_iter(process.threads.iter().flat_map(|thread| &thread.cells));
        let count = history.stretches.len();
        let mut tracks = BTreeMap::new();
        for (path, part) in history.tracks.iter().filter(|it| all.get(it.0).is_some()) {
            let track: &mut Track<f64> = tracks.entry(*path).or_insert_with(|| Track::empty(count));
            for at in 0..count {
                track.time[at] += f64::from(part.time[at]);
                track.visits[at] += f64::from(part.visits[at]);
            }
        }
        let (mut rest, mut blocked) = (Vec::new(), Vec::new());
        for cell in &all {
            match tracks.get_mut(&cell.path) {
                Some(track) => {
                    complete(&mut track.time, cell.time, history);
                    complete(&mut track.visits, cell.visits as f64, history);
                }
                None if self.region_at(cell.path).name == OFF_THE_PROCESSOR => blocked.push(cell),
                None => rest.push(cell),
            }
        }
        // No node had this time. It lies where the others leave room.
        let threads = process.threads.len() as f64;
        for cell in blocked {
            let mut track = Track::empty(count);
            for (at, (start, end)) in history.bounds().enumerate() {
                let known: f64 = tracks.values().map(|track| track.time[at]).sum();
                track.time[at] = ((end - start) * threads - known).max(0.0);
            }
            match scale_to(&mut track.time, cell.time) && cell.visits == 0 {
                true => _ = tracks.insert(cell.path, track),
                false => rest.push(cell),
            }
        }
        Division { tracks, rest }
    }
}

fn complete(parts: &mut [f64], total: f64, history: &History) {
    let missing = total - parts.iter().sum::<f64>();
    // Less is the rounding of a track's numbers.
    if missing > 1e-5 * total {
        let stretches = parts.iter_mut().zip(&history.stretches);
        stretches.for_each(|(part, stretch)| *part += missing * stretch.rest);
    }
    scale_to(parts, total);
}
