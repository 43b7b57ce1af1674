//! The moments at which the threads of one clock send or get something, in order, and named so that
//! the other end finds the same name.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use foldhash::HashMap;
use rsinst_model::trace::{
    Collective, Event, EventKind, Events, Message, Operation, RequestId, Time,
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
    collective: Option<(Time, u64)>,
    entered: Time,
}

/// An exchange that waits for its name.
struct Held {
    time: Time,
    rank: u32,
    what: Option<(Channel, Part)>,
    /// A posted receive takes its number here, and hands it to the arrival at that place.
    arrival: Option<u64>,
    number: Option<u64>,
    is_open: bool,
}

pub struct Exchanges<'a> {
    hosts: &'a Hosts<'a>,
    clock: usize,
    readers: Vec<Reader<'a>>,
    /// Each reader's next event of interest.
    heads: BinaryHeap<Reverse<(Time, usize)>>,
    held: VecDeque<Held>,
    /// The place of the first of `held`.
    first: u64,
    posted: HashMap<(u32, RequestId), u64>,
    counts: HashMap<(Channel, u32, bool), u64>,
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
            held: VecDeque::new(),
            first: 0,
            posted: HashMap::default(),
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

    fn hold(&mut self, time: Time, rank: u32, what: Option<(Channel, Part)>) -> u64 {
        let is_open = what.is_none();
        self.held.push_back(Held {
            time,
            rank,
            what,
            arrival: None,
            number: None,
            is_open,
        });
        self.first + self.held.len() as u64 - 1
    }

    /// The exchange at a place, unless it could be held no longer.
    fn at(&mut self, place: u64) -> Option<&mut Held> {
        self.held.get_mut(place.checked_sub(self.first)? as usize)
    }

    fn close(
        &mut self,
        place: Option<u64>,
        what: Option<(Channel, Part)>,
        arrival: Option<u64>,
    ) -> bool {
        let held = place.and_then(|place| self.at(place));
        held.map(|held| (held.what, held.arrival, held.is_open) = (what, arrival, false))
            .is_some()
    }

    fn take(&mut self, index: usize) -> Option<()> {
        let (hosts, reader) = (self.hosts, &mut self.readers[index]);
        let Event { time, kind } = reader.batch[reader.next];
        reader.next += 1;
        let rank = reader.rank?;
        let channel = |Message {
                           communicator, tag, ..
                       },
                       from,
                       to| Channel::Messages {
            communicator,
            from,
            to,
            tag,
        };
        let gets = |waits, together, entered| Part::Gets {
            waits,
            together,
            entered,
        };
        match kind {
            EventKind::Enter(_) => reader.entered = time,
            EventKind::Leave(path) => {
                let what = (
                    hosts.init_or_finalize(path)?,
                    gets(false, true, reader.entered),
                );
                self.hold(time, rank, Some(what));
            }
            EventKind::Send(message, _) => {
                let channel = channel(message, rank, hosts.world_rank(rank, message)?);
                self.hold(time, rank, Some((channel, Part::Gives { counts: true })));
            }
            EventKind::ReceivePosted(request) => {
                let place = self.hold(time, rank, None);
                self.posted.insert((rank, request), place);
            }
            EventKind::Receive(message, request) => {
                let posting = request.and_then(|request| self.posted.remove(&(rank, request)));
                let channel = channel(message, hosts.world_rank(rank, message)?, rank);
                let what = Some((channel, gets(true, false, time)));
                let arrival = self.hold(time, rank, what);
                self.close(posting, what, Some(arrival));
            }
            EventKind::RequestDropped(request) => {
                let posting = self.posted.remove(&(rank, request));
                self.close(posting, None, None);
            }
            EventKind::CollectiveBegin => {
                self.readers[index].collective = Some((time, self.hold(time, rank, None)));
            }
            EventKind::CollectiveEnd(part) => {
                let (entered, place) = reader.collective.take()?;
                let is_inter = hosts.is_inter(part.communicator);
                let (counts, waits, together) = dependence(part, is_inter);
                let channel = Channel::Collectives(part.communicator);
                let gives = Some((channel, Part::Gives { counts }));
                if !self.close(Some(place), gives, None) {
                    self.hold(time, rank, Some((channel, Part::Gives { counts: false })));
                }
                self.hold(time, rank, Some((channel, gets(waits, together, entered))));
            }
            _ => {}
        }
        Some(())
    }

    /// Names the first exchange that is held. `None` if it was only a posting, or led to nothing.
    fn release(&mut self, held: Held) -> Option<Exchange> {
        let (channel, part) = held.what?;
        let number = held.number.unwrap_or_else(|| {
            let key = (channel, held.rank, matches!(part, Part::Gives { .. }));
            let count = self.counts.entry(key).or_insert(0);
            std::mem::replace(count, *count + 1)
        });
        if let Some(arrival) = held.arrival {
            self.at(arrival)?.number = Some(number);
            return None;
        }
        Some(Exchange {
            time: held.time,
            name: (channel, number),
            part,
        })
    }
}

impl Iterator for Exchanges<'_> {
    type Item = Exchange;

    fn next(&mut self) -> Option<Exchange> {
        loop {
            let is_ready =
                self.held.front().is_some_and(|held| !held.is_open) || self.held.len() > LOOKAHEAD;
            if !is_ready && let Some(Reverse((_, index))) = self.heads.pop() {
                self.take(index);
                self.advance(index);
                continue;
            }
            let Some(held) = self.held.pop_front() else {
                self.hosts.note_span(self.clock, self.span);
                return None;
            };
            self.first += 1;
            if let Some(exchange) = self.release(held) {
                return Some(exchange);
            }
        }
    }
}
