//! Each wait state, from a program that prints when its threads really arrived.

use rsinst_model::{PathId, Profile};

use super::run_planted;
use crate::support::Scratch;

/// The function, the metric, the call that waits, who waits there, and who is late.
type Case = (
    &'static str,
    &'static str,
    &'static str,
    &'static [usize],
    usize,
);

#[rustfmt::skip]
const MPI_CASES: &[Case] = &[
    ("late_sender", "mpi_latesender", "MPI_Recv", &[0], 1),
    ("wrong_order", "mpi_latesender_wo", "MPI_Wait", &[1], 2),
    ("late_receiver", "mpi_latereceiver", "MPI_Ssend", &[2], 0),
    ("barrier", "mpi_barrier_wait", "MPI_Barrier", &[0, 1], 2),
    ("all_to_all", "mpi_wait_nxn", "MPI_Allreduce", &[0, 2], 1),
    ("late_broadcast", "mpi_latebroadcast", "MPI_Bcast", &[0, 1], 2),
    ("early_reduce", "mpi_earlyreduce", "MPI_Reduce", &[1], 0),
    ("early_scan", "mpi_earlyscan", "MPI_Scan", &[2], 1),
    ("across_groups", "mpi_latesender", "MPI_Recv", &[2], 0),
    ("finalize", "mpi_finalize_wait", "MPI_Finalize", &[0, 2], 1),
];

#[rustfmt::skip]
const OPENMP_CASES: &[Case] = &[
    ("explicit_barrier", "omp_ebarrier_wait", "omp barrier", &[1], 0),
    ("implicit_barrier", "omp_ibarrier_wait", "omp implicit barrier", &[0], 1),
    ("with_task", "omp_ebarrier_wait", "omp barrier", &[0], 1),
];

/// The values of a metric within a function, as location, innermost region and seconds.
fn values<'a>(profile: &'a Profile, metric: &str, function: &str) -> Vec<(usize, &'a str, f64)> {
    let id = profile.metric_named(metric).unwrap();
    let name = |path: PathId| profile.region_at(path).short_name.as_str();
    let is_within = |&path: &PathId| profile.tree.ancestry(path).any(|at| name(at) == function);
    let mut found = Vec::new();
    for (location, thread) in profile.locations().enumerate() {
        let own = thread.values.iter().filter(|value| value.metric == id);
        found.extend(
            own.filter_map(|v| Some((location, name(v.path.filter(is_within)?), v.amount))),
        );
    }
    found
}

/// Reads the results as another tool would, from the export.
fn check(scratch: &Scratch, printed: &str, cases: &[Case]) {
    scratch.run("rsinst export --format cubex -o out.cubex");
    let profile = rsinst_formats::open(Some(&scratch.path("out.cubex")), None, &|_, _| ()).unwrap();
    for &(function, metric, call, waiters, late) in cases {
        let arrival = |who: usize| -> f64 {
            let start = format!("{function} {who} ");
            let time = printed.lines().find_map(|line| line.strip_prefix(&start));
            time.unwrap().parse().unwrap()
        };
        let waits = values(&profile, metric, function);
        assert!(
            waits.iter().all(|wait| wait.0 != late),
            "{function}: {waits:?}"
        );
        for &waiter in waiters {
            let delay = arrival(late) - arrival(waiter);
            let is_right = |&(location, region, seconds): &(usize, &str, f64)| {
                (location, region) == (waiter, call) && (seconds - delay).abs() <= 0.1 * delay
            };
            assert!(waits.iter().any(is_right), "{function}: {delay} {waits:?}");
        }
        for metric in ["delay_cost", "critical_path"] {
            let all = values(&profile, metric, function);
            let largest = all.iter().max_by(|a, b| a.2.total_cmp(&b.2)).unwrap();
            assert_eq!(
                (largest.0, largest.1),
                (late, "delay"),
                "{function}: {metric}"
            );
        }
    }
}

#[test]
fn open_mpi_programs_wait_as_long_as_was_planted() {
    let scratch = Scratch::new();
    check(&scratch, &run_planted(&scratch, ".openmpi"), MPI_CASES);
    let report = scratch.report().0;
    let findings = report["findings"].as_array().unwrap();
    let delay = findings
        .iter()
        .find(|found| found["kind"] == "delay")
        .unwrap();
    let text = delay["text"].as_str().unwrap();
    assert!(
        text.contains("because of delay at planted.c:22 (main > "),
        "{text}"
    );
    assert!(text.contains("on rank 1"), "{text}");
    assert_eq!(report["trace"]["messages"], 5);
    assert_eq!(report["measurement"]["warnings"], serde_json::json!([]));
}

#[test]
fn mpich_programs_wait_as_long_as_was_planted() {
    let scratch = Scratch::new();
    check(&scratch, &run_planted(&scratch, ".mpich"), MPI_CASES);
}

#[test]
fn offsets_and_drifts_of_clocks_leave_the_waits_as_they_were() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/waits/planted.c");
    let rank = |skew| format!("-np 1 env RSINST_CLOCK_SKEW={skew} ./a.out");
    let ranks = ["4000,0", "0,30000", "9000,10000"].map(rank).join(" : ");
    let printed = scratch.run_undisturbed(&format!(
        "rsinst -otf mpicc -O1 planted.c && mpirun {ranks}"
    ));
    check(&scratch, &printed, MPI_CASES);

    let stored = |ranks| {
        let line = format!("mpirun -np {ranks} rsinst analyze a.out.rsinst >/dev/null");
        scratch.run(&format!("{line} && cksum a.out.rsinst/*/waits.analysis"))
    };
    assert_eq!([stored(2), stored(3)], [(); 2].map(|()| stored(1)));
}

#[test]
fn openmp_threads_wait_as_long_as_was_planted() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/waits/threads.c");
    let printed =
        scratch.run_undisturbed("rsinst gcc -O1 -fopenmp threads.c && RSINST_TRACE=1 ./a.out");
    check(&scratch, &printed, OPENMP_CASES);

    let metrics = &scratch.report().0["metrics"];
    let total = |name: &str| super::number(&metrics[name]);
    assert!(total("omp_fork") > 0.0 && total("omp_management") >= total("omp_fork"));
    for (parent, parts) in [
        ("omp_time", ["omp_synchronization", "omp_management"]),
        ("execution", ["comp", "omp_time"]),
    ] {
        assert!((total(parent) - parts.map(total).iter().sum::<f64>()).abs() < 1e-9);
    }
}
