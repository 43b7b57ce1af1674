//! Brings together the members of each OpenMP team: waits at barriers, and fork and join.

use rsinst_analysis::waits::State;
use rsinst_model::trace::{TeamId, Time};

use crate::store::wire::record;
use crate::store::{Address, Inbox, NOWHERE, Outbox, Slot};
use crate::waits::charge::backward::send_handover;
use crate::waits::charge::settle::{Candidate, Notice};
use crate::waits::shared::layout::{LocationId, ProcessId};
use crate::waits::shared::tally::{Figure, Tally};

/// The number of the phase with which a member leaves its team. So the last barriers pair up even
/// where cancellation made some threads skip earlier ones.
pub const LAST_PHASE: u32 = u32::MAX;

/// A process's teams are dealt out to so many jobs, in rows of so many.
const JOBS: u64 = 16;
const TEAMS_IN_A_ROW: u64 = 1 << 14;

record! {
    /// One thread's visit of a barrier.
    pub struct Arrival {
        pub state: State,
        pub slot: Slot,
        pub enter: Time,
        pub leave: Time,
        /// The time for which it ran tasks there.
        pub tasks: Time,
    }
}

record! {
    /// A member's stay in a team, up to and including a barrier. Its key is its team and number.
    pub struct Phase {
        pub location: LocationId,
        pub is_master: bool,
        pub size: u32,
        pub region: Slot,
        /// It called MPI or opened a team of its own.
        pub is_linked: bool,
        pub forked: Option<Time>,
        pub entered: Option<Time>,
        pub arrival: Option<Arrival>,
        pub left: Option<Time>,
        pub joined: Option<Time>,
    }
}

impl Phase {
    pub fn new(location: LocationId, is_master: bool, size: u32) -> Self {
        Self {
            location,
            is_master,
            size,
            region: NOWHERE,
            is_linked: false,
            forked: None,
            entered: None,
            arrival: None,
            left: None,
            joined: None,
        }
    }
}

#[derive(Default)]
struct Team {
    id: Option<i64>,
    /// The master, and when it forked.
    fork: Option<(LocationId, Time)>,
    /// When all were last in step.
    in_step: Option<Time>,
    is_incomplete: bool,
}

/// Where the phases of a team meet.
#[inline]
pub fn address(process: ProcessId, team: TeamId) -> Address {
    Address::from(process) << 32 | (team / TEAMS_IN_A_ROW % JOBS)
}

#[inline(never)]
pub fn meet(mut inbox: Inbox, notices: &mut Outbox, steps: &mut Outbox, tally: &mut Tally) {
    let (mut phases, mut team) = (Vec::<Phase>::new(), Team::default());
    while let Some((id, _)) = inbox.receive_alike(|phase, _| phases.push(phase)) {
        if team.id != Some(id) {
            let master = phases.iter().find(|phase| phase.is_master);
            let fork = master.and_then(|m| Some((m.location, m.forked.or(m.entered)?)));
            team = Team {
                id: Some(id),
                fork,
                in_step: fork.map(|fork| fork.1),
                is_incomplete: false,
            };
        }
        if phases.len() < phases[0].size as usize && !team.is_incomplete {
            team.is_incomplete = true;
            tally.count(Figure::IncompleteTeams, 1);
        }
        book_management(&team, &phases, tally);
        let last = wait_at_barrier(&mut team, &phases, notices);
        if let Some((master, forked)) = team.fork {
            for worker in phases.iter().filter(|phase| !phase.is_master) {
                if worker.is_linked || Some(worker.location) == last {
                    send_handover(steps, worker.location, master, forked);
                }
            }
        }
        phases.clear();
    }
}

fn book_management(team: &Team, phases: &[Phase], tally: &mut Tally) {
    let joined = phases.iter().find_map(|phase| phase.joined);
    for phase in phases {
        if let (Some((_, forked)), Some(entered)) = (team.fork, phase.entered) {
            tally.book(Figure::Fork, phase.location, phase.region, entered - forked);
        }
        if let (Some(joined), Some(left)) = (joined, phase.left) {
            tally.book(Figure::Join, phase.location, phase.region, joined - left);
        }
    }
}

/// Returns the member that arrived last.
fn wait_at_barrier(team: &mut Team, phases: &[Phase], notices: &mut Outbox) -> Option<LocationId> {
    let arrivals = phases.iter();
    let arrivals = arrivals.filter_map(|phase| Some((phase.location, phase.arrival.as_ref()?)));
    let (cause, last) = arrivals.clone().rev().max_by_key(|member| member.1.enter)?;
    let since = team.in_step.replace(last.enter);
    for (location, arrival) in arrivals {
        let end = last.enter.min(arrival.leave);
        let start = arrival.enter + arrival.tasks;
        if start < end {
            let candidate = Candidate {
                state: arrival.state,
                start,
                end,
                cause,
                since,
            };
            let notice = Notice::of_wait(arrival.slot, Some(candidate));
            notice.send(notices, location, arrival.enter, arrival.leave);
        }
    }
    Some(cause)
}
