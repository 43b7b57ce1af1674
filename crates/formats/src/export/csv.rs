//! A table for spreadsheets and data frames: a row for each call path of each thread.

use std::collections::BTreeMap;
use std::io::{self, Write};

use rsinst_model::{Cell, Location, MetricId, PathId, Profile};

use super::label;
use crate::labels::{ProcessNumbers, one_line};

#[rustfmt::skip]
const COLUMNS: [&str; 17] = [
    "process", "host", "thread", "path", "parent", "region", "kind", "file", "line", "fidelity",
    "visits", "time_inclusive", "time_exclusive", "time_min", "time_max", "call_path", "label",
];

/// A longer call path is cut at its start, so that the table's size stays in proportion to its rows.
const MOST_FRAMES: usize = 100;

/// The figures of one row.
#[derive(Default)]
struct Figures {
    cell: Option<Cell>,
    inclusive: f64,
    values: BTreeMap<MetricId, f64>,
}

/// Text that a spreadsheet will not take for a formula.
fn inert(text: &str) -> String {
    let text = one_line(text);
    match text.trim_start().starts_with(['=', '+', '-', '@']) {
        true => format!("'{text}"),
        false => text,
    }
}

pub fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    // Quoting all text keeps it in one cell where a spreadsheet splits at semicolons.
    let mut table = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::NonNumeric)
        .from_writer(out);
    let metrics = (0..profile.metrics.len()).map(MetricId::new);
    let metrics: Vec<_> = metrics
        .filter(|id| !profile.metrics[id.index()].not_computed)
        .collect();
    let headings = metrics
        .iter()
        .map(|id| match &profile.metrics[id.index()].name {
            name if COLUMNS.contains(&name.as_str()) => format!("{name} (user)"),
            name => inert(name),
        });
    table.write_record(COLUMNS.map(String::from).into_iter().chain(headings))?;

    let names = Vec::from_iter(profile.regions.iter().map(label));
    let run_label = inert(profile.run.label().unwrap_or_default());
    let regions = profile.regions.iter().zip(&names).map(|(region, name)| {
        let texts = [name, region.kind.name(), &region.file].map(inert);
        let [name, kind, file] = texts;
        [
            name,
            kind,
            file,
            region.line.to_string(),
            region.fidelity.name().into(),
        ]
    });
    let regions: Vec<_> = regions.collect();
    let no_region = <[String; 5]>::default();
    let mut numbers = ProcessNumbers::of(profile.processes.iter());
    for process in &profile.processes {
        let (number, host) = (numbers.next(process).to_string(), inert(&process.host));
        for (index, thread) in process.threads.iter().enumerate() {
            for (path, figures) in rows(profile, thread) {
                let parent = path.and_then(|path| profile.tree[path].parent);
                let ids =
                    [path, parent].map(|id| id.map_or(String::new(), |id| id.index().to_string()));
                let region = path.map_or(&no_region, |path| {
                    &regions[profile.tree[path].region.index()]
                });
                let (place, amounts) = ([&number, &host, &index.to_string()], amounts(&figures));
                let spelled = path.map_or(String::new(), |path| call_path(profile, &names, path));
                let values = metrics
                    .iter()
                    .map(|id| figures.values.get(id).unwrap_or(&0.0));
                let values = Vec::from_iter(values.map(f64::to_string));
                let row = place.into_iter().chain(&ids).chain(region).chain(&amounts);
                table.write_record(row.chain([&spelled, &run_label]).chain(&values))?;
            }
        }
    }
    table.flush()
}

/// The call paths that a thread took and their callers; `None` is the thread as a whole.
fn rows(profile: &Profile, thread: &Location) -> Vec<(Option<PathId>, Figures)> {
    let mut pending = BTreeMap::<_, Figures>::new();
    for cell in &thread.cells {
        pending.entry(Some(cell.path)).or_default().cell = Some(cell);
    }
    for value in &thread.values {
        let aggregation = profile.metrics[value.metric.index()].aggregation;
        let values = &mut pending.entry(value.path).or_default().values;
        let total = aggregation.include(values.get(&value.metric).copied(), value.amount);
        values.insert(value.metric, total);
    }
    let mut rows = Vec::new();
    while let Some((path, mut figures)) = pending.pop_last() {
        figures.inclusive += figures.cell.map_or(0.0, |cell| cell.time);
        if let Some(parent) = path.and_then(|path| profile.tree[path].parent) {
            pending.entry(Some(parent)).or_default().inclusive += figures.inclusive;
        }
        rows.push((path, figures));
    }
    rows.reverse();
    rows
}

/// `main > solve > MPI_Send`.
fn call_path(profile: &Profile, names: &[String], path: PathId) -> String {
    let callers = profile.tree.ancestry(path);
    let mut callers = callers.map(|path| names[profile.tree[path].region.index()].as_str());
    let mut frames = Vec::from_iter(callers.by_ref().take(MOST_FRAMES));
    frames.extend(callers.next().map(|_| "..."));
    frames.reverse();
    inert(&frames.join(" > "))
}

fn amounts(figures: &Figures) -> Vec<String> {
    let (visits, time) = figures
        .cell
        .map_or((0, 0.0), |cell| (cell.visits, cell.time));
    let timed = figures.cell.filter(|cell| cell.min.is_finite());
    let mut amounts = vec![
        visits.to_string(),
        figures.inclusive.to_string(),
        time.to_string(),
    ];
    amounts.extend(timed.map_or_else(Default::default, |c| [c.min, c.max].map(|t| t.to_string())));
    amounts
}
