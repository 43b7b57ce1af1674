//! `@file` arguments, read and written by GCC's rules.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

/// GCC gives up at this many, which also ends a file that names itself.
const MOST_FILES: usize = 2000;
const MOST_BYTES: u64 = 256 << 20;

/// Replaces each `@file` by the file's words. `None` if there is no end to them.
pub fn expand(words: &[OsString]) -> Option<Vec<OsString>> {
    let mut pending: Vec<OsString> = words.iter().rev().cloned().collect();
    let mut expanded = Vec::new();
    let (mut files, mut bytes) = (0, 0);
    while let Some(word) = pending.pop() {
        let name = word.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes);
        // A pipe can be read only once, so it is left to the compiler.
        let file = name.and_then(|name| fs::metadata(name).ok().filter(fs::Metadata::is_file));
        let (Some(name), Some(file)) = (name, file) else {
            expanded.push(word);
            continue;
        };
        (files, bytes) = (files + 1, bytes + file.len());
        if files >= MOST_FILES || bytes > MOST_BYTES {
            return None;
        }
        match fs::read(name) {
            Ok(text) => pending.extend(split(&text).into_iter().rev()),
            Err(_) => expanded.push(word),
        }
    }
    Some(expanded)
}

/// White space separates, quotes group, and a backslash protects the next byte anywhere.
pub fn split(text: &[u8]) -> Vec<OsString> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut bytes = text.iter().copied().take_while(|&byte| byte != 0);
    while let Some(byte) = bytes.next() {
        if quote.is_none() && is_space(byte) {
            words.extend(word.take().map(OsString::from_vec));
            continue;
        }
        let word = word.get_or_insert_default();
        match byte {
            b'\\' => word.extend(bytes.next()),
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => word.push(byte),
        }
    }
    words.extend(word.map(OsString::from_vec));
    words
}

/// The text that `split` turns into these words.
pub fn join(words: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        text.push(b'"');
        for &byte in word.as_bytes() {
            if matches!(byte, b'"' | b'\\') {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    text
}

fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0b
}
