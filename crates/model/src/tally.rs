//! Adds up a thread's events to what a profile holds of it.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::StandardMetric::{self, BytesGet, BytesPut, BytesReceived, BytesSent, DeviceTime, Hits};
use crate::trace::{Communicator, CommunicatorId, Event, EventKind, Time};
use crate::{Aggregation, Cell, Location, Metric, MetricId, PathId, Profile, Traffic, Value};

pub const NANOSECOND: f64 = 1e-9;
/// In seconds: times that differ by less are the same.
const ROUNDING: f64 = 1e-6;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Quantity {
    Counter(MetricId),
    /// It follows from other events.
    Standard(StandardMetric),
}

/// In nanoseconds.
struct Visits {
    count: u64,
    time: Time,
    min: Time,
    max: Time,
}

impl Default for Visits {
    fn default() -> Self {
        Self {
            count: 0,
            time: 0,
            min: Time::MAX,
            max: 0,
        }
    }
}

struct OpenVisit {
    path: PathId,
    entered: Time,
    own_time: Time,
}

pub struct Tally<'a> {
    metrics: &'a [Metric],
    stack: Vec<OpenVisit>,
    /// Time is booked up to here.
    booked: Option<Time>,
    visits: HashMap<PathId, Visits>,
    amounts: HashMap<(Option<PathId>, Quantity), f64>,
    readings: HashMap<MetricId, f64>,
    /// Messages and bytes, by communicator and rank in it.
    sent: HashMap<(CommunicatorId, u32), (u64, u64)>,
}

impl<'a> Tally<'a> {
    pub fn new(metrics: &'a [Metric]) -> Self {
        Self {
            metrics,
            stack: Vec::new(),
            booked: None,
            visits: HashMap::default(),
            amounts: HashMap::default(),
            readings: HashMap::default(),
            sent: HashMap::default(),
        }
    }

    #[inline]
    pub fn see(&mut self, event: &Event) {
        match event.kind {
            EventKind::Enter(path) => {
                self.book(event.time);
                self.stack.push(OpenVisit {
                    path,
                    entered: event.time,
                    own_time: 0,
                });
            }
            EventKind::Leave(_) => self.leave(event.time),
            EventKind::Send(message, _) => {
                self.add(BytesSent, message.bytes);
                let sent = self
                    .sent
                    .entry((message.communicator, message.peer))
                    .or_default();
                *sent = (sent.0 + 1, sent.1.saturating_add(message.bytes));
            }
            EventKind::Receive(message, _) => self.add(BytesReceived, message.bytes),
            EventKind::CollectiveEnd(part) => {
                self.add(BytesSent, part.sent);
                self.add(BytesReceived, part.received);
            }
            EventKind::Put { bytes, .. } => self.add(BytesPut, bytes),
            EventKind::Get { bytes, .. } => self.add(BytesGet, bytes),
            EventKind::Counter { metric, value } => self.read_counter(metric, value),
            EventKind::Sample(path) => {
                // A sample stands for the time since the last event.
                let elapsed = self.elapsed(event.time);
                self.visits.entry(path).or_default().time += elapsed;
                self.add_at(Some(path), Quantity::Standard(Hits), 1.0);
            }
            EventKind::Activity {
                path, start, end, ..
            } => {
                self.visits.entry(path).or_default().count += 1;
                self.add_at(
                    Some(path),
                    Quantity::Standard(DeviceTime),
                    (end - start) as f64 * NANOSECOND,
                );
            }
            _ => {}
        }
    }

    /// Adds to a metric of the open path.
    pub fn add(&mut self, metric: StandardMetric, amount: u64) {
        self.add_at(self.open_path(), Quantity::Standard(metric), amount as f64);
    }

    fn add_at(&mut self, path: Option<PathId>, quantity: Quantity, amount: f64) {
        if amount != 0.0 {
            *self.amounts.entry((path, quantity)).or_default() += amount;
        }
    }

    fn open_path(&self) -> Option<PathId> {
        self.stack.last().map(|open| open.path)
    }

