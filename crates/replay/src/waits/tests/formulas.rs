//! The amount of each wait state.

use rsinst_analysis::{Efficiencies, Summary};
use rsinst_model::trace::EventKind::{
    Fork, Join, Receive, ReceivePosted, RequestDropped, Send, SendDone,
};
use rsinst_model::trace::{Message, Operation};

use super::script::{Script, message};

#[test]
fn a_late_sender_is_waited_for_until_it_enters_its_call() {
    let mut script = Script::new(2, 1);
    script.on(0).work("f", 10).receive(1, 0, 55);
    script.on(1).work("f", 50).send(0, 0, 52);
    (script.analyse())
        .has("mpi_latesender", &[(0, "MPI_Recv", 40)])
        .has("mpi_latesender_wo", &[])
        .has("mpi_latereceiver", &[]);
}

#[test]
fn a_wait_for_several_requests_takes_the_longest_and_a_test_never_waits() {
    let mut script = Script::new(3, 1);
    let done = [(1, 0, 1), (2, 0, 2), (1, 1, 3)];
    let done = done.map(|(peer, tag, id)| Receive(message(peer, tag), Some(id)));
    script
        .on(0)
        .call("MPI_Startall", 5, &[1, 2, 3].map(ReceivePosted));
    script.call("MPI_Waitall", 45, &done[..2]);
    script.call("MPI_Test", 70, &done[2..]);
    script.on(1).at(20).send(0, 0, 21).at(60).send(0, 1, 61);
    script.on(2).at(40).send(0, 0, 41);
    let outcome = script.analyse();
    outcome.has("mpi_latesender", &[(0, "MPI_Waitall", 35)]);
    outcome.has("mpi_latesender_wo", &[]);
    assert_eq!(outcome.0.analysed.unwrap().dependencies[0].cause, 2);
}

#[test]
fn receives_match_in_the_order_of_their_posting() {
    let mut script = Script::new(2, 1);
    let done = |id| [Receive(message(1, 7), Some(id))];
    script
        .on(0)
        .call("MPI_Startall", 1, &[9, 1, 2].map(ReceivePosted));
    script.call("MPI_Cancel", 2, &[RequestDropped(9)]);
    script.call("MPI_Wait", 90, &done(2));
    script.call("MPI_Waitany", 95, &done(1));
    script.on(1).at(20).send(0, 7, 21).at(80).send(0, 7, 81);
    (script.analyse())
        .has("mpi_latesender", &[(0, "MPI_Wait", 78)])
        .has("mpi_latesender_wo", &[(0, "MPI_Wait", 78)]);
}

#[test]
fn only_the_waits_that_a_message_overtook_are_in_the_wrong_order() {
    let mut script = Script::new(3, 1);
    script
        .on(0)
        .receive(1, 0, 11)
        .receive(1, 0, 51)
        .receive(2, 0, 52);
    script.on(1).at(10).send(0, 0, 11).at(50).send(0, 0, 51);
    script.on(2).at(30).send(0, 0, 31);
    (script.analyse())
        .has("mpi_latesender", &[(0, "MPI_Recv", 49)])
        .has("mpi_latesender_wo", &[(0, "MPI_Recv", 39)]);
}

#[test]
fn a_late_receiver_counts_if_it_posts_during_the_send() {
    let mut script = Script::new(2, 1);
    script.on(0).at(5).send(1, 0, 40).send(1, 1, 41);
    script.call("MPI_Isend", 42, &[Send(message(1, 2), Some(1))]);
    script.call("MPI_Wait", 99, &[SendDone(1)]);
    script
        .on(1)
        .at(30)
        .receive(0, 0, 40)
        .at(60)
        .receive(0, 1, 61);
    script
        .at(70)
        .call("MPI_Irecv", 71, &[ReceivePosted(4)])
        .at(98);
    script.call("MPI_Wait", 99, &[Receive(message(0, 2), Some(4))]);
    let expected = [(0, "MPI_Send", 25), (0, "MPI_Wait", 28)];
    script.analyse().has("mpi_latereceiver", &expected);
}

