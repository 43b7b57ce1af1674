use rsinst_model::StandardMetric::*;
use rsinst_model::{Cell, Location, Process, Profile, Region, RegionId, StandardMetric, Value};

use super::*;

/// Two ranks of a master and a worker: `main`, a parallel region with its barrier, and a send.
fn hybrid_run() -> Profile {
    let mut profile = Profile::default();
    let mut paths = Vec::new();
    for (parent, kind, role) in [
        (None, "function", "function"),
        (Some(0), "omp", "parallel"),
        (Some(1), "omp", "implicit barrier"),
        (Some(0), "mpi", "point2point"),
    ] {
        let region = RegionId::new(profile.regions.len());
        profile.regions.push(Region {
            kind: kind.into(),
            role: role.into(),
            ..Region::default()
        });
        paths.push(profile.tree.child(parent.map(|at| paths[at]), region));
    }
    let [sent, management] = [BytesSent, OmpManagement].map(|m| profile.define_metric(m));
    let value = |path, metric, amount| Value {
        path,
        metric,
        amount,
    };
    for [serial, work] in [[1.0, 8.0], [3.0, 4.0]] {
        let cells = |paths: &[_], times: &[f64]| {
            let cells = paths.iter().zip(times);
            cells.map(|(&p, &t)| Cell::new(p, 1, t)).collect()
        };
        let master = Location {
            cells: cells(&paths, &[serial, work, 1.0, 2.0]),
            values: vec![
                value(Some(paths[3]), sent, 100.0),
                value(None, sent, 10.0),
                value(Some(paths[1]), management, 0.5),
            ],
            ..Location::default()
        };
        let worker = Location {
            master: Some(0),
            cells: cells(&paths[1..], &[2.0, 2.0]),
            ..Location::default()
        };
        profile.processes.push(Process {
            threads: vec![master, worker],
            ..Process::default()
        });
    }
    profile
}

fn selection(paths: Option<[u8; 4]>, threads: Option<[u8; 4]>) -> Selection {
    let [paths, threads] = [paths, threads].map(|marks| Some(marks?.map(|mark| mark == 1).into()));
    Selection { paths, threads }
}

#[test]
fn a_selection_has_the_figures_of_its_paths_and_threads() {
    let profile = hybrid_run();
    let summary = Summary::of(&profile);
    let metrics = [
        Time,
        Comp,
        OmpTime,
        OmpIdleThreads,
        Imbalance,
        BytesP2p,
        BytesOther,
    ];
    let (parallel, second_rank) = (Some([0, 1, 1, 0]), Some([0, 0, 1, 1]));
    for (paths, threads, expected) in [
        (None, None, [44.0, 19.0, 7.0, 14.0, 10.0, 200.0, 20.0]),
        (parallel, None, [28.0, 15.0, 7.0, 6.0, 8.0, 0.0, 0.0]),
        (None, second_rank, [20.0, 8.5, 3.5, 6.0, 3.0, 100.0, 10.0]),
        (parallel, second_rank, [10.0, 5.5, 3.5, 1.0, 2.0, 0.0, 0.0]),
    ] {
        let totals = summary.metrics_within(&selection(paths, threads));
        let total = |m: StandardMetric| totals.iter().find(|t| t.name == m.name())?.value;
        assert_eq!(
            metrics.map(total),
            expected.map(Some),
            "{paths:?} {threads:?}"
        );
    }
}

#[test]
fn every_way_to_add_up_a_metric_gives_its_total() {
    let profile = hybrid_run();
    let summary = Summary::of(&profile);
    for threads in [None, Some([1; 4]), Some([0, 1, 1, 0])] {
        let selection = selection(Some([1, 1, 0, 1]), threads);
        for total in summary.metrics_within(&selection) {
            let measure = Measure::named(&summary, &total.name).unwrap();
            let measure = measure.with_idle_threads(true).within(selection.clone());
            let sums = [measure.by_path(), measure.by_location()].map(crate::sum);
            assert_eq!(sums.map(Some), [total.value; 2], "{}", total.name);
        }
    }
    let breakdown = Breakdown::of(&summary);
    let mut sums = vec![0.0; breakdown.part_count()];
    (0..2).for_each(|rank| breakdown.visit(rank, |amount| sums[amount.part] += amount.value));
    for total in &summary.metrics {
        let sum = breakdown
            .parts(&total.name)
            .map(|parts| crate::sum(parts.iter().map(|&part| sums[part])));
        assert_eq!(sum, total.value, "{}", total.name);
    }
}
