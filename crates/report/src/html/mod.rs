//! The report as one web page that needs no other file and no network.
//!
//! The page's modules and style are in `page/`. They get the run as JSON, whose shape
//! `page/data.js` declares, and put its texts on the screen only as text nodes.

mod assets;
mod courses;
mod data;
mod diff;
mod grid;
mod links;
mod matrix;
mod numbering;
mod overview;
mod source;
#[cfg(test)]
mod tests;
mod timeline;

use std::io::{self, Write};

use rsinst_analysis::Summary;

pub use data::PageOptions;
pub use diff::write_diff_html;
pub use timeline::{Marks, Traced};

/// Writes the page.
pub fn write_html(summary: &Summary, options: PageOptions, out: &mut dyn Write) -> io::Result<()> {
    let json = serde_json::to_string(&data::Page::new(summary, options))?;
    // Without a `<`, no name can end the element that holds the data.
    out.write_all(assets::page(&json.replace('<', "\\u003c")).as_bytes())
}
