//! Each kind of finding comes first, with the right line, in a program planted with that fault.

use std::fs;

use super::assert_line;
use super::synthetic::{Image, RUN, TEAM, hybrid, single};
use crate::support::{Scratch, repository};

const PLANTED: &str = "tests/programs/report/planted.c";

/// Runs scenarios, each with the kind of finding that it must yield, if any.
fn check(launcher: &str, scenarios: &[(&str, Option<&str>)]) {
    let source = fs::read_to_string(repository(PLANTED)).unwrap();
    let scratch = Scratch::new();
    scratch
        .copy(PLANTED)
        .run("rsinst mpicc -O1 -fopenmp planted.c -o planted");
    for &(scenario, kind) in scenarios {
        scratch.run(&format!("{launcher} ./planted {scenario}"));
        let mark = format!("/* finds {scenario} */");
        let line = source.lines().position(|line| line.ends_with(&mark));
        // Sleep stands in for work here, and is a finding itself where nothing else is.
        let report = scratch.report();
        let mut findings = report.0["findings"].as_array().unwrap().clone();
        findings.retain(|it| kind.is_some() || it["kind"] != "blocked");
        let first = findings.into_iter().next().unwrap_or_default();
        let found = (first["kind"].as_str(), first["line"].as_u64());
        let expected = (kind, line.map(|index| index as u64 + 1));
        assert_eq!(found, expected, "{}", scratch.run("rsinst report"));
    }
}

#[test]
fn faults_planted_in_openmp_are_found() {
    let scenarios = [
        ("threads", Some("thread_imbalance")),
        ("inner", Some("thread_imbalance")),
        ("serial", Some("serial_section")),
        ("single", Some("serial_section")),
        ("critical", Some("lock_contention")),
        ("lock", Some("lock_contention")),
        ("regions", Some("tiny_parallel_regions")),
        ("tasks", Some("tiny_tasks")),
        ("balanced", None),
    ];
    check("", &scenarios);
}

#[test]
fn faults_planted_in_mpi_are_found() {
    let scenarios = [
        ("ranks", Some("rank_imbalance")),
        ("messages", Some("tiny_messages")),
        ("collectives", Some("collectives")),
        ("io", Some("io")),
        ("hybrid", None),
    ];
    check("mpirun -n 2", &scenarios);
}

