//! Finds, for each wait that one location caused, what it spent more time on than the waiter since
//! the two were last in step: its own call paths, or waiting for others.

use rsinst_model::trace::Time;

use super::backward::{Step, send_step};
use crate::store::wire::record;
use crate::store::{Address, Inbox, NOWHERE, Outbox, PathTimes, TimeList};
use crate::waits::shared::layout::LocationId;
use crate::waits::shared::timeline::Timeline;

record! {
    /// A wait, as its cause hears of it. Its key is the wait's end, and the waiter's work follows
    /// as a [`TimeList`].
    pub struct Claim {
        pub waiter: LocationId,
        pub cause: LocationId,
        pub length: Time,
        pub is_mpi: bool,
        /// When the two were last in step, or else when the waiter began.
        pub since: Time,
        /// For how long the waiter had already waited since then.
        pub waited: Time,
    }
}

/// Up to so many locations send their claims straight to the causes.
const MOST_DIRECT: usize = 256;
const RELAYS: LocationId = 16;

/// In time, each location waits for each other. With many, the table of who has mail for whom would
/// outgrow the memory, so a few relays collect the claims and pass them on in larger bundles.
pub fn needs_relays(locations: usize) -> bool {
    locations > MOST_DIRECT
}

/// A cause's claims are dealt out to so many jobs, in rows of about 4 ms.
const JOBS: Address = 2;
const ROW_BITS: u32 = 22;

/// Where a claim on `cause` is sent first, if its wait ended at `end`.
#[inline]
pub fn address(cause: LocationId, end: Time, locations: usize) -> Address {
    match needs_relays(locations) {
        true => (cause % RELAYS).into(),
        false => Address::from(cause) * JOBS + (end >> ROW_BITS) as Address % JOBS,
    }
}

pub fn cause_at(address: Address) -> LocationId {
    (address / JOBS) as LocationId
}

pub fn relay(inbox: Inbox, claims: &mut Outbox) {
    inbox.receive_all(|key, claim: Claim, work| {
        claims.send_with(Address::from(claim.cause) * JOBS, key, &claim, work);
    });
}

pub fn blame(inbox: Inbox, mut timeline: Timeline, steps: &mut Outbox, times: &mut PathTimes) {
    let mut delays = TimeList::default();
    inbox.receive_all(|(end, _), claim: Claim, work| {
        let waited = timeline.work(claim.since, end, times);
        TimeList::read(work).for_each(|(slot, amount)| times.add(slot, -amount));
        let passed_on = (waited - claim.waited).max(0);
        let mut excess = passed_on + delays.take_from(times);
        if excess == 0 {
            times.add(NOWHERE, 1);
            excess = delays.take_from(times);
        }
        let step = Step {
            waiter: claim.waiter,
            cause: timeline.location,
            length: claim.length,
            is_mpi: claim.is_mpi,
            excess,
            passed_on: (passed_on > 0).then(|| (claim.since, passed_on as f64 / waited as f64)),
        };
        send_step(steps, end, &step, delays.bytes());
    });
}
