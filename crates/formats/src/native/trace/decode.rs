//! Turns a thread's bytes into events, and supplies those that the runtime leaves implicit.

use rsinst_model::trace::{Collective, Event, EventKind, Events, Message, Operation, TeamId, Time};
use rsinst_model::{Damage, PathId};

use super::TracedProcess;
use super::parts::Thread;
use super::source::Source;

const BATCH: usize = 1024;
/// A batch goes on inside an MPI call up to this size, so that a send can be put at the call's start.
const LARGEST_BATCH: usize = 4 * BATCH;
const LONGEST_EVENT: usize = 96;
const TAG_BITS: u32 = 2;
const COUNT_BITS: u32 = 3;
/// A team's id has the index of its master above these bits.
const TEAM_BITS: u32 = 40;
/// Call paths are never this deep.
const DEEPEST: usize = 1 << 24;

const OPERATIONS: [Operation; 17] = {
    use Operation::*;
    [
        Barrier,
        Broadcast,
        Gather,
        Gatherv,
        Scatter,
        Scatterv,
        Allgather,
        Allgatherv,
        Alltoall,
        Alltoallv,
        Alltoallw,
        Allreduce,
        Reduce,
        ReduceScatter,
        Scan,
        Exscan,
        ReduceScatterBlock,
    ]
};

/// What ends with a visit.
#[derive(Clone, Copy, PartialEq)]
enum Companion {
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
    companion: Companion,
}

pub struct Decoder<'a> {
    process: &'a TracedProcess,
    thread: &'a Thread,
    thread_index: u64,
    source: Source<'a>,
    bytes: Vec<u8>,
    at: usize,
    tick: u64,
    time: Time,
    node: u32,
    visits: Vec<Visit>,
    /// The depth of the open MPI call, and the place in this batch that follows its start.
    call: Option<(usize, usize)>,
    /// The locks that the thread holds: the order of their acquisition, and how often it was repeated.
    locks: foldhash::HashMap<u64, (u64, u64)>,
    is_closing: bool,
}

impl<'a> Decoder<'a> {
    pub fn new(process: &'a TracedProcess, index: usize, thread: &'a Thread) -> Self {
        Self {
            process,
            thread,
            thread_index: index as u64,
            source: Source::new(&process.parts, thread, process.index()),
            bytes: Vec::new(),
            at: 0,
            tick: thread.start_tick,
            time: process.time(thread.start_tick),
            node: 0,
            visits: Vec::new(),
            call: None,
            locks: Default::default(),
            is_closing: false,
        }
    }

    #[inline(always)]
    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = *self.bytes.get(self.at)?;
            self.at += 1;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    /// Makes sure that a whole event is at hand, if there is one. Returns false at the end.
    #[inline(always)]
    fn fill(&mut self) -> bool {
        self.bytes.len() - self.at >= LONGEST_EVENT || self.refill()
    }

    fn refill(&mut self) -> bool {
        self.bytes.drain(..self.at);
        self.at = 0;
        while self.bytes.len() < LONGEST_EVENT && self.source.read(&mut self.bytes) {}
        !self.bytes.is_empty()
    }

    #[inline(always)]
    fn emit(&self, events: &mut Vec<Event>, kind: EventKind) {
        events.push(Event {
            time: self.time,
            kind,
        });
    }

    /// Adds an event that happened at the start of the open MPI call, before all inside it.
    fn emit_at_start(&mut self, events: &mut Vec<Event>, kind: EventKind) {
        match &mut self.call {
            Some((_, place @ 1..)) => {
                let time = events[*place - 1].time;
                events.insert(*place, Event { time, kind });
                *place += 1;
            }
            _ => self.emit(events, kind),
        }
    }

