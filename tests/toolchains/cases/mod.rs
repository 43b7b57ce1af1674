//! Each program of `tests/programs/cases`, with each toolchain that compiles its language.

#[path = "../../e2e/cases/case.rs"]
mod case;
mod commands;

use case::Case;

use crate::support::Scratch;

const DIFFERENCES: &str = include_str!("differences.txt");

/// The comments that a case has for this toolchain alone.
fn differences(toolchain: &str, file: &str) -> Vec<&'static str> {
    let rows = DIFFERENCES.lines().filter_map(|row| {
        let (case, rest) = row.split_once(' ')?;
        let (toolchains, comment) = rest.trim_start().split_once(' ')?;
        let applies = case == file && toolchains.split(',').any(|name| name == toolchain);
        applies.then(|| comment.trim())
    });
    rows.collect()
}

macro_rules! toolchains {
    ($($name:ident: $toolchains:expr, $command:expr, $($group:ident)+;)+) => {$(
        mod $name {
            use super::*;

            $(case_list::tests!($group, |file| {
                let case = Case::read(file, &differences(stringify!($name), file));
                case.check(&$command(case.build()), || Scratch::with(&$toolchains));
            });)+
        }
    )+};
}

toolchains! {
    gcc16: ["gcc16"], commands::gcc, c fortran;
    clang19: ["clang19"], commands::clang, c;
    flang19: ["clang19"], commands::flang, fortran;
    icx: ["icx"], commands::intel, c;
    // Its coarrays need Intel MPI.
    ifx: ["ifx", "intel-mpi"], commands::intel, fortran;
    nvcc: ["cuda13"], commands::nvcc, c;
    intel_mpi: ["intel-mpi", "icx", "ifx"], commands::intel, mpi;
    mpich5: ["mpich5"], str::to_owned, mpi;
    mvapich: ["mvapich"], str::to_owned, mpi;
    openmpi5: ["openmpi5"], str::to_owned, mpi;
}
