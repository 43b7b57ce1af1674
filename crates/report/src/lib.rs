//! Shows a profile to people and programs.
//!
//! `document` decides what a report says. `terminal`, `json` and `html` only draw that.

pub mod check;
mod document;
mod html;
mod json;
pub mod regions;
pub mod score;
pub mod terminal;
pub mod words;

pub use document::comparison::Difference;
pub use document::runs::ListedRun;
pub use html::{Marks, PageOptions, Traced, write_diff_html, write_html};
pub use json::{write_diff_json, write_json, write_list_json};
