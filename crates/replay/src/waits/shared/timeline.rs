//! Where one location spent its time, and when it waited.

use rsinst_model::trace::Time;

use super::layout::LocationId;
use crate::store::{NOWHERE, PathTimes, Scratch, Slot, Tape};

/// No time of the analysis is further from 0, so differences and their sums cannot overflow.
pub const HORIZON: Time = 1 << 60;

/// So many changes of call path after a meeting with other threads are kept one by one.
const EXACT_CHANGES: u32 = 6;

/// At rest it is cheap to copy, and each job that reads it at the same time takes its own copy.
#[derive(Clone)]
pub struct Timeline<'a> {
    pub location: LocationId,
    /// The time of its first event.
    pub first: Time,
    /// When it entered `MPI_Finalize`.
    pub finalized: Option<Time>,
    pub activity: Tape<'a>,
    /// The call paths of its waits, and `NOWHERE` between them.
    waits: Tape<'a>,
}

impl<'a> Timeline<'a> {
    pub fn new(location: LocationId, scratch: &'a Scratch, paths: usize) -> Self {
        Self {
            location,
            first: HORIZON,
            finalized: None,
            activity: Tape::new(scratch, location.into(), paths),
            waits: Tape::new(scratch, location.into(), paths),
        }
    }

    /// Of a wait that overlaps earlier ones, only the rest is noted.
    #[inline(always)]
    pub fn note_wait(&mut self, slot: Slot, start: Time, end: Time) {
        if end > self.waits.end() {
            self.waits.switch(start.max(self.waits.end()), slot);
            self.waits.switch(end, NOWHERE);
        }
    }

    /// Adds its time between two moments to `work`, less its waiting, which it returns.
    #[inline(never)]
    pub fn work(&mut self, from: Time, to: Time, work: &mut PathTimes) -> i64 {
        let mut waited = 0;
        (self.activity).sum(from, to, |slot, amount| work.add(slot, amount));
        self.waits.sum(from, to, |slot, amount| {
            if slot != NOWHERE {
                work.add(slot, -amount);
                waited += amount;
            }
        });
        waited
    }

    /// Frees its memory between stages.
    pub fn rest(&mut self) {
        self.activity.rest();
        self.waits.rest();
    }
}

/// Writes a location's activity. Intervals only ever start and end where threads meet, so a long
/// stretch between two meetings is written as one stay in each of its call paths.
pub struct Recorder<'a, 't> {
    tape: Tape<'t>,
    sums: &'a mut PathTimes,
    slot: Slot,
    since: Time,
    exact_changes: u32,
}

impl<'a, 't> Recorder<'a, 't> {
    pub fn new(mut tape: Tape<'t>, sums: &'a mut PathTimes) -> Self {
        // A thread that begins late delays others outside all call paths.
        tape.switch(-HORIZON, NOWHERE);
        Self {
            tape,
            sums,
            slot: NOWHERE,
            since: -HORIZON,
            exact_changes: EXACT_CHANGES,
        }
    }

    #[inline(always)]
    pub fn switch(&mut self, time: Time, slot: Slot) {
        if self.exact_changes > 0 {
            self.exact_changes -= 1;
            self.tape.switch(time, slot);
        } else {
            self.sums.add(self.slot, time - self.since);
        }
        (self.slot, self.since) = (slot, time);
    }

    /// An interval may start or end at this moment, or before the next few changes.
    #[inline(always)]
    pub fn pin(&mut self) {
        if self.exact_changes == 0 && !self.sums.is_empty() {
            self.write_sums();
        }
        self.exact_changes = EXACT_CHANGES;
    }

    /// A stay in `slot` from `enter` to `leave`, at both of which intervals may start or end.
    #[inline(always)]
    pub fn meet(&mut self, enter: Time, slot: Slot, leave: Time, outer: Slot) {
        self.pin();
        self.tape.switch(enter, slot);
        self.tape.switch(leave, outer);
        (self.slot, self.since, self.exact_changes) = (outer, leave, EXACT_CHANGES - 1);
    }

    pub fn finish(mut self) -> Tape<'t> {
        self.pin();
        self.tape
    }

    #[inline(never)]
    fn write_sums(&mut self) {
        let (mut time, tape) = (self.tape.end(), &mut self.tape);
        self.sums.drain(|slot, amount| {
            tape.switch(time, slot);
            time += amount;
        });
        tape.switch(self.since, self.slot);
    }

    /// Puts the present stay down to another slot, and returns when it began.
    #[inline(always)]
    pub fn rename_stay(&mut self, slot: Slot) -> Time {
        self.pin();
        self.switch(self.since, slot);
        self.since
    }
}
