//! The source text of hot regions, read from the files that the profile names.

use std::collections::BTreeMap;

use rsinst_analysis::units::{percent, seconds};
use rsinst_analysis::{Summary, Totals, ratio};
use rsinst_model::Region;
use serde::Serialize;

use crate::document::source::{printable, read};

/// This many regions are hot by their own time, and as many with their callees'.
const HOT_REGIONS: usize = 100;
const HOT_LINES: usize = 300;
const CONTEXT_LINES: usize = 4;
const LONGEST_EXCERPT: usize = 600;
/// The length of an excerpt where the region's last line is unknown.
const GUESSED_EXCERPT: usize = 60;
/// The bytes of all excerpts together.
const TEXT_BUDGET: usize = 1_500_000;

/// What the page has of one file.
#[derive(Default, Serialize)]
pub struct Source {
    /// By number.
    lines: BTreeMap<usize, String>,
    /// What samples found on a line, by its number.
    sampled: BTreeMap<usize, String>,
    /// Why there are no lines, or why they may be the wrong ones; else empty.
    note: String,
}

/// Excerpts by file name.
pub fn excerpts<'a>(summary: &Summary<'a>) -> BTreeMap<&'a str, Source> {
    let mut sources = BTreeMap::new();
    let mut room = TEXT_BUDGET;
    for (file, regions) in hot_regions_by_file(summary) {
        let source = match read(summary.profile, file) {
            Ok((text, note)) => {
                let sampled = sampled_lines(summary, file);
                let hot = sampled.keys().map(|&line| (line, line));
                let spans = regions.iter().map(|region| span(region)).chain(hot);
                Source {
                    lines: lines_of(&text, spans, &mut room),
                    sampled,
                    note: note.into(),
                }
            }
            Err(cause) => Source {
                note: format!("This file was not read when the page was made: {cause}."),
                ..Source::default()
            },
        };
        sources.insert(file, source);
    }
    sources
}

/// A label for each of the run's hottest lines that is in this file.
fn sampled_lines(summary: &Summary, file: &str) -> BTreeMap<usize, String> {
    let mut times = BTreeMap::<usize, f64>::new();
    let hottest = summary.profile.lines.iter().take(HOT_LINES);
    for line in hottest.filter(|line| line.file == file) {
        *times.entry(line.line as usize).or_default() += line.time;
    }
    let label = |time| {
        let share = percent(ratio(time, summary.overall.measured()));
        format!("~{} · {share}", seconds(time))
    };
    times
        .into_iter()
        .map(|(line, time)| (line, label(time)))
        .collect()
}

/// The first and last line of a region's excerpt.
fn span(region: &Region) -> (usize, usize) {
    let line = region.line as usize;
    let length = (region.end_line as usize).checked_sub(line);
    (
        line,
        line + length.unwrap_or(GUESSED_EXCERPT).min(LONGEST_EXCERPT),
    )
}

/// The hottest come first.
fn hot_regions_by_file<'a>(summary: &Summary<'a>) -> Vec<(&'a str, Vec<&'a Region>)> {
    let regions = summary.used_regions();
    let regions = regions.map(|(id, totals)| (summary.profile.region(id), totals));
    let placed = regions.filter(|(region, _)| region.line > 0 && !region.file.is_empty());
    let mut regions: Vec<_> = placed.collect();
    let mut files: Vec<(&str, Vec<&Region>)> = Vec::new();
    let orders: [fn(&Totals) -> f64; 2] = [|sums| sums.exclusive, |sums| sums.inclusive];
    for time in orders {
        regions.sort_by(|a, b| time(b.1).total_cmp(&time(a.1)));
        for &(region, _) in regions.iter().take(HOT_REGIONS) {
            match files.iter_mut().find(|(file, _)| *file == region.file) {
                Some((_, list)) => list.push(region),
                None => files.push((&region.file, vec![region])),
            }
        }
    }
    files
}

fn lines_of(
    text: &str,
    spans: impl Iterator<Item = (usize, usize)>,
    room: &mut usize,
) -> BTreeMap<usize, String> {
    let all: Vec<_> = text.trim_start_matches('\u{feff}').lines().collect();
    let mut kept = BTreeMap::new();
    for (line, last) in spans {
        let last = last + CONTEXT_LINES;
        for number in line.saturating_sub(CONTEXT_LINES).max(1)..=last.min(all.len()) {
            if *room > 0 && !kept.contains_key(&number) {
                let text = printable(all[number - 1]);
                // The number and the quotes around it take room too.
                *room = room.saturating_sub(text.len() + 10);
                kept.insert(number, text);
            }
        }
    }
    kept
}
