//! Programs whose time the probes alone would give to the wrong function, or take for work.

use serde_json::Value;

use super::{assert_near, below, metric, number, paths};
use crate::support::{Report, Scratch};

fn ran(source: &str, lines: &str) -> (Scratch, Report) {
    let scratch = Scratch::new();
    scratch.copy(&format!("tests/programs/figures/{source}"));
    scratch.run_undisturbed(&format!("set -e; S={source}; {lines}"));
    let report = scratch.report();
    (scratch, report)
}

fn region<'a>(report: &'a Report, name: &'a str) -> &'a Value {
    let found = report.regions(name).next();
    found.unwrap_or_else(|| panic!("no {name} in {}", report.0["regions"]))
}

/// The part of the processor time that lies in and below a call path.
fn share(report: &Report, path: &str) -> f64 {
    let busy = below(report, path, "time_exclusive") - below(report, path, "off_cpu_time");
    busy / (metric(report, "time") - metric(report, "off_cpu_time"))
}

fn has_note(report: &Report, kind: &str) -> bool {
    let notes = report.0["notes"].as_array().unwrap();
    notes.iter().any(|note| note["kind"] == kind)
}

fn line_of(scratch: &Scratch, source: &str, text: &str) -> u64 {
    let found = scratch.run(&format!("grep -nF '{text}' {source} | cut -d: -f1"));
    found.trim().parse().unwrap()
}

#[test]
fn pure_functions_and_the_lines_that_call_libraries_have_their_time() {
    let source = "pure_kernels.f90";
    let (scratch, report) = ran(source, "rsinst gfortran -O2 $S -o app; ./app");
    assert!(share(&report, "heat > laplace") > 0.25);
    assert!(report.sum("heat", "time_exclusive") < 0.4 * metric(&report, "time"));
    assert_eq!(region(&report, "laplace")["own_time"], "estimated");

    let power = line_of(&scratch, source, "**1.4d0");
    let lines = report.0["lines"].as_array().unwrap();
    let line = lines.iter().find(|line| line["line"] == power).unwrap();
    assert!(number(&line["library_time"]) > 0.5 * number(&line["time"]));
    let mut paths = paths(&report).into_iter();
    let (library, _) = paths.find(|it| it.0.starts_with("heat > eos > ")).unwrap();
    let library = library.rsplit(" > ").next().unwrap();
    let focused = scratch.report_of(&format!("--focus '{library}'"));
    assert!(!focused.0["lines"].to_string().contains(source));

    let is_quoted = |screen: String| screen.contains("r(i,j) = u(i-1,j)");
    assert!(is_quoted(scratch.run("COLUMNS=140 rsinst report")));
    assert!(!is_quoted(scratch.run(
        "rsinst report --html page.html --no-source >&2; cat page.html"
    )));
    assert!(!is_quoted(
        scratch.run(&format!("touch {source}; COLUMNS=140 rsinst report"))
    ));
}

#[test]
fn a_small_callee_has_its_time_or_else_its_caller_is_marked() {
    let build = "rsinst gcc -O2 -DEOS -c $S -o eos.o; rsinst gcc -O2 $S eos.o -lm -o app";
    let (scratch, sampled) = ran("small_callee.c", &format!("{build}; ./app"));
    assert!(share(&sampled, "main > hydro > eos") > 0.8);
    assert_eq!(sampled.visits("hydro"), 1);

    scratch.run("RSINST_EVENTS=none ./app");
    let plain = scratch.report();
    assert_eq!(region(&plain, "hydro")["own_time"], "upper_bound");
    assert!(has_note(&plain, "upper_bound"));

    let diff = scratch.run("rsinst diff --json app.rsinst@1 app.rsinst@2");
    let diff: Value = serde_json::from_str(&diff).unwrap();
    let paths = diff["call_paths"].as_array().unwrap();
    let named = |name: &str| paths.iter().find(|path| path["short_name"] == name);
    assert_eq!(named("eos"), None);
    let before = &named("hydro").unwrap()["time_exclusive"]["before"]["mean"];
    let whole = sampled.sum("hydro", "time_inclusive");
    assert_near("hydro", number(before), whole, 1e-6);
}

