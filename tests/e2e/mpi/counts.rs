//! Runs the programs of `tests/programs/mpi`, and compares the report with their comments.

use std::collections::BTreeSet;
use std::fs;

use super::expected::{comments, faults, total, wrong_counts};
use super::{MPICH, Mpi, defined_symbols};
use crate::support::{Report, Scratch, repository};

fn has_function(mpi: &Mpi, scratch: &Scratch, name: &str) -> bool {
    scratch.write(
        "probe.c",
        format!("int {name}(void); int main(void) {{ return {name}(); }}"),
    );
    scratch
        .attempt(&mpi.line("$CC probe.c -o probe"))
        .status
        .success()
}

/// Checks one program on every MPI that it applies to; `also` gets its folder and its output.
fn check_with(file: &str, compile: &str, also: impl Fn(&Mpi, &Scratch, &str)) {
    let path = format!("tests/programs/mpi/{file}");
    let source = fs::read_to_string(repository(&path)).unwrap();
    let ranks = comments(&source, "ranks").next().unwrap();
    let (mut wrong, mut runs) = (Vec::new(), 0);
    for mpi in Mpi::all() {
        let scratch = Scratch::new();
        scratch.copy(&path).copy("tests/programs/mpi/check.h");
        if !comments(&source, "needs").all(|name| has_function(&mpi, &scratch, name)) {
            continue;
        }
        scratch.run(&mpi.line(&format!("rsinst -functions=all {compile} {file} -o app")));
        let output = scratch.run(&mpi.line(&format!("RSINST_ADAPT=count $RUN -n {ranks} ./app")));
        let faults = faults(&scratch.report(), &source).into_iter();
        wrong.extend(faults.map(|fault| format!("{}{}: {fault}", mpi.setup, mpi.suffix)));
        also(&mpi, &scratch, &output);
        runs += 1;
    }
    assert!(
        runs > 0 && wrong.is_empty(),
        "{runs} runs\n{}",
        wrong.join("\n")
    );
}

fn check(file: &str, compile: &str) {
    check_with(file, compile, |_, _, _| {});
}

#[test]
fn point_to_point() {
    check_with("point_to_point.c", "$CC", |mpi, scratch, _| {
        // The calls that complete requests keep their bytes when those that start them are filtered.
        let rules =
            "SCOREP_REGION_NAMES_BEGIN\nEXCLUDE MPI_Start MPI_Irecv\nSCOREP_REGION_NAMES_END\n";
        let received = |report: &Report| total(report, &[], "bytes_received");
        let whole = scratch.report();
        scratch.write("starts.filter", rules);
        scratch.run(&mpi.line("RSINST_FILTER=starts.filter $RUN -n 2 ./app"));
        let filtered = scratch.report();
        assert_eq!(filtered.visits("MPI_Start"), 0);
        assert_eq!(received(&filtered), received(&whole));
    });
}

#[test]
fn collectives() {
    check("collectives.c", "$CC");
}

#[test]
fn windows_and_files() {
    check("windows_and_files.c", "$CC");
}

#[test]
fn threads_that_share_request_handles() {
    check("threads.c", "$CC -pthread");
}

#[test]
fn large_counts() {
    check("large_counts.c", "$CC");
}

#[test]
fn partitioned_and_other_requests_of_mpi_4() {
    check("newer_requests.c", "$CC");
}

#[test]
fn a_partition_count_may_be_a_default_integer_in_mpich_4() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/mpi/partitions.f90");
    scratch.run(&MPICH.line("rsinst $FC partitions.f90 -o app; $RUN -n 2 ./app"));
    let source = fs::read_to_string(scratch.path("partitions.f90")).unwrap();
    let wrong = wrong_counts(&scratch.report(), &source);
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn sessions() {
    check("sessions.c", "$CC");
}

#[test]
fn errors_are_those_of_the_plain_program() {
    check_with("errors.c", "$CC", |mpi, scratch, output| {
        let plain = scratch.run(&mpi.line("$CC errors.c -o plain; $RUN -n 1 ./plain"));
        assert_eq!(output, plain);
    });
}

#[test]
fn an_error_handler_may_throw() {
    check("throwing_handler.cpp", "$CXX");
}

#[test]
fn fortran_with_mpif_h() {
    check("bindings.F90", "$FC -fallow-argument-mismatch");
}

#[test]
fn fortran_with_the_mpi_module() {
    check("bindings.F90", "$FC -fallow-argument-mismatch -DMODULE");
}

#[test]
fn fortran_with_mpi_f08() {
    check("bindings.F90", "$FC -DF08");
}

/// Parts of the names that are not wrapped: those that `docs/mpi.md` lists, predefined callbacks,
/// and an extension whose mpi_f08 entry points MPICH 4.0 exports without their `x`.
const EXEMPT: &str = "_wtime _wtick _aint_add _aint_diff _sizeof _f_sync_reg \
    _c2f _f2c _f082 _f2f08 _toint _fromint \
    _null_copy_fn _null_delete_fn _dup_fn _conversion_fn_null _delete_error_";

/// Whether `symbol` is a standard MPI function in C or Fortran that is not exempt.
fn must_be_wrapped(symbol: &str, exports: &BTreeSet<String>) -> bool {
    let has_twin = |twin: String| exports.contains(&twin);
    let is_function = match symbol.split_at_checked(4) {
        // Open MPI's names for its own Fortran layer end in _f and _f08.
        Some(("MPI_", rest)) => {
            rest.contains(char::is_lowercase)
                && !rest.ends_with("_f")
                && !rest.ends_with("_f08")
                && has_twin(format!("P{symbol}"))
        }
        Some(("mpi_", rest)) => {
            rest.ends_with('_')
                && !rest.ends_with("__")
                && (has_twin(format!("p{symbol}")) || has_twin(format!("pmpir_{rest}")))
        }
        _ => false,
    };
    is_function
        && !EXEMPT
            .split(' ')
            .any(|part| symbol.to_lowercase().contains(part))
}

#[test]
fn every_function_that_a_library_exports_is_wrapped() {
    let program = "subroutine old\n use mpi\n call MPI_Init(i)\nend\nuse mpi_f08\ncall old\ncall MPI_Finalize()\nend\n";
    let mut missing = Vec::new();
    for mpi in Mpi::all() {
        let scratch = Scratch::new();
        scratch
            .write("both.f90", program)
            .run(&mpi.line("rsinst $FC both.f90 -o app"));
        let exports = mpi.exports(&scratch, "app");
        let wrapped = defined_symbols(&scratch, "nm -D --defined-only app");
        let needed = Vec::from_iter(
            exports
                .iter()
                .filter(|name| must_be_wrapped(name, &exports)),
        );
        assert!(needed.len() > 1000, "only {} functions", needed.len());
        let absent = needed.into_iter().filter(|name| !wrapped.contains(*name));
        missing.extend(absent.map(|name| format!("{}{}: {name}", mpi.setup, mpi.suffix)));
    }
    assert!(missing.is_empty(), "not wrapped:\n{}", missing.join("\n"));
}
