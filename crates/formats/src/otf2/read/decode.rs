//! Turns one location's records into events that keep the model's promises, whatever the records do.

use foldhash::HashMap;
use rsinst_model::tally::Tally;
use rsinst_model::trace::{Collective, CommunicatorId, Event, EventKind, Message, Operation, Time};
use rsinst_model::{MetricId, PathId, StandardMetric};

use super::catalog::{Catalog, Channel};
use super::layout::Source;
use super::paths::Paths;
use super::teams::{EarlierForks, TeamStart, Teams};
use crate::otf2::codes;
use crate::otf2::extras::joined_offset;
use crate::otf2::ffi::records::{CollectivePart, ExtraAttributes, Record, RegionOrContext};

/// How far down the open visits a `Leave` looks for its own.
const MOST_SKIPPED_VISITS: usize = 256;
const MOST_HELD_BACK: usize = 1024;

struct Visit {
    path: PathId,
    entered: Time,
    /// What a task hangs under: the innermost parallel region or, without one, the first task's caller.
    task_parent: Option<PathId>,
}

/// What a location's records say besides its events.
#[derive(Default)]
pub struct LocationFacts {
    /// The program and its arguments, as references to strings.
    pub words: Vec<u32>,
    pub pid: Option<u64>,
    /// Its first and last moment.
    pub span: Option<(Time, Time)>,
    /// Records that refer to something undefined.
    pub undefined: u64,
    /// Visits that did not nest, or did not end.
    pub unnested: u64,
}

pub struct Decoder<'a> {
    catalog: &'a Catalog,
    source: Source,
    rank: Option<u32>,
    earlier_forks: EarlierForks<'a>,
    stack: Vec<Visit>,
    now: Time,
    /// The time of the last event.
    emitted: Time,
    /// How many events have followed the last fork.
    since_fork: usize,
    contexts: HashMap<u32, PathId>,
    sums: HashMap<MetricId, f64>,
    /// The file operations that have begun, by handle and id.
    transfers: HashMap<(u32, u64), StandardMetric>,
    pub teams: Teams,
    pub facts: LocationFacts,
    pub events: Vec<Event>,
    /// Set in the pass that makes the profile.
    pub tally: Option<Tally<'a>>,
}

impl<'a> Decoder<'a> {
    pub fn new(
        catalog: &'a Catalog,
        source: Source,
        rank: Option<u32>,
        earlier_forks: EarlierForks<'a>,
    ) -> Self {
        Self {
            catalog,
            source,
            rank,
            earlier_forks,
            stack: Vec::new(),
            now: Time::MIN,
            emitted: Time::MIN,
            since_fork: 0,
            contexts: HashMap::default(),
            sums: HashMap::default(),
            transfers: HashMap::default(),
            teams: Teams::default(),
            facts: LocationFacts::default(),
            events: Vec::new(),
            tally: None,
        }
    }

    #[inline]
    pub fn take(&mut self, ticks: u64, record: Record, paths: &mut Paths) {
        self.now = self.now.max(self.catalog.time(ticks));
        self.facts.undefined += u64::from(self.decode(record, paths).is_none());
        self.facts.span.get_or_insert((self.now, self.now)).1 = self.now;
    }

    /// Whether there are events to hand on. A fork is known only when its team begins, so those that
    /// follow one are held back for a while.
    pub fn is_ready(&self) -> bool {
        let awaits_team = self.teams.forked_at.is_some() && self.since_fork < MOST_HELD_BACK;
        !self.events.is_empty() && !awaits_team
    }

    /// Closes whatever is open.
    pub fn finish(&mut self) {
        self.facts.unnested += self.stack.len() as u64;
        self.close_down_to(0, None);
        while let Some(kind) = self.teams.end().or_else(|| self.teams.join()) {
            self.emit(kind);
        }
    }

