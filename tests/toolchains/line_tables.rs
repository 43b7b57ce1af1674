//! Each toolchain keeps line tables, with the same machine code.

#[path = "../e2e/wrapper/line_tables/check.rs"]
mod check;

use check::assert_lines_and_same_code;

use crate::support::Scratch;

#[test]
fn gcc16_keeps_lines_and_its_code() {
    let scratch = Scratch::with(&["gcc16"]);
    assert_lines_and_same_code(&scratch, "g++ -O3", "hot.c");
    assert_lines_and_same_code(&scratch, "gfortran -O2 -cpp", "hot.f90");
}

#[test]
fn clang19_keeps_lines_and_its_code() {
    assert_lines_and_same_code(&Scratch::with(&["clang19"]), "clang-19 -O3", "hot.c");
}

#[test]
fn intels_compilers_keep_lines_and_their_default_optimisation() {
    let scratch = Scratch::with(&["icx", "ifx"]);
    assert_lines_and_same_code(&scratch, "icx", "hot.c");
    assert_lines_and_same_code(&scratch, "icpx -O3 -x c++", "hot.c");
    assert_lines_and_same_code(&scratch, "ifx -fpp", "hot.f90");
    assert_lines_and_same_code(&scratch, "ifx -O3 -fpp", "hot.f90");
}
