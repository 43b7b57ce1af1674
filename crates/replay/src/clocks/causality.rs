//! Replays all exchanges, and moves a clock forward where it would get something before it is given.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::iter::Peekable;

use foldhash::HashMap;
use rsinst_model::trace::Time;

use super::correction::Correction;
use super::exchanges::{Exchange, Exchanges, Name, Part};
use super::hosts::Hosts;

/// What has not been given this many nanoseconds after it arrived has no other end in the trace.
const PATIENCE: Time = 1_000_000_000;
/// Nor has it once this many other exchanges wait to be completed.
const MOST_AHEAD: usize = 1 << 18;

#[derive(Clone, Copy, Default)]
pub struct Moved {
    pub count: u64,
    pub longest: Time,
}

/// One message or collective operation.
#[derive(Default)]
struct Meeting {
    given: u32,
    got: u32,
    latest: Option<Time>,
    /// Some of its parties are not in the trace.
    is_abandoned: bool,
    waiting: Vec<usize>,
}

struct Replay<'a> {
    hosts: &'a Hosts<'a>,
    corrections: &'a mut [Correction],
    streams: Vec<Peekable<Exchanges<'a>>>,
    meetings: HashMap<Name, Meeting>,
    /// Clocks by the corrected time of their next exchange.
    ready: BinaryHeap<Reverse<(Time, usize)>>,
    blocked: BTreeSet<(Time, usize)>,
    moved: Moved,
}

impl Replay<'_> {
    fn head(&mut self, clock: usize) -> Option<(Time, Exchange)> {
        let exchange = *self.streams[clock].peek()?;
        Some((self.corrections[clock].apply(exchange.time), exchange))
    }

    fn schedule(&mut self, clock: usize) {
        if let Some((time, _)) = self.head(clock) {
            self.blocked.remove(&(time, clock));
            self.ready.push(Reverse((time, clock)));
        }
    }

    fn step(&mut self, clock: usize) -> Option<()> {
        let (time, exchange) = self.head(clock)?;
        let parties = self.hosts.parties(exchange.name.0);
        let meeting = self.meetings.entry(exchange.name).or_default();
        match exchange.part {
            Part::Gives { counts } => {
                meeting.given += 1;
                meeting.latest = meeting.latest.max(counts.then_some(time));
            }
            Part::Gets { waits: true, .. } if meeting.given < parties && !meeting.is_abandoned => {
                meeting.waiting.push(clock);
                self.blocked.insert((time, clock));
                return Some(());
            }
            Part::Gets { waits, .. } => {
                meeting.got += 1;
                if let Some(given) = meeting.latest.filter(|&given| waits && given > time) {
                    self.corrections[clock].jump(exchange.time, given);
                    self.moved.count += 1;
                    self.moved.longest = self.moved.longest.max(given.saturating_sub(time));
                }
            }
        }
        let is_given = meeting.given >= parties;
        let woken = if is_given {
            std::mem::take(&mut meeting.waiting)
        } else {
            Vec::new()
        };
        if is_given && meeting.got >= parties {
            self.meetings.remove(&exchange.name);
        }
        self.streams[clock].next();
        woken
            .into_iter()
            .chain([clock])
            .for_each(|clock| self.schedule(clock));
        Some(())
    }

    /// Frees the clock that has waited longest. If it only waited for members that it does not
    /// need, as in a broadcast, they have not held it up.
    fn abandon(&mut self, clock: usize) -> Option<()> {
        let name = self.head(clock)?.1.name;
        let meeting = self.meetings.get_mut(&name)?;
        meeting.is_abandoned = true;
        std::mem::take(&mut meeting.waiting)
            .into_iter()
            .for_each(|clock| self.schedule(clock));
        Some(())
    }
}

pub fn enforce(hosts: &Hosts, corrections: &mut [Correction]) -> Moved {
    let clocks = 0..corrections.len();
    let streams = clocks
        .clone()
        .map(|clock| Exchanges::of(hosts, clock).peekable());
    let mut replay = Replay {
        hosts,
        corrections,
        streams: streams.collect(),
        meetings: HashMap::default(),
        ready: BinaryHeap::new(),
        blocked: BTreeSet::new(),
        moved: Moved::default(),
    };
    clocks.for_each(|clock| replay.schedule(clock));
    let mut settled = 0;
    loop {
        let next = replay.ready.peek().map(|next| next.0);
        let waited = replay.blocked.first().copied();
        if waited.is_none() {
            settled = replay.meetings.len();
        }
        let is_crowded = replay.meetings.len() > settled + MOST_AHEAD;
        let is_overdue = |since: Time| {
            is_crowded || next.is_none_or(|next| next.0.saturating_sub(since) > PATIENCE)
        };
        match (waited, next) {
            (Some((since, clock)), _) if is_overdue(since) => {
                replay.blocked.pop_first();
                replay.abandon(clock);
            }
            (_, Some((_, clock))) => {
                replay.ready.pop();
                replay.step(clock);
            }
            _ => return replay.moved,
        }
    }
}
