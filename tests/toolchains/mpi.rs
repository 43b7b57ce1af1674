//! MPI's counts and bytes with each library, in programs that rsinst links and under `rsinst run`.

use std::fs;

use crate::support::{Scratch, repository};

#[path = "../e2e/mpi/expected.rs"]
mod expected;

use expected::{comments, faults};

/// Builds a file below `tests/programs` plainly and with rsinst. Measured in either way, it must
/// print what the plain program does, and give the figures in its comments.
fn check(toolchains: &[&str], build: &str, file: &str) -> String {
    check_with(toolchains, build, file, str::to_owned)
}

/// As `check`, with each line of the comments as `adapt` gives it.
fn check_with(toolchains: &[&str], build: &str, file: &str, adapt: fn(&str) -> String) -> String {
    let path = format!("tests/programs/{file}");
    let source = fs::read_to_string(repository(&path)).unwrap();
    let source = Vec::from_iter(source.lines().map(adapt)).join("\n");
    let ranks = comments(&source, "ranks").next().unwrap();
    let build = format!("{build} {}", file.rsplit('/').next().unwrap());
    let scratch = Scratch::with(toolchains);
    scratch.copy(&path).copy("tests/programs/mpi/check.h");
    scratch.run(&format!(
        "{build} -o plain && rsinst -strict -functions=all {build} -o app"
    ));
    let run = |program| scratch.run(&format!("RSINST_ADAPT=count mpiexec -n {ranks} {program}"));
    let plain = run("./plain");
    for (program, experiment) in [("./app", "app"), ("rsinst run ./plain", "plain")] {
        assert_eq!(run(program), plain, "{program}");
        let wrong = faults(&scratch.report_of(&format!("{experiment}.rsinst")), &source);
        assert!(wrong.is_empty(), "{program}: {wrong:#?}");
    }
    plain
}

/// A module of tests for each library: `NAME(TOOLCHAINS) { TEST: BUILD, FILE; … }`.
macro_rules! tests {
    ($($library:ident $toolchains:tt { $($name:ident: $build:literal, $file:literal;)* })*) => {$(
        mod $library {$(
            #[test]
            fn $name() {
                super::check(&$toolchains, $build, concat!("mpi/", $file));
            }
        )*}
    )*};
}

tests! {
    intel ["intel-mpi", "ifx"] {
        point_to_point: "mpicc", "point_to_point.c";
        collectives: "mpicc", "collectives.c";
        windows_and_files: "mpicc", "windows_and_files.c";
        large_counts: "mpicc", "large_counts.c";
        errors: "mpicc", "errors.c";
        mpif_h: "mpiifx", "bindings.F90";
        module: "mpiifx -DMODULE", "bindings.F90";
        mpif_h_by_gfortran: "mpif90 -fallow-argument-mismatch", "bindings.F90";
        standard_abi: "mpicc -mpi-abi", "point_to_point.c";
        standard_abi_in_fortran: "mpiifx -mpi-abi", "few_calls.F90";
        standard_abi_in_f08: "mpiifx -mpi-abi -DF08", "few_calls.F90";
    }
    mvapich ["mvapich"] {
        point_to_point: "mpicc", "point_to_point.c";
        collectives: "mpicc", "collectives.c";
        windows_and_files: "mpicc", "windows_and_files.c";
        newer_requests: "mpicc", "newer_requests.c";
        mpif_h: "mpif90 -fallow-argument-mismatch", "bindings.F90";
        module: "mpif90 -fallow-argument-mismatch -DMODULE", "bindings.F90";
        f08: "mpif90 -DF08", "bindings.F90";
    }
    mpich5 ["mpich5"] {
        point_to_point: "mpicc", "point_to_point.c";
        collectives: "mpicc", "collectives.c";
        windows_and_files: "mpicc", "windows_and_files.c";
        large_counts: "mpicc", "large_counts.c";
        newer_requests: "mpicc", "newer_requests.c";
        sessions: "mpicc", "sessions.c";
        errors: "mpicc", "errors.c";
        mpif_h: "mpif90 -fallow-argument-mismatch", "bindings.F90";
        module: "mpif90 -fallow-argument-mismatch -DMODULE", "bindings.F90";
        f08: "mpif90 -DF08", "bindings.F90";
        standard_abi: "mpicc_abi", "point_to_point.c";
        standard_abi_collectives: "mpicc -mpi-abi", "collectives.c";
        standard_abi_requests: "mpicc -mpi-abi", "newer_requests.c";
    }
    openmpi5 ["openmpi5"] {
        point_to_point: "mpicc", "point_to_point.c";
        collectives: "mpicc", "collectives.c";
        windows_and_files: "mpicc", "windows_and_files.c";
        errors: "mpicc", "errors.c";
        mpif_h: "mpif90 -fallow-argument-mismatch", "bindings.F90";
        module: "mpif90 -fallow-argument-mismatch -DMODULE", "bindings.F90";
        f08: "mpif90 -DF08", "bindings.F90";
    }
}

