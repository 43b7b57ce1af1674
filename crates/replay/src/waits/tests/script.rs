//! Writes a trace and its profile, one thread at a time.

use rsinst_model::trace::{
    Collective, Communicator, Event, EventKind, Message, Operation, RecordedTrace, TeamId, Time,
};
use rsinst_model::{Cell, Location, PathId, Process, Profile, Region, RegionId};

use crate::waits::analyse;

/// Kind and role by the start of a region's name.
const KINDS: &[(&str, &str, &str)] = &[
    ("MPI_", "mpi", "point2point"),
    ("parallel", "omp", "parallel"),
    ("barrier", "omp", "barrier"),
    ("implicit", "omp", "implicit barrier"),
    ("task", "omp", "task"),
    ("", "function", "function"),
];

/// Call paths are flat: a region's name is its path. Communicator 0 is the world.
#[derive(Default)]
pub struct Script {
    pub profile: Profile,
    pub trace: RecordedTrace,
    location: usize,
    /// For each location, where its last step ended.
    clocks: Vec<Time>,
}

pub fn message(peer: u32, tag: u32) -> Message {
    Message {
        communicator: 0,
        peer,
        tag,
        bytes: 8,
    }
}

impl Script {
    pub fn new(ranks: u32, threads: usize) -> Self {
        let mut script = Self::default();
        script
            .profile
            .processes
            .extend((0..ranks).map(|rank| Process {
                rank: Some(rank),
                threads: vec![Location::default(); threads],
                ..Process::default()
            }));
        script.clocks = vec![0; ranks as usize * threads];
        script.trace.events = vec![Vec::new(); script.clocks.len()];
        script.communicator((0..ranks).collect(), Vec::new());
        script
    }

    pub fn communicator(&mut self, members: Vec<u32>, others: Vec<u32>) {
        self.trace.definitions.communicators.push(Communicator {
            members,
            others,
            ..Communicator::default()
        });
    }

    pub fn path(&mut self, name: &str) -> PathId {
        let regions = &mut self.profile.regions;
        let known = regions.iter().position(|region| region.name == name);
        let index = known.unwrap_or_else(|| {
            let (_, kind, role) = KINDS.iter().find(|row| name.starts_with(row.0)).unwrap();
            regions.push(Region {
                name: name.into(),
                short_name: name.into(),
                kind: (*kind).into(),
                role: (*role).into(),
                ..Region::default()
            });
            regions.len() - 1
        });
        self.profile.tree.child(None, RegionId::new(index))
    }

    /// The following steps are this location's.
    pub fn on(&mut self, location: usize) -> &mut Self {
        self.location = location;
        self
    }

    pub fn now(&self) -> Time {
        self.clocks[self.location]
    }

    pub fn at(&mut self, time: Time) -> &mut Self {
        self.clocks[self.location] = time;
        self
    }

    pub fn event(&mut self, kind: EventKind) -> &mut Self {
        let time = self.now();
        self.trace.events[self.location].push(Event { time, kind });
        self
    }

    pub fn enter(&mut self, name: &str) -> &mut Self {
        let path = self.path(name);
        self.event(EventKind::Enter(path))
    }

    pub fn leave(&mut self, name: &str) -> &mut Self {
        let path = self.path(name);
        self.event(EventKind::Leave(path))
    }

    /// A visit until `end`, with some events just before it.
    pub fn call(&mut self, name: &str, end: Time, events: &[EventKind]) -> &mut Self {
        self.enter(name).at(end);
        for &event in events {
            self.event(event);
        }
        self.leave(name)
    }

    pub fn work(&mut self, name: &str, end: Time) -> &mut Self {
        self.call(name, end, &[])
    }

    pub fn send(&mut self, peer: u32, tag: u32, end: Time) -> &mut Self {
        self.call(
            "MPI_Send",
            end,
            &[EventKind::Send(message(peer, tag), None)],
        )
    }

    pub fn receive(&mut self, peer: u32, tag: u32, end: Time) -> &mut Self {
        let event = EventKind::Receive(message(peer, tag), None);
        self.call("MPI_Recv", end, &[event])
    }

    /// On the world, with root 0. `moves` are the bytes sent and received.
    pub fn collective(&mut self, operation: Operation, moves: [u64; 2], end: Time) -> &mut Self {
        self.collective_on(0, operation, moves, end)
    }

    pub fn collective_on(
        &mut self,
        communicator: u32,
        operation: Operation,
        [sent, received]: [u64; 2],
        end: Time,
    ) -> &mut Self {
        let name = format!("MPI_{operation:?}");
        self.enter(&name).event(EventKind::CollectiveBegin).at(end);
        self.event(EventKind::CollectiveEnd(Collective {
            operation,
            communicator,
            root: Some(0),
            sent,
            received,
        }));
        self.leave(&name)
    }

    pub fn begin_team(&mut self, team: TeamId, number: u32, size: u32) -> &mut Self {
        self.event(EventKind::TeamBegin { team, number, size })
            .enter("parallel")
    }

    /// Stays in the implicit barrier until `end`.
    pub fn end_team(&mut self, team: TeamId, end: Time) -> &mut Self {
        self.work("implicit", end).leave("parallel");
        self.event(EventKind::TeamEnd { team })
    }

    /// Gives each location the cells of its events.
    pub fn fill_cells(&mut self) {
        let threads = self.profile.processes.iter_mut();
        for (thread, events) in threads.flat_map(|p| &mut p.threads).zip(&self.trace.events) {
            let (mut open, mut since, mut cells) = (Vec::new(), 0, Vec::new());
            for event in events {
                let time = (event.time - since) as f64 * 1e-9;
                cells.extend(open.last().map(|&path| Cell::new(path, 0, time)));
                since = event.time;
                match event.kind {
                    EventKind::Enter(path) => open.push(path),
                    EventKind::Leave(_) => drop(open.pop()),
                    _ => {}
                }
            }
            thread.cells.extend(cells);
        }
    }

    pub fn analyse(&self) -> Outcome {
        let mut profile = self.profile.clone();
        analyse(&mut profile, &self.trace, Default::default(), None).unwrap();
        Outcome(profile)
    }
}

pub struct Outcome(pub Profile);

impl Outcome {
    /// A metric's values as location, region and nanoseconds, in that order.
    pub fn values(&self, metric: &str) -> Vec<(usize, &str, i64)> {
        let id = self.0.metric_named(metric).unwrap();
        let mut all = Vec::new();
        for (location, thread) in self.0.locations().enumerate() {
            for value in thread.values.iter().filter(|value| value.metric == id) {
                let name = value.path.map_or("", |path| &self.0.region_at(path).name);
                all.push((location, name, (value.amount * 1e9).round() as i64));
            }
        }
        all.sort();
        all
    }

    pub fn total(&self, metric: &str) -> i64 {
        self.values(metric).iter().map(|value| value.2).sum()
    }

    #[track_caller]
    pub fn has(&self, metric: &str, expected: &[(usize, &str, i64)]) -> &Self {
        assert_eq!(self.values(metric), expected, "{metric}");
        self
    }
}