#[test]
fn a_stopped_function_has_the_time_of_its_frames() {
    let (_, report) = ran("short_then_long.c", "rsinst gcc -O2 $S -o app; ./app");
    assert!(share(&report, "main > solve > smooth") > 0.9);
    let own = report.sum("solve", "time_exclusive") - report.sum("solve", "off_cpu_time");
    assert!(own < 0.1 * metric(&report, "CPUTIME"), "{own}");
}

#[test]
fn a_suspension_is_time_off_the_processor() {
    let stop = "./app & until grep -q stopped /proc/$!/status; do sleep 0.05; done
        sleep 1; kill -CONT $!; wait";
    let (_, report) = ran("suspended.c", &format!("rsinst gcc -O2 $S -o app; {stop}"));
    assert!(below(&report, "main > a", "off_cpu_time") > 0.9);
    assert!(metric(&report, "off_cpu_time") <= metric(&report, "comp"));
    assert_near(
        "comp",
        metric(&report, "comp"),
        metric(&report, "time"),
        1e-9,
    );
}

#[test]
fn a_blocked_rank_is_not_the_fastest() {
    let run = "mpicc -O2 -g $S -o app; mpirun -n 2 rsinst run ./app";
    let (_, report) = ran("blocked_rank.c", run);
    assert!(below(&report, "main > read_input", "off_cpu_time") > 1.8);
    let finding = &report.0["findings"][0];
    assert_eq!(finding["kind"], "rank_imbalance");
    let blamed = &report.0["regions"][number(&finding["region"]) as usize];
    assert_eq!(blamed["short_name"], "read_input");
}

#[test]
fn a_wait_that_no_sample_places_still_counts() {
    let (_, report) = ran("unseen_wait.c", "gcc $S -o app; rsinst run ./app");
    let life = number(&report.0["wall_time"]);
    assert!(report.sum("(off the processor)", "off_cpu_time") > 0.9);
    assert!(metric(&report, "time") <= life * 1.001);
    assert!(has_note(&report, "few_samples"));
}

#[test]
fn a_fiber_and_the_function_that_resumes_it_are_marked() {
    let (_, report) = ran("fibers.c", "rsinst gcc -O2 $S -o app; ./app");
    assert_eq!(region(&report, "scheduler")["own_time"], "upper_bound");
    assert_eq!(region(&report, "solver")["own_time"], "estimated");
    assert_eq!(report.visits("solver"), 1);
    assert!(has_note(&report, "fibers"));
}

#[test]
fn ranks_whose_mpi_was_not_seen_get_no_efficiency() {
    let run = "mpicc -DHOST $S -o app; rsinst mpicc -shared -fPIC $S -o plug.so; mpirun -n 2 ./app";
    let (_, report) = ran("mpi_in_plugin.c", run);
    assert_eq!(report.0["efficiencies"], Value::Null);
    assert!(has_note(&report, "no_mpi"));
}

#[test]
fn a_short_function_that_blocks_is_named_or_its_caller_is_marked() {
    let (scratch, report) = ran("rare_long_calls.c", "rsinst gcc -O2 $S -o app; ./app 5000");
    assert!(number(&region(&report, "put")["time_inclusive"]) > 1.8);
    // It is stopped before it first sleeps, so all that can be known is that its caller is not alone.
    scratch.run_undisturbed("./app 100000");
    let report = scratch.report();
    let [put, compute, other] = ["put", "compute", "other"].map(|name| region(&report, name));
    assert!(number(&put["time_inclusive"]) > 1.8 || compute["own_time"] == "upper_bound");
    assert!(below(&report, "main > compute", "off_cpu_time") > 1.8);
    let finding = &report.0["findings"][0];
    assert_eq!(
        finding["text"].to_string().contains(" or what it calls"),
        report.0["regions"][number(&finding["region"]) as usize]["own_time"] == "upper_bound",
        "{finding}"
    );
    assert_ne!(other["own_time"], "upper_bound");
    assert!(below(&report, "main > other", "off_cpu_time") > 0.25);
}

#[test]
fn a_finding_names_the_line_of_a_script() {
    let source = "slow_script.py";
    let (scratch, report) = ran(source, "mpirun.openmpi -n 2 rsinst run /usr/bin/python3 $S");
    let finding = &report.0["findings"][0];
    assert_eq!(finding["kind"], "rank_imbalance");
    assert_eq!(finding["line"], line_of(&scratch, source, "the hot line"));
}
