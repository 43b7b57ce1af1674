//! The mark-up and the options that programs bring from other tools. `annotations` has the common ones.

mod nvtx;
mod options;

use std::fmt::Write;

use crate::snapshots::assert_snapshot;
use crate::support::{Report, Scratch};

fn with_program(file: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(&format!("tests/programs/annotations/{file}"));
    scratch
}

/// The call paths of the user's regions, with their visits and these metrics, and then the warnings.
fn outline(report: &Report, metrics: &[&str]) -> String {
    let list = |key: &str| report.0[key].as_array().unwrap();
    let (mut names, mut lines) = (Vec::<String>::new(), Vec::new());
    for path in list("call_paths") {
        let region = &list("regions")[path["region"].as_u64().unwrap() as usize];
        let mut name = path["parent"]
            .as_u64()
            .map_or_else(String::new, |parent| names[parent as usize].clone());
        if region["kind"] == "user" {
            write!(name, " > {}", region["name"].as_str().unwrap()).unwrap();
            let mut line = format!("{}: {}", &name[3..], path["visits"]);
            for metric in metrics {
                if let Some(value) = path[metric].as_f64().filter(|&value| value != 0.0) {
                    write!(line, ", {metric} {value}").unwrap();
                }
            }
            lines.push(line + "\n");
        }
        names.push(name);
    }
    lines.sort();
    let warnings = report.0["measurement"]["warnings"].as_array().unwrap();
    let warnings = warnings.iter().map(|text| text.as_str().unwrap());
    String::from_iter(
        lines
            .into_iter()
            .chain(warnings.map(|text| format!("! {text}\n"))),
    )
}

/// Builds a program, which must go without a word, and runs it.
#[track_caller]
fn measure(command: &str, file: &str) -> Report {
    let scratch = with_program(file);
    let line = format!("rsinst -strict {command} {file} -o app 2>&1 && ./app 2>&1");
    assert_eq!(scratch.run(&line), "", "{line}");
    scratch.report()
}

const STRICT: &str = "-pedantic-errors -Wall -Wextra -Werror";

#[test]
fn calipers_marks_are_regions() {
    for (name, compiler) in [("c", "gcc -std=c99"), ("cpp", "clang++ -O2 -x c++")] {
        let report = measure(&format!("-user {compiler} {STRICT}"), "caliper.c");
        let text = outline(&report, &["iterations"]);
        assert_snapshot(&format!("markup-caliper-{name}"), &text);
        assert_eq!(report.0["run"]["settings"]["cells"], "64");
    }
}

#[test]
fn a_program_that_looks_for_headers_finds_them_only_with_the_option() {
    let scratch = Scratch::new();
    let headers = [
        "caliper/cali.h",
        "Profile/Profiler.h",
        "scorep/SCOREP_User_Types.h",
    ];
    let probes = headers.map(|name| format!("#if __has_include(<{name}>)\nfound\n#endif\n"));
    scratch.write("a.c", probes.concat());
    let found = |options| scratch.run(&format!("rsinst {options} gcc -E -P a.c | xargs"));
    assert_eq!([found(""), found("-user")], ["\n", "found found found\n"]);
}

#[test]
fn taus_rarer_macros_and_subroutines_record_or_are_accepted() {
    let report = measure(&format!("-user g++ -std=c++98 {STRICT}"), "tau.cpp");
    assert_snapshot("markup-tau-cpp", &outline(&report, &["size"]));
    assert_eq!(report.0["run"]["settings"]["cells"], "64");
    let report = measure("gfortran", "tau.f90");
    assert_snapshot("markup-tau-fortran", &outline(&report, &[]));
}

#[test]
fn without_a_measurement_calipers_and_taus_macros_do_nothing() {
    for file in ["caliper.c", "tau.cpp"] {
        let build = format!("-user -mode=none g++ {STRICT} -Wno-empty-body -x c++");
        let line = format!("rsinst {build} {file} -o app 2>&1 && ./app 2>&1 && ls");
        assert_eq!(with_program(file).run(&line), format!("app\n{file}\n"));
    }
}

#[test]
fn score_ps_functions_record() {
    for (name, compiler) in [("c", "-user clang"), ("cpp", "-user g++ -x c++")] {
        let report = measure(&format!("{compiler} {STRICT}"), "scorep_functions.c");
        let text = outline(&report, &["cells"]);
        assert_snapshot(&format!("markup-scorep-{name}"), &text);
    }
}

#[test]
fn mpi_pcontrol_pauses_and_resumes() {
    let counts = |scratch: &Scratch, line: &str| {
        scratch.run(&format!("rm -rf *.rsinst; {line}"));
        let report = scratch.report();
        assert_eq!(report.0["complete"], true, "{line}");
        ["MPI_Barrier", "MPI_Pcontrol", "MPI_Finalize"].map(|name| report.visits(name))
    };
    let scratch = with_program("pcontrol.c");
    scratch.copy("tests/programs/annotations/pcontrol.f90");
    scratch.write(
        "filter",
        "BEGIN_EXCLUDE_LIST\nMPI_Pcontrol\nEND_EXCLUDE_LIST\n",
    );
    for line in [
        "rsinst mpif90.mpich pcontrol.f90 && mpirun.mpich -n 2 ./a.out",
        "mpicc.mpich pcontrol.c && mpirun.mpich -n 2 rsinst run ./a.out",
        "rsinst mpicc.mpich pcontrol.c && RSINST_TRACE=1 mpirun.mpich -n 2 ./a.out",
    ] {
        assert_eq!(counts(&scratch, line), [6, 6, 2], "{line}");
    }
    assert_snapshot("markup-pcontrol", &outline(&scratch.report(), &[]));
    let filtered = "RSINST_FILTER=filter mpirun.mpich -n 2 ./a.out";
    assert_eq!(counts(&scratch, filtered), [12, 0, 2]);
}
