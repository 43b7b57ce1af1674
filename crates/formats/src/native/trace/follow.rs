//! Follows a thread's open visits, to supply the events that the runtime leaves implicit. Their
//! times are still ticks.

use rsinst_model::PathId;
use rsinst_model::trace::{Event, EventKind, TeamId};

use super::process::{Meanings, TracedProcess};
use super::scan::{Operands, Scanner, Step, Stop};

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
#[derive(Default)]
struct Call {
    /// How many visits are open, with its own; 0 outside all calls.
    depth: usize,
    /// The place that follows its start, while that is in the present batch; otherwise 0.
    place: usize,
    /// How many of the events for its start were fetched from further on.
    fetched: usize,
}

pub struct Follower<'a> {
    meanings: Meanings<'a>,
    end_tick: u64,
    most_visits: usize,
    thread_index: u64,
    /// That of the latest step.
    pub tick: u64,
    /// The batch that is being made.
    pub events: Vec<Event>,
    visits: Vec<Visit>,
    call: Call,
    searched: usize,
    /// The locks that the thread holds: the order of their acquisition, and how often it was repeated.
    locks: foldhash::HashMap<u64, (u64, u64)>,
}

/// Inserts an event at the time of the one before its place, and moves the place behind it.
#[inline(always)]
fn insert(events: &mut Vec<Event>, place: &mut usize, kind: EventKind) {
    let time = events[*place - 1].time;
    events.push(Event { time, kind });
    if *place + 1 < events.len() {
        events[*place..].rotate_right(1);
    }
    *place += 1;
}

impl<'a> Follower<'a> {
    pub fn new(process: &'a TracedProcess, thread_index: usize, tick: u64) -> Self {
        let parts = &process.parts;
        Self {
            meanings: Meanings::new(process),
            end_tick: parts.end_tick,
            most_visits: parts.nodes.len() + MOST_REPEATED,
            thread_index: thread_index as u64,
            tick,
            events: Vec::new(),
            visits: Vec::new(),
            call: Call::default(),
            searched: 0,
            locks: Default::default(),
        }
    }

    pub fn is_in_visit(&self) -> bool {
        !self.visits.is_empty()
    }

    /// Whether it is in an MPI call that began in the present batch.
    pub fn is_in_call(&self) -> bool {
        self.call.depth > 0 && self.call.place > 0
    }

    /// Before a batch ends inside an MPI call, looks ahead for what belongs at the call's start, up
    /// to `most` events. A long wait may hold any number of samples.
    pub fn fetch_openings(&mut self, scanner: &Scanner, most: usize) {
        if !self.is_in_call() {
            return;
        }
        let (call, meanings) = (&mut self.call, &mut self.meanings);
        let mut place = std::mem::take(&mut call.place);
        let mut inside = self.visits.len() - call.depth;
        let mut look = |tick, step: Step| {
            match step {
                _ if tick > self.end_tick || call.fetched >= most => return Err(Stop::End),
                Step::Enter(_) => inside += 1,
                Step::Leave => inside = inside.checked_sub(1).ok_or(Stop::End)?,
                Step::LeaveThrough(_) | Step::Other(0 | 9 | 10, _) => return Err(Stop::End),
                Step::Other(code, operands) => {
                    if let Some(kind) = meanings.opening(code, operands).filter(|_| inside == 0) {
                        insert(&mut self.events, &mut place, kind);
                        call.fetched += 1;
                    }
                }
            }
            Ok(())
        };
        let mut scout = scanner.clone();
        while scout.scan(most, &mut look).is_ok() {}
    }

    #[inline(always)]
    fn emit(&mut self, kind: EventKind) {
        self.events.push(Event {
            time: self.tick.cast_signed(),
            kind,
        });
    }

    /// Adds an event that happened at the start of the innermost visit, before all inside it.
    #[inline(always)]
    fn emit_at_start(&mut self, kind: EventKind) {
        let call = &mut self.call;
        let is_in_call = call.depth > 0 && call.depth == self.visits.len();
        if is_in_call && call.place > 0 {
            insert(&mut self.events, &mut call.place, kind);
        } else if is_in_call && call.fetched > 0 {
            call.fetched -= 1;
        } else {
            self.emit(kind);
        }
    }

    #[inline(always)]
    pub fn follow(&mut self, tick: u64, step: Step) -> Result<(), Stop> {
        if tick > self.end_tick {
            return Err(Stop::Late);
        }
        self.tick = tick;
        match step {
            Step::Leave => self.leave(),
            Step::LeaveThrough(node) if self.visits.last().is_some_and(|it| it.node == node) => {
                self.leave()
            }
            Step::LeaveThrough(node) => self.leave_through(node)?,
            Step::Enter(node) => self.enter(node, EndsWithVisit::None)?,
            Step::Other(code, operands) => self.follow_other(code, operands)?,
        }
        Ok(())
    }

    #[inline(always)]
    fn open(&mut self, node: u32, path: Option<PathId>, ending: EndsWithVisit) -> Result<(), Stop> {
        if self.visits.len() >= self.most_visits {
            return Err(Stop::Damage);
        }
        self.visits.push(Visit { node, path, ending });
        Ok(())
    }

