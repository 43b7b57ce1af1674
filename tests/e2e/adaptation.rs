//! Hot, short regions go from timed to sampled to stopped, and the figures stay true or marked.

use crate::support::{Report, Scratch};

fn lengths() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/runtime/lengths.c");
    scratch.run("rsinst gcc -O2 -fopenmp lengths.c -o app");
    scratch
}

fn fidelity(report: &Report, name: &str) -> String {
    let region = report.regions(name).next().unwrap();
    region["fidelity"].as_str().unwrap().into()
}

#[test]
fn each_setting_goes_as_far_as_it_may() {
    let scratch = lengths();
    for (setting, expected) in [("off", "timed"), ("count", "sampled"), ("auto", "stopped")] {
        scratch.run_undisturbed(&format!("RSINST_ADAPT={setting} ./app tiny"));
        let report = scratch.report();
        assert_eq!(fidelity(&report, "tiny"), expected);
        assert_eq!(report.visits("tiny") == 3_000_000, expected != "stopped");
        assert_eq!(fidelity(&report, "main"), "timed");
        let parts = report.sum("main", "time_exclusive") + report.sum("tiny", "time_inclusive");
        assert!((parts / report.sum("main", "time_inclusive") - 1.0).abs() < 1e-9);
    }
}

fn assert_estimates_are_within_a_tenth(case: &str, functions: usize) {
    let scratch = lengths();
    let truth = scratch.run_undisturbed(&format!("RSINST_ADAPT=count ./app {case}"));
    let report = scratch.report();
    assert_eq!(truth.lines().count(), functions);
    for line in truth.lines() {
        let [name, calls, undisturbed, wall] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{line}");
        };
        assert_eq!(fidelity(&report, name), "sampled");
        assert_eq!(report.visits(name).to_string(), calls);
        let estimate = report.sum(name, "time_inclusive");
        let [least, most] = [undisturbed, wall].map(|seconds| seconds.parse::<f64>().unwrap());
        assert!(
            (0.9 * least..1.1 * most).contains(&estimate),
            "{line}: {estimate}"
        );
    }
}

#[test]
fn sampled_times_are_within_a_tenth_of_the_truth_whatever_the_period() {
    assert_estimates_are_within_a_tenth("periodic", 4);
}

#[test]
fn a_sampled_caller_has_the_time_of_its_rare_long_callees() {
    assert_estimates_are_within_a_tenth("rarely-long", 2);
}

#[test]
fn long_callees_in_a_row_are_counted_once() {
    let scratch = lengths();
    let truth: f64 = scratch
        .run_undisturbed("RSINST_ADAPT=count ./app chores")
        .parse()
        .unwrap();
    let report = scratch.report();
    let estimate = report.sum("turns_to_chores", "time_inclusive");
    assert!(estimate < 1.05 * truth, "{estimate} of {truth}");
}

#[test]
fn a_region_whose_time_is_in_a_few_of_its_visits_keeps_that_time() {
    let scratch = lengths();
    scratch.run_undisturbed("./app spikes");
    let report = scratch.report();
    let [spiky, main] = ["spiky", "main"].map(|name| report.sum(name, "time_inclusive"));
    assert!(spiky > 0.8 * main, "{spiky} of {main}");
}

#[test]
fn a_caller_that_does_most_of_the_work_is_not_stopped_with_its_helper() {
    let scratch = lengths();
    scratch.run_undisturbed("./app caller");
    let report = scratch.report();
    assert_eq!(fidelity(&report, "tiny"), "stopped");
    assert_eq!(report.visits("works_and_calls"), 300_000);
    assert!(!report.0.to_string().contains("<rsinst>"));
}

#[test]
fn a_region_of_under_a_microsecond_is_stopped_in_the_end() {
    let scratch = lengths();
    scratch.run_undisturbed("./app brief");
    let report = scratch.report();
    assert_eq!(fidelity(&report, "brief"), "stopped");
    assert!(report.visits("brief") < 1_000_000);
}

#[test]
fn a_stopped_region_that_turns_long_is_timed_again() {
    let scratch = lengths();
    scratch.run_undisturbed("./app turns-long");
    let report = scratch.report();
    assert_eq!(fidelity(&report, "tiny"), "stopped");
    assert!(report.sum("tiny", "time_inclusive") > report.sum("main", "time_exclusive"));
}

#[test]
fn a_region_that_is_long_on_another_path_is_not_stopped() {
    let scratch = lengths();
    for (case, visits) in [("long-elsewhere", 3_400_300), ("long-by-turns", 3_000_040)] {
        scratch.run_undisturbed(&format!("./app {case}"));
        let report = scratch.report();
        assert_eq!(fidelity(&report, "tiny"), "sampled");
        assert_eq!(report.visits("tiny"), visits);
    }
}

#[test]
fn a_few_long_visits_at_the_start_do_not_keep_a_region_for_good() {
    let scratch = lengths();
    // A time slice that is lost inside those visits makes them matter.
    let is_stopped = |_| {
        scratch.run_undisturbed("./app long-at-first");
        fidelity(&scratch.report(), "tiny") == "stopped"
    };
    assert!((0..3).any(is_stopped));
}
