//! How command lines are read and passed on: orders of search, source forms, unknown compilers.

mod jobs;
mod namesakes;
mod unknown;

use namesakes::{Fortran, GFORTRAN};

use crate::support::Scratch;

#[test]
fn gfortran_finds_the_same_files() {
    GFORTRAN.finds_the_same_files(&Scratch::new());
}

#[test]
fn flang_finds_the_same_files() {
    let flang = Fortran {
        command: "flang-new-19",
        unsearched: ["src path", "path", "path"],
        ..GFORTRAN
    };
    flang.finds_the_same_files(&Scratch::new());
}

#[test]
fn a_namesake_beside_the_source_or_in_the_output_folder_changes_nothing() {
    for compiler in ["gfortran", "flang-new-19"] {
        let scratch = Scratch::new();
        scratch.copy("tests/programs/unchanged/search_order.sh");
        let verdicts = scratch.run(&format!("bash search_order.sh {compiler}"));
        assert_eq!(verdicts, "same\n".repeat(3), "{compiler}");
    }
}

#[test]
fn flang_obeys_a_change_of_form_and_the_directives_of_an_included_file() {
    let scratch = Scratch::new();
    scratch
        .write("src/lib/size.h", "#define SIZE 3\n")
        .write("src/lib/part.inc", "#include \"size.h\"\n      n = SIZE\n")
        // Right after the directive, Flang 19 still takes a `c` in column 1 for a comment.
        .write("src/loose.inc", "!dir$ free\n call step\n")
        .write(
            "src/a.f",
            "      include 'loose.inc'\ncall step\n      end\n\
             !dir$ free\nsubroutine step\ncall sized\nend\n",
        )
        .write(
            "src/b.f90",
            "subroutine sized\ninclude 'lib/part.inc'\nprint *, n\nend\n",
        );
    let printed = scratch.run("rsinst -strict -functions=all flang-new-19 src/*.f* && ./a.out");
    assert_eq!(printed.trim(), "3");
    assert_eq!(scratch.report().path_visits("main > step > sized"), 1);
}

#[test]
fn openmp_simd_alone_makes_gfortran_read_conditional_lines() {
    let scratch = Scratch::new();
    scratch.write(
        "a.f90",
        "call f\ncall g\nend\nsubroutine f\n!$ return\nend\nsubroutine g\nend\n",
    );
    scratch.run("rsinst -strict -functions=all gfortran -fopenmp-simd a.f90 && ./a.out");
    assert_eq!(scratch.report().path_visits("main > g"), 1);
}

#[test]
fn a_program_that_prints_its_flags_prints_those_of_the_plain_build() {
    let scratch = Scratch::new();
    scratch.write("flags.inc", "print *, COMPILER_&\n&OPTIONS ( )\n");
    for source in [
        "use iso_fortran_env\ninclude 'flags.inc'\nend\n",
        "use iso_fortran_env, only: flags => compiler_options\nprint *, flags()\nend\n",
    ] {
        scratch.write("a.f90", source);
        let run = |wrapper: &str| {
            scratch.run(&format!(
                "{wrapper} gfortran -O1 -c a.f90 && {wrapper} gfortran a.o && ./a.out"
            ))
        };
        assert_eq!(run("rsinst"), run(""));
    }
    scratch.write(
        "a.f90",
        "compiler_options = 1 ! no compiler_options()\nend\n",
    );
    scratch.run("rsinst -strict gfortran -c a.f90");
}
