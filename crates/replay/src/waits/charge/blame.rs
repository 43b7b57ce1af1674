//! Finds, for each wait that one location caused, what it spent more time on than the waiter since
//! the two were last in step: its own call paths, or waiting for others.

use rsinst_model::trace::Time;

use super::backward::{Step, send_step};
use crate::store::wire::record;
use crate::store::{Address, Inbox, NOWHERE, Outbox, PathTimes, Slot};
use crate::waits::shared::layout::LocationId;
use crate::waits::shared::timeline::Timeline;

record! {
    /// A wait, as its cause hears of it. Its key is the wait's end, and the waiter's work follows
    /// as pairs of slot and time.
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

/// Where a claim on `cause` is sent first.
#[inline]
pub fn address(cause: LocationId, locations: usize) -> Address {
    Address::from(if needs_relays(locations) {
        cause % RELAYS
    } else {
        cause
    })
}

pub fn relay(mut inbox: Inbox, claims: &mut Outbox) {
    while let Some((key, mut fields)) = inbox.receive() {
        let claim: Claim = fields.take();
        claims.send_with(claim.cause.into(), key, &claim, |out| {
            out.extend_from_slice(fields.0)
        });
    }
}

/// The cause's time in an interval. The members of a collective mostly ask for the same one.
#[derive(Default)]
struct Account {
    interval: (Time, Time),
    work: Vec<(Slot, Time)>,
    waited: Time,
}

pub fn blame(mut inbox: Inbox, timeline: &mut Timeline, steps: &mut Outbox, times: &mut PathTimes) {
    let (mut own, mut delays) = (Account::default(), Vec::new());
    while let Some(((end, _), mut fields)) = inbox.receive() {
        let claim: Claim = fields.take();
        let since = claim.since;
        if own.interval != (since, end) {
            own.interval = (since, end);
            own.waited = timeline.work(since, end, times);
            own.work.clear();
            times.drain(|slot, amount| own.work.push((slot, amount)));
        }
        for &(slot, amount) in &own.work {
            times.add(slot, amount);
        }
        for (slot, amount) in fields.rest::<(Slot, Time)>() {
            times.add(slot, -amount);
        }
        delays.clear();
        times.drain(|slot, amount| delays.push((slot, amount)));
        let passed_on = (own.waited - claim.waited).max(0);
        if delays.is_empty() && passed_on == 0 {
            delays.push((NOWHERE, 1));
        }
        let excess = passed_on + delays.iter().map(|delay| delay.1).sum::<Time>();
        let step = Step {
            waiter: claim.waiter,
            cause: timeline.location,
            length: claim.length,
            is_mpi: claim.is_mpi,
            excess,
            passed_on: (passed_on > 0).then(|| (since, passed_on as f64 / own.waited as f64)),
        };
        send_step(steps, end, &step, &delays);
    }
    timeline.rest();
}
