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
    assert_eq!(scratch.run(line), "4990\n", "{build}");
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

/// The names on the call path with the most time in a function, from the top.
fn path_to<'a>(report: &'a Report, function: &str) -> Vec<&'a str> {
    let paths = report.0["call_paths"].as_array().unwrap();
    let name = |path: &serde_json::Value| {
        let region = &report.0["regions"][path["region"].as_u64().unwrap() as usize];
        region["short_name"].as_str().unwrap()
    };
    let time = |path: &&serde_json::Value| (path["time_inclusive"].as_f64().unwrap() * 1e9) as u64;
    let last = paths
        .iter()
        .filter(|path| name(path) == function)
        .max_by_key(time);
    let upwards =
        std::iter::successors(last, |path| Some(&paths[path["parent"].as_u64()? as usize]));
    let mut names = Vec::from_iter(upwards.map(name));
    names.reverse();
    names
}

#[test]
fn constructs_are_counted_and_a_workers_samples_hang_under_the_opener() {
    for build in BUILDS {
        let scratch = scratch_with(&["teams.c"]);
        scratch.run(&format!("{build} -o teams"));
        let report = teams(&scratch, "rsinst run ./teams", build);
        assert_eq!(report.visits("omp barrier"), 10, "{build}");
        let mut path = path_to(&report, "spin");
        path.retain(|name| ["main", "synchronise", "omp parallel", "spin"].contains(name));
        path.truncate(3);
        assert_eq!(path, ["main", "synchronise", "omp parallel"], "{build}");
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
