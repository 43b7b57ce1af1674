//! Runs whose processes are known up to different moments.

use serde_json::{Value, json};

use super::assert_near;
use super::synthetic::{Image, RUN};
use crate::support::Scratch;

/// A rank on host `nRANK` that takes `start_up` seconds to start, then works and waits, and is never
/// seen to end.
fn rank(rank: i32, [start_up, work, wait]: [f64; 3]) -> Image {
    let mut image = Image::of_rank(rank, 3);
    image
        .set(24, 0_u32.to_le_bytes())
        .note("host", &format!("n{rank}"))
        .lasting(start_up + work + wait)
        .spend("main@1", 1, 0.0)
        .spend("main@1 > MPI_Init", 1, start_up)
        .spend("main@1 > work@5", 10, work)
        .spend("main@1 > MPI_Allreduce", 10, wait);
    image
}

fn report_of(images: impl IntoIterator<Item = Image>) -> Value {
    let scratch = Scratch::new();
    for (number, image) in images.into_iter().enumerate() {
        image.save(&scratch, RUN, number);
    }
    scratch.report_of("app.rsinst").0
}

fn report_of_ranks(times: [[f64; 3]; 3]) -> Value {
    report_of((0..).zip(times).map(|(number, times)| rank(number, times)))
}

fn has(list: &Value, kind: &str) -> bool {
    list.as_array().unwrap().iter().any(|it| it["kind"] == kind)
}

#[test]
fn a_dead_node_is_named_and_is_no_imbalance() {
    let report = report_of_ranks([[1.0, 30.0, 20.0], [1.0, 9.0, 0.0], [1.0, 30.0, 20.0]]);
    assert_eq!(
        report["incomplete_because"][1],
        "rank 1: host n1 fell silent while others went on; nothing after 10.0 s is known"
    );
    assert_near(&report["process_list"][1]["as_of"], 10.0);
    assert_eq!(report["process_list"][1]["cut_off"], true);
    assert_near(&report["efficiencies"]["load_balance"], 1.0);
    assert_near(&report["metrics"]["imbalance"], 0.0);
    assert!(!has(&report["findings"], "rank_imbalance"));
    assert!(has(&report["notes"], "not_compared"));
}

#[test]
fn imbalance_among_the_survivors_is_found() {
    let report = report_of_ranks([[1.0, 30.0, 0.0], [1.0, 3.0, 0.0], [1.0, 10.0, 20.0]]);
    assert!(has(&report["findings"], "rank_imbalance"));
}

#[test]
fn ranks_that_started_apart_and_died_together_are_all_compared() {
    let report = report_of_ranks([[5.0, 9.0, 1.0], [0.1, 9.0, 0.9], [2.0, 9.0, 1.0]]);
    assert_eq!(report["incomplete_because"].as_array().unwrap().len(), 1);
    assert!(!has(&report["notes"], "not_compared"));
}

#[test]
fn ranks_of_three_ages_are_not_compared() {
    let report = report_of_ranks([[1.0, 5.0, 1.0], [1.0, 10.0, 2.0], [1.0, 20.0, 4.0]]);
    assert_eq!(report["efficiencies"], Value::Null);
    assert!(!has(&report["findings"], "rank_imbalance"));
}

#[test]
fn a_status_and_children_without_profiles_are_reported() {
    let mut image = Image::of_rank(0, 1);
    image.spend("main@1", 1, 1.0).set(8, 2_u32.to_le_bytes());
    image.set(104, [7]).set(108, [2]);
    let report = report_of([image]);
    assert_eq!(report["process_list"][0]["exit_status"], 7);
    assert_eq!(
        report["incomplete_because"],
        json!(["rank 0: 2 child processes could not write a profile"])
    );
}

#[test]
fn the_build_is_not_blamed_for_an_empty_killed_run() {
    let mut image = Image::new();
    image.killed();
    assert_eq!(
        report_of([image])["notes"][0]["text"],
        "No region was visited before the run was cut short."
    );
}
