//! Follows a thread's open visits, to supply the events that the runtime leaves implicit.

use rsinst_model::trace::{Event, EventKind, Events, TeamId, Time};
use rsinst_model::{Damage, PathId};

use super::process::TracedProcess;
use super::scan::{Operands, Scanner, Step};
use super::source::Source;
use crate::native::image::trace_parts::Thread;

/// So many events stay in the processor's first cache.
const BATCH: usize = 256;
/// A batch goes on inside an MPI call up to this size, so that a send can be put at the call's start.
const LARGEST_BATCH: usize = 4096;
/// A team's id has the index of its master above these bits.
const TEAM_BITS: u32 = 40;
/// Only tasks open a call path that is open already, and never this often.
const MOST_REPEATED: usize = 1 << 20;
/// A jump out of a signal handler may end a visit that is not open. Searching this many visits in
/// vain is damage.
const MOST_SEARCHED: usize = 1 << 26;

/// What ends with a visit.
#[derive(Clone, Copy, PartialEq)]
enum EndsWithVisit {
    None,
    /// The master has forked, but not yet entered the region.
    Fork(TeamId),
    Master(TeamId),
    Worker(TeamId),
    Lock(u64),
}

#[derive(Clone, Copy)]
struct Visit {
    node: u32,
    /// `None` while the visit has no `Enter`.
    path: Option<PathId>,
    ending: EndsWithVisit,
}

/// The outermost open MPI call.
struct Call {
    /// How many visits are open, with its own.
    depth: usize,
    /// The place that follows its start, while that is in the present batch.
    place: Option<usize>,
    /// How many of the events for its start were fetched from further on.
    fetched: usize,
}

pub struct Decoder<'a> {
    process: &'a TracedProcess,
    thread: &'a Thread,
    thread_index: u64,
    scanner: Scanner<'a>,
    time: Time,
    visits: Vec<Visit>,
    call: Option<Call>,
    searched: usize,
    /// The locks that the thread holds: the order of their acquisition, and how often it was repeated.
    locks: foldhash::HashMap<u64, (u64, u64)>,
    is_closing: bool,
}

/// Inserts an event at the time of the one before its place, and moves the place behind it.
#[inline(always)]
fn insert(events: &mut Vec<Event>, place: &mut usize, kind: EventKind) {
    let time = events[*place - 1].time;
    match *place == events.len() {
        true => events.push(Event { time, kind }),
        false => events.insert(*place, Event { time, kind }),
    }
    *place += 1;
}

impl<'a> Decoder<'a> {
    pub fn new(process: &'a TracedProcess, index: usize, thread: &'a Thread) -> Self {
        let source = Source::new(&process.parts, thread, process.index());
        Self {
            process,
            thread,
            thread_index: index as u64,
            scanner: Scanner::new(source, thread.start_tick),
            time: process.time(thread.start_tick.max(process.parts.start_tick)),
            visits: Vec::new(),
            call: None,
            searched: 0,
            locks: Default::default(),
            is_closing: false,
        }
    }

    #[inline(always)]
    fn emit(&self, events: &mut Vec<Event>, kind: EventKind) {
        events.push(Event {
            time: self.time,
            kind,
        });
    }

    /// Adds an event that happened at the start of the innermost visit, before all inside it.
    #[inline(always)]
    fn emit_at_start(&mut self, events: &mut Vec<Event>, kind: EventKind) {
        let call = self.call.as_mut();
        match call.filter(|call| call.depth == self.visits.len()) {
            Some(call) if call.fetched > 0 => call.fetched -= 1,
            Some(Call {
                place: Some(place), ..
            }) => insert(events, place, kind),
            _ => self.emit(events, kind),
        }
    }

