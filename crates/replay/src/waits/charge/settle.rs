//! Decides, call by call, what one location waited for, and tells the cause what the location did
//! since the two were last in step.

use std::collections::VecDeque;

use rsinst_analysis::waits::State;
use rsinst_model::trace::{CommunicatorId, QuickMap, Time};

use super::blame::{self, Claim};
use crate::store::wire::record;
use crate::store::{Inbox, Outbox, Slot, TimeList, path_of};
use crate::waits::shared::layout::{Layout, LocationId};
use crate::waits::shared::observer::{SharedObserver, Wait};
use crate::waits::shared::tally::{Figure, Quantity, Tally};
use crate::waits::shared::timeline::Timeline;
use crate::waits::shared::worker::Worker;

/// An overtaken message puts at most so many earlier waits in the wrong order.
const REMEMBERED_WAITS: usize = 8192;
const REMEMBERED_COMMUNICATORS: usize = 16;
/// The observer is told of so many waits at once.
const OBSERVED_BATCH: usize = 1024;

record! {
    /// A wait, unless its call has a weightier one.
    pub struct Candidate {
        pub state: State,
        pub start: Time,
        pub end: Time,
        pub cause: LocationId,
        /// When waiter and cause were last in step, as far as the sender of this knows.
        pub since: Option<Time>,
    }
}

record! {
    /// What a location learns about one of its calls or barriers.
    pub struct Notice {
        pub slot: Slot,
        pub wait: Option<Candidate>,
        /// When the message that it received was sent.
        pub sent: Option<Time>,
        /// A moment at which all members of a communicator were in this operation.
        pub in_step: Option<(CommunicatorId, Time)>,
    }
}

impl Notice {
    #[inline(always)]
    pub fn of_wait(slot: Slot, wait: Option<Candidate>) -> Self {
        Self {
            slot,
            wait,
            sent: None,
            in_step: None,
        }
    }

    /// The notices of one call share a key, and calls come in the order in which they were left.
    #[inline(always)]
    pub fn send(&self, notices: &mut Outbox, location: LocationId, enter: Time, leave: Time) {
        // One that took no time follows the one that it starts after.
        let length = u32::try_from(leave - enter).unwrap_or(u32::MAX);
        notices.send(location.into(), (leave, length.wrapping_sub(1)), self);
    }
}

/// When a location was last in step with others through MPI.
#[derive(Default)]
struct Steps {
    /// The ends of its waits, by their cause.
    waits: QuickMap<LocationId, Option<Time>>,
    /// The latest first.
    collectives: Vec<(CommunicatorId, Time)>,
}

impl Steps {
    #[inline(always)]
    fn note_collective(&mut self, step: (CommunicatorId, Time)) {
        if let Some(latest) = self.collectives.first_mut().filter(|it| it.0 == step.0) {
            return *latest = step;
        }
        match self.collectives.iter().position(|known| known.0 == step.0) {
            Some(at) => _ = self.collectives.remove(at),
            None => self.collectives.truncate(REMEMBERED_COMMUNICATORS),
        }
        self.collectives.insert(0, step);
    }

    /// Returns the last moment before a wait at which its cause was in step.
    #[inline(always)]
    fn note_wait(&mut self, layout: &Layout, wait: &Candidate) -> Option<Time> {
        let mut collectives = self.collectives.iter();
        let shared = collectives.find(|step| layout.holds(step.0, wait.cause));
        let waited = self.waits.get_or_default(wait.cause).replace(wait.end);
        waited.max(shared.map(|step| step.1))
    }
}

/// The Late Sender waits that no later receive has shown to be in the wrong order.
#[derive(Default)]
struct InOrder(VecDeque<(Slot, Time, Time)>);

impl InOrder {
    #[inline(always)]
    fn push(&mut self, slot: Slot, wait: &Candidate) {
        if self.0.len() == REMEMBERED_WAITS {
            self.0.pop_front();
        }
        self.0.push_back((slot, wait.start, wait.end));
    }

