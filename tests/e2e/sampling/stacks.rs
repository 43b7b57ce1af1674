//! Samples land on the right call paths, with the right weights.

use super::{BUILD_PLUGINS, assert_near, below, built, metric, number, paths};
use crate::support::Report;

#[track_caller]
fn assert_shares(report: &Report, seconds: f64) {
    let whole = metric(report, "time");
    assert_near("all time", whole, seconds, 0.05 * seconds);
    for (name, share) in [("heavy", 0.5), ("medium", 0.3), ("light", 0.2)] {
        assert_near(
            name,
            report.sum(name, "time_inclusive") / whole,
            share,
            0.03,
        );
        assert_eq!(report.regions(name).count(), 1);
    }
    // Of a few hundred samples, one may fall before `main` or after it.
    assert!(below(report, "main", "hits") > 0.99 * metric(report, "hits"));
    assert_eq!(report.0["measurement"]["incomplete_samples"], 0);
    let paths = paths(report);
    let sum: f64 = paths.iter().map(|p| number(&p.1["time_exclusive"])).sum();
    assert_near("the paths' sum", sum, whole, 1e-9);
    assert_near("the weights' sum", metric(report, "CPUTIME"), whole, 1e-9);
}

#[test]
fn shares_in_c_are_right_at_the_default_rate() {
    let scratch = built(&["shares.c"], "gcc -O2 -g shares.c -o app");
    scratch.run_undisturbed("rsinst run -e CPUTIME ./app 1.5");
    let report = scratch.report();
    assert_shares(&report, 1.5);

    let line = &report.0["lines"][0];
    assert!(line["file"].as_str().unwrap().ends_with("/burn.h"));
    assert_eq!(line["line"], 9);
    assert!(number(&line["time"]) > 1.2);
    let heavy = report.regions("heavy").next().unwrap();
    assert_eq!(
        (&heavy["line"], &heavy["fidelity"]),
        (&8.into(), &"sampled".into())
    );
    for view in ["", "--lines"] {
        let text = scratch.run(&format!("rsinst report {view}"));
        assert!(
            text.contains("burn.h:9") && text.contains("samples of CPUTIME"),
            "{text}"
        );
        assert!(
            !text.contains("  visits") && !text.contains("_start"),
            "{text}"
        );
    }
    scratch.run("rsinst report --html page.html && grep -q '\"kind\":\"line\",\"line\":9,\"mark\":\"~\"' page.html");
    scratch.run("rsinst check && rsinst export --format folded -o stacks app.rsinst");
    assert!(scratch.run("cat stacks").contains("main;heavy;burn"));
    scratch.run("rsinst export --format cubex -o app.cubex app.rsinst");
    let exported = scratch.report_of("app.cubex");
    assert_eq!(metric(&exported, "hits"), metric(&report, "hits"));
}

#[test]
fn shares_in_cxx_and_fortran_are_right() {
    let cxx = ["model::Grid::heavy(int) const", "model::light(double)"];
    for (build, names) in [
        ("g++ -O2 -g shares.cpp", cxx),
        ("clang++ -O2 -g shares.cpp", cxx),
        ("gfortran -O2 -g shares.f90", ["work::heavy", "light"]),
    ] {
        let scratch = built(&["shares.cpp", "shares.f90"], &format!("{build} -o app"));
        scratch.run_undisturbed("rsinst run -e CPUTIME@f2000 ./app 0.7");
        let report = scratch.report();
        assert_shares(&report, 0.7);
        for (short_name, name) in ["heavy", "light"].into_iter().zip(names) {
            assert_eq!(report.regions(short_name).next().unwrap()["name"], name);
        }
    }
}

#[test]
fn threads_children_libraries_and_handlers_are_followed() {
    let build = format!("gcc -O2 -g -pthread family.c -o app -ldl; {BUILD_PLUGINS}");
    let scratch = built(&["family.c", "plugin.c"], &build);
    scratch.run_undisturbed("rsinst run -e CPUTIME@1000 ./app");
    let report = scratch.report();
    assert_eq!(report.0["complete"], true);
    for path in [
        "main > raise",
        "main > load > one",
        "main > load > two",
        "main > descend > burn",
        "in_masked_thread",
        "in_c_thread",
        "main > in_child",
        "main > after_exec",
    ] {
        assert_near(path, below(&report, path, "time_exclusive"), 0.1, 0.02);
    }
    assert_near(
        "handler",
        report.sum("in_handler", "time_inclusive"),
        0.1,
        0.02,
    );

    scratch.run_undisturbed("rsinst run -r ./app");
    let deep = format!("main{}", " > descend".repeat(501));
    assert!(below(&scratch.report(), &deep, "hits") > 0.0);
    scratch.run_undisturbed("rsinst run -e CPUTIME -a flat ./app");
    let flat = scratch.report();
    assert_near("flat", below(&flat, "one", "time_exclusive"), 0.1, 0.04);
    assert_eq!(flat.regions("load").count(), 0);
}

