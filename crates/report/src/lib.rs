//! Shows a profile to people.

mod html;
mod json;
mod json_diff;
mod json_resources;
pub mod score;
pub mod terminal;
pub mod words;

pub use html::{Marks, PageOptions, Traced, write_html};
pub use json::write_json;
pub use json_diff::write_diff_json;
