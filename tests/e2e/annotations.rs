//! Programs that are marked up for Score-P, EPIK, POMP, TAU or rsinst itself.

use crate::support::{Report, Scratch, text};

const STRICT_C: &str = "-std=c89 -pedantic-errors -Wall -Wextra -Werror -Wno-unknown-pragmas";

fn warnings(report: &Report) -> Vec<&str> {
    let warnings = report.0["measurement"]["warnings"].as_array().unwrap();
    warnings.iter().map(|text| text.as_str().unwrap()).collect()
}

/// Builds one of the sample programs, which must go without a word, and runs it.
fn measure(options: &str, compiler: &str, file: &str, output: &str) -> Report {
    let scratch = Scratch::new();
    scratch.copy(&format!("tests/programs/annotations/{file}"));
    let line = format!(
        "rsinst -strict -functions=none {options} {compiler} {file} -o app 2>&1 && ./app 2>&1"
    );
    assert_eq!(scratch.run(&line), output, "{line}");
    scratch.report()
}

fn measure_text(file: &str, source: &str, command: &str) -> Report {
    let scratch = Scratch::new();
    scratch.write(file, source);
    let line = format!("rsinst -strict -user {command} {file} -o app 2>&1 && ./app 2>&1");
    assert_eq!(scratch.run(&line), "");
    scratch.report()
}

#[test]
fn score_p_macros_give_regions_parameters_metrics_and_pauses() {
    for (compiler, file, line) in [
        ("gcc -Wall -Wextra -Werror", "scorep.c", 29),
        ("clang++ -O2 -x c++ -Wall -Werror", "scorep.c", 29),
        ("gfortran -std=legacy", "scorep.F", 32),
        ("flang-new-19", "scorep.F", 32),
        (
            "gfortran -std=legacy -ffree-form -fdefault-integer-8",
            "scorep.F",
            32,
        ),
    ] {
        let report = measure("-user", compiler, file, "0\n");
        assert_eq!(
            report.path_visits("time step > sized > size=-1 > method=cg"),
            4,
            "{compiler}"
        );
        assert_eq!(
            report.path_visits("time step > sized > size=8 > method=cg"),
            2
        );
        assert_eq!(report.visits("sized"), 6);
        assert_eq!(report.path_visits("round > instance=2 > shared"), 1);
        assert_eq!(report.visits("output"), 1);
        assert_eq!(report.sum("method=cg", "cells"), 60.0);
        assert_eq!(report.0["metrics"]["residual"], 1.5);
        let step = report.regions("time step").next().unwrap();
        assert_eq!([&step["kind"], &step["role"]], ["user", "phase"]);
        assert!(step["file"].as_str().unwrap().ends_with(file));
        assert_eq!(step["line"], line);
        assert_eq!(report.visits("(recording paused)"), 1);
        assert!(matches!(warnings(&report)[..], [only] if only.contains("recording was paused")));
    }
}

#[test]
fn the_other_interfaces_count_exactly() {
    for (compiler, file) in [
        ("gcc -Wall -Werror -Wno-unknown-pragmas", "others.c"),
        ("g++ -O2 -std=c++98 -x c++", "others.c"),
        ("gfortran", "others.F"),
        ("gfortran -ffree-form", "others.F"),
    ] {
        let report = measure("-user", &format!("{compiler} -fopenmp"), file, "1\n");
        assert_eq!(
            report.path_visits("tau phase > tau timer > tau name"),
            3,
            "{compiler}"
        );
        assert_eq!(report.sum("tau name", "tau event"), 6.0);
        assert_eq!(report.0["run"]["settings"]["solver"], "cg");
        assert_eq!(report.visits("Pomp_region"), 3);
        assert_eq!(report.path_visits("marked > epik region"), 3);
        assert_eq!(report.path_visits("own > odd=0"), 2);
        assert_eq!(report.0["metrics"]["user_time"], 15.0);
        assert_eq!(report.visits("(recording paused)"), 3);
        assert_eq!(report.visits("omp parallel"), 2);
        assert_eq!(warnings(&report).len(), 1, "{:?}", warnings(&report));
    }
}

#[test]
fn without_the_option_macros_and_directives_do_nothing() {
    for (compiler, file, output) in [
        (&*format!("gcc {STRICT_C}"), "scorep.c", "0\n"),
        ("gcc -Wall -Werror -Wno-unknown-pragmas", "others.c", "1\n"),
        ("gfortran", "scorep.F", "0\n"),
    ] {
        let report = measure("", compiler, file, output);
        assert_eq!(report.0["regions"].as_array().unwrap().len(), 0, "{file}");
    }
}

#[test]
fn scopes_end_with_exceptions_and_take_strings() {
    let source = r#"
        #include <TAU.h>
        #include <epik_user.h>
        #include <rsinst.h>
        #include <scorep/SCOREP_User.h>
        #include <cstdlib>
        #include <string>
        static void fail(int i) {
            SCOREP_USER_REGION("a", SCOREP_USER_REGION_TYPE_COMMON)
            EPIK_TRACER("b");
            TAU_PROFILE("c" + std::to_string(i % 2), "void (int)", TAU_USER);
            throw i;
        }
        int main() {
            RSINST_SCOPE("all");
            for (int i = 0; i < 4; i++)
                try { fail(i); } catch (int) {}
            std::exit(0);
        }"#;
    let report = measure_text("a.cpp", source, "-functions=none g++ -Wall -Werror");
    assert_eq!(report.path_visits("all > a > b > c1"), 2);
    assert_eq!(warnings(&report), [""; 0]);
}

