//! Follows one thread through its OpenMP teams, and cuts its stay in each into phases.

use rsinst_model::trace::{TeamId, Time};

use crate::store::{Outbox, Slot};
use crate::waits::meet::teams::{self, Arrival, LAST_PHASE, Phase};
use crate::waits::shared::layout::{LocationId, ProcessId};

struct Membership {
    team: TeamId,
    /// How many visits are open around its parallel region.
    depth: usize,
    has_entered: bool,
    phases: u32,
    phase: Phase,
}

impl Membership {
    #[inline(never)]
    fn send(&self, outbox: &mut Outbox, process: ProcessId, number: u32) {
        let address = teams::address(process, self.team);
        outbox.send(address, (self.team as i64, number), &self.phase);
    }
}

pub struct Memberships<'a> {
    outbox: Outbox<'a>,
    location: LocationId,
    process: ProcessId,
    /// The innermost last.
    open: Vec<Membership>,
    /// That of the innermost team, until its region has been left; otherwise `usize::MAX`.
    depth: usize,
    forked: Option<(TeamId, Time)>,
    /// A team that this thread leads and has left, but not yet joined.
    ended: Option<Membership>,
}

impl<'a> Memberships<'a> {
    pub fn new(outbox: Outbox<'a>, location: LocationId, process: ProcessId) -> Self {
        Self {
            outbox,
            location,
            process,
            open: Vec::new(),
            depth: usize::MAX,
            forked: None,
            ended: None,
        }
    }

    /// Whether a visit with so many open around it is the innermost team's parallel region.
    #[inline]
    pub fn is_at_region(&self, depth: usize) -> bool {
        self.depth == depth
    }

    /// The thread does something through which the critical path could reach it.
    #[inline(always)]
    pub fn link(&mut self) {
        if let Some(member) = self.open.last_mut() {
            member.phase.is_linked = true;
        }
    }

    #[inline(always)]
    pub fn fork(&mut self, team: TeamId, time: Time) {
        self.link();
        self.forked = Some((team, time));
    }

    #[inline(always)]
    pub fn begin(&mut self, team: TeamId, number: u32, size: u32, depth: usize) {
        let forked = self.forked.take().filter(|forked| forked.0 == team);
        self.depth = depth;
        self.open.push(Membership {
            team,
            depth,
            has_entered: false,
            phases: 0,
            phase: Phase {
                forked: forked.map(|forked| forked.1),
                ..Phase::new(self.location, number == 0, size)
            },
        });
    }

    /// Returns whether the thread is a worker.
    #[inline(always)]
    pub fn enter_region(&mut self, slot: Slot, time: Time) -> bool {
        let Some(member) = self.open.last_mut().filter(|member| !member.has_entered) else {
            return false;
        };
        member.has_entered = true;
        (member.phase.region, member.phase.entered) = (slot, Some(time));
        !member.phase.is_master
    }

    #[inline(always)]
    pub fn leave_region(&mut self, time: Time) {
        if let Some(member) = self.open.last_mut() {
            member.phase.left = Some(time);
        }
    }

    #[inline(always)]
    pub fn arrive(&mut self, arrival: Arrival) {
        let Some(member) = self.open.last_mut() else {
            return;
        };
        if member.phase.arrival.is_some() {
            member.send(&mut self.outbox, self.process, member.phases);
            member.phases = (member.phases + 1).min(LAST_PHASE - 1);
            (member.phase.forked, member.phase.entered) = (None, None);
        }
        member.phase.arrival = Some(arrival);
    }

    /// `joined` is the time of the team's join, if that is known to come next.
    pub fn end(&mut self, team: TeamId, joined: Option<Time>) {
        let Some(member) = self.open.last_mut().filter(|member| member.team == team) else {
            return;
        };
        let is_master = member.phase.is_master;
        if let Some(earlier) = self.ended.as_ref().filter(|_| is_master) {
            earlier.send(&mut self.outbox, self.process, LAST_PHASE);
            self.ended = None;
        }
        if is_master && joined.is_none() {
            self.ended = self.open.pop();
        } else {
            member.phase.joined = joined.filter(|_| is_master);
            member.send(&mut self.outbox, self.process, LAST_PHASE);
            self.open.truncate(self.open.len() - 1);
        }
        self.depth = self.open.last().map_or(usize::MAX, |outer| outer.depth);
    }

    pub fn join(&mut self, team: TeamId, time: Time) {
        if let Some(member) = self.ended.as_mut().filter(|member| member.team == team) {
            member.phase.joined = Some(time);
            member.send(&mut self.outbox, self.process, LAST_PHASE);
            self.ended = None;
        }
    }

    /// Sends what is known of the teams in which the events ended.
    pub fn finish(mut self) {
        if let Some(member) = self.ended.take() {
            member.send(&mut self.outbox, self.process, LAST_PHASE);
        }
        for member in std::mem::take(&mut self.open) {
            member.send(&mut self.outbox, self.process, member.phases);
        }
    }
}
