//! The commands that read experiments: `report`, `top` and `diff`.

mod damage;
mod diff;
mod ends;
mod figures;
mod findings;
mod focus;
mod image;
mod placement;
mod sample;
mod scale;
mod schema;
mod sums;
mod synthetic;
mod top;
mod views;
mod vocabulary;

use serde_json::Value;

use crate::support::{Scratch, text};

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    let found = value.as_f64().unwrap_or(f64::NAN);
    assert!((found - expected).abs() < 1e-6, "{value}, not {expected}");
}

/// Checks that some line holds these words, whatever the blanks between them.
#[track_caller]
fn assert_line(output: &str, words: &str) {
    let squeeze = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let found = output.lines().any(|line| squeeze(line).contains(words));
    assert!(found, "no line with `{words}` in\n{output}");
}

/// The message of a command that must fail with status 1 and print nothing else.
#[track_caller]
fn refusal(scratch: &Scratch, line: &str) -> String {
    let output = scratch.attempt(line);
    let message = text(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "`{line}`: {message}");
    assert_eq!(text(&output.stdout), "");
    message
}
