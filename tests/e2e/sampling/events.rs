//! Events other than timers, delayed sampling, counters at boundaries, and what is refused.

use super::{assert_near, below, built, metric};
use crate::support::{Scratch, text};

#[test]
fn several_events_are_sampled_by_period_and_by_rate() {
    let scratch = built(&["events.c"], "gcc -O2 events.c -o app");
    for options in [
        "-e page-faults@10",
        "-c 10 -e page-faults -e task-clock@f1000",
    ] {
        scratch.run_undisturbed(&format!("rsinst run {options} ./app"));
        let report = scratch.report();
        assert_near(
            options,
            below(&report, "main > touches", "page-faults"),
            2000.0,
            50.0,
        );
        assert_near(
            options,
            below(&report, "main > computes", "time_exclusive"),
            0.1,
            0.025,
        );
        assert!(below(&report, "main > touches", "hits") >= 195.0);
    }
    scratch.run_undisturbed("rsinst run -ebs_period=10 -ebs_source=perf::minor_faults ./app");
    let report = scratch.report();
    assert!(below(&report, "main > touches", "hits") > 0.8 * metric(&report, "hits"));
    scratch.run("rsinst run -e faults@f2000 ./app");
    assert!(metric(&scratch.report(), "faults") > 0.0);
}

#[test]
fn delayed_sampling_runs_from_the_start_call_to_the_stop_call() {
    let scratch = built(&["events.c"], "gcc -O2 events.c -o app");
    scratch.run_undisturbed("rsinst run -ds -e CPUTIME@1000 ./app");
    let report = scratch.report();
    assert_near("all", metric(&report, "time"), 0.05, 0.01);
    assert_near(
        "chosen",
        below(&report, "main > chosen", "time_exclusive"),
        0.05,
        0.01,
    );

    scratch.run("rsinst run -ds true");
    assert!(
        scratch
            .run("rsinst report")
            .contains("hpctoolkit_sampling_start")
    );
}

#[test]
fn counters_are_read_at_the_boundaries_of_regions() {
    let scratch = built(&["events.c"], "rsinst gcc -O2 events.c -o app");
    for line in [
        "RSINST_COUNTERS=page-faults,task-clock ./app",
        "rsinst run -t --counters page-faults,task-clock ./app",
    ] {
        scratch.run(line);
        let report = scratch.report();
        assert_near(
            line,
            below(&report, "main > touches", "page-faults"),
            2010.0,
            10.0,
        );
        assert!(below(&report, "main > computes", "page-faults") < 100.0);
        assert!(below(&report, "main > computes", "task-clock") > 0.09);
    }
    let output = scratch.attempt("RSINST_COUNTERS=nonsense ./app");
    assert!(output.status.success() && text(&output.stderr).contains("nonsense is unknown"));
}

#[test]
fn what_cannot_be_sampled_is_refused_before_the_start() {
    let scratch = Scratch::new();
    for (options, cause) in [
        ("-e NONSENSE", "unknown event NONSENSE"),
        ("-e PAPI_FP_INS", "rHEX"),
        ("-e CPUTIME@0", "neither a period"),
        ("-e CPUTIME@", "neither a period"),
        ("-e CPUTIME@99999999999999999999", "neither a period"),
        ("-e REALTIME@1", "shortest period is 50 microseconds"),
        ("-e faults -e page-faults@5", "named twice"),
        ("-c often", "neither a period"),
        ("-e RETCNT", "return addresses"),
        ("-a sideways", "flat"),
        ("--counters CPUTIME", "task-clock"),
        ("-e faults --counters page-faults", "count twice"),
    ] {
        let output = scratch.attempt(&format!("rsinst run {options} touch started"));
        let message = text(&output.stderr);
        assert!(
            !output.status.success() && message.contains(cause),
            "{options}: {message}"
        );
        assert!(!scratch.path("started").exists());
    }
}

#[test]
fn hardware_events_work_if_they_are_listed_and_are_refused_if_not() {
    let scratch = built(&["events.c"], "gcc -O2 events.c -o app");
    let list = scratch.run("rsinst run -L");
    for event in ["CPUTIME", "REALTIME", "page-faults", "task-clock"] {
        assert!(list.contains(event), "{list}");
    }
    let output = scratch.attempt("rsinst run -e PAPI_TOT_CYC@f1000 ./app");
    assert_eq!(output.status.success(), list.contains("PAPI_TOT_CYC"));
    if output.status.success() {
        assert!(below(&scratch.report(), "main > computes", "PAPI_TOT_CYC") > 1e7);
    } else {
        assert!(text(&output.stderr).contains("cannot measure PAPI_TOT_CYC"));
    }
}
