//! Seeded tests on generated layouts, on garbage, and on huge input.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

/// Statements, and their normalised text.
const STATEMENTS: &[(&str, &str)] = &[
    ("X = Y + 1", "x=y+1"),
    ("Return", "return"),
    ("if (x > 1) return", "if(x>1)return"),
    ("if (s == ')!;') return 1", "if(s=='')return1"),
    ("call omp_set_lock(l)", "callomp_set_lock(l)"),
    ("print *, \"end; 'a' &b\"", "print*,''"),
    ("end = 2", "end=2"),
];

const FRAGMENTS: &[&str] = &[
    "\n",
    "\n",
    "\n",
    "\n      ",
    "\n     &",
    "\n!$omp ",
    "\n!$omp end ",
    "\n!$ ",
    "\nend\n",
    "\n# 3 \"f\"\n",
    "\n\t",
    "\r",
    ";",
    "&",
    "!",
    "'",
    "\"",
    "(",
    ")",
    ",",
    "=",
    ":",
    "*",
    "%",
    ".",
    " ",
    "1",
    "10 ",
    "4h",
    "é",
    "x",
    "x(i)=1",
    "if(x)",
    "do ",
    "do 10 i=1,2",
    "end do",
    "return",
    "call ",
    "entry e",
    "subroutine s",
    "function f()",
    "module ",
    "procedure ",
    "contains",
    "interface",
    "end interface",
    "type t",
    "end type",
    "block",
    "end block",
    "real ",
    "save",
    "common ",
    "parameter",
    "parallel ",
    "sections",
    "section",
    "atomic",
    "task",
    "taskloop",
    "target",
    "cancel",
    "omp_set_lock(l)",
    "include ",
    "use ",
];

/// How a statement is laid out: whether it shares a line with the next, and where it is broken.
type Layout = (bool, Vec<usize>);

fn layout() -> impl Strategy<Value = Layout> {
    (any::<bool>(), vec(1..24_usize, 0..3))
}

fn lay_out(body: &[((&str, &str), Layout)], form: FortranForm) -> String {
    let mut text = String::from("      subroutine f\n      ");
    let continuation = if form.fixed {
        "\nC x\n     +"
    } else {
        "&\n! x\n &"
    };
    for ((statement, _), (joined, breaks)) in body {
        for (at, character) in statement.char_indices() {
            if breaks.contains(&at) && !statement[..at].ends_with(' ') {
                text.push_str(continuation);
            }
            text.push(character);
        }
        let has_room = text.len() - text.rfind('\n').unwrap() < 40;
        text.push_str(if *joined && has_room {
            "; "
        } else {
            " ! y\r\n      "
        });
    }
    text + "end"
}

/// Takes the probes out of rewritten statements, and joins the logical IFs again.
fn without_insertions(rewritten: Vec<(u32, String)>) -> Vec<(u32, String)> {
    let declared = rewritten
        .iter()
        .position(|(_, text)| text == "endinterface")
        .unwrap();
    let mut result = vec![rewritten[0].clone()];
    for (line, text) in &rewritten[declared + 1..] {
        if text.contains("link_with_rsinst") || text == "endif" {
            continue;
        }
        let last = &mut result.last_mut().unwrap().1;
        match last.strip_suffix("then") {
            Some(condition) => *last = format!("{condition}{text}"),
            None => result.push((*line, text.clone())),
        }
    }
    result
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn removing_the_insertions_restores_every_statement_on_its_line(
        body in vec((select(STATEMENTS), layout()), 0..12),
        form in select(&[FREE, FIXED][..]),
    ) {
        let text = lay_out(&body, form);
        let original = numbered_statements(text.as_bytes(), form);
        let read: Vec<&str> = original[1..original.len() - 1].iter().map(|(_, text)| &**text).collect();
        let meant: Vec<&str> = body.iter().map(|((_, normalised), _)| *normalised).collect();
        prop_assert_eq!(read, meant);
        let rewritten = numbered_statements(&rewrite(&text, &options(form)).text, form);
        prop_assert_eq!(without_insertions(rewritten), original);
    }

    #[test]
    fn garbage_is_rewritten_or_refused(
        fragments in vec(select(FRAGMENTS), 0..60),
        bytes in vec(any::<u8>(), 0..4),
        fixed in any::<bool>(),
        line_length in prop::option::of(0..140_usize),
        functions in select(&[Functions::Auto, Functions::All][..]),
    ) {
        let text = [fragments.concat().as_bytes(), &bytes, b"\n      end"].concat();
        let form = FortranForm { fixed, line_length, ..FREE };
        match crate::rewrite(source(&text), &Options { functions, ..options(form) }, &()) {
            Ok(result) => prop_assert!(result.text.starts_with(b"# 1 \"a.f\"\n")),
            Err(refusal) => prop_assert!(refusal.0.starts_with("no END"), "{refusal}"),
        }
    }
}

/// Each of these would overflow the stack or outlast the suite, were the work recursive or quadratic.
#[test]
fn huge_and_deep_input_is_handled() {
    const MANY: usize = 30_000;
    let form = FortranForm {
        line_length: None,
        ..FREE
    };
    let nest =
        |open: &str, close: &str, depth| format!("{}x{}", open.repeat(depth), close.repeat(depth));
    for body in [
        format!("x = {}", nest("(", ")", MANY)),
        format!("x = {}", nest("(", ")", 2_000)),
        nest("do i = 1, 2\n", "=1\nend do\nx", MANY) + "=1",
        nest("!$omp task\n", "=1\n!$omp end task\nx", MANY) + "=1",
        "do 1 i = 1, 2\n".repeat(MANY) + "1 if (x) return",
        "if (x) return;".repeat(MANY),
        format!("x = 1 &\n{} + 1", " + 1 &\n".repeat(MANY)),
    ] {
        let options = Options {
            functions: Functions::Auto,
            ..options(form)
        };
        let result = rewrite(&format!("subroutine f\n{body}\nend"), &options);
        assert_eq!(result.regions[0].short_name, "f");
    }
}
