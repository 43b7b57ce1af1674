//! Text in, loops out, a line for each loop and access.

use std::fmt::Write;

use insta::assert_snapshot;
use rsinst_model::loops::{Loop, Step};

use crate::{FormDirectives, FortranForm, Language, Options, Source};

const FORTRAN: Language = Language::Fortran(FortranForm {
    fixed: false,
    line_length: None,
    debug_lines: false,
    backslash: false,
    conditional_lines: None,
    directives: FormDirectives::Ignored,
    other_line_length: None,
});

fn loops(language: Language, text: &str) -> Vec<Loop> {
    let (text, name) = (text.as_bytes(), b"t");
    let rewritten = crate::rewrite(Source { text, name }, &Options::new(language), &());
    rewritten.unwrap().loops
}

fn describe_step(step: &Step) -> String {
    let elements = step.elements.iter().map(|count| format!(" {count}"));
    let bytes = step.bytes.iter().map(|bytes| format!(" ({bytes} B)"));
    let distance = String::from_iter(elements.chain(bytes)).replace(" 0 (0 B)", " 0");
    format!("{} {:?}{distance}", step.index, step.pattern).replace("Same 0", "Same")
}

/// Each loop below its first line of source.
fn listing(language: Language, text: &str) -> String {
    let mut listing = String::new();
    let mut say = |line: String| writeln!(listing, "{line}").unwrap();
    for one in loops(language, text) {
        let source = text.lines().nth(one.line as usize - 1).unwrap().trim();
        let flag = |is_set: bool, text| if is_set { text } else { "" };
        say(format!("{}-{} {source}", one.line, one.end_line));
        say(format!(
            "    {:?} {:?} in {}, depth {}{}{}",
            one.kind,
            one.indices,
            one.function,
            one.depth,
            flag(one.fills_outer, ", fills the outer"),
            String::from_iter(one.bounded_by.iter().map(|by| format!(", bounded by {by}"))),
        ));
        for access in &one.accesses {
            say(format!(
                "    {}{}{} {}: {}",
                flag(access.is_read, "r"),
                flag(access.is_written, "w"),
                flag(access.may_be_call, "?"),
                access.text,
                Vec::from_iter(access.steps.iter().map(describe_step)).join(", ")
            ));
        }
        for carried in &one.carried {
            let (read, written, distance) = (&carried.read, &carried.written, carried.distance);
            say(format!(
                "    carried: {read} from {written}, {distance} back"
            ));
        }
        for temporary in &one.temporaries {
            say(format!("    {:?}: {}", temporary.cause, temporary.text));
        }
    }
    listing
}

#[test]
fn c_loops_have_their_steps() {
    assert_snapshot!(listing(Language::C, include_str!("samples/steps.c")));
}

#[test]
fn cxx_loops_have_their_steps() {
    assert_snapshot!(listing(Language::Cxx, include_str!("samples/steps.cpp")));
}

#[test]
fn fortran_loops_have_their_steps() {
    assert_snapshot!(listing(FORTRAN, include_str!("samples/steps.f90")));
}

#[test]
fn fortran_array_statements_have_their_temporaries() {
    assert_snapshot!(listing(FORTRAN, include_str!("samples/arrays.f90")));
}

#[test]
fn only_the_loop_that_holds_an_exit_may_be_left() {
    let c = "void f(int *a) {\nfor (;;)\nwhile (*a) if (*a++ > 4) break;\n}";
    let fortran = "do i=1,9\nexit_code=1\ndo j=1,9\nif (j>i) exit\nend do\nend do\nend\n";
    for all in [loops(Language::C, c), loops(FORTRAN, fortran)] {
        assert_eq!(
            Vec::from_iter(all.iter().map(|it| it.may_leave)),
            [false, true]
        );
    }
}

#[test]
fn flags_that_resize_types_leave_the_bytes_unknown() {
    let text = b"real u(9,9)\ndo i=1,9\nu(1,i)=0\nend do\nend\n";
    let options = Options {
        has_usual_sizes: false,
        ..Options::new(FORTRAN)
    };
    let rewritten = crate::rewrite(Source { text, name: b"t" }, &options, &()).unwrap();
    let step = &rewritten.loops[0].accesses[0].steps[0];
    assert_eq!(describe_step(step), "i Strided 9");
}

#[test]
fn deep_nests_and_long_chains_of_assignments_stay_cheap() {
    let nest = "for (i = 0; i < n; i++) ".repeat(5000);
    let found = loops(Language::C, &format!("void f() {{ {nest} u[i] = 0; }}"));
    assert_eq!((found.len(), found[4999].depth), (5000, 5000));
    let chain = String::from_iter((0..5000).map(|k| format!("k{} = k{k} * k{k} + k{k};", k + 1)));
    let text = format!("void f() {{ for (k0 = 0; k0 < n; k0++) {{ {chain} u[k5000] = 0; }} }}");
    let step = &loops(Language::C, &text)[0].accesses[0].steps[0];
    assert_eq!(describe_step(step), "k0 Unknown");
}

/// A panic would cost the file its probes.
#[test]
fn a_text_that_lacks_any_one_character_is_read() {
    let samples = [
        (Language::C, include_str!("samples/steps.c")),
        (Language::Cxx, include_str!("samples/steps.cpp")),
        (FORTRAN, include_str!("samples/steps.f90")),
        (FORTRAN, include_str!("samples/arrays.f90")),
    ];
    for (language, whole) in samples {
        let places = whole.match_indices(|c: char| c.is_ascii_punctuation());
        for (at, _) in places.step_by(29) {
            let text = [&whole[..at], &whole[at + 1..]].concat();
            let (text, name) = (text.as_bytes(), b"t");
            let rewritten = crate::rewrite(Source { text, name }, &Options::new(language), &());
            let loops = rewritten.map(|found| found.loops).unwrap_or_default();
            assert!(loops.iter().all(|one| one.line <= one.end_line));
        }
    }
}
