//! Stored experiments of format version 1, which every later rsinst must read alike.

use std::fs;

use super::assert_near;
use crate::support::{Scratch, repository};

/// `examples/heat.cpp` for 400 steps, on two ranks with two threads each and two processors in all.
const RUN: &str = "tests/samples/heat-v1/run-1";

pub fn first_file() -> Vec<u8> {
    fs::read(repository(&format!("{RUN}/rank0.profile"))).unwrap()
}

#[test]
fn the_stored_sample_keeps_its_figures() {
    let scratch = Scratch::new();
    scratch
        .copy(&format!("{RUN}/rank0.profile"))
        .copy(&format!("{RUN}/rank1.profile"));
    let report = scratch.report_of(".");
    assert_eq!(report.0["complete"], true);
    assert_eq!(report.0["locations"], 4);
    assert_eq!(
        report.path_visits("main > step > relax > omp parallel > omp for"),
        4 * 400
    );
    assert_eq!(report.visits("MPI_Sendrecv"), 2 * 2 * 400);
    // In each step, each rank sends one row of 512 numbers, and one number to the reduction.
    assert_eq!(report.0["metrics"]["bytes_sent"], 2 * 400 * (512 * 8 + 8));
    assert_near(&report.0["wall_time"], 5.603_930);
    for (metric, seconds) in [
        ("time", 22.346_112),
        ("comp", 1.953_633),
        ("omp_team_start", 2.450_392),
        ("mpi", 5.627_861),
        ("omp_time", 8.519_098),
        ("omp_idle_threads", 6.245_520),
    ] {
        assert_near(&report.0["metrics"][metric], seconds);
    }
    let run = &report.0["run"];
    assert_eq!(run["command"].to_string(), r#"["./heat","400"]"#);
    assert_eq!(run["settings"]["OMP_NUM_THREADS"], "2");
    assert_eq!(run["builds"][0]["flags"], "-O2 -fopenmp");
}

fn stored(name: &str) -> Scratch {
    let scratch = Scratch::new();
    let folder = repository(&format!("tests/samples/{name}"));
    scratch.run(&format!("cp -r '{}' stored", folder.display()));
    scratch
}

/// `examples/heat.c` for 60 steps, on two ranks with two threads each.
#[test]
fn the_stored_trace_keeps_its_events_and_waits() {
    let report = stored("traced-v1").report_of("stored").0;
    assert_eq!(report["trace"]["events"], 6504);
    assert_eq!(report["trace"]["messages"], 2 * 60);
    assert_eq!(report["measurement"]["warnings"], serde_json::json!([]));
    for (metric, seconds) in [
        ("mpi_latesender", 0.085_167),
        ("mpi_latereceiver", 0.147_566),
        ("mpi_wait_nxn", 0.124_175),
        ("omp_ibarrier_wait", 0.593_061),
    ] {
        assert_near(&report["metrics"][metric], seconds);
    }
}

/// A program under `rsinst run`, whose binary is gone. It frees 500 bytes, writes and leaks 1,000,
/// and joins a thread that computes in `crunch`.
#[test]
fn the_stored_launch_keeps_its_samples_names_and_bytes() {
    let report = stored("launched-v1").report_of("stored");
    assert_eq!(report.sum("crunch", "hits"), 10.0);
    assert_eq!(report.path_visits("main > pthread_join"), 1);
    for (metric, amount) in [
        ("bytes_allocated", 1500.0),
        ("heap_peak", 1500.0),
        ("bytes_leaked", 1000.0),
        ("io_bytes_written", 1000.0),
        ("pthread_time", 0.168_772),
    ] {
        assert_near(&report.0["metrics"][metric], amount);
    }
}

/// `examples/heat.c` for 200 steps, on two ranks with two threads each and storage on the node.
#[test]
fn the_stored_run_of_version_2_keeps_its_samples_loops_and_call_sites() {
    let report = stored("heat-v2").report_of("stored").0;
    assert_eq!(report["complete"], true);
    assert_eq!(report["measurement"]["warnings"], serde_json::json!([]));
    assert_eq!(report["metrics"]["hits"], 171);
    assert_eq!(report["metrics"]["memory_peak"], 14_245_888);
    assert_eq!(report["loops"][0]["line"], 48);
    assert_near(&report["loops"][0]["time"], 0.653_279);
    assert_eq!(report["call_sites"][1]["line"], 23);
    assert_eq!(report["call_sites"][1]["bytes_sent"], 819_200);
    assert_eq!(report["intervals"].as_array().unwrap().len(), 10);
}