    /// Before a batch ends inside an MPI call, looks ahead for what belongs at the call's start.
    /// A long wait may hold any number of samples.
    #[inline(never)]
    fn fetch_openings(&mut self, events: &mut Vec<Event>) -> Option<()> {
        let call = self.call.as_mut()?;
        let mut place = call.place.take()?;
        let mut inside = self.visits.len() - call.depth;
        let mut scout = self.scanner.clone();
        while call.fetched < LARGEST_BATCH {
            match scout
                .step()
                .filter(|_| scout.tick <= self.process.parts.end_tick)?
            {
                Step::Enter(_) => inside += 1,
                Step::Leave => inside = inside.checked_sub(1)?,
                Step::Other(0 | 9 | 10) => break,
                Step::Other(code) => {
                    let opening = self.process.opening(code, scout.operands);
                    if let Some(kind) = opening.filter(|_| inside == 0) {
                        insert(events, &mut place, kind);
                        call.fetched += 1;
                    }
                }
            }
        }
        Some(())
    }

    /// `None` is damage.
    #[inline(always)]
    fn follow(&mut self, events: &mut Vec<Event>, step: Step) -> Option<()> {
        if self.scanner.tick > self.process.parts.end_tick {
            return self.overrun();
        }
        self.time = self.time.max(self.process.time(self.scanner.tick));
        match step {
            Step::Leave => self.leave(events),
            Step::Enter(node) => self.enter(events, node, EndsWithVisit::None)?,
            Step::Other(code) => self.follow_other(events, code)?,
        }
        Some(())
    }

    /// A running process has gone on since its profile was read; in any other, this is damage.
    #[cold]
    fn overrun(&mut self) -> Option<()> {
        self.is_closing = true;
        self.process.parts.is_live.then_some(())
    }

    #[inline(always)]
    fn open(&mut self, node: u32, path: Option<PathId>, ending: EndsWithVisit) -> Option<()> {
        let has_room = self.visits.len() < self.process.parts.nodes.len() + MOST_REPEATED;
        has_room.then(|| self.visits.push(Visit { node, path, ending }))
    }

    #[inline(always)]
    fn enter(&mut self, events: &mut Vec<Event>, node: u32, ending: EndsWithVisit) -> Option<()> {
        let Some(&known) = self.process.parts.nodes.get(&node) else {
            self.process.parts.is_live.then_some(())?;
            return self.open(node, None, ending);
        };
        self.open(node, Some(known.path), ending)?;
        self.emit(events, EventKind::Enter(known.path));
        if known.is_mpi && self.call.is_none() {
            self.call = Some(Call {
                depth: self.visits.len(),
                place: Some(events.len()),
                fetched: 0,
            });
        }
        Some(())
    }

    #[inline(always)]
    fn leave(&mut self, events: &mut Vec<Event>) {
        match self.visits.last() {
            Some(&Visit {
                path: Some(path),
                ending: EndsWithVisit::None,
                ..
            }) => {
                self.visits.pop();
                self.emit(events, EventKind::Leave(path));
            }
            _ => self.leave_with_ending(events),
        }
        if (self.call.as_ref()).is_some_and(|call| call.depth > self.visits.len()) {
            self.call = None;
        }
    }

    #[inline(never)]
    fn leave_with_ending(&mut self, events: &mut Vec<Event>) {
        let Some(visit) = self.visits.pop() else {
            return;
        };
        if let EndsWithVisit::Lock(lock) = visit.ending {
            self.release(events, lock);
        }
        if let Some(path) = visit.path {
            self.emit(events, EventKind::Leave(path));
        }
        if let EndsWithVisit::Master(team) | EndsWithVisit::Worker(team) = visit.ending {
            self.emit(events, EventKind::TeamEnd { team });
        }
        if let EndsWithVisit::Master(team) | EndsWithVisit::Fork(team) = visit.ending {
            self.emit(events, EventKind::Join { team });
        }
    }

    fn leave_through(&mut self, events: &mut Vec<Event>, node: u32) -> Option<()> {
        match self.visits.iter().rposition(|visit| visit.node == node) {
            Some(depth) => {
                while self.visits.len() > depth {
                    self.leave(events);
                }
            }
            None => self.searched += self.visits.len(),
        }
        (self.searched < MOST_SEARCHED).then_some(())
    }

