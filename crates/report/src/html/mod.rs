//! The report as one web page that needs no other file and no network.
//!
//! The page's modules and style are in `page/`. They get the run as JSON, whose shape
//! `page/data.js` declares, and put its texts on the screen only as text nodes.

mod assets;
mod data;
mod grid;
mod listings;
mod matrix;
mod numbering;
mod overview;
mod source;
#[cfg(test)]
mod tests;
mod timeline;

use std::io::{self, Write};

use rsinst_analysis::Summary;

pub use timeline::{Marks, Traced};

/// What goes into a page.
#[derive(Clone, Copy)]
pub struct PageOptions<'a> {
    /// Whether the source text of hot regions is read and embedded.
    pub source: bool,
    /// What the timeline is made from.
    pub traced: Option<&'a Traced>,
}

/// Writes the page.
pub fn write_html(summary: &Summary, options: PageOptions, out: &mut dyn Write) -> io::Result<()> {
    let json = serde_json::to_string(&data::Page::new(summary, options))?;
    // Without a `<`, no name can end the element that holds the data.
    out.write_all(assets::page(&json.replace('<', "\\u003c")).as_bytes())
}
