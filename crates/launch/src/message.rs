//! What the launcher itself prints.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

pub use rsinst_toolchain::message::{note, say};

/// The words as a shell would take them.
pub fn quoted(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Vec<u8> {
    let quote = |word: &[u8]| {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_=+,./:@".contains(byte);
        if !word.is_empty() && word.iter().all(is_plain) {
            return word.to_vec();
        }
        let pieces = Vec::from_iter(word.split(|&byte| byte == b'\''));
        [b"'", &pieces.join(&b"'\\''"[..])[..], b"'"].concat()
    };
    let words = words.into_iter();
    Vec::from_iter(words.map(|word| quote(word.as_ref().as_bytes()))).join(&b' ')
}
