//! Made-up traces with known true times.

use rsinst_model::trace::*;
use rsinst_model::{Location, PathId, Process, Profile, Region, RegionId};

use super::align_causally;

const SECOND: Time = 1_000_000_000;
const LATENCY: Time = 2000;

struct World {
    events: Vec<Vec<Event>>,
}

fn message(peer: usize) -> Message {
    Message {
        communicator: 0,
        peer: peer as u32,
        tag: 0,
        bytes: 8,
    }
}

impl World {
    fn new(ranks: usize) -> Self {
        Self {
            events: vec![Vec::new(); ranks],
        }
    }

    fn add(&mut self, rank: usize, time: Time, kind: EventKind) {
        self.events[rank].push(Event { time, kind });
    }

    fn send(&mut self, from: usize, to: usize, time: Time) {
        self.add(from, time, EventKind::Send(message(to), None));
        self.add(to, time + LATENCY, EventKind::Receive(message(from), None));
    }

    /// For three seconds, messages go one way round. The ranks leave `MPI_Init` and `MPI_Finalize`
    /// milliseconds apart, as on a busy machine.
    fn ring(ranks: usize) -> Self {
        let mut world = Self::new(ranks);
        let visit = |world: &mut Self, path, start: Time, lag: Time| {
            for rank in 0..ranks {
                let left = start + SECOND / 10 + lag * rank as Time;
                world.add(rank, start, EventKind::Enter(PathId::new(path)));
                world.add(rank, left, EventKind::Leave(PathId::new(path)));
            }
        };
        visit(&mut world, 0, 0, -1_000_000);
        for step in 0..300 * ranks {
            let time = SECOND / 5 + step as Time * 10_000_000 / ranks as Time;
            world.send(step % ranks, (step + 1) % ranks, time);
        }
        visit(&mut world, 1, 4 * SECOND, 14_000_000);
        world
    }

    /// Rank 0 comes `early`, and waits.
    fn barrier(&mut self, time: Time, early: Time) {
        let part = Collective {
            operation: Operation::Barrier,
            communicator: 0,
            root: None,
            sent: 0,
            received: 0,
        };
        for rank in 0..self.events.len() {
            self.add(
                rank,
                time - if rank == 0 { early } else { 0 },
                EventKind::CollectiveBegin,
            );
            self.add(rank, time + LATENCY, EventKind::CollectiveEnd(part));
        }
    }

    /// Records each rank through its own clock, and aligns the result.
    fn aligned(&self, clock: impl Fn(usize, Time) -> Time) -> RecordedTrace {
        let ranks = self.events.len() as u32;
        let mut trace = RecordedTrace {
            events: self.events.clone(),
            ..RecordedTrace::default()
        };
        let mut profile = Profile::default();
        for (index, name) in ["MPI_Init", "MPI_Finalize"].into_iter().enumerate() {
            profile.regions.push(Region {
                short_name: name.into(),
                kind: "mpi".into(),
                ..Region::default()
            });
            profile.tree.child(None, RegionId::new(index));
        }
        for (rank, events) in trace.events.iter_mut().enumerate() {
            events
                .iter_mut()
                .for_each(|event| event.time = clock(rank, event.time));
            let threads = vec![Location::default()];
            profile.processes.push(Process {
                rank: Some(rank as u32),
                threads,
                ..Process::default()
            });
        }
        trace.definitions.clocks = (0..ranks).collect();
        trace.definitions.communicators = vec![Communicator {
            members: (0..ranks).collect(),
            ..Communicator::default()
        }];
        let aligned = align_causally(&profile, Box::new(trace)).unwrap();
        let read = |location| {
            let mut events = Vec::new();
            for_each_event(aligned.as_ref(), location, |event| events.push(*event));
            assert!(events.is_sorted_by_key(|event| event.time));
            events
        };
        RecordedTrace {
            definitions: aligned.definitions().clone(),
            events: (0..ranks as usize).map(read).collect(),
        }
    }

    /// The largest error, once the two agree on the first event.
    fn error(&self, trace: &RecordedTrace) -> Time {
        let shift = trace.events[0][0].time - self.events[0][0].time;
        let pairs = self
            .events
            .iter()
            .flatten()
            .zip(trace.events.iter().flatten());
        pairs
            .map(|(real, got)| (got.time - shift - real.time).abs())
            .max()
            .unwrap()
    }
}

fn skewed(rank: usize, time: Time) -> Time {
    time + (rank as Time % 3) * 5 * SECOND + time * rank as Time / 10_000
}

fn times(trace: &RecordedTrace, rank: usize, wanted: fn(&EventKind) -> bool) -> Vec<Time> {
    let events = trace.events[rank].iter();
    events
        .filter(|event| wanted(&event.kind))
        .map(|event| event.time)
        .collect()
}