#[test]
fn a_late_sender_displaces_a_late_receiver_in_the_same_call() {
    let mut script = Script::new(3, 1);
    let both = [Send(message(1, 0), None), Receive(message(2, 0), None)];
    script.on(0).call("MPI_Sendrecv", 60, &both);
    script.on(1).at(50).receive(0, 0, 60);
    script.on(2).at(20).send(0, 0, 21);
    (script.analyse())
        .has("mpi_latesender", &[(0, "MPI_Sendrecv", 20)])
        .has("mpi_latereceiver", &[]);
}

/// Each rank has its enter, its leave, and the bytes that it sends and receives.
fn collective(operation: Operation, ranks: [(i64, i64, [u64; 2]); 3]) -> Script {
    let mut script = Script::new(3, 1);
    for (rank, (enter, leave, moves)) in ranks.into_iter().enumerate() {
        script
            .on(rank)
            .at(enter)
            .collective(operation, moves, leave);
    }
    script
}

#[test]
fn barriers_and_all_to_all_operations_have_waiting_and_completion() {
    for (operation, wait, completion) in [
        (
            Operation::Barrier,
            "mpi_barrier_wait",
            "mpi_barrier_completion",
        ),
        (Operation::Allreduce, "mpi_wait_nxn", "mpi_nxn_completion"),
    ] {
        let name = &*format!("MPI_{operation:?}");
        let ranks = [(10, 52, [8, 8]), (50, 55, [8, 8]), (30, 59, [8, 8])];
        (collective(operation, ranks).analyse())
            .has(wait, &[(0, name, 40), (2, name, 20)])
            .has(completion, &[(1, name, 3), (2, name, 7)]);
    }
}

#[test]
fn where_one_leaves_early_only_senders_are_waited_for() {
    let ranks = [(10, 32, [0, 8]), (30, 33, [8, 0]), (90, 91, [0, 0])];
    (collective(Operation::Alltoallv, ranks).analyse())
        .has("mpi_wait_nxn", &[(0, "MPI_Alltoallv", 20)])
        .has(
            "mpi_nxn_completion",
            &[(1, "MPI_Alltoallv", 1), (2, "MPI_Alltoallv", 1)],
        );
}

#[test]
fn rooted_operations_and_scans_wait_for_those_that_send() {
    let ranks = [(40, 41, [8, 8]), (10, 42, [0, 8]), (20, 45, [0, 0])];
    let outcome = collective(Operation::Scatterv, ranks).analyse();
    outcome.has("mpi_latebroadcast", &[(1, "MPI_Scatterv", 30)]);

    let ranks = [(10, 95, [8, 8]), (60, 61, [8, 0]), (90, 91, [0, 0])];
    let outcome = collective(Operation::Gatherv, ranks).analyse();
    outcome.has("mpi_earlyreduce", &[(0, "MPI_Gatherv", 50)]);

    let ranks = [(20, 21, [8, 8]), (50, 51, [8, 8]), (5, 52, [8, 8])];
    let outcome = collective(Operation::Scan, ranks).analyse();
    outcome.has("mpi_earlyscan", &[(2, "MPI_Scan", 45)]);
}

#[test]
fn mpi_starts_with_completion_and_ends_with_waiting() {
    let mut script = Script::new(2, 1);
    script
        .on(0)
        .work("MPI_Init", 20)
        .at(30)
        .work("MPI_Finalize", 90);
    script
        .on(1)
        .at(5)
        .work("MPI_Init", 27)
        .at(80)
        .work("MPI_Finalize", 95);
    (script.analyse())
        .has("mpi_init_completion", &[(1, "MPI_Init", 7)])
        .has("mpi_finalize_wait", &[(0, "MPI_Finalize", 50)]);
}

