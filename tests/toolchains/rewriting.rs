//! The rewritten text means what the original does, with the compilers that Debian lacks.

#[path = "../e2e/rewriting/checks.rs"]
mod checks;

use crate::support::Scratch;

const C_COMPILERS: [(&str, &str, &str); 3] = [
    ("gcc16", "gcc -O2", "g++ -O2"),
    ("clang19", "clang -O2", "clang++ -O2"),
    ("icx", "icx -O2", "icpx -O2"),
];

#[test]
fn tail_calls_through_two_files_stay_jumps() {
    for (toolchain, c, cxx) in C_COMPILERS {
        checks::tail_calls_in_c(&Scratch::with(&[toolchain]), c);
        checks::tail_calls_in_cxx(&Scratch::with(&[toolchain]), cxx);
    }
}

#[test]
fn tail_calls_through_two_files_stay_jumps_in_fortran() {
    checks::tail_calls_in_fortran(&Scratch::with(&["gcc16"]), "gfortran -O2");
    checks::tail_calls_in_fortran(&Scratch::with(&["ifx"]), "ifx -O2");
}

#[test]
fn recursive_functions_keep_their_frames() {
    for (toolchain, c, _) in C_COMPILERS {
        checks::recursion_keeps_its_frames(&Scratch::with(&[toolchain]), c);
    }
}

#[test]
fn cxx_links_without_its_library() {
    for (toolchain, _, cxx) in C_COMPILERS {
        checks::cxx_links_without_its_library(&Scratch::with(&[toolchain]), cxx, "gcc");
    }
}

#[test]
fn untied_tasks_can_poll() {
    checks::untied_tasks_can_poll(&Scratch::with(&["clang19"]), "clang -O1 -fopenmp");
}

#[test]
fn begin_metadirective_costs_no_probe() {
    let scratch = Scratch::with(&["gcc16"]);
    checks::copy(&scratch, "begin_metadirective.f90");
    let line = "rsinst -strict gfortran -fopenmp begin_metadirective.f90 && ./a.out";
    assert_eq!(scratch.run(line), "10\n");
    assert_eq!(scratch.report().path_visits("maybe > omp barrier"), 1);
}

#[test]
fn loops_survive_in_fortrans_bitcode() {
    let scratch = Scratch::with(&["ifx"]);
    scratch.write(
        "a.f90",
        "real a(9)\na = 1\nprint '(i0)', int(sum(a))\nend\n",
    );
    let build = "rsinst ifx -ipo -c a.f90 && rsinst ifx -ipo a.o && ./a.out";
    assert_eq!(scratch.run(build), "9\n");
    let json: serde_json::Value =
        serde_json::from_str(&scratch.run("rsinst regions --json a.out")).unwrap();
    assert_eq!(json["loops"][0]["line"], 2);
}
