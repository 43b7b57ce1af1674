//! What the wrapper itself prints.

use std::ffi::OsStr;

pub use rsinst_toolchain::message::{printable, say};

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
