//! The source text of hot regions, read from the files that the profile names.

use std::collections::btree_map::{BTreeMap, Entry};

use rsinst_analysis::{Summary, Totals};
use rsinst_model::Region;
use serde::Serialize;

use super::links::Cited;
use crate::document::source::{printable, read};

/// This many regions are hot by their own time, and as many with their callees'.
const HOT_REGIONS: usize = 100;
const CONTEXT_LINES: usize = 4;
/// The lines before and after one that the overview leads to.
const SURROUNDINGS: usize = 16;
const LONGEST_EXCERPT: usize = 3000;
/// The length of an excerpt where the region's last line is unknown.
const GUESSED_EXCERPT: usize = 60;
/// The bytes of all excerpts together.
const TEXT_BUDGET: usize = 1_500_000;

/// What the page has of one file.
#[derive(Default, Serialize)]
pub struct Source {
    /// By number.
    lines: BTreeMap<usize, String>,
    /// Why there are no lines, or why they may be the wrong ones; else empty.
    note: String,
}

/// The first and last line of an excerpt.
type Span = (usize, usize);

/// Excerpts by file name. Where the budget runs out, the `cited` lines come before hot regions.
pub fn excerpts(summary: &Summary, cited: &[Cited]) -> BTreeMap<String, Source> {
    let cited = cited.iter().map(|at| {
        let (line, last) = (at.line as usize, at.end_line.max(at.line) as usize);
        let last = last.min(line + LONGEST_EXCERPT);
        (
            &*at.file,
            (line.saturating_sub(SURROUNDINGS), last + SURROUNDINGS),
        )
    });
    let regions = hot_regions(summary).into_iter();
    let regions = regions.map(|region| (&*region.file, span(region)));

    let mut sources = BTreeMap::new();
    let mut room = TEXT_BUDGET;
    for (file, spans) in by_file(cited).into_iter().chain(by_file(regions)) {
        let source: &mut Source = sources.entry(file.into()).or_default();
        match read(summary.profile, file) {
            Ok((text, note)) => {
                source.add(&text, &spans, &mut room);
                source.note = note.into();
            }
            Err(cause) => {
                source.note = format!("This file was not read when the page was made: {cause}.");
            }
        }
    }
    sources
}

/// The files in the order of their first spans.
fn by_file<'a>(spans: impl Iterator<Item = (&'a str, Span)>) -> Vec<(&'a str, Vec<Span>)> {
    let mut files = Vec::new();
    let mut positions = foldhash::HashMap::default();
    for (file, span) in spans {
        let position = *positions.entry(file).or_insert_with(|| {
            files.push((file, Vec::new()));
            files.len() - 1
        });
        files[position].1.push(span);
    }
    files
}

fn span(region: &Region) -> Span {
    let line = region.line as usize;
    let length = (region.end_line as usize).checked_sub(line);
    let last = line + length.unwrap_or(GUESSED_EXCERPT).min(LONGEST_EXCERPT);
    (line.saturating_sub(CONTEXT_LINES), last + CONTEXT_LINES)
}

/// The hottest come first.
fn hot_regions<'a>(summary: &Summary<'a>) -> Vec<&'a Region> {
    let regions = summary.used_regions();
    let regions = regions.map(|(id, totals)| (summary.profile.region(id), totals));
    let placed = regions.filter(|(region, _)| region.line > 0 && !region.file.is_empty());
    let mut regions: Vec<_> = placed.collect();
    let mut hot = Vec::new();
    let orders: [fn(&Totals) -> f64; 2] = [|sums| sums.exclusive, |sums| sums.inclusive];
    for time in orders {
        regions.sort_by(|a, b| time(b.1).total_cmp(&time(a.1)));
        hot.extend(regions.iter().take(HOT_REGIONS).map(|&(region, _)| region));
    }
    hot
}

impl Source {
    fn add(&mut self, text: &str, spans: &[Span], room: &mut usize) {
        let all: Vec<_> = text.trim_start_matches('\u{feff}').lines().collect();
        for &(first, last) in spans {
            for number in first.max(1)..=last.min(all.len()) {
                if let (1.., Entry::Vacant(line)) = (*room, self.lines.entry(number)) {
                    let text = line.insert(printable(all[number - 1]));
                    // The number and the quotes around it take room too.
                    *room = room.saturating_sub(text.len() + 10);
                }
            }
        }
    }
}
