//! Filters at build time and at run time.

use rsinst_filter::{Filter, Subject};

use crate::support::{Scratch, repository, text};

const PROGRAM: &str = r#"
#include <rsinst.h>
static void leaf(void) {}
static void middle(void) { RSINST_BEGIN("mark"); RSINST_PARAMETER("n", 1); leaf(); RSINST_END("mark"); }
int main(void) { for (int i = 0; i < 3; i++) middle(); return 7; }"#;

fn excluding(patterns: &str) -> String {
    format!("SCOREP_REGION_NAMES_BEGIN\nEXCLUDE {patterns}\nSCOREP_REGION_NAMES_END\n")
}

fn built() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.c", PROGRAM);
    scratch.run("rsinst -user -functions=all gcc a.c -o app");
    scratch
}

/// Runs the program, which keeps its status, and returns its standard error.
fn run_with(scratch: &Scratch, variables: &str) -> String {
    let output = scratch.attempt(&format!("{variables} ./app"));
    assert_eq!(output.status.code(), Some(7));
    text(&output.stderr)
}

#[test]
fn a_run_leaves_out_regions_and_the_report_says_so() {
    let scratch = built();
    scratch.write("rules", excluding("middle mark typo"));
    for variables in [
        "SCOREP_FILTERING_FILE=rules TAU_SELECT_FILE=absent",
        "TAU_SELECT_FILE=rules",
        "RSINST_FILTER=rules SCOREP_FILTERING_FILE=absent",
    ] {
        assert_eq!(run_with(&scratch, variables), "");
        let report = scratch.report();
        assert_eq!(report.path_visits("main > leaf"), 3);
        assert_eq!(report.0["regions"].as_array().unwrap().len(), 2);
    }
    let page = scratch.run("rsinst report").replace('\n', " ");
    assert!(
        page.contains("Excluded by the filter") && page.contains("middle"),
        "{page}"
    );
    assert!(
        page.contains("rules:2: typo") && !page.contains("rules:2: mark"),
        "{page}"
    );
}

#[test]
fn a_bad_filter_or_a_wish_for_a_trace_costs_one_warning() {
    let scratch = built();
    scratch.write("damaged", excluding("leaf") + "leaf\n");
    scratch.write("utf16", b"\xff\xfeS\0C\0");
    scratch.write("huge", " ".repeat(5 << 20));
    for (variables, cause) in [
        ("RSINST_FILTER=absent", "no such file"),
        ("RSINST_FILTER=.", "folder"),
        (
            "RSINST_FILTER=damaged",
            "damaged:4: `leaf` stands outside a block",
        ),
        ("RSINST_FILTER=utf16", "UTF-8"),
        ("RSINST_FILTER=huge", "4 MiB"),
        ("RSINST_TRACE=maybe", "neither 1 nor 0"),
        ("SCOREP_ENABLE_TRACING=2", "neither 1 nor 0"),
        ("RSINST_TRACE_LIMIT=much", "not a size"),
        ("RSINST_TRACING=1", "did you mean RSINST_TRACE?"),
        ("RSINST_TRACE_LIMT=1G", "did you mean RSINST_TRACE_LIMIT?"),
        ("RSINST_EVENT=none RSINST_MODE=1", "RSINST_EVENT is not a"),
    ] {
        let warning = run_with(&scratch, variables);
        assert!(
            warning.contains(cause) && warning.lines().count() == 1,
            "{warning}"
        );
        assert_eq!(
            scratch.report().path_visits("middle > mark > n=1 > leaf"),
            3
        );
    }
    assert_eq!(
        run_with(&scratch, "RSINST_TRACE=0 SCOREP_ENABLE_TRACING=true"),
        ""
    );
}

#[test]
fn a_build_gives_excluded_functions_no_probe() {
    let scratch = Scratch::new();
    scratch.write("a.c", PROGRAM);
    scratch.write("scorep", excluding("middle"));
    scratch.write(
        "tau",
        "BEGIN_EXCLUDE_LIST\nvoid middle(void) C\nEND_EXCLUDE_LIST\n",
    );
    for option in ["-filter=scorep", "-optTauSelectFile=tau"] {
        assert_eq!(
            scratch.run(&format!(
                "rsinst -functions=all {option} gcc a.c -o app 2>&1"
            )),
            ""
        );
        run_with(&scratch, "");
        assert_eq!(scratch.report().path_visits("main > leaf"), 3);
    }
    scratch.write("scorep", excluding("middle typo"));
    assert_eq!(
        scratch.run(
            "rsinst -filter=scorep gcc -c a.c 2>&1 && rsinst -filter=scorep gcc a.o -o app 2>&1"
        ),
        "rsinst: note: scorep:2: `typo` matches no function of app\n"
    );
}