/// Its `MPI_File_write_at` crashes even without rsinst.
#[test]
fn intels_f08_is_measured() {
    let build = "mpiifx -DF08 -DWITHOUT_FILES";
    check_with(&["intel-mpi", "ifx"], build, "mpi/bindings.F90", |line| {
        let is_of_files = line.starts_with("! counts: MPI_File_");
        if is_of_files { "" } else { line }.to_owned()
    });
}

#[test]
fn messages_of_8_byte_integers_are_twice_as_long() {
    fn double_bytes(line: &str) -> String {
        let twice = |bytes: &str| 2 * bytes.parse::<u64>().unwrap();
        match line.rsplit_once(' ') {
            Some((start, bytes)) if line.starts_with("! messages:") => {
                format!("{start} {}", twice(bytes))
            }
            _ if line.starts_with("! counts:") => {
                let words = line.split(' ').map(|word| match word.split_once('=') {
                    Some((metric, bytes)) => format!("{metric}={}", twice(bytes)),
                    None => word.to_owned(),
                });
                Vec::from_iter(words).join(" ")
            }
            _ => line.to_owned(),
        }
    }
    for build in [
        "mpiifx -i8",
        "mpif90 -fdefault-integer-8 -fallow-argument-mismatch",
    ] {
        check_with(
            &["intel-mpi", "ifx"],
            build,
            "mpi/bindings.F90",
            double_bytes,
        );
    }
}

#[test]
fn in_place_works_with_8_byte_integers() {
    for build in ["mpiifx -i8", "mpif90 -ilp64 -fdefault-integer-8"] {
        let output = check(&["intel-mpi", "ifx"], build, "unchanged/mpi_ilp64.f90");
        assert!(output.contains(" 3.000"), "{output}");
    }
}

#[test]
fn a_program_for_the_standard_abi_prints_its_sum() {
    for library in ["mpich5", "intel-mpi"] {
        let output = check(&[library], "mpicc -mpi-abi", "unchanged/mpi_standard_abi.c");
        assert_eq!(output, "sum 1\n");
    }
}

#[test]
fn the_wheel_of_mpi4py_finds_its_mpi_and_is_measured() {
    // It takes the functions for large counts where the library has them.
    for (toolchains, launcher, function) in [
        (&["mpi4py"][..], "mpiexec.openmpi", "MPI_Allreduce"),
        (&["mpi4py", "mpich5"], "mpiexec", "MPI_Allreduce_c"),
    ] {
        let scratch = Scratch::with(toolchains);
        scratch.copy("tests/programs/unchanged/mpi4py_wheel.py");
        let run = |tool| scratch.run(&format!("{launcher} -n 2 {tool} python mpi4py_wheel.py"));
        assert_eq!(run("rsinst run"), run(""));
        let report = scratch.report();
        assert_eq!(report.visits(function), 2, "{launcher}");
        assert_eq!(report.sum(function, "bytes_sent"), 16.0);
    }
}

#[test]
fn two_launches_of_intel_mpi_on_different_hosts_stay_two() {
    let scratch = Scratch::with(&["intel-mpi"]);
    scratch.copy("examples/heat.c");
    scratch.run(
        "rsinst gcc -fopenmp -DWITHOUT_MPI heat.c -o app
         for n in 1 2; do PBS_JOBID=7 mpiexec -n 2 unshare -ru sh -c \"hostname node$n; exec ./app 1\"; done",
    );
    let report = scratch.report().0;
    assert_eq!(
        (&report["run"]["count"], &report["processes"]),
        (&2.into(), &2.into())
    );
}
