//! Brings together the members of each collective operation, and finds who waited for whom.

use rsinst_analysis::waits::State;
use rsinst_model::trace::{CommunicatorId, Operation, Time};

use super::call::Call;
use crate::store::wire::{choice, record};
use crate::store::{Address, Inbox, Outbox};
use crate::waits::charge::settle::{Candidate, Notice};
use crate::waits::shared::layout::Layout;
use crate::waits::shared::tally::{Figure, Tally};

/// A communicator's operations are dealt out to so many jobs,
const JOBS: Address = 32;
/// in rows of about so many parts.
const PARTS_IN_A_ROW: usize = 1 << 16;

choice! {
    /// How data flows in a collective operation.
    pub enum Shape {
        Barrier,
        AllToAll,
        OneToAll,
        AllToOne,
        Scan,
        Init,
        Finalize,
    }
}

impl Shape {
    pub fn of(operation: Operation) -> Option<Self> {
        use Operation::*;
        Some(match operation {
            Barrier => Self::Barrier,
            Broadcast | Scatter | Scatterv => Self::OneToAll,
            Gather | Gatherv | Reduce => Self::AllToOne,
            Scan | Exscan => Self::Scan,
            Allgather | Allgatherv | Alltoall | Alltoallv | Alltoallw | Allreduce
            | ReduceScatter | ReduceScatterBlock => Self::AllToAll,
            Other => return None,
        })
    }
}

record! {
    /// One member's part. Its key is the operation's number on its communicator.
    pub struct Part {
        pub shape: Shape,
        /// Its rank in the communicator.
        pub position: u32,
        pub is_root: bool,
        pub sends: bool,
        pub receives: bool,
        pub call: Call,
    }
}

/// For a communicator of this size, a row has 2 to the power of so many operations.
pub fn row_bits(size: usize) -> u32 {
    PARTS_IN_A_ROW.ilog2().saturating_sub(size.ilog2()).max(4)
}

/// Where the parts of an operation meet.
#[inline]
pub fn address(communicator: CommunicatorId, row_bits: u32, number: i64) -> Address {
    let job = (number.max(0) >> row_bits) as Address % JOBS;
    Address::from(communicator) << 32 | job
}

#[inline(never)]
pub fn meet(
    layout: &Layout,
    address: Address,
    mut inbox: Inbox,
    notices: &mut Outbox,
    tally: &mut Tally,
) {
    let communicator = (address >> 32) as CommunicatorId;
    let mut meeting = Meeting {
        communicator,
        notices,
        tally,
    };
    let mut parts = Vec::<Part>::new();
    while inbox.receive_alike(|part, _| parts.push(part)).is_some() {
        let is_alike = parts.iter().all(|part| part.shape == parts[0].shape);
        if !is_alike || parts.len() != layout.size_of(communicator) {
            meeting.tally.count(Figure::IncompleteCollectives, 1);
        }
        if is_alike {
            meeting.examine(&mut parts);
        }
        parts.clear();
    }
}

/// The call that was entered last; of several, the first.
fn latest<'a>(parts: impl DoubleEndedIterator<Item = &'a Part>) -> Option<&'a Call> {
    let calls = parts.map(|part| &part.call);
    calls.rev().max_by_key(|call| call.enter)
}

fn wait_for(state: State, call: &Call, cause: Option<&Call>) -> Option<Candidate> {
    let cause = cause?;
    let end = cause.enter.min(call.leave);
    (end > call.enter).then_some(Candidate {
        state,
        start: call.enter,
        end,
        cause: cause.location,
        since: None,
    })
}

struct Meeting<'a, 'o> {
    communicator: CommunicatorId,
    notices: &'a mut Outbox<'o>,
    tally: &'a mut Tally,
}

impl Meeting<'_, '_> {
    fn examine(&mut self, parts: &mut [Part]) {
        match parts[0].shape {
            Shape::Barrier => {
                self.together(parts, Some(State::Barrier), Some(Figure::BarrierCompletion));
            }
            Shape::AllToAll => {
                let completion = Figure::AllToAllCompletion;
                self.together(parts, Some(State::AllToAll), Some(completion));
            }
            Shape::Init => self.together(parts, None, Some(Figure::InitCompletion)),
            Shape::Finalize => self.together(parts, Some(State::Finalize), None),
            Shape::OneToAll => {
                let root = latest(parts.iter().filter(|part| part.is_root));
                for Part { call, .. } in parts.iter().filter(|part| part.receives) {
                    self.notify(call, wait_for(State::LateBroadcast, call, root), None);
                }
            }
            Shape::AllToOne => {
                let last = latest(parts.iter().filter(|part| part.sends));
                for Part { call, .. } in parts.iter().filter(|part| part.is_root) {
                    self.notify(call, wait_for(State::EarlyReduce, call, last), None);
                }
            }
            Shape::Scan => self.scan(parts),
        }
    }

    /// An operation that all leave together, unless some have no data to wait for.
    fn together(&mut self, parts: &[Part], state: Option<State>, completion: Option<Figure>) {
        let leaves = parts.iter().map(|part| part.call.leave);
        let (Some(last), Some(first_leave)) = (latest(parts.iter()), leaves.min()) else {
            return;
        };
        let in_step = (last.enter <= first_leave).then_some(last.enter);
        let is_loose = in_step.is_none() && parts[0].shape == Shape::AllToAll;
        let awaited = match is_loose {
            true => latest(parts.iter().filter(|part| part.sends)),
            false => Some(last),
        };
        for part in parts {
            let call = &part.call;
            let cause = awaited.filter(|_| part.receives || !is_loose);
            let wait = state.and_then(|state| wait_for(state, call, cause));
            self.notify(call, wait, in_step);
            if let Some(figure) = completion {
                let released = cause.map_or(call.enter, |cause| cause.enter.max(call.enter));
                let amount = call.leave - first_leave.max(released);
                self.tally.book(figure, call.location, call.slot, amount);
            }
        }
    }

    fn scan(&mut self, parts: &mut [Part]) {
        parts.sort_by_key(|part| part.position);
        let mut last: Option<&Call> = None;
        for Part { call, sends, .. } in parts.iter() {
            self.notify(call, wait_for(State::EarlyScan, call, last), None);
            if *sends && last.is_none_or(|last| call.enter > last.enter) {
                last = Some(call);
            }
        }
    }

    #[inline(always)]
    fn notify(&mut self, call: &Call, wait: Option<Candidate>, in_step: Option<Time>) {
        if wait.is_some() || in_step.is_some() {
            let notice = Notice {
                in_step: in_step.map(|time| (self.communicator, time)),
                ..Notice::of_wait(call.slot, wait)
            };
            notice.send(self.notices, call.location, call.enter, call.leave);
        }
    }
}
