//! Shows a profile to people.

mod json;
pub mod terminal;
pub mod words;

pub use json::write_json;
