//! Each program of `tests/programs/cases`, with the compiler that it names.

mod case;

use case::Case;

use crate::support::Scratch;

fn check(file: &str) {
    let case = Case::read(file, &[]);
    case.check(case.build(), Scratch::new);
}

case_list::tests!(c, check);
case_list::tests!(fortran, check);
case_list::tests!(mpi, check);
