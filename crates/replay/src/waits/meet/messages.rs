//! Matches the messages from one process to another, and finds which end waited. The waits of both
//! directions then come together, since either puts the two in step.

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
        pub communicator: CommunicatorId,
        pub tag: u32,
    }
}

impl Digest for Channel {
    #[inline(always)]
    fn digest(self) -> u64 {
        (self.communicator, self.tag).digest()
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

record! {
    /// A call that waited for the other end of its message. Its key is that of the later end.
    pub struct Late {
        pub state: State,
        pub call: Call,
        pub end: Time,
        pub cause: LocationId,
    }
}

const SPARE_QUEUES: usize = 64;

type Started = (Time, End);

/// Where the messages from one process to another meet.
pub fn address(from: ProcessId, to: ProcessId) -> Address {
    Address::from(from) << 32 | Address::from(to)
}

/// The two processes of an address, the lower first.
pub fn pair_at(address: Address) -> [ProcessId; 2] {
    let (from, to) = ((address >> 32) as ProcessId, address as ProcessId);
    [from.min(to), from.max(to)]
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

/// Waits go to `lates`, for [`notify`].
#[inline(never)]
pub fn meet(
    own: Address,
    mut inbox: Inbox,
    notices: &mut Outbox,
    lates: &mut Outbox,
    tally: &mut Tally,
) {
    let [lower, higher] = pair_at(own);
    let (pair, mut unpaired) = (address(lower, higher), Unpaired::default());
    let (mut ends, mut sends, mut matched) = (0, 0, 0);
    while inbox.peek().is_some() {
        let can_come = lower == higher || !inbox.is_one_sided();
        inbox.receive(|(time, number), end: End, _| {
            (ends, sends) = (ends + 1, sends + usize::from(end.is_send));
            if let Some(partner) = unpaired.offer((time, end), can_come) {
                matched += 1;
                // Of two ends that are otherwise alike, the lower process's goes first.
                let is_higher = lower != higher && end.is_send != (own == pair);
                let key = (time, number << 1 | u32::from(is_higher));
                let tell = |late: Late| lates.send(pair, key, &late);
                match end.is_send {
                    true => examine(&(time, end), &partner, notices, tell),
                    false => examine(&partner, &(time, end), notices, tell),
                }
            }
        });
    }
    tally.count(Figure::Messages, matched);
    tally.count(Figure::UnmatchedReceives, ends - sends - matched);
    tally.count(Figure::UnmatchedSends, sends - matched);
}

/// The wait of a call for something that `cause` did at `time`, if it waited.
#[inline(always)]
fn wait(state: State, call: Call, cause: LocationId, time: Time) -> Option<Late> {
    let end = time.min(call.leave);
    (call.may_wait && end > call.enter).then_some(Late {
        state,
        call,
        end,
        cause,
    })
}

#[inline(always)]
fn examine(
    &(sent, ref send): &Started,
    &(posted, ref receive): &Started,
    notices: &mut Outbox,
    mut tell: impl FnMut(Late),
) {
    if let Some(call) = receive.done {
        match wait(State::LateSender, call, send.location, sent) {
            Some(late) => tell(late),
            // Only what was sent before the call can have been overtaken before it.
            None => {
                let notice = Notice {
                    sent: Some(sent),
                    ..Notice::of_wait(call.slot, None)
                };
                notice.send(notices, call.location, call.enter, call.leave);
            }
        }
    }
    if let Some(call) = send.done.filter(|call| posted < call.leave)
        && let Some(late) = wait(State::LateReceiver, call, receive.location, posted)
    {
        tell(late);
    }
}

/// Finds, for each wait between two processes, when its two locations were last in step.
pub fn notify(inbox: Inbox, notices: &mut Outbox) {
    // For each pair of locations, the last two moments at which one stopped waiting for the other.
    let mut meetings = QuickMap::<(LocationId, LocationId), [Option<Time>; 2]>::default();
    inbox.receive_all(
        |_,
         Late {
             state,
             call,
             end,
             cause,
         },
         _| {
            let pair = (call.location.min(cause), call.location.max(cause));
            let [before, last] = meetings.get_or_default(pair);
            // One call can wait for several messages of one peer.
            if *last <= Some(call.enter) {
                *before = *last;
            }
            *last = Some(end);
            let wait = Candidate {
                state,
                start: call.enter,
                end,
                cause,
                since: *before,
            };
            Notice::of_wait(call.slot, Some(wait)).send(
                notices,
                call.location,
                call.enter,
                call.leave,
            );
        },
    );
}
