//! What the wrapper itself prints.

use std::ffi::OsStr;
use std::fmt::Display;
use std::io::{self, Write};

/// Prints one line in one write, so that it stays whole under `make -j`.
pub fn say(message: impl Display) {
    let line = format!("rsinst: {}\n", printable(&message.to_string()));
    let _ = io::stderr().write_all(line.as_bytes());
}

/// The text with its control characters escaped, so that a name cannot steer the terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// The words as a shell would take them.
pub fn quoted(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let quote = |word: &str| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=+,./:@".contains(c);
        if !word.is_empty() && word.chars().all(is_plain) {
            return word.to_owned();
        }
        shell_words::quote(word).into_owned()
    };
    let words = words
        .into_iter()
        .map(|word| quote(&word.as_ref().to_string_lossy()));
    Vec::from_iter(words).join(" ")
}
