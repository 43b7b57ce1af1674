//! What holds for any text.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::c::code::Code;
use crate::c::lex::as_text;

/// The tokens of a text with their lines.
fn located(text: &[u8]) -> Vec<(String, u32)> {
    let string = as_text(text);
    let lexed = lex::lex(&string, text, b"t.c");
    let tokens = lexed
        .tokens
        .iter()
        .filter(|token| lexed.files[token.position.file].name != b"<rsinst>");
    tokens
        .map(|token| (token.text.into(), token.position.line))
        .collect()
}

/// Takes the prelude and the guards out of a rewritten text.
fn without_probes(rewritten: &[u8]) -> Vec<u8> {
    let text = str::from_utf8(rewritten).unwrap();
    let code = Code::read(
        text,
        Source {
            text: rewritten,
            name: b"t.c",
        },
        true,
    )
    .unwrap();
    let mut edits = crate::Edits::default();
    let back = "\n# 1 \"t.c\"\n";
    edits.replace(0..text.find(back).unwrap() + back.len(), "");
    for start in (0..code.tokens.len()).filter(|&at| code.text(at + 2).starts_with("rsinst_guard"))
    {
        let guard = code.span(&code.statement(start).unwrap());
        edits.replace(guard.start - 1..guard.end, "");
    }
    edits.apply(rewritten).unwrap()
}

fn statement() -> impl Strategy<Value = String> {
    let simple = prop::sample::select(vec![
        ";",
        "x = g(\"}\", '{');",
        "y = (T){ 1, 2 }.a; /* } */",
        "omp_set_lock(&l);",
        "{\n#pragma omp barrier\n}",
        "\n#pragma omp atomic\nx++;",
        "setjmp(b);",
    ]);
    let shapes = vec![
        "{ A\nB }",
        "if (c) { A } else B",
        "do A while (c);",
        "for (;;)\r\nA",
        "switch (c) { case 1: A default: B }",
        "\n#pragma omp parallel\nA",
        "\n#pragma omp parallel for\nfor (;;) A",
        "\n#pragma omp taskloop\nfor (;;) A",
        "\n#pragma omp simd\nfor (;;) A",
        "\n#pragma omp single\nA",
        "\n#pragma omp task untied\nA",
        "\n#pragma omp sections\n{ A\n#pragma omp section\nB }",
    ];
    simple
        .prop_map(String::from)
        .prop_recursive(5, 30, 2, move |inner| {
            (prop::sample::select(shapes.clone()), inner.clone(), inner).prop_map(
                |(shape, a, b)| {
                    let fill = |c| match c {
                        'A' => a.clone(),
                        'B' => b.clone(),
                        _ => c.to_string(),
                    };
                    shape.chars().map(fill).collect()
                },
            )
        })
}

fn program() -> impl Strategy<Value = (usize, String)> {
    prop::collection::vec(statement(), 1..4).prop_map(|bodies| {
        let function = |(index, body)| format!("void f{index}(int c) {{{body}}}\n");
        (
            bodies.len(),
            bodies.iter().enumerate().map(function).collect(),
        )
    })
}

const FRAGMENTS: &str = "f g T operator requires template < > ( ) [ ] { } ; , : :: = * & -> . ~ ... \
    if else for while do try catch return goto case struct namespace inline static const auto \
    __attribute__ musttail omp directive parallel setjmp omp_set_lock 1 ' \" R\"( é \\ \
    ()  {} f() f(){} [] [[ ]] return@f(); \n#pragma@omp@parallel@for\n \n#pragma@omp@sections\n \
    \n#pragma@omp@section\n \n#pragma@omp@taskloop@collapse(2)\n \n#pragma@omp@barrier\n \
    \n#pragma@omp@declare@target\n \n#pragma@omp@single\n \n#pragma@acc@loop\n \n#@1@\"s\"@1@3\n \n#@1@\"t\"@2\n";

/// Random fragments, with brackets closed so that the scanner gets past its first check.
fn soup() -> impl Strategy<Value = String> {
    let fragments: Vec<_> = FRAGMENTS
        .split(' ')
        .map(|text| text.replace('@', " "))
        .collect();
    prop::collection::vec(prop::sample::select(fragments), 0..40).prop_map(|fragments| {
        let (mut text, mut closers) = (String::new(), Vec::new());
        for fragment in &fragments {
            text += match &**fragment {
                ")" | "]" | "}" | "]]" => closers.pop().unwrap_or_default(),
                _ => fragment,
            };
            let pairs = [("(", ")"), ("[", "]"), ("{", "}"), ("[[", "]]")];
            closers.extend(
                pairs
                    .iter()
                    .find(|(open, _)| open == fragment)
                    .map(|(_, close)| *close),
            );
            text.push(' ');
        }
        text.extend(closers.into_iter().rev());
        text
    })
}

/// A host whose every source file has this text.
struct OneSource(String);

impl Host for OneSource {
    fn source(&self, _name: &[u8]) -> Option<Vec<u8>> {
        Some(self.0.clone().into())
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn removing_the_probes_restores_the_text((count, text) in program()) {
        let text = text.replace("setjmp", "g");
        let rewritten = attempt(&text, &Options { openmp: false, ..options(Language::C) }).unwrap();
        prop_assert_eq!(rewritten.regions.len(), count);
        prop_assert_eq!(without_probes(&rewritten.text), text.as_bytes());
    }

    #[test]
    fn every_token_keeps_its_order_and_line((_, text) in program()) {
        let rewritten = attempt(&text, &options(Language::Cxx)).unwrap();
        prop_assert_eq!(rewritten.shortfalls, [""; 0]);
        let mut after = located(&rewritten.text).into_iter();
        for token in located(text.as_bytes()) {
            prop_assert!(after.any(|other| other == token), "{token:?} has moved");
        }
        let source = Source { text: &rewritten.text, name: b"t.c" };
        prop_assert!(Code::read(&as_text(source.text), source, true).is_ok());
    }

    #[test]
    fn restoring_the_layout_from_any_source_keeps_tokens_and_lines(common in soup(), other in soup()) {
        let text = format!("# 900\nsource_location switch\n{common} {common}");
        let wide = common.replace(' ', " /* fall */\t");
        let host = OneSource(format!("# 900\nsource_location  switch\n{wide} MACRO({other}) {wide}"));
        let options = Options { heeds_comments: true, ..options(Language::Cxx) };
        let source = Source { text: text.as_bytes(), name: b"t.c" };
        let restored = layout::restored(source, &options, &host).unwrap();
        prop_assert_eq!(located(&restored), located(source.text));
    }

    #[test]
    fn any_tokens_are_rewritten_or_refused(outer in soup(), inner in soup(), is_cxx: bool) {
        let language = if is_cxx { Language::Cxx } else { Language::C };
        for text in [format!("{outer} {inner}"), format!("{outer} int h() {{ {inner} }}")] {
            for functions in [Functions::Auto, Functions::All] {
                let Ok(rewritten) = attempt(&text, &Options { functions, openacc: true, ..options(language) }) else { continue };
                let has_probes = rewritten.text != text.as_bytes();
                prop_assert!(has_probes || rewritten.regions.iter().all(|region| !region.omitted.is_empty()));
            }
        }
    }

    #[test]
    fn any_bytes_without_a_brace_come_back_unchanged(mut bytes: Vec<u8>) {
        bytes.retain(|byte| !b"{%".contains(byte));
        if let Ok(rewritten) = attempt(&bytes, &options(Language::Cxx)) {
            prop_assert_eq!(rewritten.text, bytes);
        }
    }
}
