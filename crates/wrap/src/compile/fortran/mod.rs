//! What compiling a rewritten Fortran text needs to know: modules and line markers.

mod branches;
pub mod form;
mod reading;
pub mod search;

use std::collections::HashSet;
use std::fs;
use std::path::Path;

pub use reading::text;

use super::directives::{BYTE_ORDER_MARK, marker};

/// Puts the source's name before its text. With `-fpreprocessed`, gfortran takes the name of the
/// main file from the first line and expects a second marker after it.
pub fn named(text: &[u8], name: &[u8]) -> Vec<u8> {
    let marker = marker(1, name);
    [
        &marker,
        &marker,
        text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text),
    ]
    .concat()
}

/// ifx takes a marker for line 1 of the file that it is already in for a line of that file, and so
/// would record all that follow as later than they are.
pub fn drop_repeated_first_marker(text: &mut Vec<u8>) {
    let mut lines = text.split_inclusive(|&byte| byte == b'\n');
    if let Some(first) = lines.next().filter(|line| line.starts_with(b"# 1 ")) {
        let length = first.len() * lines.take_while(|line| *line == first).count();
        text.drain(..length);
    }
}

/// In fixed form, Flang 19 refuses a marker in column 1 after a directive's continuation line that
/// holds a single word.
pub fn with_indented_markers(text: &[u8]) -> Vec<u8> {
    let mut indented = Vec::with_capacity(text.len());
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        if line.starts_with(b"# ") {
            indented.push(b' ');
        }
        indented.extend(line);
    }
    indented
}

/// The modules that a text defines, if it certainly uses none of them itself. Only then can it be
/// compiled while the original's check writes their files.
pub fn modules_not_used_within(text: &[u8]) -> Option<Vec<String>> {
    let text = String::from_utf8_lossy(text).to_lowercase();
    let mut defined = Vec::new();
    let mut mentioned: HashSet<&str> = HashSet::new();
    for line in text.lines() {
        let words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        match words[..] {
            _ if line.trim_start().starts_with(['#', '!']) && !line.contains('$') => {}
            ["module", name] if !line.contains([';', '&', '!']) => defined.push(name),
            ["end", "module", _] | ["endmodule", _] => {}
            _ => mentioned.extend(words),
        }
    }
    // Fixed form allows `USENAME`.
    let is_mentioned =
        |name: &&str| mentioned.contains(name) || mentioned.contains(&*format!("use{name}"));
    let is_safe =
        defined.is_empty() || !mentioned.contains("include") && !defined.iter().any(is_mentioned);
    is_safe.then(|| defined.into_iter().map(str::to_owned).collect())
}

/// Whether a compilation wrote a module file that is not one of `expected`.
pub fn wrote_other_modules(folder: &Path, expected: &[String]) -> bool {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .any(|entry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            let stem = name.strip_suffix(".mod").or(name.strip_suffix(".smod"));
            stem.is_some_and(|stem| !expected.iter().any(|module| module == stem))
        })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compile::directives::with_usual_markers;

    #[test]
    fn a_module_that_its_own_file_may_use_is_noticed() {
        let modules = |text: &str| modules_not_used_within(text.as_bytes());
        assert_eq!(
            modules("MODULE A\nuse b\nend module a\n"),
            Some(vec!["a".into()])
        );
        assert_eq!(modules("use b\ninclude 'x'\nend\n"), Some(vec![]));
        assert_eq!(modules("module a\nend\nuse &\n a\nend\n"), None);
        assert_eq!(modules("module a\nend\ninclude 'x'\nend\n"), None);
    }

    #[test]
    fn flangs_markers_are_converted() {
        assert_eq!(
            with_usual_markers(b"#line \"a b.F\" 7\n  x\n"),
            b"# 7 \"a b.F\"\n  x\n"
        );
    }
}
