//! The files that square's flags leave, and multi-run experiments.

use std::fs;

use super::{IDLE, TIME, VISITS, assert_close, experiment, hybrid, read_with, refusal, store};
use crate::support::Scratch;

#[test]
fn a_report_leaves_a_summary_and_keeps_the_measurement() {
    let scratch = experiment();
    let measured = fs::read(scratch.path("run/profile.cubex")).unwrap();
    assert_close(&scratch.report().0["metrics"]["time"], TIME + IDLE);
    let totals = &read_with("cubex.py", &scratch, "run/summary.cubex")["totals"];
    for (metric, total) in [
        ("time", TIME + IDLE),
        ("execution", TIME),
        ("visits", VISITS),
        ("mpi", 4.5),
        ("mpi_collective", 0.5),
        ("omp_idle_threads", IDLE),
        ("omp_limited_parallelism", 6.0),
        ("imbalance_below", 3.0),
        ("bytes_sent_p2p", 200.0),
    ] {
        assert_close(&totals[metric], total);
    }
    let again = scratch.report_of("run/summary.cubex").0;
    assert_close(&again["metrics"]["time"], TIME + IDLE);
    assert_close(&again["call_paths"][0]["time_inclusive"], TIME);
    assert_close(
        &scratch.report_of("-n run/summary.cubex").0["metrics"]["time"],
        TIME,
    );

    assert!(
        scratch
            .run("rsinst report -v -n run 2>&1")
            .contains("is up to date")
    );
    assert_close(
        &scratch.report_of("-F -n -C full run").0["metrics"]["time"],
        TIME,
    );
    let totals = &read_with("cubex.py", &scratch, "run/summary.cubex")["totals"];
    assert_close(&totals["time"], TIME);
    assert!(totals["omp_idle_threads"].is_null());
    assert!(
        scratch
            .run("cat run/summary.cubex.check")
            .contains("no exclusive value is negative")
    );
    assert_eq!(
        fs::read(scratch.path("run/profile.cubex")).unwrap(),
        measured
    );
}

#[test]
fn the_score_file_is_named_after_its_options() {
    let scratch = experiment();
    scratch.write(
        "my.filt",
        "SCOREP_REGION_NAMES_BEGIN EXCLUDE tiny SCOREP_REGION_NAMES_END",
    );
    assert_eq!(
        scratch.run("rsinst report -s run"),
        scratch.run("cat run/scorep.score")
    );
    scratch.run("rsinst report -s -f my.filt -c 2 -x '-m -s visits' run");
    assert_eq!(
        scratch.run("cat run/scorep.score_my.filt_ctr2_sortedby_visits_mangled"),
        scratch.run("rsinst score -r -f my.filt -c 2 -m -s visits run")
    );
    assert!(refusal(&scratch, "rsinst report -s -c 1 -x '-c 2' run").contains("multiple times"));
}

/// Two configurations with a counter each, at scales 1 and 3, and 4 and 8.
fn multi_run() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("all/scalasca_run.cfg", "-\n-\n");
    for (run, scale) in [
        ("c1_r1", 1.0),
        ("c1_r2", 3.0),
        ("c2_r1", 4.0),
        ("c2_r2", 8.0),
    ] {
        let name = format!("all/scorep_a_2_sum_{run}/profile.cubex");
        store(&scratch, &name, &hybrid(scale, &run[..2]));
    }
    scratch
}

#[test]
fn repeats_are_averaged_and_configurations_merged_or_averaged() {
    let scratch = multi_run();
    assert!(scratch.run("rsinst score all").contains(" 300.00 "));
    assert!(!scratch.path("all/profile_aggr.cubex").exists());
    for (flags, scale, counter) in [("", 6.0, 200.0), ("-S mean -A", 4.0, 100.0)] {
        let report = scratch.report_of(&format!("{flags} all")).0;
        let stored = read_with("cubex.py", &scratch, "all/summary_aggr.cubex");
        for totals in [&report["metrics"], &stored["totals"]] {
            assert_close(&totals["execution"], scale * TIME);
            assert_close(&totals["visits"], VISITS);
            assert_close(&totals["c1"], counter);
            assert_close(&totals["c2"], counter);
        }
        let single = scratch.path("all/scorep_a_2_sum_c1_r2/summary.cubex");
        assert_eq!(single.exists(), flags.contains("-A"));
    }
    assert_close(
        &scratch.report_of("--run 2 all").0["metrics"]["execution"],
        3.0 * TIME,
    );
}

#[test]
fn a_trace_analysis_is_merged_in_and_its_wait_states_placed() {
    let scratch = multi_run();
    store(
        &scratch,
        "all/scorep_a_2_trace_c3_r1/scout.cubex",
        &hybrid(5.0, "mpi_latesender"),
    );
    let report = scratch.report_of("-T mean all").0;
    assert_close(&report["metrics"]["execution"], 5.0 * TIME);
    assert_close(&report["metrics"]["c1"], 200.0);
    let mut definitions = report["metric_definitions"].as_array().unwrap().iter();
    let late = definitions
        .find(|metric| metric["name"] == "mpi_latesender")
        .unwrap();
    assert_eq!(late["parent"], "mpi_point2point");
    assert_eq!(
        scratch.run("cd all && echo *.cubex").trim(),
        "profile_aggr.cubex scout+profile.cubex scout_aggr.cubex trace+summary.cubex"
    );
}

#[test]
fn runs_that_differ_are_combined_only_on_request() {
    let scratch = multi_run();
    let mut odd = hybrid(3.0, "c1");
    (odd.processes[0].threads[0].cells).edit(|cells| cells[1].visits += 1);
    store(&scratch, "all/scorep_a_2_sum_c1_r2/profile.cubex", &odd);
    let message = refusal(&scratch, "rsinst report all");
    assert!(
        message.contains("c1_r2") && message.contains("tiny < main"),
        "{message}"
    );
    assert!(!scratch.path("all/profile_aggr.cubex").exists());
    assert!(
        scratch
            .run("rsinst report -I all")
            .contains("Runs that differ")
    );
}

#[test]
fn a_comparison_knows_the_spread_of_repeats_and_needs_times() {
    let scratch = experiment();
    scratch.write("all/scalasca_run.cfg", "");
    for (run, scale) in [("c1_r1", 9.0), ("c2_r1", 1.0), ("c2_r2", 1.5)] {
        let name = format!("all/app_{run}/profile.cubex");
        store(&scratch, &name, &hybrid(scale, "bytes_sent"));
    }
    let output = scratch.run("rsinst diff run all --fail-above 5% --json");
    let wall = &serde_json::from_str::<serde_json::Value>(&output).unwrap()["wall_time"];
    assert_eq!(wall["after"]["runs"], 2);
    assert_close(&wall["relative"], 0.25);
    assert_eq!(wall["within_spread"], true);

    store(&scratch, "untimed.cubex", &hybrid(0.0, "bytes_sent"));
    let message = refusal(&scratch, "rsinst diff run untimed.cubex --fail-above 5%");
    assert!(message.contains("untimed.cubex records no time"));
}

#[test]
fn the_name_of_a_run_s_folder_cannot_steer_the_terminal() {
    let scratch = Scratch::new();
    scratch.write("all/scalasca_run.cfg", "");
    store(
        &scratch,
        "all/\u{1b}[31m/profile.cubex",
        &hybrid(1.0, "bytes_sent"),
    );
    let output = scratch.run("rsinst report -A -v -C full all 2>&1");
    assert!(
        output.contains("[31m") && !output.contains('\u{1b}'),
        "{output:?}"
    );
}
