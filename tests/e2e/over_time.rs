//! Resident memory, the intervals of a run, and its stretches.

use serde_json::Value;

use crate::support::{Report, Scratch, repository, text};

const MIB: f64 = 1024.0 * 1024.0;

fn ran(source: &str, line: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(&format!("tests/programs/figures/{source}"));
    scratch.run_undisturbed(line);
    scratch
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// The region that a kind of finding names.
#[track_caller]
fn blamed<'a>(report: &'a Report, kind: &str) -> &'a Value {
    let findings = report.0["findings"].as_array().unwrap();
    let found = findings.iter().find(|finding| finding["kind"] == kind);
    let found = found.unwrap_or_else(|| panic!("no {kind} in {findings:?}"));
    &report.0["regions"][number(&found["region"]) as usize]["short_name"]
}

#[track_caller]
fn assert_intervals_add_up(report: &Report) {
    let intervals = report.0["intervals"].as_array().unwrap();
    let mut end = 0.0;
    for interval in intervals {
        assert!((number(&interval["start"]) - end).abs() < 1e-6);
        end = number(&interval["end"]);
    }
    assert!((end - number(&report.0["wall_time"])).abs() < 1e-6);
    for metric in [
        "time",
        "comp",
        "mpi",
        "visits",
        "bytes_sent",
        "page_faults",
        "memory_peak",
    ] {
        let parts = intervals
            .iter()
            .map(|it| it["metrics"][metric].as_f64().unwrap_or(0.0));
        let found: f64 = match metric {
            "memory_peak" => parts.fold(0.0, f64::max),
            _ => parts.sum(),
        };
        let total = report.0["metrics"][metric].as_f64().unwrap_or(0.0);
        assert!((found - total).abs() < 1e-6, "{metric}: {found} of {total}");
    }
}

#[test]
fn each_rank_has_its_peak_memory_and_the_first_screen_names_the_largest() {
    let scratch = ran(
        "resident_memory.c",
        "rsinst mpicc -O1 resident_memory.c -o app && mpirun -np 2 ./app",
    );
    let report = scratch.report();
    let [small, large] = [0, 1].map(|rank| &report.0["process_list"][rank]);
    let more = number(&large["memory_peak"]) - number(&small["memory_peak"]);
    assert!((290.0..310.0).contains(&(more / MIB)), "{more}");
    assert_eq!(report.0["metrics"]["memory_peak"], large["memory_peak"]);
    assert!(number(&large["page_faults"]) > number(&small["page_faults"]));
    assert_intervals_add_up(&report);
    let screen = scratch.run("rsinst report");
    assert!(screen.contains(" MiB on rank 1, and at up to "), "{screen}");
}

#[test]
fn a_function_whose_probe_was_stopped_does_not_seem_to_slow_down() {
    let line = "rsinst -functions=all gcc -O2 steady_helper.c -o app && ./app";
    let report = ran("steady_helper.c", line).report();
    let helper = report.regions("helper").next().unwrap();
    assert_eq!(helper["fidelity"], "stopped");
    let mut findings = report.0["findings"].as_array().unwrap().iter();
    assert_eq!(findings.find(|it| it["kind"] == "slowing_down"), None);
}

#[test]
fn a_slowing_step_and_a_spike_are_found_and_a_stretch_has_only_its_own_phase() {
    let scratch = ran(
        "slowing_down.c",
        "rsinst gcc -O2 slowing_down.c -o app && ./app",
    );
    let report = scratch.report();
    assert_eq!(blamed(&report, "slowing_down"), "kernel");
    assert_eq!(blamed(&report, "spike"), "halo");
    assert_intervals_add_up(&report);

    let early = scratch.report_of("--from 0.2 --to 0.6");
    assert!((early.sum("setup", "time_inclusive") - 0.4).abs() < 0.05);
    assert_eq!(early.visits("step"), 0);
    assert_intervals_cover(&early, 0.2, 0.6);

    for (options, message) in [
        (
            "--from 1000",
            "that stretch lies outside the run, which lasted ",
        ),
        (
            "--from -1",
            "that stretch lies outside the run, which lasted ",
        ),
        ("--from 0.5 --to 0.2", "--from must be less than --to"),
        ("--to soon", "give the seconds since the start of the run"),
    ] {
        let refusal = scratch.attempt(&format!("rsinst report {options}"));
        assert!(
            !refusal.status.success() && text(&refusal.stderr).contains(message),
            "{options}"
        );
    }
}

fn assert_intervals_cover(report: &Report, from: f64, to: f64) {
    let intervals = report.0["intervals"].as_array().unwrap();
    let (first, last) = (&intervals[0], intervals.last().unwrap());
    assert!((number(&first["start"]) - from).abs() + (number(&last["end"]) - to).abs() < 1e-6);
}

#[test]
fn a_run_that_outlasts_its_stretches_keeps_its_phases_and_its_growth() {
    let scratch = ran("growing.c", "rsinst gcc -O2 growing.c -o app && ./app");
    let report = scratch.report();
    assert!(report.0["intervals"].as_array().unwrap().len() >= 32);
    assert_intervals_add_up(&report);
    assert_eq!(blamed(&report, "memory_growth"), "remember");

    let [early, late] = ["--to 2.5", "--from 2.5"].map(|part| scratch.report_of(part));
    assert_eq!(early.sum("second_half", "time_inclusive"), 0.0);
    assert!((number(&early.0["metrics"]["time"]) - 2.5).abs() < 0.25);
    assert!(number(&early.0["metrics"]["memory_peak"]) < 70.0 * MIB);
    let both = early.sum("first_half", "time_inclusive") + late.sum("first_half", "time_inclusive");
    assert!((both - report.sum("first_half", "time_inclusive")).abs() < 1e-6);
}

#[test]
fn an_older_experiment_says_that_it_has_no_intervals() {
    let (scratch, older) = (Scratch::new(), repository("tests/samples/heat-v1"));
    let older = format!("'{}'", older.display());
    let view = scratch.run(&format!("rsinst report --time {older}"));
    assert!(
        view.contains("This run does not say what happened when"),
        "{view}"
    );
    let refusal = scratch.attempt(&format!("rsinst report --from 1 {older}"));
    assert!(text(&refusal.stderr).contains("need a run that says what happened when"));
    let report = scratch.report_of(&older).0;
    assert_eq!(
        [
            report.get("intervals"),
            report["metrics"].get("memory_peak")
        ],
        [None; 2]
    );
}
