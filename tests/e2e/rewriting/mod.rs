//! The rewritten text means what the original does: its directives, stacks, links and coverage.

mod checks;
mod loops;

use crate::support::{Scratch, text};

#[test]
fn tail_calls_through_two_files_stay_jumps_in_c() {
    for compiler in ["gcc -O2", "clang -O2"] {
        checks::tail_calls_in_c(&Scratch::new(), compiler);
    }
}

#[test]
fn tail_calls_through_two_files_stay_jumps_in_cxx() {
    for compiler in ["g++ -O2", "clang++ -O2"] {
        checks::tail_calls_in_cxx(&Scratch::new(), compiler);
    }
}

#[test]
fn tail_calls_through_two_files_stay_jumps_in_fortran() {
    checks::tail_calls_in_fortran(&Scratch::new(), "gfortran -O2");
}

#[test]
fn recursive_functions_keep_their_frames() {
    for compiler in ["gcc -O0", "gcc -O2", "clang -O2"] {
        checks::recursion_keeps_its_frames(&Scratch::new(), compiler);
    }
}

#[test]
fn a_recursion_through_two_files_fits_the_stack() {
    let report =
        checks::runs_alike_in_halves(&Scratch::new(), "", "gcc -O2", "recursion_two_files.c");
    assert_eq!(report.visits("down"), 28_000);
}

#[test]
fn cxx_links_without_its_library() {
    for (cxx, c) in [
        ("g++ -O2", "gfortran"),
        ("clang++ -O0", "gcc"),
        ("clang++ -O2 -flto", "clang -flto"),
    ] {
        checks::cxx_links_without_its_library(&Scratch::new(), cxx, c);
    }
}

#[test]
fn untied_tasks_can_poll() {
    checks::untied_tasks_can_poll(&Scratch::new(), "clang -O1 -fopenmp");
}

#[test]
fn coverage_figures_are_those_of_the_plain_build() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "volatile int s;\nvoid f(int n) { for (int i = 0; i < n; i++) s += i; }\nint main(void) { f(3); }\n",
    );
    for (compiler, gcov) in [
        ("gcc --coverage", "gcov"),
        ("gcc -fprofile-arcs -ftest-coverage", "gcov"),
        ("clang --coverage", "llvm-cov gcov"),
    ] {
        let figures = |wrapper: &str| {
            scratch.run(&format!(
                "rm -f *.gc*; {wrapper} {compiler} -c a.c && {wrapper} {compiler} a.o && ./a.out \
                 && {gcov} -b a.o 2>&1 && cat *.gcov"
            ))
        };
        assert_eq!(figures(""), figures("rsinst"));
        let reason = "would count the probes' lines and branches";
        assert!(scratch.run("rsinst regions a.o").contains(reason));
        let strict = scratch.attempt(&format!("rsinst -strict {compiler} -c a.c"));
        assert!(!strict.status.success() && text(&strict.stderr).contains(reason));
    }
}

#[test]
fn counts_that_guide_the_optimiser_fit_builds_with_and_without_rsinst() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "volatile int s;\nint main(void) { for (int i = 0; i < 9; i++) s += i; }\n",
    );
    for (count, apply) in [
        ("-fprofile-generate", "-fprofile-use"),
        ("-fprofile-arcs", "-fbranch-probabilities"),
    ] {
        for (first, second) in [("rsinst", ""), ("", "rsinst")] {
            scratch.run(&format!(
                "rm -f *.gcda; {first} gcc -O2 {count} a.c -o a && ./a \
                 && {second} gcc -O2 -Werror=missing-profile -fopt-info {apply} a.c -o a"
            ));
        }
    }
}

/// Builds a program with a compiler whose banner is that of an untested one, and returns its text.
fn with_untested_compiler(scratch: &Scratch, compiler: &str, file: &str) -> String {
    scratch.copy(&format!("tests/programs/rewriting/{file}"));
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = --version ] && exec echo 'Acme {compiler} version 19.1'\nexec {compiler} \"$@\"\n"
    );
    scratch.write(format!("bin/{compiler}"), script);
    let plain = scratch.run(&format!("{compiler} -fopenmp {file} && ./a.out"));
    let build = format!(
        "chmod +x bin/*; TMPDIR=$PWD rsinst -strict -keep -functions=all bin/{compiler} -fopenmp {file}"
    );
    assert_eq!(scratch.run(&format!("{build} && ./a.out")), plain);
    scratch.run("cat rsinst-kept-*/*")
}

#[test]
fn an_untested_compiler_gets_its_directives_unchanged_and_true_counts() {
    for (compiler, file, sentinel, combined) in [
        (
            "clang",
            "insertions.c",
            "#pragma omp",
            "omp parallel for (whole)",
        ),
        (
            "gfortran",
            "insertions.f90",
            "!$omp",
            "omp parallel do (whole)",
        ),
    ] {
        let scratch = Scratch::new();
        let rewritten = with_untested_compiler(&scratch, compiler, file);
        let directives = |text: &str| {
            Vec::from_iter(
                text.lines()
                    .map(str::trim)
                    .filter(|line| line.starts_with(sentinel))
                    .map(String::from),
            )
        };
        assert_eq!(
            directives(&rewritten),
            directives(&scratch.run(&format!("cat {file}")))
        );
        let report = scratch.report();
        let visits = [
            "omp parallel",
            "omp single",
            combined,
            "omp parallel (whole)",
            "add",
        ]
        .map(|name| report.visits(name));
        assert_eq!(visits, [4, 2, 1, 1, 21], "{compiler}");
        assert!(
            scratch
                .run("rsinst regions a.out")
                .contains("timed as a whole")
        );
    }
}