    fn release(&mut self, events: &mut Vec<Event>, lock: u64) {
        match self.locks.remove(&lock) {
            Some((order, 0)) => self.emit(events, EventKind::Release { lock, order }),
            Some((order, repeats)) => _ = self.locks.insert(lock, (order, repeats - 1)),
            None => {}
        }
    }

    /// A thread that takes a lock again holds it once.
    fn acquire(&mut self, events: &mut Vec<Event>, lock: u64, order: u64) {
        if let Some((_, repeats)) = self.locks.get_mut(&lock) {
            *repeats += 1;
            return;
        }
        self.locks.insert(lock, (order, 0));
        self.emit(events, EventKind::Acquire { lock, order });
    }

    fn begin_team(
        &mut self,
        events: &mut Vec<Event>,
        [node, team, master, number, size, ..]: Operands,
    ) -> Option<()> {
        let team = master << TEAM_BITS | team;
        let forked = self
            .visits
            .pop_if(|visit| visit.ending == EndsWithVisit::Fork(team));
        let ending = forked.map_or(EndsWithVisit::Worker(team), |_| EndsWithVisit::Master(team));
        let (number, size) = (number as u32, size as u32);
        self.emit(events, EventKind::TeamBegin { team, number, size });
        self.enter(events, node as u32, ending)
    }

    /// The codes are those of `spec/trace-format.md`. Unknown ones are skipped.
    #[inline(never)]
    fn follow_other(&mut self, events: &mut Vec<Event>, code: u64) -> Option<()> {
        let (process, operands) = (self.process, self.scanner.operands);
        let [first, second, ..] = operands;
        match code {
            0 => self.leave_through(events, first as u32)?,
            1 | 3 | 7 | 8 => match process.opening(code, operands) {
                Some(kind) => self.emit_at_start(events, kind),
                None => process.parts.is_live.then_some(())?,
            },
            2 | 4..=6 | 14..=16 => match process.occurrence(code, operands) {
                Some(kind) => {
                    if let EventKind::CollectiveEnd(_) = kind {
                        self.emit_at_start(events, EventKind::CollectiveBegin);
                    }
                    self.emit(events, kind);
                }
                None => process.parts.is_live.then_some(())?,
            },
            9 => {
                let team = self.thread_index << TEAM_BITS | second;
                self.open(first as u32, None, EndsWithVisit::Fork(team))?;
                self.emit(events, EventKind::Fork { team });
            }
            10 => self.begin_team(events, operands)?,
            11 => self.acquire(events, first, second),
            12 => self.release(events, first),
            13 => {
                self.acquire(events, first, second);
                let holder = self.visits.last_mut();
                if let Some(visit) = holder.filter(|visit| visit.ending == EndsWithVisit::None) {
                    visit.ending = EndsWithVisit::Lock(first);
                }
            }
            _ => {}
        }
        Some(())
    }

    /// What is open at the end lasts as long as its thread, unless the events end early.
    #[cold]
    fn close(&mut self, events: &mut Vec<Event>, full: usize) {
        if self.scanner.source.damage.is_none() && !self.thread.is_cut {
            self.time = self.time.max(self.process.time(self.thread.until));
        }
        while events.len() < full && !self.visits.is_empty() {
            self.leave(events);
        }
    }
}

impl Events for Decoder<'_> {
    fn read(&mut self, events: &mut Vec<Event>) {
        let (full, fullest) = (events.len() + BATCH, events.len() + LARGEST_BATCH);
        while !self.is_closing {
            if events.len() >= full && (self.call.is_none() || events.len() >= fullest) {
                self.fetch_openings(events);
                return;
            }
            let Some(step) = self.scanner.step() else {
                self.is_closing = true;
                break;
            };
            if self.follow(events, step).is_none() {
                self.scanner.fail();
                self.is_closing = true;
            }
        }
        self.close(events, events.len() + BATCH);
    }

    fn damage(&self) -> Option<Damage> {
        self.scanner.source.damage.clone()
    }
}
