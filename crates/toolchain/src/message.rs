//! The lines that the wrapper and the launcher print of their own.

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
