//! The moments at which the threads of one clock send or get something, in order, and named so that
//! the other end finds the same name.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use foldhash::HashMap;
use rsinst_model::trace::{
    ArrowEnd, Arrows, Collective, Event, EventKind, Events, Operation, Time,
};

use super::hosts::{Channel, Hosts};

/// How many exchanges are held back for a receive whose sender is not known yet.
const LOOKAHEAD: usize = 1 << 14;

pub type Name = (Channel, u64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    /// Sends a message, or enters an operation. `counts` if others cannot leave before that.
    Gives { counts: bool },
    /// Gets a message, or leaves an operation. `waits` if it needs all that counts, and
    /// `together` if all members leave at about the same time.
    Gets {
        waits: bool,
        together: bool,
        entered: Time,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Exchange {
    pub time: Time,
    pub name: Name,
    pub part: Part,
}

/// Whether others wait for this member, whether it waits for them, and whether all leave together.
fn dependence(part: Collective, is_inter: bool) -> (bool, bool, bool) {
    use Operation::*;
    let (sends, receives) = (part.sent > 0, part.received > 0);
    match part.operation {
        _ if is_inter => (false, false, false),
        Barrier => (true, true, true),
        Allreduce | Allgather | Alltoall | ReduceScatterBlock => (sends, receives, receives),
        Broadcast | Scatter | Scatterv | Reduce | Gather | Gatherv | Allgatherv => {
            (sends, receives, false)
        }
        _ => (false, false, false),
    }
}

struct Reader<'a> {
    events: Box<dyn Events + 'a>,
    batch: Vec<Event>,
    next: usize,
    rank: Option<u32>,
    /// The open collective operation's start, and its place in the queue.
    collective: Option<(Time, usize)>,
    entered: Time,
}

/// Exchanges in the order of their times, each with its rank; `None` until it has a name.
#[derive(Default)]
struct Held {
    queue: VecDeque<(u32, Option<Exchange>)>,
    /// The place of the first in the queue.
    first: usize,
}

impl Held {
    fn reserve(&mut self, rank: u32) -> usize {
        self.queue.push_back((rank, None));
        self.first + self.queue.len() - 1
    }

    /// Returns false if the place could be held no longer.
    fn fill(&mut self, place: usize, exchange: Exchange) -> bool {
        let held = place.checked_sub(self.first).map(|at| &mut self.queue[at]);
        held.map(|held| held.1 = Some(exchange)).is_some()
    }

    /// The end has its place for a location.
    fn fill_message(&mut self, end: ArrowEnd) {
        let (time, name) = (end.time, (Channel::Messages(end.name.0), end.name.1));
        let part = match end.is_send {
            true => Part::Gives { counts: true },
            false => gets(true, false, time),
        };
        self.fill(end.location, Exchange { time, name, part });
    }
}

fn gets(waits: bool, together: bool, entered: Time) -> Part {
    Part::Gets {
        waits,
        together,
        entered,
    }
}

pub struct Exchanges<'a> {
    hosts: &'a Hosts<'a>,
    clock: usize,
    readers: Vec<Reader<'a>>,
    /// Each reader's next event of interest.
    heads: BinaryHeap<Reverse<(Time, usize)>>,
    held: Held,
    /// For each rank.
    arrows: HashMap<u32, Arrows<'a>>,
    /// Each rank's operations so far.
    counts: HashMap<(Channel, u32), u64>,
    span: Option<[Time; 2]>,
}

impl<'a> Exchanges<'a> {
    pub fn of(hosts: &'a Hosts<'a>, clock: usize) -> Self {
        let readers = hosts.clocks[clock].iter().map(|&(location, rank)| Reader {
            events: hosts.trace.events(location),
            batch: Vec::new(),
            next: 0,
            rank,
            collective: None,
            entered: 0,
        });
        let mut exchanges = Self {
            hosts,
            clock,
            readers: readers.collect(),
            heads: BinaryHeap::new(),
            held: Held::default(),
            arrows: HashMap::default(),
            counts: HashMap::default(),
            span: None,
        };
        (0..exchanges.readers.len()).for_each(|reader| exchanges.advance(reader));
        exchanges
    }