    fn elapsed(&mut self, now: Time) -> Time {
        now - self.booked.replace(now).unwrap_or(now)
    }

    fn book(&mut self, now: Time) {
        let elapsed = self.elapsed(now);
        if let Some(open) = self.stack.last_mut() {
            open.own_time += elapsed;
        }
    }

    fn leave(&mut self, now: Time) {
        self.book(now);
        if let Some(open) = self.stack.pop() {
            let visits = self.visits.entry(open.path).or_default();
            visits.count += 1;
            visits.time += open.own_time;
            visits.min = visits.min.min(now - open.entered);
            visits.max = visits.max.max(now - open.entered);
        }
    }

    /// A reading precedes the `Enter` or `Leave` of its moment, so its growth is the open path's.
    fn read_counter(&mut self, metric: MetricId, value: f64) {
        let (path, quantity) = (self.open_path(), Quantity::Counter(metric));
        match self.metrics[metric.index()].aggregation {
            Aggregation::Sum => {
                let earlier = self.readings.insert(metric, value);
                // What a worker counts between its teams is on no call path.
                // A location that holds only counters has none at all.
                if let Some(earlier) = earlier.filter(|_| path.is_some() || self.visits.is_empty())
                {
                    self.add_at(path, quantity, value - earlier);
                }
            }
            extreme => {
                let amount = self.amounts.entry((path, quantity)).or_insert(value);
                *amount = extreme.include(Some(*amount), value);
            }
        }
    }

    /// In any order.
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        let seconds = |time: Time| time as f64 * NANOSECOND;
        self.visits.iter().map(move |(&path, visits)| Cell {
            min: if visits.min == Time::MAX {
                f64::INFINITY
            } else {
                seconds(visits.min)
            },
            max: seconds(visits.max),
            ..Cell::new(path, visits.count, seconds(visits.time))
        })
    }

    /// Sorted.
    pub fn amounts(&self) -> BTreeMap<(Option<PathId>, Quantity), f64> {
        self.amounts
            .iter()
            .map(|(&key, &amount)| (key, amount))
            .collect()
    }

    /// Whether the events have given all of a thread's visits, times and metrics.
    pub fn tells_all_of(&self, thread: &Location, profile: &Profile) -> bool {
        let amount = |value: &Value| {
            let name = &profile.metrics[value.metric.index()].name;
            let standard = [BytesSent, BytesReceived, BytesPut, BytesGet]
                .into_iter()
                .find(|metric| metric.name() == name);
            let quantity = standard.map_or(Quantity::Counter(value.metric), Quantity::Standard);
            self.amounts.get(&(value.path, quantity))
        };
        let values = thread.values.iter().filter(|value| value.amount != 0.0);
        let agrees = |cell: Cell| {
            self.visits.get(&cell.path).is_some_and(|visits| {
                visits.count == cell.visits
                    && (visits.time as f64 * NANOSECOND - cell.time).abs() < ROUNDING
            })
        };
        thread.cells.len() == self.visits.len()
            && thread.cells.iter().all(agrees)
            && values.clone().count() == self.amounts.len()
            && values
                .clone()
                .all(|value| amount(value) == Some(&value.amount))
    }

    /// Adds the thread's messages to those of its process, whose rank this is.
    pub fn add_traffic(
        &self,
        rank: Option<u32>,
        communicators: &[Communicator],
        all: &mut Vec<Traffic>,
    ) {
        for (&(communicator, peer), &(messages, bytes)) in &self.sent {
            let peers = communicators
                .get(communicator as usize)
                .map(|c| c.addressed_by(rank));
            let to = peers.and_then(|peers| peers.get(peer as usize).copied());
            all.push(Traffic {
                to,
                messages,
                bytes,
            });
        }
        all.sort_by_key(|traffic| traffic.to);
        all.dedup_by(|later, earlier| {
            let same = later.to == earlier.to;
            if same {
                earlier.messages += later.messages;
                earlier.bytes = earlier.bytes.saturating_add(later.bytes);
            }
            same
        });
    }
}