#[test]
fn messages_along_a_chain_give_offset_and_drift() {
    let mut world = World::new(6);
    for step in 0..2000 {
        for rank in 0..5 {
            let time = step * 10_000_000 + rank as Time * 100_000;
            world.send(rank, rank + 1, time);
            world.send(rank + 1, rank, time + 10_000);
        }
    }
    let trace = world.aligned(skewed);
    assert!(world.error(&trace) < 100, "{}", world.error(&trace));
    assert!(trace.definitions.notes[0].contains("both were corrected"));
    assert_eq!(trace.definitions.clocks, [0; 6]);
}

#[test]
fn a_rank_that_always_waits_does_not_bias_the_result() {
    let mut world = World::new(3);
    (1..20).for_each(|step| world.barrier(step * SECOND, SECOND / 2));
    assert!(world.error(&world.aligned(skewed)) < 100);
}

#[test]
fn ranks_that_leave_late_do_not_hide_a_drift_that_the_bounds_prove() {
    for drift in [-30, 10, 30] {
        let mut world = World::new(2);
        (1..13).for_each(|step| world.barrier(step * SECOND / 5, 0));
        // Each rank mostly loses its processor in one half of the run.
        for (rank, events) in world.events.iter_mut().enumerate() {
            for (step, visit) in events.chunks_mut(2).enumerate() {
                if step / 6 == rank && step % 6 != 2 {
                    visit[1].time += 40_000_000;
                }
            }
        }
        let trace =
            world.aligned(|rank, time| time + rank as Time * (SECOND + time * drift / 1000));
        assert!(world.error(&trace) < 5 * LATENCY, "{}", world.error(&trace));
    }
}

#[test]
fn clocks_that_agree_are_left_alone() {
    let mut world = World::new(3);
    (1..20).for_each(|step| world.barrier(step * SECOND, 5000));
    let trace = world.aligned(|rank, time| time + 100 * rank as Time);
    assert_eq!(trace.events[0], world.events[0]);
    assert_eq!(trace.events[2][0].time, SECOND + 200);
    assert_eq!(trace.definitions.notes, [""; 0]);
}

#[test]
fn a_one_way_ring_on_one_clock_is_left_alone() {
    for ranks in [3, 4, 9] {
        let world = World::ring(ranks);
        let trace = world.aligned(|_, time| time);
        assert!(trace.events == world.events);
        assert_eq!(trace.definitions.notes, [""; 0]);
    }
}

#[test]
fn one_wrong_clock_in_a_ring_is_corrected_without_drift() {
    let world = World::ring(5);
    for offset in [300_000, 5_000_000, 7 * SECOND, -5_000_000, -7 * SECOND] {
        for wrong in 0..5 {
            let trace = world.aligned(|rank, time| time + if rank == wrong { offset } else { 0 });
            let error = world.error(&trace);
            assert!(error <= 5 * LATENCY, "{error} for {offset} on {wrong}");
            assert!(trace.definitions.notes[0].contains("by up to 0.0 parts per million"));
        }
    }
}

#[test]
fn nothing_arrives_before_it_was_sent_even_if_a_clock_wanders() {
    let mut world = World::new(2);
    for step in 0..5000 {
        world.send(0, 1, step * 1_000_000);
        world.send(1, 0, step * 1_000_000 + 10_000);
    }
    let wander = |time: Time| (50_000.0 * (time as f64 * 3e-9).sin()) as Time;
    let trace = world.aligned(|rank, time| skewed(rank, time) + rank as Time * wander(time));
    for (from, to) in [(0, 1), (1, 0)] {
        let sends = times(&trace, from, |kind| matches!(kind, EventKind::Send(..)));
        let arrivals = times(&trace, to, |kind| matches!(kind, EventKind::Receive(..)));
        assert!(sends.iter().zip(&arrivals).all(|(sent, got)| sent <= got));
    }
    assert!(world.error(&trace) < 200_000);
    assert!(trace.definitions.notes[1].contains("seemed to arrive before they were sent"));
}

#[test]
fn receives_match_in_the_order_of_their_posting() {
    let mut world = World::new(2);
    world.add(0, 1000, EventKind::Send(message(1), None));
    world.add(0, 9000, EventKind::Send(message(1), None));
    world.add(1, 0, EventKind::ReceivePosted(1));
    world.add(1, 10, EventKind::ReceivePosted(2));
    world.add(1, 5000, EventKind::Receive(message(0), Some(2)));
    world.add(1, 9500, EventKind::Receive(message(0), Some(1)));
    let events = world.aligned(|_, time| time).events;
    assert_eq!(events[1][2].time, events[0][1].time);
}

#[test]
fn exchanges_without_another_end_hold_nothing_up() {
    let mut world = World::new(3);
    world.add(0, 0, EventKind::Receive(message(2), None));
    (1..9).for_each(|step| world.barrier(step * SECOND, 0));
    world.events[2].truncate(6);
    assert!(world.error(&world.aligned(skewed)) < 100);
}