    #[inline(always)]
    fn receive(&mut self, sent: Time, location: LocationId, tally: &mut Tally) {
        while let Some(&(slot, start, end)) = self.0.back().filter(|wait| wait.2 > sent) {
            tally.book(Figure::WrongOrder, location, slot, end - start);
            self.0.pop_back();
        }
    }
}

pub fn settle(
    layout: &Layout,
    mut inbox: Inbox,
    timeline: &mut Timeline,
    claims: &mut Outbox,
    observer: SharedObserver,
    worker: &mut Worker,
) {
    let location = timeline.location;
    let (mut steps, mut in_order) = (Steps::default(), InOrder::default());
    let (mut in_step, mut observed, mut work) = (Vec::new(), Vec::new(), TimeList::default());
    while inbox.peek().is_some() {
        let (mut first_sent, mut weightiest) = (Time::MAX, None::<(Slot, Candidate)>);
        inbox.receive_alike(|notice: Notice, _| {
            first_sent = first_sent.min(notice.sent.unwrap_or(Time::MAX));
            if let Some(wait) = notice.wait
                && weightiest.is_none_or(|(_, other)| weight(&wait) > weight(&other))
            {
                weightiest = Some((notice.slot, wait));
            }
            if let Some(step) = notice.in_step {
                in_step.push(step);
            }
        });
        if first_sent < Time::MAX {
            in_order.receive(first_sent, location, &mut worker.tally);
        }
        if let Some((slot, mut wait)) = weightiest {
            if wait.state == State::LateSender {
                in_order.push(slot, &wait);
            }
            if wait.state.is_mpi() {
                wait.since = wait.since.max(steps.note_wait(layout, &wait));
            }
            let address = blame::address(wait.cause, wait.end, layout.locations());
            let claim = book(slot, &wait, timeline, worker);
            work.take_from(&mut worker.times);
            claims.send_with(address, (wait.end, 0), &claim, work.bytes());
            if observer.is_some() {
                observed.extend(for_observer(location, slot, &wait));
            }
        }
        in_step.iter().for_each(|&step| steps.note_collective(step));
        in_step.clear();
        if observed.len() >= OBSERVED_BATCH {
            tell(observer, &mut observed);
        }
    }
    tell(observer, &mut observed);
    timeline.rest();
}

/// A late sender goes before a late receiver, and otherwise the longest wait counts.
#[inline(always)]
fn weight(wait: &Candidate) -> (bool, Time) {
    (wait.state != State::LateReceiver, wait.end)
}

/// Books a wait, and returns the bill for its cause. The waiter's work is left in the worker's times.
#[inline(always)]
fn book(slot: Slot, wait: &Candidate, timeline: &mut Timeline, worker: &mut Worker) -> Claim {
    let (waiter, length) = (timeline.location, wait.end - wait.start);
    (worker.tally).add(Quantity::Wait(wait.state), waiter, slot, length);
    (worker.tally).add(Quantity::Caused(wait.state), wait.cause, slot, length);
    let since = wait.since.unwrap_or(timeline.first).min(wait.start);
    let claim = Claim {
        waiter,
        cause: wait.cause,
        length,
        is_mpi: wait.state.is_mpi(),
        since,
        waited: timeline.work(since, wait.start, &mut worker.times),
    };
    timeline.note_wait(slot, wait.start, wait.end);
    claim
}

fn for_observer(location: LocationId, slot: Slot, wait: &Candidate) -> Option<Wait> {
    Some(Wait {
        location: location as usize,
        path: path_of(slot)?,
        start: wait.start,
        end: wait.end,
        state: wait.state,
        cause: wait.cause as usize,
    })
}

fn tell(observer: SharedObserver, waits: &mut Vec<Wait>) {
    if let Some(observer) = observer {
        let mut observer = observer.lock().expect("the observer does not panic");
        waits.drain(..).for_each(|wait| observer.wait(&wait));
    }
}
