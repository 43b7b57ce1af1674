//! Delay costs and the critical path.

use rsinst_analysis::waits::State;
use rsinst_model::trace::EventKind::{Fork, Join};
use rsinst_model::trace::{Operation, Time};

use super::script::Script;
use crate::waits::{Observer, Wait, analyse};

/// Rank 0 is late for rank 1, which is therefore late for rank 2. Nothing else takes time, so
/// both waits end at the same moment.
fn chain(order: [usize; 3]) -> Script {
    let [first, second, third] = order;
    let mut script = Script::new(3, 1);
    script
        .on(first)
        .work("delay", 60)
        .work("f", 100)
        .send(second as u32, 0, 100);
    script
        .on(second)
        .work("f", 40)
        .receive(first as u32, 0, 100);
    script.send(third as u32, 0, 100);
    script
        .on(third)
        .work("f", 40)
        .receive(second as u32, 0, 100)
        .work("g", 110);
    script
}

#[test]
fn a_delay_costs_the_waits_that_it_causes_directly_and_through_others() {
    for order @ [first, _, third] in [[0, 1, 2], [2, 1, 0], [1, 0, 2], [1, 2, 0]] {
        let mut critical = [(first, "delay", 60), (first, "f", 40), (third, "g", 10)];
        critical.sort();
        (chain(order).analyse())
            .has("delay_mpi_short_term", &[(first, "delay", 60)])
            .has("delay_mpi_long_term", &[(first, "delay", 60)])
            .has("delay_cost", &[(first, "delay", 120)])
            .has("critical_path", &critical);
    }
}

#[test]
fn imbalance_is_the_critical_time_beyond_the_mean() {
    let expected = [(0, "delay", 40), (2, "g", 7)];
    (chain([0, 1, 2]).analyse()).has("critical_path_imbalance", &expected);
}

#[test]
fn a_cost_is_divided_between_own_delay_and_own_waiting() {
    let mut script = Script::new(3, 1);
    script.on(0).work("far", 30).send(1, 0, 30);
    script
        .on(1)
        .receive(0, 0, 30)
        .work("near", 40)
        .send(2, 0, 40);
    script.on(2).receive(1, 0, 40);
    (script.analyse())
        .has("delay_mpi_short_term", &[(0, "far", 30), (1, "near", 10)])
        .has("delay_mpi_long_term", &[(0, "far", 30)]);
}

#[test]
fn waiting_that_both_shared_is_not_to_blame() {
    let mut script = Script::new(3, 1);
    script
        .on(0)
        .work("input", 100)
        .collective(Operation::Broadcast, [8, 0], 100);
    for rank in 1..3 {
        script
            .on(rank)
            .collective(Operation::Broadcast, [0, 8], 100);
    }
    script.on(1).work("delay", 110).send(2, 0, 110);
    script.on(2).receive(1, 0, 110);
    let expected = [(0, "input", 200), (1, "delay", 10)];
    script.analyse().has("delay_cost", &expected);
}

#[test]
fn only_what_came_after_the_last_meeting_is_to_blame() {
    let mut script = Script::new(2, 1);
    script
        .on(0)
        .work("early", 50)
        .collective(Operation::Barrier, [0, 0], 50);
    script.work("ping", 60).send(1, 0, 60).receive(1, 0, 90);
    script
        .on(1)
        .work("other", 50)
        .collective(Operation::Barrier, [0, 0], 50);
    script.receive(0, 0, 60).work("pong", 90).send(0, 0, 90);
    (script.analyse()).has("delay_cost", &[(0, "ping", 10), (1, "pong", 30)]);
}

#[test]
fn a_delay_is_found_behind_any_number_of_other_events() {
    let mut script = Script::new(3, 1);
    script.on(0).work("delay", 700);
    for rank in 0..2 {
        script.on(rank);
        for step in 0..9000 {
            let end = script.now() + 3;
            match step < 5000 {
                true => script.work("f", end),
                false => script.send(2, 0, end),
            };
        }
    }
    script.on(0).send(1, 0, 27_700);
    script.on(1).receive(0, 0, 27_700);
    let critical = [(0, "MPI_Send", 12_000), (0, "delay", 700), (0, "f", 15_000)];
    (script.analyse())
        .has("delay_cost", &[(0, "delay", 700)])
        .has("critical_path", &critical);
}

#[test]
fn a_slow_worker_is_blamed_for_waiting_in_mpi_and_hands_the_path_to_its_master() {
    let mut script = Script::new(2, 2);
    script
        .on(0)
        .work("serial", 10)
        .event(Fork { team: 1 })
        .begin_team(1, 0, 2);
    script
        .end_team(1, 50)
        .event(Join { team: 1 })
        .work("MPI_Finalize", 55);
    script
        .on(1)
        .at(14)
        .begin_team(1, 1, 2)
        .work("slow", 50)
        .end_team(1, 50);
    script.on(2).work("serial", 10).work("MPI_Finalize", 99);
    let late = [(1, "parallel", 4), (1, "slow", 36)];
    let critical = [(0, "MPI_Finalize", 5), (0, "serial", 10), late[0], late[1]];
    (script.analyse())
        .has("delay_omp_short_term", &late)
        .has("delay_mpi_long_term", &late)
        .has("critical_path", &critical);
}

#[test]
fn a_slow_fork_is_put_down_to_its_parallel_region() {
    let mut script = Script::new(1, 2);
    script.on(0).enter("main").at(10).event(Fork { team: 1 });
    script.at(40).begin_team(1, 0, 2).end_team(1, 40);
    script.event(Join { team: 1 }).leave("main");
    script.on(1).at(15).begin_team(1, 1, 2).end_team(1, 40);
    (script.analyse())
        .has("delay_cost", &[(0, "parallel", 25)])
        .has("critical_path", &[(0, "main", 10), (0, "parallel", 30)]);
}

#[derive(Default)]
struct Log(Vec<Wait>, Vec<(Time, Time, usize)>);

impl Observer for Log {
    fn wait(&mut self, wait: &Wait) {
        self.0.push(*wait);
    }

    fn critical(&mut self, location: usize, start: Time, end: Time) {
        self.1.push((start, end, location));
    }
}

#[test]
fn an_observer_hears_of_each_wait_and_stretch() {
    let (mut script, mut log) = (chain([0, 1, 2]), Log::default());
    analyse(
        &mut script.profile,
        &script.trace,
        Default::default(),
        Some(&mut log),
    )
    .unwrap();
    log.0.sort_by_key(|wait| wait.location);
    log.1.sort();
    let waits = [1, 2].map(|location| Wait {
        location,
        path: script.path("MPI_Recv"),
        start: 40,
        end: 100,
        state: State::LateSender,
        cause: location - 1,
    });
    assert_eq!(log.0, waits);
    assert_eq!(log.1, [(0, 100, 0), (100, 110, 2)]);
}
