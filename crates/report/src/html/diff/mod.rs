//! What `rsinst diff` says, as a page with pictures and without a script.

mod curves;
mod flame;

use std::fmt::Write as _;
use std::io::{self, Write};

use rsinst_analysis::compare::Comparison;
use rsinst_model::Profile;

use crate::document::comparison::Difference;
use crate::document::section::{Block, Content, Section, Table, Tone};
use crate::words::harmless;

const HEAD: &str = concat!(
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n",
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
    "<meta http-equiv=\"Content-Security-Policy\" ",
    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n",
    "<title>rsinst diff</title>\n<link rel=\"icon\" href=\"data:,\">\n<style>\n",
    include_str!("../../../page/base.css"),
    include_str!("../../../page/diff.css"),
    "</style>\n<body class=\"diff\">\n<h1>rsinst diff</h1>\n",
);

/// `union` has the call paths of all runs.
pub fn write_diff_html(
    difference: &Difference,
    union: &Profile,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut page = String::from(HEAD);
    for section in difference.sections().iter().filter(|s| !s.is_empty()) {
        page += &panel(section.title, &blocks(section));
    }
    if let Some(growth) = (difference.growth.as_ref()).filter(|growth| !growth.trends.is_empty()) {
        page += &panel("Time against size", &curves::draw(growth));
    }
    match (
        &difference.comparison,
        difference.series.map(|s| &s.steps[..]),
    ) {
        (Some(pair), _) => page += &panel("Differential flame graph", &flame::draw(pair)),
        (None, Some([first, .., last])) => {
            let ends = Comparison {
                union,
                before: &first.runs,
                after: &last.runs,
                failed: [&[]; 2],
            };
            let title = "Differential flame graph, from the first row to the last";
            page += &panel(title, &flame::draw(&ends));
        }
        _ => {}
    }
    writeln!(out, "{page}</body>\n</html>")
}

/// All text passes through this, so that no name is read as markup.
fn escaped(text: &str) -> String {
    let text = harmless(text).replace('&', "&amp;");
    text.replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

fn panel(title: &str, content: &str) -> String {
    format!(
        "<section><h2>{}</h2>\n{content}</section>\n",
        escaped(title)
    )
}

fn blocks(section: &Section) -> String {
    let drawn = section.blocks.iter().map(|block| match block {
        Block::Text(text) => {
            let class = match text.tone {
                Tone::Faint => "muted",
                Tone::Alarm => "alarm",
                _ => "",
            };
            let words = escaped(&format!("{}{}", text.lead, text.text));
            format!("<p class=\"{class}\">{words}</p>\n")
        }
        Block::Table(rows) => table(rows, section.title),
        Block::Chart(_) => String::new(),
    });
    drawn.collect()
}

fn table(table: &Table, title: &str) -> String {
    let cell = |tag: &str, content: Content, text: &str| {
        let is_figure = matches!(content, Content::Figure | Content::Share);
        let class = if is_figure { " class=\"figure\"" } else { "" };
        format!("<{tag}{class}>{}</{tag}>", escaped(text))
    };
    let headings = table.rows[0].cells.iter().map(|first| {
        let heading = if first.heading == title {
            ""
        } else {
            &first.heading
        };
        cell("th", first.content, heading)
    });
    let mut text = format!("<table>\n<tr>{}</tr>\n", String::from_iter(headings));
    for row in &table.rows {
        let cells = row
            .cells
            .iter()
            .map(|one| cell("td", one.content, &one.text));
        _ = writeln!(text, "<tr>{}</tr>", String::from_iter(cells));
    }
    text + "</table>\n"
}
