//! `rsinst diff`: changes by call path, the gate, and the scaling table.

use serde_json::Value;

use super::synthetic::Image;
use super::{assert_line, assert_near, refusal};
use crate::snapshots::{assert_snapshot, transcript};
use crate::support::Scratch;

/// Adds runs in which `solve`, at this line, takes the given times and `setup` one second.
fn add_runs(scratch: &Scratch, experiment: &str, line: u32, times: &[f64]) {
    for (index, &time) in times.iter().enumerate() {
        let mut image = Image::new();
        image.started(index as u64).lasting(time + 1.0);
        image
            .spend("main@1 > setup@2", 1, 1.0)
            .spend(&format!("main@1 > solve@{line}"), 10, time);
        image.save(scratch, &format!("{experiment}/run-{index}"), "p");
    }
}

fn status(scratch: &Scratch, arguments: &str) -> Option<i32> {
    scratch
        .attempt(&format!("rsinst diff {arguments}"))
        .status
        .code()
}

#[test]
fn paths_are_matched_although_their_lines_moved() {
    let scratch = Scratch::new();
    let mut before = Image::new();
    before
        .spend("main > omp for@10", 1, 1.0)
        .spend("main > omp for@20", 1, 2.0);
    before
        .spend("main > old", 1, 0.5)
        .save(&scratch, "a/run-1", "p");
    let mut after = Image::new();
    after
        .spend("main > omp for@30", 2, 3.0)
        .spend("main > omp for@20", 1, 1.0);
    after
        .spend("main > fresh", 1, 0.25)
        .save(&scratch, "b/run-1", "p");
    assert_snapshot("diff-moved", &transcript(&scratch, ["rsinst diff a b"]));
}

#[test]
fn the_gate_fails_only_on_growth_beyond_limit_and_spread() {
    let scratch = Scratch::new();
    add_runs(&scratch, "base", 5, &[8.9, 9.0, 9.1]);
    add_runs(&scratch, "slow", 7, &[9.9, 10.0, 10.1]);
    add_runs(&scratch, "noisy", 5, &[7.0, 10.0, 13.0]);
    for (arguments, expected) in [
        ("base slow", 0),
        ("base slow --fail-above 5%", 1),
        ("base slow --fail-above 15", 0),
        ("slow base --fail-above 5%", 0),
        ("base base --fail-above 0%", 0),
        ("base noisy --fail-above 5%", 0),
        ("base@1-2 noisy@3 --fail-above 5%", 1),
        ("noisy --fail-above 5%", 1),
    ] {
        assert_eq!(status(&scratch, arguments), Some(expected), "{arguments}");
    }
    let lines = ["rsinst diff base slow", "rsinst diff base noisy"];
    assert_snapshot("diff-repeats", &transcript(&scratch, lines));

    let report: Value = serde_json::from_str(&scratch.run("rsinst diff --json base slow")).unwrap();
    assert_near(&report["wall_time"]["relative"], 0.1);
    assert_eq!(report["call_paths"][0]["short_name"], "solve");
    assert_near(
        &report["call_paths"][0]["time_exclusive"]["after"]["deviation"],
        0.1,
    );
}

#[test]
fn a_crash_does_not_pass_the_gate_and_other_commands_are_no_repeats() {
    let scratch = Scratch::new();
    add_runs(&scratch, "a", 5, &[9.0]);
    add_runs(&scratch, "b", 5, &[9.0, 9.0]);
    Image::new()
        .started(9)
        .note("argument", "--small")
        .save(&scratch, "b/run-9", "p");
    assert_line(&scratch.run("rsinst diff a b"), "After: b, run 3 (");
    Image::new().killed().save(&scratch, "c/run-1", "p");
    assert_eq!(status(&scratch, "a c --fail-above 5%"), Some(1));
    assert!(refusal(&scratch, "rsinst diff a").contains("name a second run or experiment"));
    assert!(refusal(&scratch, "rsinst diff a b@7").contains("b has no run 7"));
    assert!(refusal(&scratch, "rsinst diff a a b").contains("several sizes"));
}

#[test]
fn several_sizes_give_a_scaling_table() {
    let scratch = Scratch::new();
    for (size, work, waiting) in [(4, 2.5, 1.5), (1, 8.0, 0.0), (2, 4.0, 1.0)] {
        for rank in 0..size {
            let mut image = Image::of_rank(rank, size);
            image.lasting(work + waiting).spend("main", 1, work);
            image.spend("main > MPI_Barrier", 1, waiting);
            image.save(&scratch, &format!("n{size}/run-1"), rank);
            image.save(&scratch, &format!("all/run-{size}"), rank);
        }
    }
    let lines = ["n4 n1 n2", "all", "n1 n4"].map(|runs| format!("rsinst diff {runs}"));
    assert_snapshot("diff-scaling", &transcript(&scratch, lines));
}

