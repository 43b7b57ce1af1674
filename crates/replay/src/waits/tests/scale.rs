//! Long and wide traces, split over threads and ranks.

use std::io;
use std::num::NonZeroUsize;
use std::sync::{Barrier, Mutex};

use rsinst_analysis::waits::State;
use rsinst_model::trace::EventKind::{Fork, Join};
use rsinst_model::trace::{Definitions, Events, Operation, Time, Trace};

use super::script::Script;
use crate::Transport;
use crate::waits::{Budget, Results, compute};

const AMPLE: usize = 64 << 20;

pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: u32) -> u32 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (self.0 >> 33) as u32 % limit
    }
}

/// In each round, every rank runs a team of two, sends to its right, and joins a reduction.
fn hybrid(ranks: usize, rounds: u64) -> (Script, Time) {
    let (mut script, mut dice, mut start) = (Script::new(ranks as u32, 2), Dice(7), 0);
    for team in 0..rounds {
        let mut sends = Vec::new();
        for rank in 0..ranks {
            let [own, other] = [(); 2].map(|()| start + 2 + Time::from(dice.below(900)));
            let joined = own.max(other) + 1;
            script
                .on(2 * rank)
                .event(Fork { team })
                .begin_team(team, 0, 2);
            script
                .work("f", own)
                .end_team(team, joined)
                .event(Join { team });
            script.send(((rank + 1) % ranks) as u32, 0, joined + 1);
            script.on(2 * rank + 1).at(start + 1).begin_team(team, 1, 2);
            script.work("g", other).end_team(team, joined);
            sends.push(joined);
        }
        start = sends.iter().max().unwrap() + 5;
        for rank in 0..ranks {
            let left = (rank + ranks - 1) % ranks;
            let arrival = sends[rank].max(sends[left]) + 2;
            script.on(2 * rank).receive(left as u32, 0, arrival);
            script.collective(Operation::Allreduce, [8, 8], start);
        }
    }
    (script, start)
}

/// One of several ranks that are threads.
struct Rank<'a> {
    rank: usize,
    /// By receiver and sender.
    parcels: &'a Mutex<Vec<Vec<Vec<u8>>>>,
    barrier: &'a Barrier,
}

impl Transport for Rank<'_> {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.parcels.lock().unwrap().len()
    }

    fn exchange(&mut self, parcels: Vec<Vec<u8>>) -> io::Result<Vec<Vec<u8>>> {
        for (receiver, parcel) in self.parcels.lock().unwrap().iter_mut().zip(parcels) {
            receiver[self.rank] = parcel;
        }
        self.barrier.wait();
        let received = self.parcels.lock().unwrap()[self.rank].clone();
        self.barrier.wait();
        Ok(received)
    }
}

/// Notes which locations are read.
struct Watched<'a>(&'a dyn Trace, Mutex<Vec<usize>>);

impl Trace for Watched<'_> {
    fn definitions(&self) -> &Definitions {
        self.0.definitions()
    }

    fn events(&self, location: usize) -> Box<dyn Events + '_> {
        self.1.lock().unwrap().push(location);
        self.0.events(location)
    }
}

fn on_ranks(script: &Script, ranks: usize, threads: usize, memory: usize) -> Results {
    let parcels = &Mutex::new(vec![vec![Vec::new(); ranks]; ranks]);
    let (barrier, threads) = (&Barrier::new(ranks), NonZeroUsize::new(threads).unwrap());
    let trace = &Watched(&script.trace, Mutex::default());
    let run = |rank| {
        let mut transport = Rank {
            rank,
            parcels,
            barrier,
        };
        compute(
            &script.profile,
            trace,
            &mut transport,
            Budget { threads, memory },
            None,
        )
        .unwrap()
    };
    let results = std::thread::scope(|scope| {
        for rank in 1..ranks {
            scope.spawn(move || assert!(run(rank).is_none()));
        }
        run(0).unwrap()
    });
    let mut read = trace.1.lock().unwrap();
    read.sort_unstable();
    assert_eq!(*read, Vec::from_iter(0..script.trace.events.len()));
    results
}

#[test]
fn any_number_of_ranks_and_threads_gives_the_same_bytes() {
    let (script, _) = hybrid(5, 400);
    let alone = on_ranks(&script, 1, 1, AMPLE);
    assert_eq!(Results::from_bytes(&alone.to_bytes()), alone);
    for (ranks, threads) in [(1, 4), (1, 20), (2, 1), (3, 2), (7, 1)] {
        assert!(on_ranks(&script, ranks, threads, AMPLE).to_bytes() == alone.to_bytes());
    }
}

#[test]
fn spilling_all_or_some_gives_the_same_bytes() {
    let (script, _) = hybrid(2, 3000);
    let in_memory = on_ranks(&script, 1, 2, AMPLE).to_bytes();
    for (ranks, memory) in [(1, 0), (1, 300_000), (2, 100_000)] {
        assert!(on_ranks(&script, ranks, 2, memory).to_bytes() == in_memory);
    }
}

#[test]
fn relays_give_the_same_bytes_on_any_number_of_ranks() {
    let (script, _) = hybrid(140, 3);
    assert!(on_ranks(&script, 3, 2, 0) == on_ranks(&script, 1, 1, AMPLE));
}

#[test]
fn the_critical_path_spans_the_run_and_all_waiting_is_some_delays_cost() {
    for (ranks, rounds) in [(3, 1200), (5000, 1)] {
        let (script, length) = hybrid(ranks, rounds);
        let outcome = script.analyse();
        assert!(outcome.0.run.warnings.is_empty());
        assert_eq!(outcome.total("critical_path"), length);
        let waited: i64 = State::ALL.iter().map(|s| outcome.total(s.name())).sum();
        let rounding = 2 * outcome.values("delay_cost").len() as i64;
        assert!((outcome.total("delay_cost") - waited).abs() <= rounding);
    }
}

#[test]
fn it_does_not_matter_where_the_rows_of_time_cut_a_trace() {
    let (mut script, length) = hybrid(3, 200);
    let whole = script.analyse();
    for event in script.trace.events.iter_mut().flatten() {
        event.time += (1 << 40) - length / 2;
    }
    let cut = script.analyse();
    for metric in ["delay_mpi", "delay_omp", "critical_path"] {
        assert!(whole.total(metric) > 0);
        cut.has(metric, &whole.values(metric));
    }
}
