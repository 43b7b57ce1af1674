//! Public reports of many versions, against the figures that other readers gave.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use rsinst_analysis::Summary;
use serde_json::{Value, json};

use super::{assert_close, read_with};
use crate::support::{Scratch, repository};

/// The files are others', and so not part of the repository.
fn data(name: &str) -> Option<PathBuf> {
    let path = repository("../shared/data").join(name);
    if !path.exists() {
        eprintln!("skipped: {} is absent", path.display());
    }
    path.exists().then_some(path)
}

#[test]
fn every_report_reads_to_its_figures() {
    let Some(list) = data("expected.json") else {
        return;
    };
    let expected: Value = serde_json::from_slice(&fs::read(&list).unwrap()).unwrap();
    for (name, expected) in expected["files"].as_object().unwrap() {
        eprintln!("{name}");
        let (scratch, file) = (Scratch::new(), list.with_file_name(name));
        let report = scratch.report_of(&format!("'{}'", file.display())).0;
        let paths = report["call_paths"].as_array().unwrap();
        let roots = Vec::from_iter(paths.iter().filter(|path| path["parent"].is_null()));
        assert_eq!(json!(paths.len()), expected["call_paths"]);
        assert_eq!(json!(roots.len()), expected["roots"]);
        assert_eq!(report["locations"], expected["locations"]);
        if let Some(time) = expected["root_inclusive_time"].as_f64() {
            assert_eq!(report["metrics"]["visits"], expected["total_visits"]);
            let times = roots
                .iter()
                .map(|root| root["time_inclusive"].as_f64().unwrap());
            assert_close(&json!(times.sum::<f64>()), time);
        }
        for (metric, total) in expected["root_inclusive_by_metric"]
            .as_object()
            .into_iter()
            .flatten()
        {
            assert_close(&report["metrics"][metric], total.as_f64().unwrap());
        }
        let top = expected["top3_exclusive_time"].as_array().unwrap();
        for (expected, (name, time)) in top.iter().zip(regions_by_time(&report)) {
            assert_eq!(expected["region"], name);
            assert_close(&expected["seconds"], time);
        }
        for command in ["report", "report --metrics", "report --html page.html"] {
            scratch.run(&format!("rsinst {command} '{}'", file.display()));
        }
    }
}

fn regions_by_time(report: &Value) -> Vec<(&str, f64)> {
    let mut times = BTreeMap::<_, f64>::new();
    for region in report["regions"].as_array().unwrap() {
        let time = region["time_exclusive"].as_f64().unwrap();
        *times.entry(region["name"].as_str().unwrap()).or_default() += time;
    }
    let mut times = Vec::from_iter(times);
    times.sort_by(|a, b| b.1.total_cmp(&a.1));
    times
}

#[test]
fn every_type_of_value_is_read_or_listed_as_not_computed() {
    let Some(file) = data("cubex/cubelib4.8-value-types.cubex") else {
        return;
    };
    let profile = rsinst_formats::open(Some(&file), None, &|_, _| {}).unwrap();
    // The file numbers its locations across the processes.
    let threads: Vec<_> = profile.locations().collect();
    let threads = [0, 2, 1, 3].map(|position| threads[position]);
    for (name, inclusive, row) in [
        ("INT8", true, [1.0, 2.0, 3.0, 4.0]),
        ("UINT16", true, [1.0, 2.0, 3.0, 4.0]),
        ("INT64", true, [1.0, 2.0, 3.0, 4.0]),
        ("DOUBLE", true, [1.1, 2.2, 3.3, 4.4]),
        ("MINDOUBLE", false, [1.1, 2.2, 3.3, 4.4]),
        ("TAU_ATOMIC", false, [1.0, 4.0, 9.0, 27.0]),
        ("TAU_ATOMIC2", false, [1.0, 4.0, 9.0, 27.0]),
    ] {
        for (thread, expected) in threads.iter().zip(row) {
            let values = thread
                .values
                .iter()
                .filter(|v| Some(v.metric) == profile.metric_named(name));
            let of_root = values.filter(|value| inclusive || value.path.unwrap().index() == 0);
            assert_close(
                &json!(of_root.map(|value| value.amount).sum::<f64>()),
                expected,
            );
        }
    }
    let unread = profile.metrics.iter().filter(|metric| metric.not_computed);
    let unread: Vec<_> = unread.map(|metric| metric.name.as_str()).collect();
    assert_eq!(
        unread,
        ["RATE", "HISTOGRAM5", "NDOUBLES10", "SCALE_FUNC3", "COMPLEX"]
    );
}

#[test]
fn the_remapped_summary_agrees_with_the_hierarchy_derived_from_its_call_tree() {
    let Some(file) = data("cubex/cube4.3-bt-remapped-summary.cubex.gz") else {
        return;
    };
    let stored = rsinst_formats::open(Some(&file), None, &|_, _| {}).unwrap();
    let mut bare = stored.clone();
    bare.metrics.clear();
    for thread in bare
        .processes
        .iter_mut()
        .flat_map(|process| &mut process.threads)
    {
        thread.values.clear();
    }
    let (theirs, ours) = (Summary::of(&stored), Summary::of(&bare));
    let times = ours.metrics.iter().filter(|metric| metric.unit == "sec");
    let shared: Vec<_> = times
        .filter(|m| stored.metric_named(&m.name).is_some())
        .collect();
    assert!(shared.len() > 25);
    for metric in shared {
        eprintln!("{}", metric.name);
        assert_close(&json!(metric.value), theirs.total(&metric.name));
    }
}

#[test]
fn a_real_hybrid_profile_is_remapped_as_it_is_reported() {
    let Some(file) = data("cubex/scorep9.4-btmz-mpi-omp-badchecksum.cubex") else {
        return;
    };
    let scratch = Scratch::new();
    scratch.write("bt/profile.cubex", fs::read(file).unwrap());
    let report = scratch.report_of("bt").0;
    let summary = read_with("cubex.py", &scratch, "bt/summary.cubex");
    assert!(report["metrics"]["omp_idle_threads"].as_f64().unwrap() > 1.0);
    for (metric, total) in report["metrics"].as_object().unwrap() {
        eprintln!("{metric}");
        assert_close(&summary["totals"][metric], total.as_f64().unwrap());
    }
}
