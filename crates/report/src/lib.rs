//! Shows a profile to people.

mod json;
mod json_diff;
pub mod terminal;
pub mod words;

pub use json::write_json;
pub use json_diff::write_diff_json;
