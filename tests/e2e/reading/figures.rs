//! The figures of `rsinst report --json`, on experiments whose true values are known.

use serde_json::json;

use super::synthetic::{Image, RUN, TEAM, hybrid, hybrid_rank, single};
use super::{assert_line, assert_near};
use crate::support::Scratch;

#[test]
fn the_hierarchy_adds_up_with_idle_threads() {
    let report = hybrid().report().0;
    assert_eq!(report["complete"], true);
    assert_eq!(
        (&report["processes"], &report["locations"]),
        (&json!(2), &json!(4))
    );
    assert_near(&report["wall_time"], 10.0);
    for (name, expected) in [
        ("time", 40.0),
        ("execution", 30.0),
        ("comp", 19.0),
        ("mpi", 6.0),
        ("mpi_point2point", 1.0),
        ("mpi_collective", 5.0),
        ("omp_time", 5.0),
        ("omp_ibarrier", 5.0),
        ("omp_idle_threads", 10.0),
        ("omp_limited_parallelism", 0.0),
        ("imbalance", 5.0),
        ("visits", 90.0),
        ("bytes_sent_p2p", 8192.0),
        ("bytes_received", 0.0),
    ] {
        assert_near(&report["metrics"][name], expected);
    }
    let sent = json!({"from": 1, "to": 0, "messages": 4, "bytes": 4096});
    assert_eq!(report["communication"][1], sent);
}

#[test]
fn efficiencies_follow_the_multiplicative_model() {
    let figures = &hybrid().report().0["efficiencies"];
    // The threads compute for 8, 3, 6 and 2 s of 10; the ranks spend 8 and 6 s outside MPI.
    assert_near(&figures["parallel"], 0.475);
    assert_near(&figures["load_balance"], 4.75 / 8.0);
    assert_near(&figures["communication"], 0.8);
    assert_near(&figures["mpi"]["load_balance"], 7.0 / 8.0);
    assert_near(&figures["openmp"]["parallel"], 0.475 / 0.7);
}

#[test]
fn workers_count_in_the_path_that_opened_their_region() {
    let report = hybrid().report();
    assert_eq!(report.sum("solve", "time_inclusive").round(), 23.0);
    assert_eq!(
        report.path_visits("main > solve > omp parallel > omp for"),
        20
    );
    let body = report.regions("omp for").next().unwrap();
    assert_near(&body["time_min"], 0.4);
    assert_near(&body["time_max"], 1.2);
    assert_eq!(report.sum("MPI_Send", "bytes_sent"), 8192.0);
}

#[test]
fn a_worker_that_takes_over_a_seat_is_not_charged_again() {
    let scratch = single(|image| {
        image.spend("main@1 > solve@10", 1, 3.0).spend(TEAM, 3, 3.0);
        image.thread().spend(TEAM, 1, 1.0);
        let second_worker = image.bytes.len();
        image
            .thread()
            .spend(TEAM, 1, 1.0)
            .set(second_worker + 12, [1])
    });
    let metrics = &scratch.report().0["metrics"];
    assert_near(&metrics["omp_idle_threads"], 4.0);
    assert_near(&metrics["omp_limited_parallelism"], 1.0);
}

#[test]
fn recursion_counts_once_and_unused_regions_are_left_out() {
    let scratch = single(|image| {
        image
            .spend("f", 1, 1.0)
            .spend("f > g", 1, 1.0)
            .spend("f > g > f", 1, 1.0);
        image.at("f > unused")
    });
    let report = scratch.report();
    assert_eq!(report.sum("f", "time_inclusive"), 3.0);
    assert_eq!(report.sum("f", "time_exclusive"), 2.0);
    assert_eq!(report.0["regions"].as_array().unwrap().len(), 2);
    assert_eq!(report.0["call_paths"].as_array().unwrap().len(), 3);
}

#[test]
fn estimates_are_limited_and_marked() {
    let scratch = single(|image| {
        image
            .spend("main", 1, 0.5)
            .spend("main > tiny", 70, 0.25)
            .stopped();
        image.at("main > hot").visit(1000, 9.0).sampled()
    });
    let report = scratch.report();
    let region = |name| report.regions(name).next().unwrap();
    assert_near(&region("hot")["time_inclusive"], 0.5);
    assert_eq!(region("hot")["fidelity"], "sampled");
    assert_eq!(region("tiny")["fidelity"], "stopped");
    let screen = scratch.run("rsinst report");
    assert_line(&screen, "hot ~500 ms 66.7% 1,000");
    assert_line(&screen, "tiny >250 ms 33.3% >70");
    assert_line(&screen, "> stopped");
}

