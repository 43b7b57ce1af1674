//! Reads one process's events into tracks: one for each thread, and one for each device queue.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use rsinst_model::trace::{ArrowEnd, Arrows, EventKind, Merged, Time, Trace};
use rsinst_model::{Location, MetricId, PathId, Process};

use super::track::{Doing, Track};

/// Devices report their work late, and not quite in order. So much of it is held back and sorted.
const HELD_BACK: usize = 1024;
/// A process's further queues share the last row.
const MOST_QUEUES: usize = 64;

pub struct Scanner<'a> {
    pub trace: &'a dyn Trace,
    /// By call path.
    pub doings: &'a [Doing],
    pub hits: Option<MetricId>,
    pub blocks: usize,
    /// How many ends of messages a process may keep.
    pub most_ends: usize,
}

pub struct Scanned {
    pub threads: Vec<Track>,
    pub queues: Vec<(u32, Track)>,
    pub ends: Vec<ArrowEnd>,
}

#[derive(Default)]
struct Thread {
    /// Its row. Workers that took over one another's seat share one.
    number: usize,
    open: Vec<Doing>,
    /// For each team that it has forked and not joined: how many visits were open.
    forks: Vec<usize>,
    /// The longest time that one sample stands for.
    reach: Time,
}

impl Thread {
    #[inline]
    fn doing(&self) -> Doing {
        let manages = self.forks.last() == Some(&self.open.len());
        Doing {
            manages,
            ..self.open.last().copied().unwrap_or_default()
        }
    }
}

struct Queue {
    track: Track,
    held: BinaryHeap<Reverse<(Time, Time, PathId)>>,
}

impl Scanner<'_> {
    /// `numbers` gives each thread its row.
    pub fn process(
        &self,
        process: &Process,
        locations: Range<usize>,
        numbers: &[usize],
    ) -> Scanned {
        let thread = |(location, &number)| Thread {
            number,
            reach: self.reach(location),
            ..Thread::default()
        };
        let mut threads: Vec<_> = process.threads.iter().zip(numbers).map(thread).collect();
        let rows = numbers.iter().max().map_or(0, |last| last + 1);
        let mut tracks: Vec<_> = (0..rows).map(|_| Track::new(self.blocks)).collect();
        let (mut queues, mut ends) = (BTreeMap::new(), Vec::new());
        let rank = process.own_rank().filter(|_| self.most_ends > 0);
        let mut arrows =
            rank.map(|rank| Arrows::new(&self.trace.definitions().communicators, rank));
        let mut keep = |end| ends.extend((ends.len() < self.most_ends).then_some(end));

        for (location, event) in Merged::new(self.trace, locations.clone()) {
            let thread = &mut threads[location - locations.start];
            let track = &mut tracks[thread.number];
            match event.kind {
                EventKind::Enter(path) => {
                    track.extend(event.time, thread.doing());
                    thread.open.push(self.doings[path.index()]);
                }
                EventKind::Leave(_) => {
                    track.extend(event.time, thread.doing());
                    thread.open.pop();
                }
                EventKind::Fork { .. } => {
                    track.extend(event.time, thread.doing());
                    thread.forks.push(thread.open.len());
                }
                EventKind::Join { .. } => {
                    track.extend(event.time, thread.doing());
                    thread.forks.pop();
                }
                EventKind::Sample(path) => {
                    track.extend(event.time.saturating_sub(thread.reach), thread.doing());
                    track.extend(event.time, self.doings[path.index()]);
                }
                EventKind::Activity {
                    path,
                    queue,
                    start,
                    end,
                } => {
                    let queue = self.queue(&mut queues, queue);
                    queue.held.push(Reverse((start, end, path)));
                    self.release(queue, HELD_BACK);
                }
                _ => arrows
                    .iter_mut()
                    .for_each(|arrows| arrows.see(location, &event, &mut keep)),
            }
        }
        arrows
            .into_iter()
            .for_each(|arrows| arrows.finish(&mut keep));
        let queues = queues.into_iter().map(|(number, mut queue)| {
            self.release(&mut queue, 0);
            (number, queue.track)
        });
        Scanned {
            threads: tracks,
            queues: queues.collect(),
            ends,
        }
    }

    /// A sample stands for the time since the one before, but a thread that sleeps may get none.
    fn reach(&self, thread: &Location) -> Time {
        const PERIODS: f64 = 4.0;
        let (hits, seconds): (f64, _) = (thread.amounts(self.hits).sum(), thread.time());
        if hits > 0.0 && seconds > 0.0 {
            (PERIODS * 1e9 * seconds / hits) as Time
        } else {
            Time::MAX
        }
    }

    fn queue<'q>(&self, queues: &'q mut BTreeMap<u32, Queue>, number: u32) -> &'q mut Queue {
        let has_row = queues.len() < MOST_QUEUES || queues.contains_key(&number);
        let number = queues
            .keys()
            .next_back()
            .copied()
            .filter(|_| !has_row)
            .unwrap_or(number);
        queues.entry(number).or_insert_with(|| Queue {
            track: Track::new(self.blocks),
            held: BinaryHeap::new(),
        })
    }

    /// Where work overlaps, the row shows that which began first.
    fn release(&self, queue: &mut Queue, may_stay: usize) {
        while queue.held.len() > may_stay
            && let Some(Reverse((start, end, path))) = queue.held.pop()
        {
            queue.track.extend(start, Doing::default());
            queue.track.extend(end, self.doings[path.index()]);
        }
    }
}
