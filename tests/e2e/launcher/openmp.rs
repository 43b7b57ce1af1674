//! OpenMP in programs without probes.

use super::scratch_with;
use crate::support::{Report, Scratch};

/// libgomp, LLVM's library, and that library behind libgomp's entry points.
const BUILDS: [&str; 3] = [
    "gcc -O2 -g -fopenmp teams.c",
    "clang -O2 -g -fopenmp teams.c",
    "gcc -O2 -g -fopenmp -c teams.c && clang -fopenmp teams.o",
];

#[track_caller]
fn teams(scratch: &Scratch, line: &str, build: &str) -> Report {
    assert_eq!(scratch.run_undisturbed(line), "4990\n", "{build}");
    let report = scratch.report();
    for (construct, visits) in [
        ("omp parallel", 15),
        ("omp critical", 10),
        ("omp critical body", 10),
        ("omp task", 26),
        ("omp taskwait", 12),
    ] {
        assert_eq!(report.visits(construct), visits, "{construct} of `{build}`");
    }
    report
}

/// The names above a function's first call path, innermost first.
fn callers_of<'a>(report: &'a Report, function: &str) -> Vec<&'a str> {
    let paths = report.0["call_paths"].as_array().unwrap();
    let name = |path: &serde_json::Value| {
        let region = &report.0["regions"][path["region"].as_u64().unwrap() as usize];
        region["short_name"].as_str().unwrap()
    };
    let first = paths.iter().find(|path| name(path) == function);
    let upwards = std::iter::successors(first, |path| {
        Some(&paths[path["parent"].as_u64()? as usize])
    });
    upwards.skip(1).map(name).collect()
}

#[test]
fn constructs_are_counted_and_a_workers_samples_hang_under_the_opener() {
    for build in BUILDS {
        let scratch = scratch_with(&["teams.c"]);
        scratch.run(&format!("{build} -o teams"));
        let report = teams(&scratch, "rsinst run ./teams", build);
        assert_eq!(report.visits("omp barrier"), 10, "{build}");
        assert_eq!(
            callers_of(&report, "spin"),
            ["omp parallel", "synchronise", "main"],
            "{build}"
        );
        let mut criticals = report.regions("omp critical");
        assert!(
            criticals.all(|region| region["line"].as_u64() > Some(20)),
            "{build}"
        );
        assert!(report.regions("omp parallel").count() >= 6, "{build}");
    }
}

#[test]
fn what_probes_measure_is_not_counted_again() {
    for build in &BUILDS[..2] {
        let scratch = scratch_with(&["teams.c"]);
        scratch.run(&format!("rsinst {build} -o teams"));
        let report = teams(&scratch, "rsinst run ./teams", build);
        assert_eq!(report.visits("omp barrier"), 10, "{build}");
    }
}

#[test]
fn plug_ins_keep_their_own_openmp_libraries() {
    let scratch = scratch_with(&["teams.c", "host.c"]);
    scratch.run(&format!(
        "gcc host.c -o host && {} -fPIC -shared -o gnu.so",
        BUILDS[0]
    ));
    scratch.run(&format!("{} -fPIC -shared -o llvm.so", BUILDS[1]));
    assert_eq!(
        scratch.run("rsinst run ./host ./gnu.so ./llvm.so"),
        "4990\n4990\n"
    );
    assert_eq!(scratch.report().visits("omp parallel"), 30);
    scratch.run("rsinst run --thread=none ./host ./gnu.so");
    assert_eq!(scratch.report().visits("omp parallel"), 0);
}

#[test]
fn samples_can_be_kept_to_serial_code() {
    let scratch = scratch_with(&["teams.c"]);
    scratch.run(&format!("{} -o teams", BUILDS[0]));
    let report = teams(&scratch, "rsinst run --omp-serial-only ./teams", BUILDS[0]);
    assert_eq!(report.regions("spin").count(), 0);
}
