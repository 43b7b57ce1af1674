//! Fortran under the flags that change how it is read, across files, and with Flang.

use crate::support::{Scratch, text};

const STRICT: &str = "rsinst -strict -functions=all";

/// Builds a program plainly and with probes, and checks that both print the same.
#[track_caller]
fn compare(scratch: &Scratch, build: &str) {
    let plain = scratch.run(&format!("{build} -o plain && ./plain"));
    let measured = scratch.run(&format!("{STRICT} {build} -o app && ./app"));
    assert_eq!(measured, plain, "{build}");
}

#[test]
fn flags_decide_which_columns_and_lines_are_code() {
    let source = [
        "      CALL STEP",
        "D     CALL STEP",
        "      END",
        "      SUBROUTINE STEP",
        &format!("{:72}+ 1", "      N = 1"),
        &format!("{:72}; RETURN", "      PRINT *, N"),
        "      CALL LATE",
        "      END",
        "      SUBROUTINE LATE",
        "      END",
    ];
    for (flags, steps, late) in [
        ("-fd-lines-as-comments", 1, 1),
        ("-fd-lines-as-code -fsecond-underscore", 2, 2),
        ("-fd-lines-as-comments -ffixed-line-length-132", 1, 0),
        ("-fd-lines-as-code -ffixed-line-length-none -cpp", 2, 0),
        ("-fd-lines-as-code -fno-underscoring -fno-automatic", 2, 2),
    ] {
        let scratch = Scratch::new();
        scratch.write("a.f", source.join("\n"));
        compare(&scratch, &format!("gfortran {flags} a.f"));
        let report = scratch.report();
        let visits = (report.visits("step"), report.path_visits("step > late"));
        assert_eq!(visits, (steps, late), "{flags}");
    }
}

#[test]
fn a_run_time_error_names_the_original_file_and_line() {
    let scratch = Scratch::new();
    let folder = "my \"src\"";
    scratch.write(
        format!("{folder}/a.f90"),
        "call f(3)\nend\nsubroutine f(n)\ninteger a(2)\nif (n < 0) return; a(n) = 1\nend\n",
    );
    let message = |wrapper: &str| {
        scratch.run(&format!(
            "{wrapper} gfortran -fcheck=bounds '{folder}/a.f90'"
        ));
        let errors = text(&scratch.attempt("./a.out").stderr);
        errors.lines().next().unwrap().to_owned()
    };
    assert_eq!(message(""), format!("At line 5 of file {folder}/a.f90"));
    assert_eq!(message(STRICT), message(""));
}

#[test]
fn a_submodule_may_hold_a_procedure_that_another_file_makes_pure() {
    for compiler in ["gfortran", "flang-new-19"] {
        let scratch = Scratch::new();
        scratch
            .write(
                "m.f90",
                "module m\ninterface\npure module subroutine bump(n)\ninteger, intent(inout) :: n\n\
                 end subroutine\nend interface\nend module\n",
            )
            .write(
                "s.f90",
                "submodule (m) s\ncontains\nmodule procedure bump\nn = n + 1\nend procedure\nend\n",
            )
            .write(
                "a.f90",
                "use m\nn = 0\ncall bump(n); call bump(n)\nprint *, n\nend\n",
            );
        compare(&scratch, &format!("{compiler} -O2 m.f90 s.f90 a.f90"));
        assert_eq!(scratch.report().path_visits("main > bump"), 2);
    }
}

#[test]
fn flang_counts_as_gfortran_does() {
    for (case, flags, path, visits) in [
        ("entry_alternate_return.f", "", "main > addto", 3),
        ("entry_among_declarations.f90", "", "doubled > note", 2),
        ("return_forms.f90", "", "main > guard", 4),
        ("omp_shared_do_label.f", "-fopenmp", "omp do > kell", 22),
        (
            "omp_shared_do_label.f",
            "-fopenmp -cpp",
            "omp do > kell",
            22,
        ),
        ("omp_optional_end.f90", "-fopenmp -cpp", "omp do > load", 20),
    ] {
        let scratch = Scratch::new();
        scratch.copy(&format!("tests/programs/cases/{case}"));
        // Debian has room for one libomp, and puts it where only the clang of its version looks.
        let libraries = "-L$(clang -print-resource-dir)/../..";
        compare(
            &scratch,
            &format!("flang-new-19 {flags} {case} {libraries}"),
        );
        assert_eq!(scratch.report().path_visits(path), visits, "{case}");
    }
}

#[test]
fn the_preprocessor_finds_the_compilers_own_header() {
    let scratch = Scratch::new();
    scratch.write(
        "a.F",
        "#include \"omp_lib.h\"\n      PRINT *, OMP_GET_MAX_THREADS()\n      END\n",
    );
    compare(&scratch, "gfortran -fopenmp a.F");
    assert_eq!(scratch.report().visits("main"), 1);
}
