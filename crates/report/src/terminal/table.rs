//! Aligned columns that fit the screen.

use unicode_width::UnicodeWidthStr;

use super::Page;
use super::page::{FAINT, PLAIN, STRONG, clip, harmless};

const GAP: usize = 2;
/// A column of names is never cut below this.
const NARROWEST_NAMES: usize = 16;
/// Nor one of sources below this, which most file names fit with their lines.
const NARROWEST_SOURCES: usize = 26;

/// A column, by its heading.
#[derive(Clone, Copy)]
pub enum Column<'a> {
    /// Aligned right.
    Number(&'a str),
    /// Aligned left, and cut to make the table fit.
    Name(&'a str),
    /// As a name, but it loses its start, since the end of a call path says most.
    Path(&'a str),
    /// Aligned left and faint. If it is too long it loses its start, since its end is the line.
    Source(&'a str),
}

/// Adds a table to a page. A column without any entry is left out.
pub fn table(page: &mut Page, columns: &[Column], rows: &[Vec<String>]) {
    let heading = columns.iter().map(|column| match *column {
        Column::Number(title)
        | Column::Name(title)
        | Column::Path(title)
        | Column::Source(title) => title.to_owned(),
    });
    let all_rows = std::iter::once(heading.collect()).chain(rows.iter().cloned());
    let all_rows: Vec<Vec<_>> = all_rows
        .map(|row| row.iter().map(|cell| harmless(cell)).collect())
        .collect();
    let widths = fitted_widths(page.screen.width, columns, &all_rows);

    for (number, row) in all_rows.iter().enumerate() {
        let mut gap = 0;
        for ((cell, column), &width) in row.iter().zip(columns).zip(&widths) {
            if width == 0 {
                continue;
            }
            let (text, style) = match column {
                Column::Source(_) => (clip_start(cell, width), FAINT),
                Column::Path(_) => (clip_start(cell, width), PLAIN),
                _ => (clip(cell, width), PLAIN),
            };
            let padding = width.saturating_sub(text.width());
            let (before, after) = match column {
                Column::Number(_) => (padding, 0),
                _ => (0, padding),
            };
            page.put(PLAIN, &" ".repeat(gap + before));
            page.put(if number == 0 { STRONG } else { style }, &text);
            gap = after + GAP;
        }
        page.end_line();
    }
}

fn clip_start(text: &str, width: usize) -> String {
    let reversed: String = text.chars().rev().collect();
    clip(&reversed, width).chars().rev().collect()
}

/// The columns' natural widths, less what the widest texts must give up. The first row is the heading.
fn fitted_widths(screen: usize, columns: &[Column], rows: &[Vec<String>]) -> Vec<usize> {
    let widths = (0..columns.len()).map(|column| {
        match rows[1..].iter().map(|row| row[column].width()).max() {
            None | Some(0) => 0,
            Some(widest) => widest.max(rows[0][column].width()).min(screen),
        }
    });
    let mut widths: Vec<_> = widths.collect();
    let shown = widths.iter().filter(|&&width| width > 0);
    let needed: usize = shown.map(|width| width + GAP).sum();
    for _ in screen + GAP..needed {
        // Names keep half as much again as sources do.
        let spare = |column: usize| match columns[column] {
            _ if widths[column] <= NARROWEST_NAMES => 0,
            Column::Source(_) if widths[column] <= NARROWEST_SOURCES => 0,
            Column::Number(_) => 0,
            Column::Name(_) | Column::Path(_) => 2 * widths[column],
            Column::Source(_) => 3 * widths[column],
        };
        let widest = (0..columns.len()).max_by_key(|&column| spare(column));
        match widest.filter(|&column| spare(column) > 0) {
            Some(column) => widths[column] -= 1,
            None => break,
        }
    }
    widths
}