    /// `None` if the record refers to something undefined.
    #[inline]
    fn decode(&mut self, record: Record, paths: &mut Paths) -> Option<()> {
        match record {
            Record::Enter(place, extra) => self.enter(place, extra, paths)?,
            Record::Leave(place, extra) => self.leave(place, extra, paths)?,
            Record::Sample { context } => {
                let path = self.context_path(context, paths)?;
                self.emit(EventKind::Sample(path));
            }
            Record::Flush { end } => self.flush(self.catalog.time(end), paths),
            Record::ProgramBegin { words, pid } => {
                (self.facts.words, self.facts.pid) = (words, pid)
            }
            Record::ProgramEnd => {}
            Record::Send(message, request) => {
                self.emit(EventKind::Send(self.message(message)?, request))
            }
            Record::Receive(message, request) => {
                self.emit(EventKind::Receive(self.message(message)?, request))
            }
            Record::SendDone(request) => self.emit(EventKind::SendDone(request)),
            Record::ReceivePosted(request) => self.emit(EventKind::ReceivePosted(request)),
            Record::Cancelled(request) => self.emit(EventKind::RequestDropped(request)),
            Record::CollectiveBegin => self.emit(EventKind::CollectiveBegin),
            Record::CollectiveEnd(part) => {
                self.emit(EventKind::CollectiveEnd(self.collective(part)?))
            }
            Record::CollectiveDone { sent, received } => {
                self.count(StandardMetric::BytesSent, sent);
                self.count(StandardMetric::BytesReceived, received);
            }
            Record::Transfer {
                window,
                remote,
                put,
                got,
            } => self.transfer(window, remote, put, got),
            Record::Fork => (self.teams.forked_at, self.since_fork) = (Some(self.now), 0),
            Record::TeamBegin(reference) => self.begin_team(reference)?,
            Record::TeamEnd => self
                .teams
                .end()
                .into_iter()
                .for_each(|kind| self.emit(kind)),
            Record::Join => self
                .teams
                .join()
                .into_iter()
                .for_each(|kind| self.emit(kind)),
            Record::Lock {
                acquired,
                paradigm,
                id,
                order,
            } => {
                let (lock, order) = (u64::from(paradigm) << 32 | u64::from(id), order.into());
                self.emit(match acquired {
                    true => EventKind::Acquire { lock, order },
                    false => EventKind::Release { lock, order },
                });
            }
            Record::Metric {
                class,
                member,
                value,
            } => self.counter(class, member, value)?,
            Record::IoBegin { handle, id, mode } => self.begin_io(handle, id, mode),
            Record::IoEnd { handle, id, bytes } => {
                if let Some(metric) = self.transfers.remove(&(handle, id)) {
                    self.count(metric, bytes);
                }
            }
        }
        Some(())
    }

    #[inline]
    fn emit(&mut self, kind: EventKind) {
        self.emit_at(self.now, kind);
    }

    #[inline]
    fn emit_at(&mut self, time: Time, kind: EventKind) {
        self.emitted = self.emitted.max(time);
        self.since_fork += 1;
        let event = Event {
            time: self.emitted,
            kind,
        };
        match &mut self.tally {
            Some(tally) => tally.see(&event),
            None => self.events.push(event),
        }
    }

    /// Adds to a metric that no event carries.
    fn count(&mut self, metric: StandardMetric, amount: u64) {
        if let Some(tally) = &mut self.tally {
            tally.add(metric, amount);
        }
    }

    fn open_path(&self) -> Option<PathId> {
        self.stack.last().map(|visit| visit.path)
    }

    #[inline]
    fn enter(
        &mut self,
        place: RegionOrContext,
        extra: ExtraAttributes,
        paths: &mut Paths,
    ) -> Option<()> {
        let caller = self.teams.fork_path(self.stack.len()).or(self.open_path());
        let mut task_parent = self.stack.last().and_then(|visit| visit.task_parent);
        let path = match (place, extra.path) {
            (RegionOrContext::Context(context), _) => self.context_path(context, paths)?,
            (RegionOrContext::Region(_), Some(path)) => *self.catalog.paths.get(&path)?,
            (RegionOrContext::Region(region), None) => {
                let region = *self.catalog.regions.get(&region)?;
                if self.catalog.is_task[region.index()] {
                    task_parent = task_parent.or(caller);
                    paths.child(task_parent, region)
                } else {
                    paths.child(caller, region)
                }
            }
        };
        if self.catalog.is_parallel[paths.region(path).index()] {
            task_parent = Some(path);
        }
        self.stack.push(Visit {
            path,
            entered: self.now,
            task_parent,
        });
        if self.source.queue.is_none() {
            self.emit(EventKind::Enter(path));
        }
        Some(())
    }

    #[inline]
    fn leave(
        &mut self,
        place: RegionOrContext,
        extra: ExtraAttributes,
        paths: &Paths,
    ) -> Option<()> {
        let region = match place {
            RegionOrContext::Region(region) => region,
            RegionOrContext::Context(context) => self.catalog.contexts.get(&context)?.region,
        };
        let region = *self.catalog.regions.get(&region)?;
        let mut open = self.stack.iter().rev().take(MOST_SKIPPED_VISITS);
        match open.position(|visit| paths.region(visit.path) == region) {
            Some(skipped) => {
                self.facts.unnested += skipped as u64;
                let reported = extra.reported.map(|ticks| self.catalog.time(ticks));
                self.close_down_to(self.stack.len() - 1 - skipped, reported);
            }
            None => self.facts.unnested += 1,
        }
        Some(())
    }

    #[inline]
    fn close_down_to(&mut self, depth: usize, reported: Option<Time>) {
        while self.stack.len() > depth
            && let Some(Visit {
                path,
                entered: start,
                ..
            }) = self.stack.pop()
        {
            match self.source.queue {
                None => self.emit(EventKind::Leave(path)),
                Some(queue) => {
                    let activity = EventKind::Activity {
                        path,
                        queue,
                        start,
                        end: self.now,
                    };
                    self.emit_at(reported.unwrap_or(self.now), activity);
                }
            }
        }
    }

