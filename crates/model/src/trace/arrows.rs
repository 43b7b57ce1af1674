//! Gives both ends of a message the same name, from the events of each end's process alone. That is
//! all that it takes to draw an arrow, or to compare two clocks.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::matcher::{Envelope, Matcher};
use super::{Communicator, Event, EventKind, Time};

/// How many completed receives may wait for one that was posted before them.
const MOST_WAITING: usize = 4096;

/// One end of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrowEnd {
    /// The envelope, and how many of it came before.
    pub name: (Envelope, u64),
    pub is_send: bool,
    /// As it was given with the event.
    pub location: usize,
    pub time: Time,
    pub bytes: u64,
}

/// Follows the messages of one process.
pub struct Arrows<'a> {
    /// Its moments count the events.
    matcher: Matcher<'a, u64>,
    seen: u64,
    counts: HashMap<(Envelope, bool), u64>,
    /// By posting: `None` until it is complete.
    receives: BTreeMap<u64, Option<ArrowEnd>>,
    waiting: usize,
}

impl<'a> Arrows<'a> {
    pub fn new(communicators: &'a [Communicator], rank: u32) -> Self {
        Self {
            matcher: Matcher::new(communicators, Some(rank)),
            seen: 0,
            counts: HashMap::default(),
            receives: BTreeMap::new(),
            waiting: 0,
        }
    }

    /// Takes the process's events in the order of their times. A receive is told once all those
    /// that were posted before it are complete.
    #[inline]
    pub fn see(&mut self, location: usize, event: &Event, tell: &mut impl FnMut(ArrowEnd)) {
        self.seen += 1;
        let (matcher, now) = (&mut self.matcher, self.seen);
        let (end, bytes) = match event.kind {
            // An arrow does not wait for its send to complete.
            EventKind::Send(message, _) => (matcher.send(message, None, now), message.bytes),
            EventKind::ReceivePosted(request) => {
                self.receives.insert(now, None);
                (matcher.post(request, now), 0)
            }
            EventKind::Receive(message, request) => {
                (Some(matcher.receive(message, request, now)), message.bytes)
            }
            EventKind::RequestDropped(request) => (matcher.close(request, false), 0),
            _ => return,
        };
        let Some(end) = end else { return };
        let arrow = end.envelope.map(|envelope| ArrowEnd {
            name: (envelope, 0),
            is_send: end.is_send,
            location,
            time: event.time,
            bytes,
        });
        match arrow {
            Some(arrow) if end.is_send => return tell(self.numbered(arrow)),
            Some(_) => {
                self.receives.insert(end.started, arrow);
                self.waiting += 1;
            }
            None => _ = self.receives.remove(&end.started),
        }
        self.release(MOST_WAITING, tell);
    }

    /// Tells all receives that are complete.
    pub fn flush(&mut self, tell: &mut impl FnMut(ArrowEnd)) {
        self.release(0, tell);
    }

    pub fn finish(mut self, tell: &mut impl FnMut(ArrowEnd)) {
        self.flush(tell);
    }

    fn numbered(&mut self, mut end: ArrowEnd) -> ArrowEnd {
        let count = self.counts.entry((end.name.0, end.is_send)).or_default();
        end.name.1 = *count;
        *count += 1;
        end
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
    use crate::trace::Message;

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
        arrows.flush(&mut tell);
        assert_eq!(told, [(4, 0, 10), (4, 1, 20), (4, 2, 50)]);
    }
}
