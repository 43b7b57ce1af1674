//! Matches the sends and receives between two processes, and finds which end waited.

use std::collections::VecDeque;

use rsinst_analysis::waits::State;
use rsinst_model::trace::{CommunicatorId, Digest, QuickMap, Time};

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

impl Digest for Channel {
    #[inline(always)]
    fn digest(self) -> u64 {
        ((u32::from(self.is_upward), self.communicator), self.tag).digest()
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

const SPARE_QUEUES: usize = 64;

type Started = (Time, End);

/// Where the messages between two processes meet, in both directions.
pub fn address(one: ProcessId, other: ProcessId) -> Address {
    Address::from(one.min(other)) << 32 | Address::from(one.max(other))
}

/// The ends that lack a partner so far.
#[derive(Default)]
struct Unpaired {
    /// Each holds only sends or only receives.
    queues: QuickMap<Channel, VecDeque<Started>>,
    /// With more queues than this, the empty ones are removed.
    most: usize,
}

impl Unpaired {
    /// Returns an end's partner. Without one the end is kept, if one can still come.
    #[inline(always)]
    fn offer(&mut self, end: Started, can_come: bool) -> Option<Started> {
        if self.queues.entries().len() > self.most {
            self.queues.retain(|queue| !queue.is_empty());
            self.most = 2 * self.queues.entries().len() + SPARE_QUEUES;
        }
        let queue = self.queues.get_or_default(end.1.channel);
        if queue
            .front()
            .is_some_and(|it| it.1.is_send != end.1.is_send)
        {
            return queue.pop_front();
        }
        if can_come {
            queue.push_back(end);
        }
        None
    }
}

/// For each pair of locations, the last two moments at which one stopped waiting for the other.
#[derive(Default)]
struct Meetings(QuickMap<(LocationId, LocationId), [Option<Time>; 2]>);

impl Meetings {
    /// The wait of a call for something that `cause` did at `time`, if it waited.
    #[inline(always)]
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
        let [before, last] = self.0.get_or_default(pair);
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

#[inline(never)]
pub fn meet(address: Address, mut inbox: Inbox, notices: &mut Outbox, tally: &mut Tally) {
    let is_to_itself = address >> 32 == address & Address::from(u32::MAX);
    let (mut unpaired, mut meetings) = (Unpaired::default(), Meetings::default());
    let (mut receives_and_sends, mut matched) = ([0; 2], 0);
    while inbox.peek().is_some() {
        let can_come = is_to_itself || !inbox.is_one_sided();
        inbox.receive(|(time, _), end: End, _| {
            receives_and_sends[usize::from(end.is_send)] += 1;
            if let Some(partner) = unpaired.offer((time, end), can_come) {
                matched += 1;
                let (own, partner) = (&(time, end), &partner);
                let (send, receive) = if end.is_send {
                    (own, partner)
                } else {
                    (partner, own)
                };
                notify(send, receive, &mut meetings, notices);
            }
        });
    }
    tally.count(Figure::Messages, matched);
    tally.count(Figure::UnmatchedReceives, receives_and_sends[0] - matched);
    tally.count(Figure::UnmatchedSends, receives_and_sends[1] - matched);
}

#[inline(always)]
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
