//! Matches the sends and receives between two processes, and finds which end waited.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use foldhash::HashMap;
use rsinst_analysis::waits::State;
use rsinst_model::trace::{CommunicatorId, Time};

use super::call::Call;
use crate::store::wire::record;
use crate::store::{Address, Inbox, Outbox};
use crate::waits::charge::settle::{Candidate, Notice};
use crate::waits::shared::layout::{LocationId, ProcessId};
use crate::waits::shared::tally::{Figure, Tally};

record! {
    /// Within a channel, the kth send belongs to the kth receive that was posted.
    #[derive(PartialEq, Eq, Hash)]
    pub struct Channel {
        /// From the lower process to the higher.
        pub is_upward: bool,
        pub communicator: CommunicatorId,
        pub tag: u32,
    }
}

record! {
    /// A send or receive. Its key is the time at which the call that started it was entered.
    pub struct End {
        pub channel: Channel,
        pub is_send: bool,
        /// The one that started it.
        pub location: LocationId,
        /// The call that completed it.
        pub done: Option<Call>,
    }
}

type Started = (Time, End);

/// Where the messages between two processes meet, in both directions.
pub fn address(one: ProcessId, other: ProcessId) -> Address {
    Address::from(one.min(other)) << 32 | Address::from(one.max(other))
}

/// The ends that lack a partner so far.
#[derive(Default)]
struct Unpaired {
    /// Each holds only sends or only receives, and is never empty.
    queues: HashMap<Channel, VecDeque<Started>>,
    spare: Vec<VecDeque<Started>>,
}

impl Unpaired {
    /// Returns an end's partner. Without one the end is kept, if one can still come.
    #[inline]
    fn offer(&mut self, end: Started, can_come: bool) -> Option<Started> {
        match self.queues.entry(end.1.channel) {
            Entry::Occupied(mut queue) if queue.get()[0].1.is_send != end.1.is_send => {
                let partner = queue.get_mut().pop_front();
                if queue.get().is_empty() {
                    self.spare.push(queue.remove());
                }
                return partner;
            }
            entry if can_come => {
                let spare = || self.spare.pop().unwrap_or_default();
                entry.or_insert_with(spare).push_back(end);
            }
            _ => {}
        }
        None
    }
}

/// For each pair of locations, the last two moments at which one stopped waiting for the other.
#[derive(Default)]
struct Meetings(HashMap<(LocationId, LocationId), [Option<Time>; 2]>);

impl Meetings {
    /// The wait of a call for something that `cause` did at `time`, if it waited.
    #[inline]
    fn wait(
        &mut self,
        state: State,
        call: &Call,
        cause: LocationId,
        time: Time,
    ) -> Option<Candidate> {
        let end = time.min(call.leave);
        if !call.may_wait || end <= call.enter {
            return None;
        }
        let pair = (call.location.min(cause), call.location.max(cause));
        let [before, last] = self.0.entry(pair).or_default();
        // One call can wait for several messages of one peer.
        if *last <= Some(call.enter) {
            *before = *last;
        }
        *last = Some(end);
        Some(Candidate {
            state,
            start: call.enter,
            end,
            cause,
            since: *before,
        })
    }
}

pub fn meet(address: Address, mut inbox: Inbox, notices: &mut Outbox, tally: &mut Tally) {
    let is_to_itself = address >> 32 == address & Address::from(u32::MAX);
    let (mut unpaired, mut meetings) = (Unpaired::default(), Meetings::default());
    let (mut receives_and_sends, mut matched) = ([0; 2], 0);
    while let Some(((time, _), mut fields)) = inbox.receive() {
        let end: Started = (time, fields.take());
        receives_and_sends[usize::from(end.1.is_send)] += 1;
        if let Some(partner) = unpaired.offer(end, is_to_itself || !inbox.is_one_sided()) {
            matched += 1;
            match end.1.is_send {
                true => notify(&end, &partner, &mut meetings, notices),
                false => notify(&partner, &end, &mut meetings, notices),
            }
        }
    }
    tally.count(Figure::Messages, matched);
    tally.count(Figure::UnmatchedReceives, receives_and_sends[0] - matched);
    tally.count(Figure::UnmatchedSends, receives_and_sends[1] - matched);
}

#[inline]
fn notify(
    &(sent, ref send): &Started,
    &(posted, ref receive): &Started,
    meetings: &mut Meetings,
    notices: &mut Outbox,
) {
    if let Some(call) = &receive.done {
        let wait = meetings.wait(State::LateSender, call, send.location, sent);
        let notice = Notice {
            // What was sent during the call cannot have been overtaken before it.
            sent: wait.is_none().then_some(sent),
            ..Notice::of_wait(call.slot, wait)
        };
        notice.send(notices, call.location, call.enter, call.leave);
    }
    if let Some(call) = send.done.as_ref().filter(|call| posted < call.leave) {
        let wait = meetings.wait(State::LateReceiver, call, receive.location, posted);
        if wait.is_some() {
            Notice::of_wait(call.slot, wait).send(notices, call.location, call.enter, call.leave);
        }
    }
}
