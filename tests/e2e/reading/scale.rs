//! Experiments that are very deep, very wide or have very many processes.

use super::assert_line;
use super::synthetic::{Image, RUN, single};
use crate::support::Scratch;

const MANY: u64 = 100_000;

#[test]
fn a_path_may_be_100_000_deep() {
    let scratch = single(|image| {
        for level in 0..MANY {
            let name = ["ping@1", "pong@2"][level as usize % 2];
            image.descend(name).entered(level as f64 * 1e-5);
        }
        image.killed()
    });
    let screen = scratch.run("rsinst report");
    assert_line(&screen, "ping > pong > (99,993 more) > pong > ping");
    assert!(screen.lines().count() <= 45);
    assert_line(
        &scratch.run("rsinst report --callers"),
        "ping 500 ms 50.0% 1.00 s 50,000",
    );
}

#[test]
fn there_may_be_100_000_regions() {
    let scratch = single(|image| {
        (1..=MANY).fold(image, |image, n| {
            image.spend(&format!("main > f{n}"), 1, n as f64 * 1e-9)
        })
    });
    assert_line(&scratch.run("rsinst report"), "f100000 100 us");
}

/// Ranks with 1,000 call paths each, a tenth of them MPI calls with bytes.
fn generate(ranks: i32) -> Scratch {
    let mut image = Image::of_rank(0, ranks);
    for phase in 0..100 {
        let path = format!("main@1 > phase{phase}@{phase}");
        image.spend(&path, 10, 1e-3);
        image
            .spend(&format!("{path} > MPI_Send"), 10, 1e-3)
            .sending(80, phase % 6);
        for kernel in 0..8 {
            image.spend(
                &format!("{path} > kernel{phase}_{kernel}@{kernel}"),
                100,
                1e-3,
            );
        }
    }
    let scratch = Scratch::new();
    for rank in 0..ranks {
        image.set(32, rank.to_le_bytes()).save(&scratch, RUN, rank);
    }
    scratch
}

#[test]
fn processes_are_merged_across_batches() {
    let report = generate(120).report();
    assert_eq!(report.0["complete"], true);
    assert_eq!(report.0["call_paths"].as_array().unwrap().len(), 1001);
    assert_eq!(report.visits("kernel99_7"), 12_000);
    assert_eq!(report.0["metrics"]["bytes_sent"], 960_000);
}
