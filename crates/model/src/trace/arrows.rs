//! Gives both ends of a message the same name, from the events of each end's process alone. That is
//! all that a picture needs to draw an arrow.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{Communicator, CommunicatorId, Event, EventKind, Message, RequestId, Time};

/// How many completed receives may wait for one that was posted before them.
const MOST_WAITING: usize = 4096;

/// Messages of one envelope are received in the order of their sending.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Envelope {
    pub communicator: CommunicatorId,
    /// Ranks of `MPI_COMM_WORLD`.
    pub from: u32,
    pub to: u32,
    pub tag: u32,
}

/// One end of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrowEnd {
    /// The envelope, and how many of it came before.
    pub name: (Envelope, u64),
    pub is_send: bool,
    pub location: usize,
    pub time: Time,
    pub bytes: u64,
}

/// Follows the messages of one process.
pub struct Arrows<'a> {
    communicators: &'a [Communicator],
    rank: u32,
    counts: HashMap<(Envelope, bool), u64>,
    postings: u64,
    requests: HashMap<RequestId, u64>,
    /// By posting: `None` until it is complete.
    receives: BTreeMap<u64, Option<ArrowEnd>>,
    waiting: usize,
}

impl Communicator {
    /// The ranks of `MPI_COMM_WORLD` that the member with this one addresses.
    pub fn addressed_by(&self, rank: Option<u32>) -> &[u32] {
        match self.others.is_empty() || rank.is_some_and(|rank| self.others.contains(&rank)) {
            true => &self.members,
            false => &self.others,
        }
    }
}

impl<'a> Arrows<'a> {
    pub fn new(communicators: &'a [Communicator], rank: u32) -> Self {
        Self {
            communicators,
            rank,
            counts: HashMap::default(),
            postings: 0,
            requests: HashMap::default(),
            receives: BTreeMap::new(),
            waiting: 0,
        }
    }

    /// Takes the process's events in the order of their times. A receive is told once all those
    /// that were posted before it are complete.
    #[inline]
    pub fn see(&mut self, location: usize, event: &Event, tell: &mut impl FnMut(ArrowEnd)) {
        match event.kind {
            EventKind::Send(message, _) => {
                if let Some(end) = self.end(message, true, location, event.time) {
                    tell(self.numbered(end));
                }
            }
            EventKind::ReceivePosted(request) => {
                self.postings += 1;
                self.receives.insert(self.postings, None);
                if let Some(forgotten) = self.requests.insert(request, self.postings) {
                    self.receives.remove(&forgotten);
                }
            }
            EventKind::Receive(message, request) => {
                let end = self.end(message, false, location, event.time);
                self.complete(request, end);
                self.release(MOST_WAITING, tell);
            }
            EventKind::RequestDropped(request) => self.complete(Some(request), None),
            _ => {}
        }
    }

    pub fn finish(mut self, tell: &mut impl FnMut(ArrowEnd)) {
        self.release(0, tell);
    }

    fn end(
        &self,
        message: Message,
        is_send: bool,
        location: usize,
        time: Time,
    ) -> Option<ArrowEnd> {
        let Message {
            communicator,
            peer,
            tag,
            bytes,
        } = message;
        let peers = self
            .communicators
            .get(communicator as usize)?
            .addressed_by(Some(self.rank));
        let peer = *peers.get(peer as usize)?;
        let (from, to) = if is_send {
            (self.rank, peer)
        } else {
            (peer, self.rank)
        };
        Some(ArrowEnd {
            name: (
                Envelope {
                    communicator,
                    from,
                    to,
                    tag,
                },
                0,
            ),
            is_send,
            location,
            time,
            bytes,
        })
    }

    fn numbered(&mut self, mut end: ArrowEnd) -> ArrowEnd {
        let count = self.counts.entry((end.name.0, end.is_send)).or_default();
        end.name.1 = *count;
        *count += 1;
        end
    }

    fn complete(&mut self, request: Option<RequestId>, end: Option<ArrowEnd>) {
        self.postings += 1;
        let posting = request
            .and_then(|request| self.requests.remove(&request))
            .unwrap_or(self.postings);
        self.receives.remove(&posting);
        self.receives.extend(end.map(|end| (posting, Some(end))));
        self.waiting += usize::from(end.is_some());
    }

    fn release(&mut self, may_wait: usize, tell: &mut impl FnMut(ArrowEnd)) {
        while let Some(first) = self.receives.first_entry()
            && (first.get().is_some() || self.waiting > may_wait)
        {
            if let Some(end) = first.remove() {
                self.waiting -= 1;
                tell(self.numbered(end));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn receives_are_numbered_in_the_order_of_their_posting() {
        let world = [Communicator {
            members: vec![4, 7],
            ..Communicator::default()
        }];
        let message = |bytes| Message {
            communicator: 0,
            peer: 0,
            tag: 3,
            bytes,
        };
        let kinds = [
            EventKind::ReceivePosted(1),
            EventKind::ReceivePosted(2),
            EventKind::ReceivePosted(3),
            EventKind::ReceivePosted(4),
            EventKind::Receive(message(50), None),
            EventKind::Receive(message(20), Some(2)),
            EventKind::RequestDropped(3),
            EventKind::Receive(message(10), Some(1)),
        ];
        let (mut arrows, mut told) = (Arrows::new(&world, 7), Vec::new());
        let mut tell = |end: ArrowEnd| told.push((end.name.0.from, end.name.1, end.bytes));
        for (time, kind) in (0..).zip(kinds) {
            arrows.see(0, &Event { time, kind }, &mut tell);
        }
        arrows.finish(&mut tell);
        assert_eq!(told, [(4, 0, 10), (4, 1, 20), (4, 2, 50)]);
    }
}