#[test]
fn tiny_messages_do_not_get_the_time_of_large_ones() {
    let first = |send: &str, rest: &str| {
        let scratch = Scratch::new();
        for rank in 0..2 {
            let mut image = Image::of_rank(rank, 2);
            image.spend("main@1", 1, 1.0);
            image.spend("main@1 > MPI_Send", 20_000, 1.0);
            image.spend(send, 1000, 0.5).sending(1 << 32, 1 - rank);
            image.spend(rest, 1000, 7.5).save(&scratch, RUN, rank);
        }
        let finding = &scratch.report().0["findings"][0];
        format!("{}: {}", finding["kind"], finding["advice"])
    };
    let blocking = "main@1 > MPI_Sendrecv";
    insta::assert_snapshot!(first(blocking, blocking), @r#""point_to_point": "Compute while messages travel (MPI_Isend, MPI_Irecv), or give each rank more work.""#);
    insta::assert_snapshot!(first("main@1 > MPI_Isend", "main@1 > MPI_Wait"), @r#""point_to_point": "Compute more between the start and the wait, or give each rank more work.""#);
}

#[test]
fn findings_are_ranked_and_open_the_report() {
    let scratch = hybrid();
    let report = scratch.report().0;
    let kinds = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|f| &f["kind"]);
    let expected = ["collectives", "thread_imbalance"];
    assert_eq!(kinds.take(2).collect::<Vec<_>>(), expected);
    // The collective and its idle workers take 10 s of 40, a third of which imbalance explains.
    let screen = scratch.run("rsinst report");
    assert!(
        screen
            .lines()
            .nth(3)
            .unwrap()
            .starts_with("1. 17% of thread time"),
        "{screen}"
    );
}

#[test]
fn a_finding_gives_share_place_and_evidence() {
    let (body, end) = (
        format!("{TEAM} > omp for@12"),
        format!("{TEAM} > omp implicit barrier@12"),
    );
    let scratch = single(|image| {
        image.spend(&body, 1, 1.0).spend(&end, 1, 0.0);
        image.thread().spend(&body, 1, 0.25).spend(&end, 1, 0.75)
    });
    let expected = "38% of thread time is spent waiting at the end of the loop at app.c:12; \
                    thread 0 works 1.6 times the mean.";
    assert_eq!(scratch.report().0["findings"][0]["text"], expected);
}

#[test]
fn waiting_for_a_slow_rank_is_not_blamed_on_the_collective() {
    let scratch = Scratch::new();
    for (rank, work) in [(0, 1.0), (1, 1.0), (2, 4.0)] {
        let mut image = Image::of_rank(rank, 3);
        image.lasting(4.0).spend("main@1 > solve@9", 1, work);
        image
            .spend("main@1 > MPI_Allreduce", 1, 4.0 - work)
            .save(&scratch, RUN, rank);
    }
    assert_eq!(scratch.report().0["findings"].as_array().unwrap().len(), 1);
    let screen = scratch.run("rsinst report").replace('\n', " ");
    assert_line(
        &screen,
        "rank 2 works 2.0 times the mean in solve at app.c:9.",
    );
}

#[test]
fn no_worker_is_blamed_for_a_rank_that_only_waits() {
    let said = |last: f64| {
        let scratch = Scratch::new();
        for (rank, work) in [(0, 0.0), (1, 3.9), (2, 4.0), (3, last)] {
            let mut image = Image::of_rank(rank, 4);
            image.lasting(4.0).spend("main@1 > MPI_Recv", 1, 4.0 - work);
            if work > 0.0 {
                image.spend("main@1 > solve@9", 1, work);
            }
            image.save(&scratch, RUN, rank);
        }
        let finding = &scratch.report().0["findings"][0];
        format!("{} {}", finding["text"], finding["advice"])
    };
    insta::assert_snapshot!(said(3.8), @r#""27% of thread time is lost waiting for other ranks, most of all in MPI_Recv; only 3 of 4 ranks work in solve at app.c:9, all for about as long." "Let all ranks share that work. One that only hands it out costs less among more ranks.""#);
    insta::assert_snapshot!(said(1.0), @r#""44% of thread time is lost waiting for slower ranks, most of all in MPI_Recv; rank 2 works 1.8 times the mean in solve at app.c:9." "Spread that work evenly over the ranks, or give the others work meanwhile.""#);
}

#[test]
fn tiny_regions_that_matter_only_together_make_one_finding() {
    let scratch = single(|image| {
        for thread in 0..2 {
            if thread == 1 {
                image.thread();
            }
            for line in 10..40 {
                let team = format!("main@1 > omp parallel@{line}");
                let waiting = if line == 25 { 0.02 } else { 0.01 };
                image.spend(&team, 1000, 0.0).spend(
                    &format!("{team} > omp for@{line}"),
                    1000,
                    0.002,
                );
                image.spend(
                    &format!("{team} > omp implicit barrier@{line}"),
                    1000,
                    waiting,
                );
            }
        }
        image
    });
    let findings = &scratch.report().0["findings"];
    let expected = "84% of thread time goes into starting and joining threads for 30 tiny regions \
                    (the costliest is the parallel region at app.c:25): 60,000 visits with only \
                    2.00 us of work each.";
    assert_eq!(findings[0]["text"], expected);
    assert!(findings[1].is_null(), "{findings}");
}

/// Twenty loops, in which the worker does only a share of the master's work and then waits.
fn uneven_loops(share: f64) -> Scratch {
    single(|image| {
        let loops = |image: &mut Image, work: f64| {
            for line in 10..30 {
                let scale = if line == 17 { 2.0 } else { 1.0 };
                let body = format!("{TEAM} > omp for@{}", 10 * line);
                image.spend(&body, 1, work * scale);
                let end = format!("{body} > omp implicit barrier@{}", 10 * line);
                image.spend(&end, 1, (1.0 - work) * scale);
            }
        };
        loops(image, 1.0);
        loops(image.thread(), share);
        image
    })
}

#[test]
fn waiting_that_is_spread_over_many_barriers_makes_one_finding() {
    let first = |share| uneven_loops(share).report().0["findings"][0]["text"].clone();
    let expected = "25% of thread time is spent waiting at 20 barriers, most of all at the end of \
                    the loop at app.c:170, where thread 0 works 1.3 times the mean.";
    assert_eq!(first(0.5), expected);
    let expected = "15% of thread time is spent waiting for uneven work in 20 constructs, most of \
                    all in the loop at app.c:170, where thread 0 works 1.2 times the mean.";
    assert_eq!(first(0.7), expected);
    assert!(first(0.85).is_null());
}

#[test]
fn contention_that_is_spread_over_many_locks_makes_one_finding() {
    let scratch = single(|image| {
        let work = |image: &mut Image| {
            image.spend(TEAM, 1, 8.9);
            for line in 20..30 {
                let waiting = if line == 23 { 0.2 } else { 0.1 };
                image.spend(&format!("{TEAM} > omp critical@{line}"), 100, waiting);
            }
        };
        work(image);
        work(image.thread());
        image.lasting(10.0)
    });
    let expected = "11% of thread time goes into locks and critical sections in 10 places, most of all waiting \
                    to enter the critical section at app.c:23: 200 visits of 2.00 ms each.";
    assert_eq!(scratch.report().0["findings"][0]["text"], expected);
}
