//! Traces that lack something, or make no sense.

use rsinst_model::trace::{Collective, Event, EventKind, Message, Operation, Time};

use super::scale::Dice;
use super::script::{Script, message};

#[test]
fn what_lacks_its_partners_is_counted_and_the_rest_is_analysed() {
    let mut script = Script::new(3, 1);
    script
        .on(0)
        .send(1, 9, 1)
        .send(2, 0, 2)
        .receive(2, 0, 10)
        .receive(1, 0, 31);
    script.collective(Operation::Barrier, [0, 0], 99);
    script
        .on(1)
        .at(30)
        .send(0, 0, 31)
        .at(51)
        .collective(Operation::Barrier, [0, 0], 99);
    script.profile.processes.pop();
    let outcome = script.analyse();
    outcome.has("mpi_latesender", &[(0, "MPI_Recv", 20)]);
    outcome.has("mpi_barrier_wait", &[(0, "MPI_Barrier", 20)]);
    let warnings = Vec::from_iter(outcome.0.run.warnings);
    assert!(warnings[0].contains("2 sends and 1 receive, beside 1 matched"));
    assert!(warnings[1].contains("lacks members of 1 collective operation"));
}

#[test]
fn waits_that_form_a_circle_end_with_their_calls() {
    let mut script = Script::new(2, 1);
    for rank in 0..2 {
        script.on(rank).receive(1 - rank as u32, 0, 10);
        script.at(20).send(1 - rank as u32, 0, 21);
    }
    let expected = [(0, "MPI_Recv", 10), (1, "MPI_Recv", 10)];
    let outcome = script.analyse();
    outcome.has("mpi_latesender", &expected);
    assert_eq!(outcome.total("critical_path"), 21);
}

fn any_event(dice: &mut Dice, script: &mut Script) -> EventKind {
    let names = [
        "f",
        "MPI_Wait",
        "MPI_Init",
        "MPI_Finalize",
        "barrier",
        "implicit",
    ];
    let path = script.path(names[dice.below(6) as usize]);
    let [team, request] = [dice.below(3), dice.below(3)].map(u64::from);
    let sent = Message {
        communicator: dice.below(7) / 3,
        ..message(dice.below(4), 0)
    };
    let operations = [Operation::Barrier, Operation::Reduce, Operation::Scan];
    match dice.below(18) {
        0..4 => EventKind::Enter(path),
        4..8 => EventKind::Leave(path),
        8 => EventKind::Send(sent, (request > 0).then_some(request)),
        9 => EventKind::Receive(sent, (request > 0).then_some(request)),
        10 => EventKind::SendDone(request),
        11 => EventKind::ReceivePosted(request),
        12 => EventKind::CollectiveBegin,
        13 => EventKind::CollectiveEnd(Collective {
            operation: operations[request as usize],
            communicator: sent.communicator,
            root: Some(sent.peer),
            sent: team,
            received: 1,
        }),
        14 => EventKind::Fork { team },
        15 => EventKind::TeamBegin {
            team,
            number: sent.peer,
            size: 2,
        },
        16 => EventKind::TeamEnd { team },
        _ => EventKind::Join { team },
    }
}

#[test]
fn random_events_give_finite_results() {
    let dice = &mut Dice(1);
    for round in 0..200 {
        let mut script = Script::new(3, 2);
        script.communicator(vec![0, 0], vec![7, 1]);
        let step = [1, 1 << 35, Time::MAX / 99][round % 3];
        for location in 0..6 {
            let mut time: Time = if round % 2 == 0 { 0 } else { -40 * step };
            for _ in 0..dice.below(150) {
                time = time.saturating_add((Time::from(dice.below(5)) - 1) * step);
                let kind = any_event(dice, &mut script);
                script.trace.events[location].push(Event { time, kind });
            }
        }
        let profile = script.analyse().0;
        let mut values = profile.locations().flat_map(|thread| &thread.values);
        assert!(values.all(|value| value.amount.is_finite() && value.amount >= 0.0));
    }
}
