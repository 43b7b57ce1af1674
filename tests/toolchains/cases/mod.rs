//! Each program of `tests/programs/cases`, with each toolchain that compiles its language.

#[path = "../../e2e/cases/case.rs"]
mod case;
mod commands;

use case::Case;

use crate::support::Scratch;

/// The cases that a toolchain cannot build or run even without rsinst.
const UNFIT: &str = include_str!("unfit.txt");

/// A part of the failure that `toolchain` is known to meet with the plain case.
fn known_failure(toolchain: &str, file: &str) -> Option<&'static str> {
    UNFIT.lines().find_map(|row| {
        let (name, rest) = row.split_once(' ')?;
        let (case, failure) = rest.trim_start().split_once(' ')?;
        (name == toolchain && case == file).then(|| failure.trim())
    })
}

fn check(toolchain: &str, new_scratch: fn() -> Scratch, command: fn(&str) -> String, file: &str) {
    let case = Case::read(file);
    let build = command(case.build());
    match known_failure(toolchain, file) {
        None => case.check(&build, &new_scratch),
        Some(known) => {
            let outcome = case.build_and_run(&build, &new_scratch());
            let failure = outcome.expect_err("it works, so take it out of unfit.txt");
            assert!(failure.contains(known), "{failure}");
        }
    }
}

macro_rules! toolchains {
    ($($name:ident: $scratch:expr, $command:expr, $($group:ident)+;)+) => {$(
        mod $name {
            use super::*;

            $(case_list::tests!($group, |file| {
                check(stringify!($name), || $scratch, $command, file)
            });)+
        }
    )+};
}

toolchains! {
    gcc16: Scratch::with(&["gcc16"]), commands::gcc, c fortran;
    clang19: Scratch::with(&["clang19"]), commands::clang, c;
    flang19: Scratch::with(&["clang19"]), commands::flang, fortran;
    icx: Scratch::with(&["icx"]), commands::intel, c;
    ifx: Scratch::with(&["ifx"]), commands::intel, fortran;
    nvcc: Scratch::with(&["cuda13"]), commands::nvcc, c;
    intel_mpi: Scratch::with(&["intel-mpi", "icx", "ifx"]), commands::intel, mpi;
    mpich5: Scratch::with(&["mpich5"]), str::to_owned, mpi;
    mvapich: Scratch::with(&["mvapich"]), str::to_owned, mpi;
    openmpi5: Scratch::with(&["openmpi5"]), str::to_owned, mpi;
}
