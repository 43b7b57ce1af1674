//! Writes one thread's events as records, and its devices' work as locations of their own.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::iter::Peekable;

use foldhash::HashMap;
use rsinst_model::trace::{Collective, Event, EventKind, Message, Operation, Time};
use rsinst_model::{Kind, MetricId, PathId, Region};

use super::plan::{self, Plan};
use crate::export::lanes::Lanes;
use crate::otf2::codes::{self, paradigm, value_type};
use crate::otf2::ffi::Outcome;
use crate::otf2::ffi::writer::{RecordWriter, Writer};

/// The number of the operation that frees a communicator or window.
const DESTROY_HANDLE: u8 = 18;
const CHANGED: &str = "the trace changed while it was read";

/// The numbers and paradigms of a process's locks.
pub type Locks = HashMap<u64, (u32, u8)>;

/// A lane of a device's queue, as it was written.
pub struct Lane {
    pub location: u64,
    pub queue: u32,
    pub records: u64,
}

/// One location's visits and samples.
struct Visits<'a> {
    plan: &'a Plan<'a>,
    records: RecordWriter<'a>,
    open: Vec<PathId>,
    /// Where the last record of a calling context left the thread.
    context: Option<PathId>,
}

impl<'a> Visits<'a> {
    fn new(plan: &'a Plan, writer: &'a Writer, location: u64) -> Outcome<Self> {
        Ok(Self {
            plan,
            records: writer.records(location)?,
            open: Vec::new(),
            context: None,
        })
    }

    /// OTF2 allows samples only beside visits that are written as calling contexts too.
    fn uses_contexts(&self) -> bool {
        self.plan.outline.samples > 0
    }

    fn enter(&mut self, time: u64, path: PathId) -> Outcome<()> {
        let (caller, entered) = (self.open.last().copied(), self.plan.profile.tree[path]);
        self.open.push(path);
        if self.uses_contexts() {
            let distance = self
                .plan
                .new_frames(self.context.replace(path), path)
                .max(1)
                + 1;
            return self
                .records
                .enter_context(time, path.index() as u32, distance);
        }
        if entered.parent != caller || self.plan.needs_naming[path.index()] {
            self.records
                .attach(plan::PATH_ATTRIBUTE, path.index() as u64)?;
        }
        self.records.enter(time, entered.region.index() as u32)
    }

    fn leave(&mut self, time: u64, path: PathId) -> Outcome<()> {
        let left = self.plan.profile.tree[path];
        self.open.pop();
        self.context = left.parent;
        match self.uses_contexts() {
            true => self.records.leave_context(time, path.index() as u32),
            false => self.records.leave(time, left.region.index() as u32),
        }
    }

    fn sample(&mut self, time: u64, path: PathId) -> Outcome<()> {
        let distance = self.plan.new_frames(self.context.replace(path), path) + 1;
        self.records
            .sample(time, path.index() as u32, distance, plan::GENERATOR)
    }

    fn open_region(&self) -> Option<&Region> {
        self.open
            .last()
            .map(|&path| self.plan.profile.region_at(path))
    }
}

pub struct ThreadWriter<'a> {
    plan: &'a Plan<'a>,
    writer: &'a Writer,
    rank: Option<u32>,
    own: Visits<'a>,
    /// The teams that are to come, as positions in the survey's list.
    turns: Peekable<Box<dyn Iterator<Item = u32> + 'a>>,
    teams: Vec<u32>,
    transfers: u64,
    locks: &'a mut Locks,
    lanes: Lanes,
    devices: BTreeMap<(u32, usize), (u64, Visits<'a>)>,
    next_device: u64,
}

impl<'a> ThreadWriter<'a> {
    /// Its devices' lanes get the location ids from `next_device` on.
    pub fn new(
        plan: &'a Plan,
        writer: &'a Writer,
        (location, rank): (usize, Option<u32>),
        locks: &'a mut Locks,
        next_device: u64,
    ) -> Outcome<Self> {
        let turns = plan.outline.turns[location].iter();
        let turns = turns.flat_map(|&(team, times)| std::iter::repeat_n(team, times as usize));
        Ok(Self {
            plan,
            writer,
            rank,
            own: Visits::new(plan, writer, plan.location_ids[location])?,
            turns: (Box::new(turns) as Box<dyn Iterator<Item = u32>>).peekable(),
            teams: Vec::new(),
            transfers: 0,
            locks,
            lanes: Lanes::default(),
            devices: BTreeMap::new(),
            next_device,
        })
    }