    /// `None` is damage.
    #[inline(always)]
    fn decode_one(&mut self, events: &mut Vec<Event>) -> Option<()> {
        let head = self.number()?;
        self.tick = self.tick.checked_add(head >> TAG_BITS)?;
        if self.tick > self.process.parts.end_tick {
            return self.overrun();
        }
        self.time = self.process.time(self.tick);
        match head & ((1 << TAG_BITS) - 1) {
            0 => self.leave(events),
            1 => {
                let step = self.number()? as u32;
                self.node = self
                    .node
                    .wrapping_add(step >> 1 ^ (step & 1).wrapping_neg());
                self.enter(events, self.node, Companion::None)?;
            }
            2 => self.decode_other(events)?,
            _ => return None,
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
    fn enter(&mut self, events: &mut Vec<Event>, node: u32, companion: Companion) -> Option<()> {
        let known = self.process.parts.nodes.get(&node);
        match known {
            _ if self.visits.len() == DEEPEST => return None,
            Some(known) => {
                self.emit(events, EventKind::Enter(known.path));
                if known.is_mpi {
                    self.call = Some((self.visits.len(), events.len()));
                }
            }
            None if self.process.parts.is_live => {}
            None => return None,
        }
        let path = known.map(|known| known.path);
        self.visits.push(Visit {
            node,
            path,
            companion,
        });
        Some(())
    }

    #[inline(always)]
    fn leave(&mut self, events: &mut Vec<Event>) {
        let Some(visit) = self.visits.pop() else {
            return;
        };
        if let Companion::Lock(lock) = visit.companion {
            self.release(events, lock);
        }
        if let Some(path) = visit.path {
            self.emit(events, EventKind::Leave(path));
        }
        if let Companion::Master(team) | Companion::Worker(team) = visit.companion {
            self.emit(events, EventKind::TeamEnd { team });
        }
        if let Companion::Master(team) | Companion::Fork(team) = visit.companion {
            self.emit(events, EventKind::Join { team });
        }
        self.call = self.call.filter(|call| call.0 < self.visits.len());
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

    fn message(&self, [group, number, peer, tag, bytes, ..]: [u64; 7]) -> Option<Message> {
        let (communicator, size) = self.process.communicator(group, number)?;
        let peer = u32::try_from(peer).ok().filter(|&peer| peer < size)?;
        Some(Message {
            communicator,
            peer,
            tag: tag as u32,
            bytes,
        })
    }

    fn collective(
        &self,
        [group, number, operation, root, sent, received, _]: [u64; 7],
    ) -> Option<Collective> {
        let (communicator, size) = self.process.communicator(group, number)?;
        (root <= size.into()).then_some(())?;
        Some(Collective {
            operation: *OPERATIONS
                .get(operation as usize)
                .unwrap_or(&Operation::Other),
            communicator,
            root: (root as u32).checked_sub(1),
            sent,
            received,
        })
    }

    fn begin_team(
        &mut self,
        events: &mut Vec<Event>,
        [node, team, master, number, size, ..]: [u64; 7],
    ) -> Option<()> {
        let team = master << TEAM_BITS | team;
        let forked = self
            .visits
            .pop_if(|visit| visit.companion == Companion::Fork(team));
        let companion = forked.map_or(Companion::Worker(team), |_| Companion::Master(team));
        let (number, size) = (number as u32, size as u32);
        self.emit(events, EventKind::TeamBegin { team, number, size });
        self.enter(events, node as u32, companion)
    }

    /// The codes are those of `spec/trace-format.md`. Unknown ones are skipped.
    fn decode_other(&mut self, events: &mut Vec<Event>) -> Option<()> {
        let head = self.number()?;
        let mut operands = [0; 7];
        for operand in &mut operands[..head as usize & ((1 << COUNT_BITS) - 1)] {
            *operand = self.number()?;
        }
        let [first, second, third, fourth, _, sixth, _] = operands;
        let request = (sixth != 0).then_some(sixth);
        let process = self.process;
        let path = || Some(process.parts.nodes.get(&(first as u32))?.path);
        let (target, bytes) = (first as u32, second);
        let (kind, is_at_start) = match head >> COUNT_BITS {
            0 => {
                let depth = self
                    .visits
                    .iter()
                    .rposition(|visit| visit.node == first as u32);
                while depth.is_some_and(|depth| self.visits.len() > depth) {
                    self.leave(events);
                }
                return Some(());
            }
            1 => (
                self.message(operands).map(|m| EventKind::Send(m, request)),
                true,
            ),
            2 => (Some(EventKind::SendDone(first)), false),
            3 => (Some(EventKind::ReceivePosted(first)), true),
            4 => (
                self.message(operands)
                    .map(|m| EventKind::Receive(m, request)),
                false,
            ),
            5 => (Some(EventKind::RequestDropped(first)), false),
            6 => {
                let end = self.collective(operands).map(EventKind::CollectiveEnd);
                if end.is_some() {
                    self.emit_at_start(events, EventKind::CollectiveBegin);
                }
                (end, false)
            }
            7 => (Some(EventKind::Put { target, bytes }), true),
            8 => (Some(EventKind::Get { target, bytes }), true),
            9 => {
                let team = self.thread_index << TEAM_BITS | second;
                let companion = Companion::Fork(team);
                self.visits.push(Visit {
                    node: first as u32,
                    path: None,
                    companion,
                });
                (Some(EventKind::Fork { team }), false)
            }
            10 => return self.begin_team(events, operands),
            code @ (11 | 13) => {
                self.acquire(events, first, second);
                let holder = self
                    .visits
                    .last_mut()
                    .filter(|visit| visit.companion == Companion::None);
                if let (13, Some(visit)) = (code, holder) {
                    visit.companion = Companion::Lock(first);
                }
                return Some(());
            }
            12 => {
                self.release(events, first);
                return Some(());
            }
            14 => {
                let value = f64::from_bits(second.swap_bytes());
                let metric = process.parts.metrics.get(&(first as u32));
                (
                    metric.map(|&metric| EventKind::Counter { metric, value }),
                    false,
                )
            }
            15 => (path().map(EventKind::Sample), false),
            16 => {
                let [start, end] = [third, third.saturating_add(fourth)].map(|tick| {
                    process.time(tick.clamp(process.parts.start_tick, process.parts.end_tick))
                });
                let queue = second as u32;
                (
                    path().map(|path| EventKind::Activity {
                        path,
                        queue,
                        start,
                        end,
                    }),
                    false,
                )
            }
            _ => return Some(()),
        };
        match kind {
            Some(kind) if is_at_start => self.emit_at_start(events, kind),
            Some(kind) => self.emit(events, kind),
            None => return process.parts.is_live.then_some(()),
        }
        Some(())
    }

    /// What is open at the end lasts as long as its thread, unless the events end early.
    fn close(&mut self, events: &mut Vec<Event>, full: usize) {
        if self.source.damage.is_none() && !self.thread.is_cut {
            self.time = self.time.max(self.process.time(self.thread.until));
        }
        while events.len() < full && !self.visits.is_empty() {
            self.leave(events);
        }
    }
}

impl Events for Decoder<'_> {
    fn read(&mut self, events: &mut Vec<Event>) {
        let start = events.len();
        if let Some((_, place)) = &mut self.call {
            *place = 0;
        }
        while !self.is_closing {
            let size = events.len() - start;
            if size >= BATCH && (self.call.is_none() || size >= LARGEST_BATCH) {
                return;
            }
            if !self.fill() {
                self.is_closing = true;
            } else if self.decode_one(events).is_none() {
                self.source.fail("it holds an impossible event");
                self.is_closing = true;
            }
        }
        self.close(events, events.len() + BATCH);
    }

    fn damage(&self) -> Option<Damage> {
        self.source.damage.clone()
    }
}