#[test]
fn users_metrics_keep_their_type_and_displace_nothing() {
    let scratch = single(|image| {
        image
            .spend("main", 1, 0.5)
            .value("balance", "int64", (-5_i64).to_le_bytes());
        image.value("residual", "double", 0.25_f64.to_le_bytes());
        image.value("visits", "uint64", 99_u64.to_le_bytes())
    });
    let report = scratch.report().0;
    for place in [
        &report["metrics"],
        &report["regions"][0],
        &report["call_paths"][0],
    ] {
        let found = [&place["balance"], &place["residual"], &place["visits"]];
        assert_eq!(found, [&json!(-5), &json!(0.25), &json!(1)]);
    }
}

#[test]
fn open_regions_run_until_the_end_or_until_their_team_joined() {
    let scratch = single(|image| {
        image.killed().lasting(50.0).at("main@1").entered(0.0);
        image.at(TEAM).visit(1, 2.0);
        image.at("main@1 > hang").entered(9.0);
        image.thread().at(TEAM).entered(1.0).released(3.0)
    });
    let report = scratch.report();
    assert_eq!(report.0["complete"], false);
    assert_eq!(report.sum("hang", "time_inclusive"), 41.0);
    assert_eq!(report.sum("omp parallel", "time_inclusive"), 4.0);
    let screen = scratch.run("rsinst report");
    assert_line(&screen, "This run is incomplete");
    assert_line(&screen, "thread 0 in main > hang for 41.0 s");
    assert_line(&screen, "thread 1 idle between parallel regions");
}

#[test]
fn a_deadlock_reads_at_a_glance() {
    let scratch = Scratch::new();
    for rank in 0..64 {
        let mut image = Image::of_rank(rank, 64);
        let call = if rank < 63 {
            "solve > MPI_Barrier"
        } else {
            "halo > MPI_Recv"
        };
        image
            .killed()
            .lasting(42.0)
            .at(call)
            .entered(1.0)
            .save(&scratch, RUN, rank);
    }
    for command in ["rsinst report", "rsinst top"] {
        let screen = scratch.run(command);
        assert_line(&screen, "ranks 0-62 in solve > MPI_Barrier for 41.0 s");
        assert_line(&screen, "rank 63 in halo > MPI_Recv for 41.0 s");
    }
}

#[test]
fn a_run_without_a_rank_or_without_finalize_is_incomplete() {
    let scratch = hybrid();
    hybrid_rank(1).set(28, [1]).save(&scratch, RUN, 1);
    let causes = || scratch.report().0["incomplete_because"].to_string();
    assert!(causes().contains("rank 1: ended without MPI_Finalize"));

    // A child of rank 1 is all that is left of it.
    hybrid_rank(1).set(12, [1]).save(&scratch, RUN, 1);
    assert!(causes().contains("rank 1 of 2: missing"));
    assert_eq!(scratch.report().0["ranks"], 1);
}

#[test]
fn runs_and_experiments_are_ordered_by_their_start() {
    let scratch = Scratch::new();
    for (run, second) in [
        ("b/run-z", 1),
        ("b/run-a", 3),
        ("b/run-m", 2),
        ("a.rsinst/run-1", 2),
    ] {
        Image::new()
            .started(second)
            .spend("main", second, 1.0)
            .save(&scratch, run, "p");
    }
    scratch.write("c/run-9/input.txt", "not an experiment");
    let visits = |arguments| scratch.report_of(arguments).visits("main");
    let chosen = [
        "",
        "--run 1",
        "--run 2 b",
        "a.rsinst",
        "b/run-z",
        "b/run-a/p.profile",
    ];
    assert_eq!(chosen.map(visits), [3, 1, 2, 2, 1, 3]);
}

#[test]
fn one_file_may_hold_several_processes() {
    let scratch = Scratch::new();
    let images = [hybrid_rank(1).bytes, hybrid_rank(0).bytes, vec![0; 4096]];
    scratch.write(format!("{RUN}/node.profile"), images.concat());
    scratch.write(format!("{RUN}/.half.profile"), "being written");
    let report = scratch.report().0;
    assert_eq!(report["complete"], true);
    assert_eq!(report["process_list"][0]["rank"], 0);
    assert_near(&report["metrics"]["time"], 40.0);
}
