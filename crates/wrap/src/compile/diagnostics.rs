//! Compares what a compiler said about the rewritten text with what it said about the original.

use std::collections::HashMap;

/// The tag of LLVM's complaint about a flag that has no use in this step.
const UNUSED_FLAG: &str = "unused-command-line-argument";

/// How the tags start of the warnings that Clang holds back inside macros, and so gives for
/// preprocessed text alone. They are the front end's, so the original's check has the true ones.
const MACRO_TAGS: &[&str] = &[
    "[-Wparentheses-equality",
    "[-Wconstant-logical-operand",
    "[-Wtautological-",
    "[-Wunused-value",
    "[-Wunused-comparison",
    "[-Wself-assign",
    "[-Wreserved-",
];

/// Clang's output without those warnings and their notes.
pub fn without_macro_warnings(output: &[u8]) -> Vec<u8> {
    let text = without_colours(&String::from_utf8_lossy(output));
    let mut is_dropped = false;
    let kept = text.split_inclusive('\n').filter(|line| {
        if !line.contains(": note: ") && !line.starts_with("In file included from") {
            is_dropped = MACRO_TAGS.iter().any(|tag| line.contains(tag));
        }
        !is_dropped
    });
    String::from_iter(kept).into_bytes()
}

/// Whether `rewritten` holds a message that `original` lacks. It may be the optimiser's, which
/// only a full compilation of the original can tell.
pub fn adds_messages(original: &[u8], rewritten: &[u8]) -> bool {
    let mut known: HashMap<String, usize> = HashMap::new();
    for message in messages(original) {
        *known.entry(message).or_default() += 1;
    }
    messages(rewritten)
        .into_iter()
        .any(|message| match known.get_mut(&message) {
            Some(count) if *count > 0 => {
                *count -= 1;
                false
            }
            _ => true,
        })
}

/// Whether there is one of the commonest warnings that GCC gives only in a full compilation.
pub fn has_back_end_message(text: &[u8]) -> bool {
    const TAGS: [&str; 4] = [
        "uninitialized",
        "-Wunused-function",
        "-Wunused-result",
        "-Wstringop",
    ];
    let is_there = |tag: &&str| memchr::memmem::find(text, tag.as_bytes()).is_some();
    TAGS.iter().any(is_there)
}

pub fn mentions_unused_flag(text: &[u8]) -> bool {
    memchr::memmem::find(text, UNUSED_FLAG.as_bytes()).is_some()
}

pub fn drop_unused_flag_warnings(text: &mut Vec<u8>) {
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    *text = lines
        .filter(|line| !mentions_unused_flag(line))
        .flatten()
        .copied()
        .collect();
}

/// The messages without their places. Excerpts of the source and lines of context do not count.
fn messages(output: &[u8]) -> Vec<String> {
    let text = without_colours(&String::from_utf8_lossy(output));
    let is_context = |line: &str| {
        let is_excerpt = line
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .starts_with(" |");
        is_excerpt || line.is_empty() || line.starts_with([' ', '\t']) || line.ends_with([':', ','])
    };
    let lines = text.lines().filter(|line| !is_context(line));
    lines.map(|line| without_place(line).to_owned()).collect()
}

fn without_place(line: &str) -> &str {
    match line.split_once(": ") {
        Some((place, message)) if place.ends_with(|c: char| c.is_ascii_digit()) => message,
        _ => line,
    }
}

pub fn without_colours(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let first = pieces.next().unwrap_or_default();
    let rest = pieces.map(|piece| {
        piece
            .split_once(char::is_alphabetic)
            .map_or("", |parts| parts.1)
    });
    [first].into_iter().chain(rest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNUSED: &str =
        "a.c: In function 'f':\na.c:3:9: warning: unused variable 'x'\n    3 | int x;\n";

    #[test]
    fn a_moved_or_coloured_warning_is_the_same() {
        let moved =
            "\x1b[01ma.c:3:95:\x1b[m\x1b[K warning: unused variable 'x'\n12345 | { int x;\n";
        assert!(!adds_messages(UNUSED.as_bytes(), moved.as_bytes()));
    }

    #[test]
    fn another_warning_or_a_second_one_is_new() {
        assert!(adds_messages(
            UNUSED.as_bytes(),
            b"a.c:4:1: warning: control reaches end\n"
        ));
        assert!(adds_messages(
            UNUSED.as_bytes(),
            UNUSED.repeat(2).as_bytes()
        ));
    }
}
