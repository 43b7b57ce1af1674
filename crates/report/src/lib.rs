//! Shows a profile to people.

mod json;
mod words;

pub use json::write_json;