#[test]
fn samples_find_the_start_of_short_threads_as_well_as_their_end() {
    let scratch = built(
        &["short_threads.c"],
        "gcc -O2 -pthread short_threads.c -o app",
    );
    scratch.run_undisturbed("rsinst run -e CPUTIME ./app");
    let report = scratch.report();
    let [first, second] = ["first", "second"].map(|name| report.sum(name, "time_inclusive"));
    assert_near("first", first / (first + second), 0.5, 0.1);
}

#[test]
fn the_destructors_of_keys_and_of_libraries_are_sampled() {
    let scratch = built(
        &["destructors.c"],
        "gcc -O2 -shared -fPIC -DLIBRARY destructors.c -o library.so
         gcc -O2 -pthread destructors.c ./library.so -o plain
         rsinst -functions=none gcc -O2 -pthread destructors.c ./library.so -o app",
    );
    for line in [
        "rsinst run -e CPUTIME ./plain",
        "RSINST_EVENTS=CPUTIME ./app",
    ] {
        scratch.run_undisturbed(line);
        let report = scratch.report();
        for name in ["close_thread", "close_library"] {
            let inside = paths(&report)
                .into_iter()
                .filter(|(path, _)| path.contains(name));
            let busy = inside.map(|(_, path)| number(&path["CPUTIME"])).sum();
            assert_near(line, busy, 0.2, 0.05);
        }
    }
}

#[test]
fn workers_hang_under_the_code_that_opened_their_region() {
    for compiler in ["gcc", "clang"] {
        let scratch = built(
            &["team.c"],
            &format!("{compiler} -O2 -g -fopenmp team.c -o app"),
        );
        scratch.run_undisturbed("rsinst run -e CPUTIME@1000 ./app");
        let work = "main > unprobed_driver > solve > omp parallel > unprobed_work";
        assert_near(
            compiler,
            below(&scratch.report(), work, "time_exclusive"),
            0.3,
            0.03,
        );

        scratch.run_undisturbed("rsinst run --omp-serial-only ./app");
        let serial = scratch.report();
        assert_eq!(serial.regions("unprobed_work").count(), 0);
        assert!(below(&serial, "main > unprobed_setup", "hits") > 0.0);
    }
}

#[test]
fn samples_show_the_functions_that_got_no_probe() {
    let scratch = built(
        &["team.c"],
        "printf 'SCOREP_REGION_NAMES_BEGIN\\nEXCLUDE unprobed_* burn\\nSCOREP_REGION_NAMES_END\\n' >f
         rsinst -filter=f gcc -O2 -g -fopenmp team.c -o app",
    );
    scratch.run_undisturbed("rsinst run -t -e CPUTIME@1000 ./app");
    let report = scratch.report();
    let work = "main > solve > omp parallel > unprobed_work";
    assert_near(work, below(&report, work, "time_exclusive"), 0.3, 0.03);
    let setup = "main > unprobed_setup";
    assert_near(setup, below(&report, setup, "time_exclusive"), 0.1, 0.02);
    let main = Vec::from_iter(report.regions("main"));
    assert_eq!((main.len(), &main[0]["fidelity"]), (1, &"timed".into()));

    // The samples lie within the times that the probes have measured, and add nothing to them.
    let longest = report.sum("main", "time_max") + report.sum("omp parallel", "time_max");
    let shortest = report.sum("main", "time_max") + report.sum("omp parallel", "time_min");
    let time = report.sum("main", "time_inclusive");
    assert!(
        (shortest - 0.005..=longest + 0.005).contains(&time),
        "{time}"
    );
}

#[test]
fn samples_that_cannot_be_unwound_are_shown_as_such() {
    let scratch = built(&["lost.c"], "gcc -O2 -fomit-frame-pointer lost.c -o app");
    scratch.run_undisturbed("rsinst run -e CPUTIME@1000 ./app");
    let report = scratch.report();
    let lost = below(&report, "(incomplete stack) > misleading", "hits");
    assert_near("lost", lost / metric(&report, "hits"), 0.5, 0.1);
    assert_eq!(number(&report.0["measurement"]["incomplete_samples"]), lost);
    let text = scratch.run("rsinst report");
    assert!(
        text.contains("The callers of") && text.contains("Build with -g"),
        "{text}"
    );
}
