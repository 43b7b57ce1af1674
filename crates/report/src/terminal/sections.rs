//! Draws sections: folded sentences, aligned columns that fit the screen, and charts.

use unicode_width::UnicodeWidthStr;

use super::printout::{ALARM, FAINT, PLAIN, Printout, STRONG, clip};
use crate::document::section::{Block, Chart, Content, Section, Table, Text, Tone};
use crate::words::harmless;

const CHART_ROWS: usize = 4;
const CHART_MARGIN: usize = 10;
const GAP: usize = 2;
/// A column of names is never cut below this.
const NARROWEST_NAMES: usize = 16;
/// Nor one of sources below this, which most file names fit with their lines.
const NARROWEST_SOURCES: usize = 26;

/// Each after an empty line.
pub fn draw(out: &mut Printout, sections: &[Section]) {
    for section in sections.iter().filter(|section| !section.is_empty()) {
        out.gap();
        for block in &section.blocks {
            match block {
                Block::Text(text) => draw_text(out, text),
                Block::Table(table) => draw_table(out, table),
                Block::Chart(chart) => draw_chart(out, chart),
            }
        }
    }
}

pub fn draw_text(out: &mut Printout, text: &Text) {
    let style = match text.tone {
        Tone::Plain => PLAIN,
        Tone::Strong => STRONG,
        Tone::Faint => FAINT,
        Tone::Alarm => ALARM,
    };
    out.paragraph(style, text.lead, &text.text);
}

/// Columns of `#`, with a `.` for half a row.
fn draw_chart(out: &mut Printout, Chart { heights, top, end }: &Chart) {
    let room = out.screen.width.saturating_sub(CHART_MARGIN + 2).max(1);
    let joined = heights.chunks(heights.len().div_ceil(room).max(1));
    let highest = joined.map(|parts| parts.iter().copied().fold(0.0, f64::max));
    let halves = Vec::from_iter(highest.map(|h| (h * 2.0 * CHART_ROWS as f64).ceil() as usize));
    for row in (0..CHART_ROWS).rev() {
        let label = if row + 1 == CHART_ROWS { top } else { "" };
        let marks = halves
            .iter()
            .map(|h| [' ', '.', '#'][h.saturating_sub(2 * row).min(2)]);
        out.put(FAINT, &format!("{label:>CHART_MARGIN$} |"));
        out.put(PLAIN, &String::from_iter(marks));
        out.end_line();
    }
    let (end, width) = (format!(" {end}"), halves.len());
    out.line(FAINT, &format!("{:>CHART_MARGIN$} +{end:->width$}", 0));
}

fn draw_table(out: &mut Printout, table: &Table) {
    let first = &table.rows[0].cells;
    let columns = Vec::from_iter(first.iter().map(|cell| cell.content));
    let mut all_rows = vec![Vec::from_iter(
        first.iter().map(|cell| harmless(&cell.heading)),
    )];
    let rows = table.rows.iter();
    all_rows.extend(rows.map(|row| row.cells.iter().map(|cell| harmless(&cell.text)).collect()));
    let widths = fitted_widths(out.screen.width, &columns, &all_rows);

    for (number, row) in all_rows.iter().enumerate() {
        let mut gap = 0;
        for ((cell, column), &width) in row.iter().zip(&columns).zip(&widths) {
            let (text, style) = match column {
                Content::Source => (clip_start(cell, width), FAINT),
                Content::Path => (clip_start(cell, width), PLAIN),
                _ => (clip(cell, width), PLAIN),
            };
            let padding = width.saturating_sub(text.width());
            let (before, after) = match column {
                Content::Figure | Content::Share => (padding, 0),
                _ => (0, padding),
            };
            out.put(PLAIN, &" ".repeat(gap + before));
            out.put(if number == 0 { STRONG } else { style }, &text);
            gap = after + GAP;
        }
        out.end_line();
    }
}

fn clip_start(text: &str, width: usize) -> String {
    let reversed: String = text.chars().rev().collect();
    clip(&reversed, width).chars().rev().collect()
}

/// The columns' natural widths, less what the widest texts must give up. The first row is the heading.
fn fitted_widths(screen: usize, columns: &[Content], rows: &[Vec<String>]) -> Vec<usize> {
    let widths = (0..columns.len()).map(|column| {
        let widest = rows.iter().map(|row| row[column].width()).max();
        widest.unwrap_or(0).min(screen)
    });
    let mut widths: Vec<_> = widths.collect();
    let needed: usize = widths.iter().map(|width| width + GAP).sum();
    for _ in screen + GAP..needed {
        // Names keep half as much again as sources do.
        let spare = |column: usize| match columns[column] {
            _ if widths[column] <= NARROWEST_NAMES => 0,
            Content::Source if widths[column] <= NARROWEST_SOURCES => 0,
            Content::Figure | Content::Share => 0,
            Content::Name | Content::Path => 2 * widths[column],
            Content::Source => 3 * widths[column],
        };
        let widest = (0..columns.len()).max_by_key(|&column| spare(column));
        match widest.filter(|&column| spare(column) > 0) {
            Some(column) => widths[column] -= 1,
            None => break,
        }
    }
    widths
}
