//! An instrumented program takes samples without being asked.

use serde_json::Value;

use super::{assert_near, below, built, metric, number, paths};
use crate::support::{Report, Scratch};

fn unprobed(link: &str) -> Scratch {
    let parts = "gcc -O2 -fPIC -DPLAIN -c unprobed.c -o plain.o
        rsinst gcc -O2 -fPIC -DPHASE -c unprobed.c -o phase.o";
    built(
        &["unprobed.c", "without_perf.c"],
        &format!("set -e; gcc without_perf.c -o without-perf; {parts}; {link}"),
    )
}

const LINK: &str = "rsinst gcc -O2 -pthread unprobed.c phase.o plain.o -o app";

/// The time of a call path without that off the processor, which the machine's load decides.
fn busy(report: &Report, path: &str) -> f64 {
    below(report, path, "CPUTIME")
}

#[track_caller]
fn assert_samples_found(report: &Report, phase: &str, what: &str) {
    assert_near(what, busy(report, &format!("{phase} > hot")), 0.15, 0.03);
    assert_eq!(report.visits("phase"), 1, "{what}");
}

#[test]
fn every_thread_of_a_program_is_sampled_however_it_is_linked() {
    let scratch = unprobed("true");
    for flags in ["", "-static", "-static-pie -fPIE", "-no-pie"] {
        scratch.run(&format!("{LINK} {flags}"));
        scratch.run_undisturbed("./app");
        let report = scratch.report();
        assert_samples_found(&report, "main > phase", flags);
        assert_near(flags, busy(&report, "hot_thread > hot"), 0.19, 0.04);
    }
}

#[test]
fn a_library_is_sampled_under_a_plain_program() {
    let scratch = unprobed(
        "rsinst gcc -shared phase.o plain.o -o libphase.so
         gcc -O2 -pthread unprobed.c ./libphase.so -o app",
    );
    scratch.run_undisturbed("./app");
    assert_samples_found(&scratch.report(), "phase", "");
    let exported =
        scratch.run("nm -D --defined-only --format=just-symbols libphase.so | grep -v rsinst");
    assert_eq!(exported, "hot\nhot_thread\nphase\n");
}

#[test]
fn samples_need_either_perf_or_timers_that_interrupt_nothing() {
    let scratch = unprobed(LINK);
    for prefix in ["./without-perf", "setarch --uname-2.6"] {
        scratch.run_undisturbed(&format!("{prefix} ./app"));
        assert_samples_found(&scratch.report(), "main > phase", prefix);
    }
    assert_eq!(
        scratch.run("./without-perf setarch --uname-2.6 ./app 2>&1"),
        ""
    );
    let report = scratch.report();
    assert_eq!(metric(&report, "hits"), 0.0);
    let warnings = report.0["measurement"]["warnings"].to_string();
    assert!(warnings.contains("no samples were taken"), "{warnings}");
}

#[test]
fn samples_can_be_chosen_or_turned_off() {
    let scratch = unprobed(LINK);
    assert_eq!(scratch.run("RSINST_EVENTS=None ./app 2>&1"), "");
    let report = scratch.report();
    assert_eq!(
        (metric(&report, "hits"), report.regions("hot").count()),
        (0.0, 0)
    );
    scratch.run_undisturbed("RSINST_EVENTS=task-clock@f2000 ./app");
    assert_near("hits", metric(&scratch.report(), "hits"), 800.0, 200.0);
}

#[test]
fn samples_survive_a_kill() {
    let scratch = unprobed(LINK);
    assert_eq!(scratch.run_undisturbed("./app kill; echo $?"), "137\n");
    assert_samples_found(&scratch.report(), "main > phase", "");
}

#[test]
fn time_in_the_kernel_is_told_from_the_rest() {
    let scratch = built(&["in_kernel.c"], "rsinst gcc -O2 in_kernel.c -o app");
    scratch.run_undisturbed("./app");
    let report = scratch.report();
    let share = |name: &str, metric| {
        let path = format!("main > {name}");
        below(&report, &path, metric) / busy(&report, &path)
    };
    assert!(share("calls", "kernel_time") > 0.8 && share("calls", "page_fault_time") < 0.2);
    assert!(share("faults", "kernel_time") > 0.5 && share("faults", "page_fault_time") > 0.3);
    assert!(share("computes", "kernel_time") < 0.2);
}

/// The paths below `main` that have had a tenth of the samples or more, or any visit.
fn main_paths(report: &Report) -> Vec<String> {
    let least = 0.1 * metric(report, "hits");
    let counts = |path: &Value| number(&path["visits"]) > 0.0 || number(&path["hits"]) > least;
    let all = paths(report).into_iter();
    let mut names = Vec::from_iter(all.filter(|it| counts(it.1)).map(|it| it.0));
    names.sort();
    names
}

