//! The source text of hot regions, read from the files that the profile names.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use rsinst_analysis::units::{percent, seconds};
use rsinst_analysis::{Summary, Totals, ratio};
use rsinst_model::{Profile, Region};
use serde::Serialize;

/// This many regions are hot by their own time, and as many with their callees'.
const HOT_REGIONS: usize = 100;
const HOT_LINES: usize = 300;
const CONTEXT_LINES: usize = 4;
const LONGEST_EXCERPT: usize = 600;
/// The length of an excerpt where the region's last line is unknown.
const GUESSED_EXCERPT: usize = 60;
const LONGEST_LINE: usize = 240;
const LARGEST_FILE: u64 = 16 << 20;
/// The bytes of all excerpts together.
const TEXT_BUDGET: usize = 1_500_000;

/// A profile from elsewhere can name any file, and pages get passed around, so only files that are
/// named like sources are read.
const EXTENSIONS: &str = "c h i cc cp cpp cxx c++ hh hpp hxx h++ ii ipp tpp tcc txx inl inc cu cuh \
                          hip f for ftn fpp f77 f90 f95 f03 f08 f18 fh fi fypp";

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

/// A file's text and a caution about it, or the cause of failure.
fn read(profile: &Profile, file: &str) -> Result<(String, &'static str), String> {
    let started_in = profile.processes.first().map_or("", |p| &p.directory);
    let places = [Path::new(started_in).join(file), file.into()];
    let found = places.iter().find_map(|path| fs::canonicalize(path).ok());
    let path = found.ok_or("it was not found")?;
    let extension = path.extension().unwrap_or_default();
    let is_source = |known: &str| extension.eq_ignore_ascii_case(known);
    let metadata = fs::metadata(&path).map_err(|error| error.to_string())?;
    if !metadata.is_file() || !EXTENSIONS.split(' ').any(is_source) {
        return Err("it is not a C, C++ or Fortran source".into());
    }
    if metadata.len() > LARGEST_FILE {
        return Err(format!("it is larger than {} MiB", LARGEST_FILE >> 20));
    }
    let mut bytes = Vec::new();
    File::open(&path)
        .and_then(|file| file.take(LARGEST_FILE).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;

    let start = profile.start_time();
    let start = start.map(|start| UNIX_EPOCH + Duration::from_nanos(start.unsigned_abs()));
    let note = match (metadata.modified(), start) {
        (Ok(modified), Some(start)) if modified > start => {
            "This file has changed since the run, so the lines may have moved."
        }
        _ => "",
    };
    Ok((String::from_utf8_lossy(&bytes).into_owned(), note))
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

fn printable(line: &str) -> String {
    let mut visible = line
        .trim_end()
        .chars()
        .filter(|&c| c == '\t' || !c.is_control());
    let mut text: String = visible.by_ref().take(LONGEST_LINE).collect();
    text.extend(visible.next().map(|_| '…'));
    text
}