    #[inline(always)]
    fn enter(&mut self, node: u32, ending: EndsWithVisit) -> Result<(), Stop> {
        let Some(known) = self.meanings.node(node) else {
            return self.open(node, None, ending).and(Err(Stop::Unknown));
        };
        self.open(node, Some(known.path), ending)?;
        self.emit(EventKind::Enter(known.path));
        if known.is_mpi && self.call.depth == 0 {
            self.call = Call {
                depth: self.visits.len(),
                place: self.events.len(),
                fetched: 0,
            };
        }
        Ok(())
    }

    #[inline(always)]
    pub fn leave(&mut self) {
        if self.call.depth == self.visits.len() {
            self.call.depth = 0;
        }
        let Some(&visit) = self.visits.last() else {
            return;
        };
        self.visits.pop();
        if visit.ending != EndsWithVisit::None {
            self.leave_with_ending(visit);
        } else if let Some(path) = visit.path {
            self.emit(EventKind::Leave(path));
        }
    }

    #[inline(always)]
    fn leave_with_ending(&mut self, visit: Visit) {
        if let EndsWithVisit::Lock(lock) = visit.ending {
            self.release(lock);
        }
        if let Some(path) = visit.path {
            self.emit(EventKind::Leave(path));
        }
        if let EndsWithVisit::Master(team) | EndsWithVisit::Worker(team) = visit.ending {
            self.emit(EventKind::TeamEnd { team });
        }
        if let EndsWithVisit::Master(team) | EndsWithVisit::Fork(team) = visit.ending {
            self.emit(EventKind::Join { team });
        }
    }

    #[cold]
    fn leave_through(&mut self, node: u32) -> Result<(), Stop> {
        match self.visits.iter().rposition(|visit| visit.node == node) {
            Some(depth) => {
                while self.visits.len() > depth {
                    self.leave();
                }
            }
            None => self.searched += self.visits.len(),
        }
        (self.searched < MOST_SEARCHED)
            .then_some(())
            .ok_or(Stop::Damage)
    }

    #[inline(never)]
    fn release(&mut self, lock: u64) {
        match self.locks.remove(&lock) {
            Some((order, 0)) => self.emit(EventKind::Release { lock, order }),
            Some((order, repeats)) => _ = self.locks.insert(lock, (order, repeats - 1)),
            None => {}
        }
    }

    /// A thread that takes a lock again holds it once.
    fn acquire(&mut self, lock: u64, order: u64) {
        if let Some((_, repeats)) = self.locks.get_mut(&lock) {
            *repeats += 1;
            return;
        }
        self.locks.insert(lock, (order, 0));
        self.emit(EventKind::Acquire { lock, order });
    }

    #[inline(always)]
    fn begin_team(
        &mut self,
        &[node, team, master, number, size, ..]: &Operands,
    ) -> Result<(), Stop> {
        let team = master << TEAM_BITS | team;
        let forked = self
            .visits
            .pop_if(|visit| visit.ending == EndsWithVisit::Fork(team));
        let ending = forked.map_or(EndsWithVisit::Worker(team), |_| EndsWithVisit::Master(team));
        let (number, size) = (number as u32, size as u32);
        self.emit(EventKind::TeamBegin { team, number, size });
        self.enter(node as u32, ending)
    }

    /// The codes are those of `spec/trace-format.md`. Unknown ones are skipped.
    #[inline(always)]
    fn follow_other(&mut self, code: u64, operands: &Operands) -> Result<(), Stop> {
        let (meanings, &[first, second, ..]) = (&mut self.meanings, operands);
        match code {
            1 => {
                let send = meanings.message(operands, EventKind::Send);
                self.emit_at_start(send.ok_or(Stop::Unknown)?);
            }
            2 => self.emit(EventKind::SendDone(first)),
            3 => self.emit_at_start(EventKind::ReceivePosted(first)),
            4 => {
                let receive = meanings.message(operands, EventKind::Receive);
                self.emit(receive.ok_or(Stop::Unknown)?);
            }
            6 => {
                let collective = meanings.collective(operands).ok_or(Stop::Unknown)?;
                self.emit_at_start(EventKind::CollectiveBegin);
                self.emit(EventKind::CollectiveEnd(collective));
            }
            9 => {
                let team = self.thread_index << TEAM_BITS | second;
                self.open(first as u32, None, EndsWithVisit::Fork(team))?;
                self.emit(EventKind::Fork { team });
            }
            10 => self.begin_team(operands)?,
            _ => self.follow_rare(code, operands)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn follow_rare(&mut self, code: u64, operands: &Operands) -> Result<(), Stop> {
        let [first, second, ..] = *operands;
        match code {
            0 => self.leave_through(first as u32)?,
            5 => self.emit(EventKind::RequestDropped(first)),
            7 | 8 => {
                let transfer = self.meanings.opening(code, operands);
                self.emit_at_start(transfer.ok_or(Stop::Unknown)?);
            }
            11 => self.acquire(first, second),
            12 => self.release(first),
            13 => {
                self.acquire(first, second);
                let holder = self.visits.last_mut();
                if let Some(visit) = holder.filter(|visit| visit.ending == EndsWithVisit::None) {
                    visit.ending = EndsWithVisit::Lock(first);
                }
            }
            14..=16 => {
                let observation = self.meanings.observation(code, operands);
                self.emit(observation.ok_or(Stop::Unknown)?);
            }
            _ => {}
        }
        Ok(())
    }
}
