//! Follows one thread through its teams.
//!
//! OTF2 names a team by its members alone. So the n-th beginning of a team is the same execution on
//! each member, and a worker learns its call path from its master's n-th.

use foldhash::HashMap;
use rsinst_model::PathId;
use rsinst_model::trace::{EventKind, TeamId, Time};

/// For each team that a thread leads: the call path from which it forked it each time.
pub type Forks = HashMap<u32, Vec<Option<PathId>>>;

/// The forks of a process's threads, by location, up to the thread that is being read.
pub type EarlierForks<'a> = &'a [(u64, Forks)];

struct Membership {
    team: TeamId,
    /// How many visits were open when it began.
    depth: usize,
    fork_path: Option<PathId>,
}

#[derive(Default)]
pub struct Teams {
    /// A fork does not say of which team, so it waits for the team's beginning.
    pub forked_at: Option<Time>,
    /// For each team: the thread's number in it, and how often it has begun.
    seats: HashMap<u32, (u32, u64)>,
    open: Vec<Membership>,
    unjoined: Vec<TeamId>,
    /// Set while they are being collected.
    pub forks: Option<Forks>,
    /// The master and the thread's number in its first team of several.
    pub first_seat: Option<(u64, u32)>,
}

/// Where a thread stands as its team begins.
pub struct TeamStart<'a> {
    pub reference: u32,
    pub members: &'a [u64],
    pub location: u64,
    pub depth: usize,
    pub path: Option<PathId>,
}

impl Teams {
    /// Returns the `Fork` with its time, if this is the master, and the `TeamBegin`.
    pub fn begin(
        &mut self,
        at: &TeamStart,
        earlier: EarlierForks,
    ) -> (Option<(Time, EventKind)>, EventKind) {
        let seat = self.seats.entry(at.reference).or_insert_with(|| {
            let number = at.members.iter().position(|&member| member == at.location);
            (number.unwrap_or(0) as u32, 0)
        });
        let (number, turn) = *seat;
        seat.1 += 1;
        let team = u64::from(at.reference) << 40 | turn;
        let master = at.members.first().copied().unwrap_or(at.location);
        if at.members.len() > 1 {
            self.first_seat.get_or_insert((master, number));
        }

        let mut fork_path = at.path;
        if number > 0 {
            let forks = earlier.iter().find(|(location, _)| *location == master);
            let turns = forks.and_then(|(_, forks)| forks.get(&at.reference));
            fork_path = turns
                .and_then(|turns| turns.get(turn as usize).copied())
                .unwrap_or(at.path);
        } else if let Some(forks) = self.forks.as_mut().filter(|_| at.members.len() > 1) {
            forks.entry(at.reference).or_default().push(at.path);
        }
        self.open.push(Membership {
            team,
            depth: at.depth,
            fork_path,
        });
        let fork = self.forked_at.take().map(|time| {
            self.unjoined.push(team);
            (time, EventKind::Fork { team })
        });
        let size = at.members.len().max(1) as u32;
        (fork, EventKind::TeamBegin { team, number, size })
    }

    pub fn end(&mut self) -> Option<EventKind> {
        self.open
            .pop()
            .map(|open| EventKind::TeamEnd { team: open.team })
    }

    pub fn join(&mut self) -> Option<EventKind> {
        // Version 1 has forks and joins without teams.
        match self.forked_at.take() {
            Some(_) => None,
            None => self.unjoined.pop().map(|team| EventKind::Join { team }),
        }
    }

    /// The path that forked the innermost team, if none of the `depth` open visits began in it.
    #[inline]
    pub fn fork_path(&self, depth: usize) -> Option<PathId> {
        self.open
            .last()
            .filter(|open| open.depth == depth)?
            .fork_path
    }
}