    /// The writing of the trace is a visit, as in Score-P's profiles.
    fn flush(&mut self, end: Time, paths: &mut Paths) {
        if let Some(region) = self
            .catalog
            .flush_region
            .filter(|_| self.source.queue.is_none())
        {
            let path = paths.child(self.open_path(), region);
            self.emit(EventKind::Enter(path));
            self.now = self.now.max(end);
            self.emit(EventKind::Leave(path));
        }
    }

    fn context_path(&mut self, context: u32, paths: &mut Paths) -> Option<PathId> {
        // An export numbers its contexts as its call paths.
        if !self.catalog.paths.is_empty() {
            return self.catalog.paths.get(&context).copied();
        }
        let (mut unknown, mut at) = (Vec::new(), context);
        while at != codes::UNDEFINED && !self.contexts.contains_key(&at) {
            // The bound ends a cycle.
            let frame = self
                .catalog
                .contexts
                .get(&at)
                .filter(|_| unknown.len() < self.catalog.contexts.len())?;
            unknown.push((at, *self.catalog.regions.get(&frame.region)?));
            at = frame.parent;
        }
        let mut path = self.contexts.get(&at).copied();
        for (context, region) in unknown.into_iter().rev() {
            let child = paths.child(path, region);
            self.contexts.insert(context, child);
            path = Some(child);
        }
        path
    }

    /// The model's communicator, and a rank in it.
    fn addressed(&self, communicator: u32, rank: u32) -> Option<(CommunicatorId, Option<u32>)> {
        let members =
            |id: CommunicatorId| self.catalog.communicators[id as usize].addressed_by(self.rank);
        Some(match *self.catalog.channels.get(&communicator)? {
            Channel::Plain(id) => (id, ((rank as usize) < members(id).len()).then_some(rank)),
            Channel::Joined(id) => {
                let offset = joined_offset(&self.catalog.communicators[id as usize], self.rank);
                (
                    id,
                    rank.checked_sub(offset)
                        .filter(|_| rank != codes::UNDEFINED),
                )
            }
            Channel::Own(first) => (first + self.rank?, (rank == 0).then_some(0)),
            Channel::Global(id) => (
                id,
                members(id)
                    .iter()
                    .position(|&member| member == rank)
                    .map(|at| at as u32),
            ),
        })
    }

    fn message(&self, message: Message) -> Option<Message> {
        let (communicator, peer) = self.addressed(message.communicator, message.peer)?;
        Some(Message {
            communicator,
            peer: peer?,
            ..message
        })
    }

    fn collective(&self, part: CollectivePart) -> Option<Collective> {
        let (communicator, root) = self.addressed(part.communicator, part.root)?;
        Some(Collective {
            operation: Operation::numbered(part.operation.into()),
            communicator,
            root,
            sent: part.sent,
            received: part.received,
        })
    }

    fn transfer(&mut self, window: u32, remote: u32, put: Option<u64>, got: Option<u64>) {
        let addressed = self
            .catalog
            .windows
            .get(&window)
            .and_then(|&over| self.addressed(over, remote));
        let target = addressed.and_then(|(id, rank)| {
            self.catalog.communicators[id as usize]
                .members
                .get(rank? as usize)
                .copied()
        });
        // A copy to or from a device stays within its process.
        let target = target.or(self.rank).unwrap_or(0);
        let put = put.map(|bytes| EventKind::Put { target, bytes });
        let got = got.map(|bytes| EventKind::Get { target, bytes });
        put.into_iter().chain(got).for_each(|kind| self.emit(kind));
    }

    fn begin_team(&mut self, reference: u32) -> Option<()> {
        let beginning = TeamStart {
            reference,
            members: self.catalog.teams.get(&reference)?,
            location: self.source.location,
            depth: self.stack.len(),
            path: self.open_path(),
        };
        let (fork, begin) = self.teams.begin(&beginning, self.earlier_forks);
        match (fork, self.events.len().checked_sub(self.since_fork)) {
            (Some((time, kind)), Some(place)) if self.since_fork > 0 => {
                self.events.insert(place, Event { time, kind })
            }
            (Some((time, kind)), _) => self.emit_at(time, kind),
            (None, _) => {}
        }
        self.emit(begin);
        Some(())
    }

    fn counter(&mut self, class: u32, member: u8, value: f64) -> Option<()> {
        let counter = (*self
            .catalog
            .counters
            .get(&class)?
            .get(usize::from(member))?)?;
        let (metric, mut value) = (counter.metric, value * counter.scale);
        if !value.is_finite() {
            return Some(());
        }
        if counter.is_relative {
            if !self.sums.contains_key(&metric) {
                self.emit(EventKind::Counter { metric, value: 0.0 });
            }
            let sum = self.sums.entry(metric).or_default();
            *sum += value;
            value = *sum;
        }
        self.emit(EventKind::Counter { metric, value });
        Some(())
    }

    fn begin_io(&mut self, handle: u32, id: u64, mode: u8) {
        match mode {
            codes::IO_READ => self
                .transfers
                .insert((handle, id), StandardMetric::IoBytesRead),
            codes::IO_WRITE => self
                .transfers
                .insert((handle, id), StandardMetric::IoBytesWritten),
            _ => None,
        };
    }
}