#[test]
fn a_handler_of_exceptions_is_part_of_its_function() {
    let scratch = built(&["handler.cpp"], "rsinst g++ -g -O2 handler.cpp -o app");
    scratch.run("nm app | grep 'solve.*cold'");
    scratch.run_undisturbed("./app");
    let expected = ["main", "main > solve", "main > solve > attempt"];
    assert_eq!(main_paths(&scratch.report()), expected);
}

#[test]
fn a_sample_in_the_runtime_names_none_of_its_functions_and_no_caller_as_a_callee() {
    let scratch = built(&["probes_alone.c"], "true");
    for compiler in ["gcc", "clang"] {
        scratch.run(&format!(
            "rsinst -user -functions=all {compiler} -g -O2 probes_alone.c -o app"
        ));
        scratch.run_undisturbed("RSINST_ADAPT=off RSINST_EVENTS=CPUTIME@200 ./app");
        let report = scratch.report();
        assert!(metric(&report, "hits") > 20.0);
        let all = paths(&report).into_iter().map(|it| it.0);
        let mut below_callees =
            all.filter(|it| it.contains("leaf > ") || it.contains("level=1 > "));
        // The clock may be read through the C library.
        let stranger = below_callees.find(|it| !it.contains("clock_gettime"));
        assert_eq!(stranger, None, "{compiler}");
        assert_eq!(report.regions("parameter_number").count(), 0, "{compiler}");
    }
}

#[test]
fn a_lambda_has_its_inlined_callees_and_neither_its_callers_nor_other_lambdas() {
    let scratch = built(&["lambdas.cpp"], "true");
    for compiler in ["g++", "g++ -fopenmp", "clang++"] {
        scratch.run(&format!("rsinst {compiler} -O2 lambdas.cpp -o app"));
        scratch.run_undisturbed("RSINST_EVENTS=CPUTIME@500 ./app");
        let report = scratch.report();
        let all = main_paths(&report);
        let sampled = Vec::from_iter(
            all.iter()
                .filter(|it| it.matches(" > ").count() > 2 && !it.contains("omp")),
        );
        let expected = [
            "main > call > lambda > scale",
            "main > each > lambda > scale",
        ];
        assert_eq!(sampled, expected, "{compiler}: {all:#?}");

        let lines = report.regions("operator()").map(|it| number(&it["line"]));
        let mut lines = Vec::from_iter(lines.filter(|line| (38.0..50.0).contains(line)));
        lines.sort_by(f64::total_cmp);
        assert_eq!(lines, [39.0, 40.0], "{compiler}");
    }
}

#[test]
fn a_second_instance_of_a_template_is_no_recursion() {
    let scratch = built(&["instances.cpp"], "true");
    for compiler in ["g++", "clang++"] {
        scratch.run(&format!("rsinst {compiler} -O2 instances.cpp -o app"));
        scratch.run_undisturbed("RSINST_EVENTS=CPUTIME@500 ./app");
        let all = main_paths(&scratch.report());
        let most = all.iter().map(|it| it.matches("solve").count()).max();
        assert_eq!(most, Some(1), "{compiler}: {all:#?}");
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn an_atomic_has_the_time_of_its_instruction_and_not_of_the_work_on_its_line() {
    let scratch = built(&["histogram.c"], "true");
    for compiler in ["gcc", "clang"] {
        let run = |step: &str, steps: u32| {
            scratch.run(&format!(
                "rsinst {compiler} -O2 -fopenmp -DSTEP={step} -DSTEPS={steps} histogram.c -lm -o app"
            ));
            scratch.run_undisturbed("RSINST_EVENTS=CPUTIME@500 ./app");
            let report = scratch.report();
            let whole = report.sum("omp for", "time_inclusive");
            (report.sum("omp atomic", "time_exclusive") / whole, report)
        };
        let (share, report) = run("COUNT", 30_000_000);
        assert!(share > 0.5, "{compiler}: {share}");
        let mut findings = report.0["findings"].as_array().unwrap().iter();
        let found = findings.find(|it| it["kind"] == "lock_contention").unwrap();
        assert_eq!(found["line"], 17, "{found}");
        for (step, steps) in [("DIVIDE", 1_000_000), ("CALL", 100_000)] {
            let (share, _) = run(step, steps);
            assert!(share < 0.5, "{compiler} {step}: {share}");
        }
    }
}

#[test]
fn the_calls_of_a_stopped_fortran_probe_count_as_overhead() {
    let scratch = built(
        &["reads.f90"],
        "rsinst gfortran -O2 -fopenmp reads.f90 -o app",
    );
    scratch.run_undisturbed("./app");
    let report = scratch.report();
    let overhead = number(&report.0["measurement"]["estimated_overhead"]);
    assert!(overhead > 0.3 * metric(&report, "time"), "{overhead}");
}
