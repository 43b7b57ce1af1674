//! The overview's tables of what only some runs have: waits, sampled lines, files and leaks.

use rsinst_analysis::resources::{Fate, Stock, fates, files, heaps};
use rsinst_analysis::waits::{Waiting, location_name};
use rsinst_model::Profile;
use serde::Serialize;

use super::numbering::Numbering;
use crate::words;

const ROWS: usize = 8;

#[derive(Serialize)]
#[serde(untagged)]
enum Cell {
    Text(String),
    /// With its unit.
    Figure(f64, &'static str),
}

#[derive(Serialize)]
struct Row {
    /// The call path and the unique name of the metric that its first cell leads to.
    link: Option<(u32, &'static str)>,
    cells: Vec<Cell>,
}

#[derive(Serialize)]
pub struct Listing {
    title: &'static str,
    headings: &'static [&'static str],
    rows: Vec<Row>,
    /// How many rows are left out.
    more: usize,
}

impl Listing {
    fn new(
        title: &'static str,
        headings: &'static [&'static str],
        rows: impl ExactSizeIterator<Item = Row>,
    ) -> Self {
        let more = rows.len().saturating_sub(ROWS);
        Self {
            title,
            headings,
            rows: rows.take(ROWS).collect(),
            more,
        }
    }
}

/// Those that have rows.
pub fn all(profile: &Profile, numbering: &Numbering) -> Vec<Listing> {
    let listings = [
        waits(profile, numbering),
        lines(profile),
        file_uses(profile),
        leaks(profile, numbering, "Leaks", Fate::leaked_by_program),
        leaks(profile, numbering, "Left by MPI and OpenMP", |fate| {
            fate.leaked_by_runtime
        }),
    ];
    listings
        .into_iter()
        .filter(|listing| !listing.rows.is_empty())
        .collect()
}

fn waits(profile: &Profile, numbering: &Numbering) -> Listing {
    let rows = Waiting::all(profile).unwrap_or_default().into_iter().map(
        |Waiting { state, spot, cause }| Row {
            link: Some((numbering.path(Some(spot.path)), state.name())),
            cells: vec![
                Cell::Text(words::call_path(profile, spot.path)),
                Cell::Text(state.title().into()),
                Cell::Figure(spot.seconds, "sec"),
                Cell::Text(location_name(profile, spot.most.0)),
                Cell::Text(cause.map_or(String::new(), |cause| location_name(profile, cause.0))),
            ],
        },
    );
    Listing::new(
        "Who waited for whom",
        &[
            "Call path",
            "Wait state",
            "Time",
            "Most of all",
            "Mostly for",
        ],
        rows,
    )
}

fn lines(profile: &Profile) -> Listing {
    let rows = profile.lines.iter().map(|line| Row {
        link: None,
        cells: vec![
            Cell::Text(format!(
                "{}:{} in {}",
                line.file.rsplit('/').next().unwrap_or_default(),
                line.line,
                profile.region(line.region).short_name
            )),
            Cell::Figure(line.hits as f64, "occ"),
            Cell::Figure(line.time, "sec"),
        ],
    });
    Listing::new(
        "Hottest lines",
        &["Line", "Samples", "Estimated time"],
        rows,
    )
}

fn file_uses(profile: &Profile) -> Listing {
    let rows = files(profile).into_iter().map(|(file, _)| Row {
        link: None,
        cells: vec![
            Cell::Text(file.name.clone()),
            Cell::Figure(file.reads.calls as f64, "occ"),
            Cell::Figure(file.reads.bytes as f64, "bytes"),
            Cell::Figure(file.writes.calls as f64, "occ"),
            Cell::Figure(file.writes.bytes as f64, "bytes"),
            Cell::Figure(file.time(), "sec"),
        ],
    });
    Listing::new(
        "Files",
        &["File", "Reads", "Read", "Writes", "Written", "Time"],
        rows,
    )
}

fn leaks(
    profile: &Profile,
    numbering: &Numbering,
    title: &'static str,
    stock_of: fn(&Fate) -> Stock,
) -> Listing {
    let fates = fates(heaps(profile).map(|(_, _, heap)| heap));
    let mut sites = Vec::from_iter(fates.iter().map(|(&site, fate)| (site, stock_of(fate))));
    sites.retain(|(_, stock)| stock.bytes > 0);
    sites.sort_by_key(|(_, stock)| std::cmp::Reverse(stock.bytes));
    let rows = sites.into_iter().map(|(site, stock)| Row {
        link: Some((numbering.path(Some(site.path)), "bytes_leaked")),
        cells: vec![
            Cell::Text(
                format!("{} {}", words::call_path(profile, site.path), site.source())
                    .trim_end()
                    .into(),
            ),
            Cell::Figure(stock.blocks as f64, "occ"),
            Cell::Figure(stock.bytes as f64, "bytes"),
        ],
    });
    Listing::new(title, &["Allocated by", "Blocks", "Size"], rows)
}
