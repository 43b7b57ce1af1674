//! Build lines that were written for `scorep`, and TAU's select files.

use crate::snapshots::{assert_snapshot, transcript};
use crate::support::Scratch;

const PROGRAM: &str = r#"#include <mpi.h>
#include <scorep/SCOREP_User.h>
__attribute__((noinline)) void helper(void) { __asm__(""); }
int main(void) {
    MPI_Init(0, 0);
    SCOREP_USER_REGION_BY_NAME_BEGIN("marked", SCOREP_USER_REGION_TYPE_COMMON)
    #pragma omp parallel
    {
        #pragma omp critical
        helper();
    }
    SCOREP_USER_REGION_BY_NAME_END("marked")
    return MPI_Finalize();
}"#;

#[test]
fn scoreps_options_choose_what_is_measured() {
    let scratch = Scratch::new();
    let filter = "SCOREP_REGION_NAMES_BEGIN EXCLUDE helper SCOREP_REGION_NAMES_END";
    scratch.write("a.c", PROGRAM).write("filter", filter);
    let names = [
        "main",
        "helper",
        "marked",
        "omp parallel",
        "omp critical",
        "MPI_Init",
    ];
    for (options, visits) in [
        (
            "--compiler --mpp=mpi --thread=omp:opari2 --nomemory --nocuda",
            [1, 2, 0, 2, 2, 1],
        ),
        (
            "--nocompiler --user --opari=--disable=omp:critical",
            [0, 0, 1, 2, 0, 1],
        ),
        (
            "--instrument-filter=filter --mpp=none --thread=none",
            [1, 0, 0, 0, 0, 0],
        ),
    ] {
        let line = format!("rsinst {options} mpicc.mpich -fopenmp a.c 2>&1 && ./a.out 2>&1");
        assert_eq!(scratch.run(&line), "", "{line}");
        let report = scratch.report();
        assert_eq!(names.map(|name| report.visits(name)), visits, "{line}");
    }
}

#[test]
fn what_has_no_effect_gets_a_note_and_a_slip_an_error() {
    let scratch = Scratch::new();
    scratch.write("a.c", "int f(void) { return 0; }\n").write(
        "select.tau",
        "BEGIN_LOOPS_LIST\na.c:1\na.c:*\nEND_LOOPS_LIST\nBEGIN_INSTRUMENT_SECTION\nloops routine=\"#\"\nEND_INSTRUMENT_SECTION\n",
    );
    let lines = [
        "--thread=pthread --io=posix --memory --opencl --nopomp --static --opari=--omp-tpd",
        "--noopencl --nokokkos --nohip --noopenacc --verbose=0",
        "-optTauSelectFile=select.tau",
        "--thread=fibers",
        "--mpp=upc",
        "--instrument-filter=",
        "--instrument-filter=absent",
        "--hip",
    ];
    let lines = lines.map(|options| format!("rsinst {options} gcc -c a.c"));
    assert_snapshot("markup-options", &transcript(&scratch, lines));
}

#[test]
fn taus_variable_names_a_select_file() {
    let scratch = Scratch::new();
    scratch.write("a.c", PROGRAM).write(
        "select.tau",
        "BEGIN_LOOPS_LIST\r\na.c:1\r\nEND_LOOPS_LIST\r\nBEGIN_EXCLUDE_LIST\r\nvoid helper(void)\r\nEND_EXCLUDE_LIST\r\n",
    );
    let line = "rsinst mpicc.mpich a.c && TAU_SELECT_FILE=select.tau ./a.out 2>&1";
    assert_eq!(scratch.run(line), "");
    let report = scratch.report();
    assert_eq!([report.visits("main"), report.visits("helper")], [1, 0]);
}
