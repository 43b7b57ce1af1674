//! From lines to statements.

use super::*;
use crate::Host;

#[test]
fn fixed_form_follows_the_column_rules() {
    for (text, expected) in [
        ("C     X = 1\n*\n  ! Y\nD     Z = 1\n      A = 1", "a=1"),
        (" 1 0  GO TO\n     !2 0", "10 goto20"),
        ("      A = 1\n     0B = 2", "a=1; b=2"),
        ("10\tA =\n\t1 2\n\tB = 3", "10 a=2; b=3"),
        ("      A = 'X!\n     &;' ! '", "a=''"),
        ("      CALL F(3H';!, 1); B = 2", "callf('',1); b=2"),
        ("      CALL F(56HAB\n     &,1)", "callf('',1)"),
        (
            "      REAL*8 H, X\n      DO 2 H = 1, 2",
            "real*8h,x; do2h=1,2",
        ),
        ("    1 FORMAT(1X2H'!)", "1 format(1x'')"),
        (
            "C$ 10 A = 1\nC$Id: x\nc$omp do\n*$omp+ordered",
            "10 a=1; !doordered",
        ),
        ("      A =\nCDIR$ IVDEP\n     & 1", "a=1"),
    ] {
        assert_eq!(statements(text, FIXED), expected, "{text}");
    }
}

#[test]
fn the_flags_decide_which_columns_and_lines_count() {
    let text = format!("{:72}+ 2\nD     B = '\\''; C = 1", "      A = 1");
    assert_eq!(statements(&text, FIXED), "a=1");
    let form = FortranForm {
        line_length: None,
        debug_lines: true,
        backslash: true,
        ..FIXED
    };
    assert_eq!(statements(&text, form), "a=1+2; b=''; c=1");
}

#[test]
fn a_directive_changes_the_form_for_the_compilers_that_obey_it() {
    let with = |directives| FortranForm {
        directives,
        ..FIXED
    };
    let long = format!("{:72}+ 2", "      C = 1");
    let text = format!(
        "  !DIR$ FREE FORM ! why\nc = &\n3\n!dec$ nofreeform\n{long}\n\
         CDIR$ FIXEDFORMLINESIZE:80\n{long}"
    );
    assert_eq!(
        statements(&text, with(FormDirectives::Intel)),
        "!freeform; c=3; !nofreeform; c=1; !fixedformlinesize:80; c=1+2"
    );
    let text = "!dir$ free\ncall f\n!dir$ fixed\ncall g";
    assert_eq!(
        statements(text, with(FormDirectives::Cray)),
        "!free; callf; !fixed"
    );
    assert_eq!(statements(text, FIXED), "!free; !fixed");
}

#[test]
fn free_form_joins_and_parts_lines() {
    for (text, expected) in [
        ("ca&\n\n! c\n  &ll f ! x &\ny = 1", "callf; y=1"),
        ("a = 'x & y &\n &!'; 10 b = 2;;", "a=''; 10 b=2"),
        ("!$ a = &\n!$& 1\n!$b = 2", "a=1"),
        ("!$omp do &\n!$OMP& ordered ! x\n!$ompx y", "!doordered"),
        ("!$omp do ord&\n!$ompered\na = &\n!$b", "!doordered; a=b"),
        ("\u{feff}a = &\r\n 1\r\n", "a=1"),
    ] {
        assert_eq!(statements(text, FREE), expected, "{text}");
    }
}

#[test]
fn markers_of_both_compilers_name_the_place() {
    let text =
        "# 7 \"a \\\"b\\\".F90\" 1\nsubroutine f\nend\n#line \"c.F90\" 20\nsubroutine g\nend";
    let regions = rewrite(text, &options(FREE)).regions;
    let places: Vec<_> = regions
        .iter()
        .map(|r| (&*r.file, r.line, r.end_line))
        .collect();
    assert_eq!(places, [("a \"b\".F90", 7, 8), ("c.F90", 20, 21)]);
}

struct Includes(&'static str);

impl Host for Includes {
    fn include(&self, name: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
        Some((name.into(), self.0.into()))
    }
}

#[test]
fn an_included_file_is_inlined_only_if_it_changes() {
    let keeps_include_line = |included| {
        let text = source(b"subroutine f\ninclude 'x.h'\nend");
        let result = crate::rewrite(text, &options(FREE), &Includes(included)).unwrap();
        String::from_utf8(result.text).unwrap().contains("include")
    };
    assert!(keeps_include_line("integer n"));
    assert!(!keeps_include_line("return"));
}

#[test]
fn what_has_no_end_is_refused() {
    let reason = |text: &str| {
        let host = Includes("include 'x.h'");
        crate::rewrite(source(text.as_bytes()), &options(FREE), &host)
            .unwrap_err()
            .0
    };
    assert_eq!(
        reason("include 'x.h'"),
        "INCLUDE lines are nested more than 32 deep"
    );
    assert_eq!(
        reason("\nsubroutine f\nx = 1"),
        "no END was found for line 2"
    );
    assert!(reason(&"subroutine f\ncontains\n".repeat(100)).contains("more than 64 deep"));
}