#[test]
fn the_gate_holds_when_nobody_reads_the_output() {
    let scratch = Scratch::new();
    add_runs(&scratch, "old", 10, &[1.0]);
    add_runs(&scratch, "new", 10, &[2.0]);
    // Descriptor 4 writes into a pipe that has lost its reader.
    let unread = "mkfifo pipe && exec 3<>pipe 4>pipe 3<&-";
    let line = format!("{unread} && rsinst diff old new --fail-above 5% >&4");
    assert_eq!(scratch.attempt(&line).status.code(), Some(1));
}

#[test]
fn repeats_are_of_one_build_and_a_failed_one_fails_the_gate() {
    let scratch = Scratch::new();
    let runs = [
        ("a", 0, 1.0),
        ("a", 0, 1.1),
        ("b", 0, 2.0),
        ("b", 1, 0.1),
        ("b", 0, 2.0),
    ];
    for (index, (build, status, time)) in runs.into_iter().enumerate() {
        let mut image = Image::new();
        image.started(index as u64).lasting(time).exited(status);
        image
            .note("build", &build.repeat(16))
            .spend("main", 1, time);
        image.save(&scratch, &format!("app/run-{index}"), "p");
    }
    let lines = ["app@1-2 app", "app@3 app@5", "app@4 app@5"];
    let lines = lines.map(|runs| format!("rsinst diff {runs} --fail-above 5%"));
    assert_snapshot("diff-builds", &transcript(&scratch, lines));
    assert_eq!(
        scratch.run("rsinst diff app 2>&1 >/dev/null"),
        "rsinst: the last two runs are of one build. To compare it with the one before: \
         rsinst diff app@1-2 app@3-5\n"
    );
}

#[test]
fn the_start_of_mpi_neither_fails_the_gate_nor_hides_a_slowdown() {
    let scratch = Scratch::new();
    for (name, start, work) in [("base", 5.0, 1.0), ("late", 9.0, 1.0), ("slow", 4.0, 2.0)] {
        let mut image = Image::of_rank(0, 1);
        image.lasting(start + work).spend("main", 1, work);
        image.spend("main > MPI_Init", 1, start);
        image.save(&scratch, &format!("{name}/run-1"), "p");
    }
    let lines = ["late", "slow"].map(|name| format!("rsinst diff base {name} --fail-above 5%"));
    assert_snapshot("diff-start-up", &transcript(&scratch, lines));
}

/// Adds a run whose regions take 1 s, `n` s and `n² / 100` s, shared among its ranks.
pub fn add_problem(scratch: &Scratch, experiment: &str, ranks: i32, n: i32) {
    let [linear, quadratic] = [n * 100, n * n].map(|work| f64::from(work) / f64::from(100 * ranks));
    for rank in 0..ranks {
        let mut image = Image::of_rank(rank, ranks);
        image.started(n as u64).note("argument", &format!("-n={n}"));
        image
            .lasting(1.0 + linear + quadratic)
            .spend("main", 1, 1.0);
        image.spend("main > linear", 1, linear);
        image.spend("main > <quadratic>", 1, quadratic);
        image.save(scratch, &format!("{experiment}/run-{ranks}-{n}"), rank);
    }
}

#[test]
fn different_arguments_give_no_speed_up_unless_the_user_says_what_they_are() {
    let scratch = Scratch::new();
    for ranks in [1, 2, 4] {
        add_problem(&scratch, "weak", ranks, 10 * ranks);
        [8, 16]
            .into_iter()
            .for_each(|n| add_problem(&scratch, "grid", ranks, n));
    }
    [2, 4, 8, 16, 32]
        .into_iter()
        .for_each(|n| add_problem(&scratch, "sizes", 1, n));
    let lines = [
        "weak",
        "weak --weak",
        "grid --strong",
        "sizes",
        "sizes --weak",
    ];
    let lines = lines.map(|arguments| format!("rsinst diff {arguments}"));
    assert_snapshot("diff-problems", &transcript(&scratch, lines));

    let report: Value = serde_json::from_str(&scratch.run("rsinst diff --json weak")).unwrap();
    assert_eq!(report["scaling"][2]["speed_up"], Value::Null);
    let page = scratch.run("rsinst diff weak --weak --html -");
    assert_snapshot("diff-page", page.split_once("</style>").unwrap().1);
}
