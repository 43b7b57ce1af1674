//! The sampled program runs as it does alone.

use super::{BUILD_PLUGINS, assert_near, below, built, metric};

#[test]
fn signals_waits_and_descriptors_are_undisturbed() {
    let scratch = built(
        &["undisturbed.c"],
        "gcc -O2 -g -pthread undisturbed.c -o app",
    );
    let plain = scratch.run("./app");
    for events in ["", "-e CPUTIME@f5000 -e page-faults@1", "-e REALTIME@f2000"] {
        assert_eq!(scratch.run(&format!("rsinst run {events} ./app")), plain);
        let last = below(&scratch.report(), "main > after_closing", "time_exclusive");
        assert!(last > 0.03, "{events}: {last}");
    }
    let report = scratch.report();
    assert!(below(&report, "main > naps > usleep", "time_exclusive") >= 0.2);
    let hits = below(&report, "main", "hits");
    assert_near(
        "rate",
        hits / below(&report, "main", "time_exclusive"),
        2000.0,
        100.0,
    );
}

/// `RSINST_STRESS_ROUNDS=100` makes it the whole test.
#[test]
fn throwing_forking_loading_and_allocating_survive_five_kilohertz() {
    let rounds = std::env::var("RSINST_STRESS_ROUNDS").map_or(4, |text| text.parse().unwrap());
    let build = format!("g++ -O2 -pthread stress.cpp -o app -ldl; {BUILD_PLUGINS}");
    let scratch = built(&["stress.cpp", "plugin.c"], &build);
    for round in 0..rounds {
        let output = scratch.run("rm -rf app.rsinst; rsinst run -e CPUTIME@f5000 ./app 0.1");
        assert_eq!(output, "done\n", "round {round}");
        let report = scratch.report();
        let hits = metric(&report, "hits");
        // Periods pass without a signal in a busy kernel, and in all of it for an ordinary user.
        let warnings = report.0["measurement"]["warnings"].to_string();
        let least = if warnings.contains("perf_event_paranoid") {
            3000.0
        } else {
            4000.0
        };
        let rate = hits / metric(&report, "time");
        assert!(
            rate > least && hits > least / 2.5,
            "{hits} samples at {rate} a second"
        );
        assert!(metric(&report, "samples_incomplete") < 0.01 * hits);
    }
}