    /// Moves a reader to its next event of interest.
    fn advance(&mut self, index: usize) {
        use EventKind::*;
        let (hosts, reader) = (self.hosts, &mut self.readers[index]);
        let matters = |event: &Event| match event.kind {
            Enter(path) | Leave(path) => hosts.init_or_finalize(path).is_some(),
            Send(..) | Receive(..) | ReceivePosted(_) | RequestDropped(_) => true,
            kind => matches!(kind, CollectiveBegin | CollectiveEnd(_)),
        };
        loop {
            let rest = &reader.batch[reader.next..];
            if let Some(found) = rest.iter().position(matters) {
                reader.next += found;
                return self.heads.push(Reverse((rest[found].time, index)));
            }
            reader.batch.clear();
            reader.next = 0;
            reader.events.read(&mut reader.batch);
            let (Some(first), Some(last)) = (reader.batch.first(), reader.batch.last()) else {
                reader.batch = Vec::new();
                return;
            };
            let [start, end] = self.span.unwrap_or([first.time, last.time]);
            self.span = Some([start.min(first.time), end.max(last.time)]);
        }
    }

    fn take(&mut self, index: usize) -> Option<()> {
        let (hosts, reader, held) = (self.hosts, &mut self.readers[index], &mut self.held);
        let event = reader.batch[reader.next];
        reader.next += 1;
        let (rank, time) = (reader.rank?, event.time);
        let mut next_name = |channel| {
            let count = self.counts.entry((channel, rank)).or_insert(0);
            (channel, std::mem::replace(count, *count + 1))
        };
        let exchange = |time, name, part| Exchange { time, name, part };
        let (name, part) = match event.kind {
            EventKind::Enter(_) => {
                reader.entered = time;
                return None;
            }
            EventKind::Leave(path) => {
                let name = next_name(hosts.init_or_finalize(path)?);
                (name, gets(false, true, reader.entered))
            }
            EventKind::CollectiveBegin => {
                reader.collective = Some((time, held.reserve(rank)));
                return None;
            }
            EventKind::CollectiveEnd(part) => {
                let (entered, place) = reader.collective.take()?;
                let (counts, waits, together) = dependence(part, hosts.is_inter(part.communicator));
                let name = next_name(Channel::Collectives(part.communicator));
                if !held.fill(place, exchange(entered, name, Part::Gives { counts })) {
                    let gives = exchange(time, name, Part::Gives { counts: false });
                    held.queue.push_back((rank, Some(gives)));
                }
                (name, gets(waits, together, entered))
            }
            kind => {
                let is_end = matches!(kind, EventKind::Send(..) | EventKind::Receive(..));
                let place = if is_end { held.reserve(rank) } else { 0 };
                let begin = || Arrows::new(&hosts.trace.definitions().communicators, rank);
                let arrows = self.arrows.entry(rank).or_insert_with(begin);
                arrows.see(place, &event, &mut |end| held.fill_message(end));
                return None;
            }
        };
        held.queue
            .push_back((rank, Some(exchange(time, name, part))));
        Some(())
    }
}

impl Iterator for Exchanges<'_> {
    type Item = Exchange;

    fn next(&mut self) -> Option<Exchange> {
        loop {
            let front = self.held.queue.front().copied();
            let is_ready = matches!(front, Some((_, Some(_)))) || self.held.queue.len() > LOOKAHEAD;
            if !is_ready && let Some(Reverse((_, index))) = self.heads.pop() {
                self.take(index);
                self.advance(index);
                continue;
            }
            let Some((rank, named)) = front else {
                self.hosts.note_span(self.clock, self.span);
                return None;
            };
            if let Some(arrows) = self.arrows.get_mut(&rank).filter(|_| named.is_none()) {
                arrows.flush(&mut |end| self.held.fill_message(end));
            }
            self.held.first += 1;
            if let Some((_, Some(exchange))) = self.held.queue.pop_front() {
                return Some(exchange);
            }
        }
    }
}
