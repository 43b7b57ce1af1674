//! Parts sum to their wholes, and no thread has more time than it lived, whatever ran.

use proptest::prelude::*;
use rsinst_analysis::{Efficiencies, Summary, split, sum};
use rsinst_model::{Profile, StandardMetric};

use super::synthetic::{Image, RUN, single};
use crate::snapshots::{assert_snapshot, transcript};
use crate::support::Scratch;

const SERIAL: [&str; 7] = [
    "main@1",
    "main@1 > MPI_Init",
    "main@1 > MPI_Allreduce",
    "main@1 > kernel@5",
    "main@1 > solve@10 > MPI_Send",
    "main@1 > solve@10 > @rsinst1|io|file%20io|write|||0|0|;",
    "main@1 > @rsinst1|user|pause|%28recording%20paused%29|||0|0|;",
];
const TEAM: &str = "main@1 > solve@10 > omp parallel@12";

/// The times of the serial paths, of the team's whole stay, and for each thread the shares of that
/// stay which pass before it comes, in making a private copy, and in its kernel.
type Rank = ([f64; 7], f64, Vec<[f64; 3]>);

fn rank() -> impl Strategy<Value = Rank> {
    let threads = prop::collection::vec(prop::array::uniform3(0.0..0.33), 1..4);
    (prop::array::uniform7(0.0..2.0), 0.01..9.0, threads)
}

fn profile_of(ranks: &[Rank]) -> Profile {
    let scratch = Scratch::new();
    for (rank, (serial, stay, threads)) in ranks.iter().enumerate() {
        let mut image = Image::of_rank(rank as i32, ranks.len() as i32);
        image.lasting(sum(*serial) + stay);
        for (path, &time) in SERIAL.iter().zip(serial) {
            image.spend(path, 1, time);
        }
        for (thread, shares) in threads.iter().enumerate() {
            let [late, copy, kernel] = shares.map(|share| share * stay);
            match thread {
                0 => image
                    .spend(TEAM, 1, late)
                    .spend(&format!("{TEAM} > copy@3"), 1, copy),
                _ => image
                    .thread()
                    .root("copy@3")
                    .visit(1, copy)
                    .spend(TEAM, 1, 0.0),
            };
            image.spend(&format!("{TEAM} > kernel@5"), 1, kernel);
            let barrier = format!("{TEAM} > omp implicit barrier@12");
            image.spend(&barrier, 1, stay - late - copy - kernel);
        }
        image.save(&scratch, RUN, rank);
    }
    rsinst_formats::open(Some(&scratch.path("app.rsinst")), None, &|_, _| ()).unwrap()
}

fn check(profile: &Profile) {
    let is_near = |a: f64, b: f64| (a - b).abs() < 1e-5;
    let summary = Summary::of(profile);
    let time = summary.total(StandardMetric::Time);
    assert!(is_near(
        sum(split::totals(&summary).iter().map(|part| part.1)),
        time
    ));
    assert!(is_near(summary.overall.total(), time));
    let roots = profile
        .tree
        .iter()
        .filter(|(_, path)| path.parent.is_none());
    let on_paths = sum(roots.map(|(id, _)| summary.paths[id.index()].inclusive));
    let in_regions = sum(summary.regions.iter().map(|region| region.exclusive));
    assert!(
        [on_paths, in_regions]
            .iter()
            .all(|&all| is_near(all + summary.idle.total(), time))
    );
    for whole in summary.metrics.iter().filter(|metric| metric.unit == "sec") {
        let parts = summary
            .metrics
            .iter()
            .filter(|m| m.parent.as_ref() == Some(&whole.name));
        assert!(
            sum(parts.filter_map(|m| m.value)) < whole.value.unwrap() + 1e-5,
            "{whole:?}"
        );
    }
    for (process, locations) in summary.processes() {
        for own in &summary.shares[locations] {
            assert!(own.total() < process.duration + 1e-5, "{own:?}");
            assert!(own.computation > -1e-5 && own.idle >= 0.0);
        }
    }
    if let Some(Efficiencies { overall, mpi, .. }) = Efficiencies::of(&summary) {
        for level in [overall, mpi] {
            assert!(is_near(
                level.parallel,
                level.load_balance * level.communication
            ));
            assert!(level.load_balance < 1.0 + 1e-5 && level.communication < 1.0 + 1e-5);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::with_cases(64)
    })]

    #[test]
    fn all_sums_hold_whole_and_focused(ranks in prop::collection::vec(rank(), 1..4)) {
        let whole = profile_of(&ranks);
        check(&whole);
        let summary = Summary::of(&whole);
        for (region, totals) in summary.used_regions() {
            let mut part = whole.clone();
            part.focus("", &Vec::from_iter(whole.tree.iter().map(|(_, p)| p.region == region)));
            check(&part);
            prop_assert!((Summary::of(&part).overall.measured() - totals.inclusive).abs() < 1e-5);
        }
    }
}

#[test]
fn the_check_finds_sums_that_cannot_be() {
    let scratch = single(|image| {
        let image = image
            .spend("main@1", 1, 2.0)
            .spend("main@1 > MPI_Recv", 1, 1.0);
        image.value("mpi_latesender", "double", 1.5_f64.to_le_bytes())
    });
    assert_snapshot("check-sums", &transcript(&scratch, ["rsinst check"]));
}
