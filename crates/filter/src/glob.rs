//! Shell patterns, as `fnmatch` reads them without flags.

use std::ffi::CString;

/// Whether the pattern matches the whole text.
pub fn matches(pattern: &str, text: &str) -> bool {
    fnmatch(pattern, text, 0)
}

/// The same, whatever the case of the letters.
pub fn matches_in_any_case(pattern: &str, text: &str) -> bool {
    fnmatch(pattern, text, libc::FNM_CASEFOLD)
}

fn fnmatch(pattern: &str, text: &str, flags: i32) -> bool {
    // Most patterns are names, and most of those differ from the text at once.
    if let (Some(wanted), Some(found)) = (pattern.bytes().next(), text.bytes().next())
        && wanted.is_ascii_alphabetic()
        && !wanted.eq_ignore_ascii_case(&found)
    {
        return false;
    }
    let (Ok(pattern), Ok(text)) = (CString::new(pattern), CString::new(text)) else {
        return false;
    };
    // SAFETY: both are C strings that outlive the call.
    unsafe { libc::fnmatch(pattern.as_ptr(), text.as_ptr(), flags) == 0 }
}

/// The pattern for a text in which only `?` and `any_run` are wildcards.
pub fn from_wildcards(text: &str, any_run: char) -> String {
    let mut pattern = String::new();
    for c in text.chars() {
        match c {
            _ if c == any_run => pattern.push('*'),
            '*' | '[' | '\\' => pattern.extend(['\\', c]),
            '\t' => pattern.push(' '),
            _ => pattern.push(c),
        }
    }
    pattern
}