#[test]
fn a_bad_filter_stops_a_build() {
    let scratch = Scratch::new();
    scratch
        .write("a.c", PROGRAM)
        .write("rules", "SCOREP_REGION_NAMES_BEGIN\nleaf\n");
    for (file, cause) in [
        ("rules", "rules:2: `leaf` belongs to no rule"),
        ("absent", "absent: No such file"),
    ] {
        let output = scratch.attempt(&format!("rsinst -filter={file} gcc -c a.c"));
        assert!(!output.status.success() && !scratch.path("a.o").exists());
        assert!(
            text(&output.stderr).contains(cause),
            "{}",
            text(&output.stderr)
        );
    }
}

#[test]
fn fortran_is_filtered_by_its_linker_names() {
    let scratch = Scratch::new();
    let source = "module Grid\ncontains\nsubroutine Fill()\ncall inner()\nend subroutine\nend module\n\
                  subroutine inner()\ncall leaf()\nend\nsubroutine leaf()\nend\n\
                  program p\nuse grid\ncall fill()\nend\n";
    scratch
        .write("a.f90", source)
        .write("rules", excluding("inner_ MANGLED __grid_MOD_fill"));
    for (option, variable) in [("-filter=rules", ""), ("", "RSINST_FILTER=rules")] {
        scratch.run(&format!(
            "rsinst -functions=all {option} gfortran a.f90 -o app && {variable} ./app"
        ));
        assert_eq!(scratch.report().path_visits("p > leaf"), 1);
    }
}

#[test]
fn an_excluded_mpi_call_leaves_the_others_their_bytes() {
    let source = r#"#include <mpi.h>
        int main(int argc, char **argv) {
            int rank, in[4], out[4] = {0};
            MPI_Request request;
            MPI_Init(&argc, &argv);
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
            MPI_Irecv(in, 4, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
            MPI_Send(out, 3, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
            if (rank == 1) MPI_Comm_size(MPI_COMM_WORLD, &rank);
            return MPI_Finalize();
        }"#;
    let scratch = Scratch::new();
    scratch.write("a.c", source).write(
        "rules",
        excluding("* MPI_Irecv MPI_Init MPI_Comm_size MPI_Bcast"),
    );
    scratch.run("rsinst mpicc a.c -o app && RSINST_FILTER=rules mpirun -n 2 ./app");
    let report = scratch.report();
    assert_eq!(
        ["main", "MPI_Irecv", "MPI_Init", "MPI_Send"].map(|name| report.visits(name)),
        [0, 0, 0, 2]
    );
    assert_eq!(report.sum("MPI_Wait", "bytes_received"), 24.0);
    assert_eq!(
        report.0["measurement"]["unmatched_patterns"],
        serde_json::json!(["rules:2: MPI_Bcast"])
    );
    assert_eq!(report.0["complete"], true);
}

#[test]
fn the_files_of_other_tools_mean_what_they_do_there() {
    let data = repository("../shared/data");
    if !data.exists() {
        return eprintln!("skipped: {} is absent", data.display());
    }
    let scorep = [
        ("main", "/filtering/filter_test.c", false),
        ("filter_not1", "/filtering/filter_test.c", false),
        ("filtered1", "/filtering/filter_test.c", true),
        ("filtered2", "/filtering/filtered_file.c", true),
        ("filter_not2", "/filtering/not_filtered.c", false),
    ];
    let template = "compute_interchange(T**, T**, T**, int, int, int)";
    for (path, functions) in [
        ("filters/scorep-filter.cfg", &scorep[..]),
        ("filters/scorep-filter-crlf.cfg", &scorep),
        (
            "filters/scorep-filter_f.cfg",
            &[
                ("foo", "/a.f90", true),
                ("baz", "/a.f90", true),
                ("p", "/a.f90", false),
            ],
        ),
        (
            "filters/npb-bt.filt",
            &[("binvcrhs", "/a.f", true), ("x_solve", "/a.f", false)],
        ),
        (
            "filters/generated-initial_scorep.filter",
            &[("stream_open", "/a.c", true), ("main", "/a.c", false)],
        ),
        (
            "tau-select/exclude-list.tau",
            &[
                ("quicksort(int*, int, int)", "/a.cpp", true),
                ("main", "/a.c", false),
            ],
        ),
        (
            "tau-select/four-lists.tau",
            &[
                (template, "/matmult_t.cpp", false),
                (
                    "initialize(double**, int, int)",
                    "/matmult_initialize_d.cpp",
                    false,
                ),
                (
                    "initialize(int**, int, int)",
                    "/matmult_initialize_i.cpp",
                    true,
                ),
                ("main(int, char**)", "/matmult_t.cpp", true),
            ],
        ),
        (
            "tau-select/loops-f90.tau",
            &[("foo", "/loop_test.f90", false)],
        ),
        ("tau-select/phases.tau", &[("foo", "/foo.c", false)]),
    ] {
        let filter = Filter::read(&data.join(path)).unwrap();
        for &(name, file, is_excluded) in functions {
            let function = Subject {
                name,
                short_name: name,
                file,
                ..Subject::default()
            };
            assert_eq!(filter.excludes(function), is_excluded, "{path}: {name}");
        }
    }
}