#[test]
fn unbalanced_annotations_are_repaired_and_reported_once() {
    let source = r#"#include <rsinst.h>
        static void leaves_early(void) { RSINST_BEGIN("early"); }
        static void ends(void) { RSINST_END("across"); }
        int main(void) {
            for (int i = 0; i < 5; i++) {
                leaves_early();
                RSINST_END("never begun");
                RSINST_BEGIN("outer");
                RSINST_BEGIN("inner");
                RSINST_END("outer");
                RSINST_BEGIN("across");
                ends();
            }
            return 0;
        }"#;
    let report = measure_text("a.c", source, "-functions=all gcc");
    for path in ["leaves_early > early", "outer > inner", "across > ends"] {
        assert_eq!(report.path_visits(&format!("main > {path}")), 5, "{path}");
    }
    let expected = [
        "a.c:2: the region `early` begins here and was left open",
        "a.c:3: the region `across` is ended inside a function",
        "a.c:7: the region `never begun` is ended here but was not begun",
        "a.c:9: the region `inner` begins here and was left open",
    ];
    assert_eq!(warnings(&report).len(), expected.len());
    for (warning, start) in warnings(&report).iter().zip(expected) {
        assert!(warning.starts_with(start), "{warning}");
    }
}

#[test]
fn fortran_names_the_line_of_an_imbalance() {
    let source =
        "      program p\n      call tau_stop('a')\nC$POMP INST BEGIN(b)\n      stop\n      end\n";
    let report = measure_text("old.f", source, "gfortran");
    let found = warnings(&report);
    assert!(
        found[0].contains("old.f:2: the region `a` is ended"),
        "{found:?}"
    );
    assert!(
        found[1].contains("old.f:3: the region `b` begins"),
        "{found:?}"
    );
}

#[test]
fn threads_share_regions_and_a_loop_counter_takes_bounded_room() {
    let source = r#"#include <rsinst.h>
        int main(void) {
            #pragma omp parallel for num_threads(4)
            for (int i = 0; i < 200000; i++) {
                RSINST_BEGIN("cell");
                RSINST_END("cell");
            }
            RSINST_BEGIN("loop");
            for (int i = 0; i < 15000; i++)
                RSINST_PARAMETER("i", i);
            RSINST_END("loop");
            return 0;
        }"#;
    let report = measure_text("a.c", source, "gcc -fopenmp");
    assert_eq!(report.path_visits("omp for > cell"), 200_000);
    assert_eq!(report.path_visits("loop > i=9999"), 1);
    assert_eq!(report.path_visits("loop > i=(other)"), 5000);
}

#[test]
fn a_pause_covers_functions_tasks_mpi_and_children() {
    let source = r#"#include <mpi.h>
        #include <rsinst.h>
        #include <sys/wait.h>
        #include <unistd.h>
        static void work(void) {
            int rank;
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
            #pragma omp task
            {}
        }
        int main(void) {
            MPI_Init(0, 0);
            for (int i = 0; i < 4; i++) {
                RSINST_BEGIN("round");
                if (i == 1) RSINST_PAUSE();
                if (i == 2 && fork() == 0) { work(); _exit(0); }
                if (i == 3) RSINST_RESUME();
                work();
                MPI_Barrier(MPI_COMM_WORLD);
                RSINST_END("round");
            }
            wait(0);
            return MPI_Finalize();
        }"#;
    let report = measure_text("a.c", source, "-functions=all mpicc -fopenmp");
    for name in ["round", "work", "MPI_Comm_rank", "MPI_Barrier", "omp task"] {
        assert_eq!(report.visits(name), 2, "{name}");
    }
    assert!(report.0["metrics"]["paused_time"].as_f64().unwrap() > 0.0);
    assert_eq!(warnings(&report).len(), 1, "{:?}", warnings(&report));
}

#[test]
fn the_users_own_header_wins_and_ours_stay_out_of_dependency_files() {
    let scratch = Scratch::new();
    scratch.write("own/TAU.h", "#define OWN 0\n");
    scratch.write(
        "a.c",
        "#include <TAU.h>\n#include <rsinst.h>\nint main(void) { return OWN; }\n",
    );
    let output = scratch
        .attempt("rsinst -user gcc -Iown -MMD -c a.c && rsinst gcc -Iown -MM a.c && cat a.d");
    assert_eq!(
        text(&output.stdout),
        "a.o: a.c own/TAU.h\n".repeat(2),
        "{}",
        text(&output.stderr)
    );
}

#[test]
fn directives_that_have_no_effect_are_named() {
    let scratch = Scratch::new();
    scratch.write("a.c", "void f(void) {\n#pragma pomp inst start(a)\n}\n");
    scratch.write("b.F90", "#define N 1\n!$POMP INST OFF\nend\n");
    let output =
        scratch.run("rsinst -user gcc -c a.c 2>&1 && rsinst -user flang-new-19 -c b.F90 2>&1");
    assert!(output.contains("on line 2 is not understood"), "{output}");
    assert!(
        output.contains("b.F90: its POMP directives are ignored"),
        "{output}"
    );
}