    pub fn write(&mut self, event: &Event) -> Outcome<()> {
        let (time, records) = (self.plan.ticks(event.time), &mut self.own.records);
        let fields = |message: Message| {
            let offset = self.plan.peer_offset(message.communicator, self.rank);
            let peer = message.peer.saturating_add(offset);
            (peer, message.communicator, message.tag, message.bytes)
        };
        match event.kind {
            EventKind::Enter(path) => self.own.enter(time, path),
            EventKind::Leave(path) => self.own.leave(time, path),
            EventKind::Sample(path) => self.own.sample(time, path),
            EventKind::Send(message, request) => {
                let (peer, communicator, tag, bytes) = fields(message);
                match request {
                    None => records.send(time, peer, communicator, tag, bytes),
                    Some(id) => records.start_send(time, peer, communicator, tag, bytes, id),
                }
            }
            EventKind::Receive(message, request) => {
                let (peer, communicator, tag, bytes) = fields(message);
                match request {
                    None => records.receive(time, peer, communicator, tag, bytes),
                    Some(id) => records.end_receive(time, peer, communicator, tag, bytes, id),
                }
            }
            EventKind::SendDone(request) => records.end_send(time, request),
            EventKind::ReceivePosted(request) => records.start_receive(time, request),
            EventKind::RequestDropped(request) => records.cancel(time, request),
            EventKind::CollectiveBegin => records.begin_collective(time),
            EventKind::CollectiveEnd(part) => self.end_collective(time, part),
            EventKind::Put { target, bytes } => {
                self.transfer(time, RecordWriter::put, target, bytes)
            }
            EventKind::Get { target, bytes } => {
                self.transfer(time, RecordWriter::get, target, bytes)
            }
            EventKind::Fork { .. } => {
                let size = self
                    .turns
                    .peek()
                    .map_or(1, |&team| self.plan.outline.teams[team as usize].len());
                records.fork(time, paradigm::OPENMP, size as u32)
            }
            EventKind::TeamBegin { .. } => {
                let team = self
                    .plan
                    .team_communicator(self.turns.next().ok_or(CHANGED)?);
                self.teams.push(team);
                records.begin_team(time, team)
            }
            EventKind::TeamEnd { .. } => self
                .teams
                .pop()
                .map_or(Ok(()), |team| records.end_team(time, team)),
            EventKind::Join { .. } => records.join(time, paradigm::OPENMP),
            EventKind::Acquire { lock, order } => {
                let (id, paradigm) = self.lock(lock);
                self.own.records.acquire(time, paradigm, id, order as u32)
            }
            EventKind::Release { lock, order } => {
                let (id, paradigm) = self.lock(lock);
                self.own.records.release(time, paradigm, id, order as u32)
            }
            EventKind::Counter { metric, value } => self.counter(time, metric, value),
            EventKind::Activity {
                path,
                queue,
                start,
                end,
            } => self.activity(time, path, queue, [start, end]),
        }
    }

    /// Returns the number of its own records, and its devices' lanes.
    pub fn close(self) -> Outcome<(u64, Vec<Lane>)> {
        let lanes = self
            .devices
            .into_iter()
            .map(|((queue, _), (location, visits))| {
                visits.records.close().map(|records| Lane {
                    location,
                    queue,
                    records,
                })
            });
        Ok((self.own.records.close()?, lanes.collect::<Outcome<_>>()?))
    }

    fn end_collective(&mut self, time: u64, part: Collective) -> Outcome<()> {
        let frees = || {
            self.own
                .open_region()
                .is_some_and(|region| region.name.ends_with("_free"))
        };
        let operation = match part.operation {
            Operation::Other if frees() => DESTROY_HANDLE,
            operation => operation as u8,
        };
        let offset = self.plan.peer_offset(part.communicator, self.rank);
        let root = part
            .root
            .map_or(codes::UNDEFINED, |root| root.saturating_add(offset));
        self.own.records.end_collective(
            time,
            operation,
            part.communicator,
            root,
            part.sent,
            part.received,
        )
    }

    fn transfer(
        &mut self,
        time: u64,
        write: fn(&mut RecordWriter<'a>, u64, u32, u32, u64, u64) -> Outcome<()>,
        target: u32,
        bytes: u64,
    ) -> Outcome<()> {
        self.transfers += 1;
        write(
            &mut self.own.records,
            time,
            plan::WINDOW,
            self.plan.position(target) as u32,
            bytes,
            self.transfers,
        )?;
        self.own
            .records
            .end_transfer(time, plan::WINDOW, self.transfers)
    }

    fn lock(&mut self, lock: u64) -> (u32, u8) {
        let next = self.locks.len() as u32;
        *self
            .locks
            .entry(lock)
            .or_insert_with(|| match self.own.open_region() {
                Some(region) if region.kind == Kind::Pthread => (next, paradigm::PTHREAD),
                _ => (next, paradigm::OPENMP),
            })
    }

    fn counter(&mut self, time: u64, metric: MetricId, value: f64) -> Outcome<()> {
        let class = *self.plan.outline.counters.get(&metric).ok_or(CHANGED)?;
        let (kind, bits) = match self.plan.profile.metrics[metric.index()].integral {
            true => (value_type::INT64, (value as i64).cast_unsigned()),
            false => (value_type::DOUBLE, value.to_bits()),
        };
        self.own.records.metric(time, class, kind, bits)
    }

    fn activity(
        &mut self,
        reported: u64,
        path: PathId,
        queue: u32,
        [start, end]: [Time; 2],
    ) -> Outcome<()> {
        let (lane, start, end) = self.lanes.place(queue, start, end);
        let (_, visits) = match self.devices.entry((queue, lane)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let location = self.next_device;
                self.next_device += plan::THREAD_STEP;
                entry.insert((location, Visits::new(self.plan, self.writer, location)?))
            }
        };
        visits.enter(self.plan.ticks(start), path)?;
        visits.records.attach(plan::REPORTED_ATTRIBUTE, reported)?;
        visits.leave(self.plan.ticks(end), path)
    }
}