#[test]
fn an_intercommunicator_names_ranks_of_the_other_group() {
    let mut script = Script::new(3, 1);
    script.communicator(vec![2], vec![1, 0]);
    let across = |peer| Message {
        communicator: 1,
        ..message(peer, 0)
    };
    script
        .on(0)
        .call("MPI_Recv", 31, &[Receive(across(0), None)]);
    script
        .on(2)
        .at(30)
        .call("MPI_Send", 31, &[Send(across(1), None)]);
    script
        .at(70)
        .collective_on(1, Operation::Broadcast, [8, 0], 71);
    for rank in 0..2 {
        script
            .on(rank)
            .at(40)
            .collective_on(1, Operation::Broadcast, [0, 8], 72);
    }
    let late_root = [(0, "MPI_Broadcast", 30), (1, "MPI_Broadcast", 30)];
    (script.analyse())
        .has("mpi_latesender", &[(0, "MPI_Recv", 30)])
        .has("mpi_latebroadcast", &late_root);
}

#[test]
fn one_thread_can_complete_what_another_posted() {
    let mut script = Script::new(2, 2);
    script.on(0).call("MPI_Irecv", 1, &[ReceivePosted(5)]);
    script.at(12).receive(1, 0, 71);
    script
        .on(1)
        .at(10)
        .call("MPI_Wait", 41, &[Receive(message(1, 0), Some(5))]);
    script.on(3).at(40).send(0, 0, 41);
    script.on(2).at(70).send(0, 0, 71);
    script.fill_cells();
    let expected = [(0, "MPI_Recv", 58), (1, "MPI_Wait", 30)];
    script.analyse().has("mpi_latesender", &expected);
}

#[test]
fn tasks_in_a_barrier_are_not_waiting_and_forks_are_management() {
    let mut script = Script::new(1, 2);
    script
        .on(0)
        .event(Fork { team: 1 })
        .at(2)
        .begin_team(1, 0, 2);
    script
        .work("f", 10)
        .enter("barrier")
        .at(12)
        .work("task", 27);
    script.at(51).leave("barrier").work("f", 90).end_team(1, 91);
    script.at(95).event(Join { team: 1 });
    script
        .on(1)
        .at(5)
        .begin_team(1, 1, 2)
        .work("f", 50)
        .work("barrier", 51);
    script.work("f", 60).end_team(1, 92);
    (script.analyse())
        .has("omp_ebarrier_wait", &[(0, "barrier", 25)])
        .has("omp_ibarrier_wait", &[(1, "implicit", 30)])
        .has("omp_fork", &[(0, "parallel", 2), (1, "parallel", 5)])
        .has("omp_management", &[(0, "parallel", 6), (1, "parallel", 8)]);
}

#[test]
fn nested_teams_wait_among_themselves() {
    let mut script = Script::new(1, 3);
    script
        .on(0)
        .event(Fork { team: 9 })
        .begin_team(9, 0, 2)
        .work("f", 10);
    script.end_team(9, 80).event(Join { team: 9 });
    script
        .on(1)
        .begin_team(9, 1, 2)
        .work("f", 20)
        .event(Fork { team: 3 });
    script.begin_team(3, 0, 2).work("f", 30).end_team(3, 70);
    script.event(Join { team: 3 }).end_team(9, 80);
    script
        .on(2)
        .at(20)
        .begin_team(3, 1, 2)
        .work("g", 70)
        .end_team(3, 70);
    let critical = [(0, "implicit", 10), (1, "f", 20), (2, "g", 50)];
    (script.analyse())
        .has(
            "omp_ibarrier_wait",
            &[(0, "implicit", 60), (1, "implicit", 40)],
        )
        .has("critical_path", &critical);
}

#[test]
fn serialisation_and_transfer_multiply_to_communication() {
    let mut script = Script::new(2, 1);
    script.on(0).work("f", 40).send(1, 0, 50).receive(1, 0, 100);
    script.on(1).receive(0, 0, 50).work("f", 90).send(0, 0, 100);
    script.fill_cells();
    let outcome = script.analyse();
    let all = Efficiencies::of(&Summary::of(&outcome.0)).unwrap();
    let network = all.network.unwrap();
    // Each rank works for 40, waits for 40 and transfers for 20.
    assert!((network.transfer - 0.8).abs() < 1e-12);
    assert!((network.serialisation - 0.5).abs() < 1e-12);
    assert!((all.overall.communication - 0.4).abs() < 1e-12);
}
