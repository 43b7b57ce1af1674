//! Files and lock holders, and the views that show one resource in full.

use rsinst_analysis::resources::{self, Site};
use rsinst_analysis::units::{bytes, count, counted, percent, seconds};
use rsinst_analysis::{Summary, ratio, sum};
use rsinst_model::Profile;

use super::page::{FAINT, PLAIN, STRONG};
use super::table::{Column, table};
use super::{Page, Screen, heap, notes};
use crate::words;

/// The rows of each table on the overview.
const BRIEF: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Files,
    Heap,
    Overruns,
    Locks,
}

/// All that is known of one resource.
pub fn resource_view(summary: &Summary, resource: Resource, screen: Screen) -> String {
    let mut body = Page::new(screen);
    let (draw, absence): (fn(&mut Page, &Summary, usize), _) = match resource {
        Resource::Files => (
            files,
            "No I/O was recorded; `rsinst run -e IO` measures it.",
        ),
        Resource::Heap => (
            heap::section,
            "The heap was not recorded; `rsinst run -e MEMLEAK` measures it.",
        ),
        Resource::Overruns => (
            heap::overruns,
            "No overrun was recorded; `rsinst run -memory_debug` looks for them.",
        ),
        Resource::Locks => (
            holders,
            "No waiting for a lock was recorded; `rsinst run -e PTHREAD_WAIT` measures it.",
        ),
    };
    draw(&mut body, summary, usize::MAX);
    if body.height() == 0 {
        body.paragraph(PLAIN, "", absence);
    }
    // A program that is about to die of an overrun prints that view as its message.
    if resource == Resource::Overruns {
        return body.finish();
    }
    let mut page = Page::new(screen);
    notes::heading(&mut page, summary);
    notes::incompleteness(&mut page, summary.profile);
    page.gap();
    page.append(body);
    page.finish()
}

/// The sections of the overview, for what was measured.
pub fn briefly(summary: &Summary, screen: Screen) -> Page {
    let mut page = Page::new(screen);
    for draw in [files, heap::section, holders] {
        draw(&mut page, summary, BRIEF);
    }
    page
}

/// What a run without probes and samples says in place of its split of time.
pub fn timed_calls(page: &mut Page, summary: &Summary) {
    let timed = summary.overall.measured();
    let text = match timed > 0.0 {
        true => format!(
            "Only library calls were timed: {}, or {} of thread time.",
            seconds(timed),
            percent(ratio(timed, resources::whole_time(summary))),
        ),
        false => "Nothing was timed.".into(),
    };
    page.paragraph(
        FAINT,
        "",
        &(text + " Add -e CPUTIME to see where the rest goes."),
    );
}

/// Adds a table of the first `most` rows, and says which flag shows the others.
pub fn shortened(
    page: &mut Page,
    columns: &[Column],
    rows: impl ExactSizeIterator<Item = Vec<String>>,
    (most, flag): (usize, &str),
) {
    let more = rows.len().saturating_sub(most);
    if rows.len() > 0 {
        table(page, columns, &Vec::from_iter(rows.take(most)));
    }
    if more > 0 {
        let line = format!("and {} more: rsinst report {flag}", count(more as u64));
        page.line(FAINT, &line);
    }
}

/// A row that starts with a site's call path and ends with its source.
pub fn site_row<const N: usize>(
    profile: &Profile,
    site: Site,
    figures: [String; N],
) -> Vec<String> {
    let path = words::call_path(profile, site.path);
    [path]
        .into_iter()
        .chain(figures)
        .chain([site.source()])
        .collect()
}

fn unless_zero(value: u64, text: String) -> String {
    if value == 0 { String::new() } else { text }
}

fn files(page: &mut Page, summary: &Summary, most: usize) {
    let files = resources::files(summary.profile);
    if files.is_empty() {
        return;
    }
    let all = || files.iter().map(|(file, _)| file);
    page.gap();
    page.put(STRONG, "I/O");
    let totals = format!(
        ": {} read and {} written in {}, on {}",
        bytes(sum(all().map(|file| file.reads.bytes as f64))),
        bytes(sum(all().map(|file| file.writes.bytes as f64))),
        seconds(sum(all().map(|file| file.time()))),
        counted(files.len() as u64, "file"),
    );
    page.put(PLAIN, &totals);
    page.end_line();

    let first = summary.profile.processes.first();
    let folder = first.map_or(String::new(), |process| format!("{}/", process.directory));
    let rows = files.iter().map(|(file, processes)| {
        let mut row = vec![file.name.strip_prefix(&folder).unwrap_or(&file.name).into()];
        for operations in [file.reads, file.writes] {
            let texts = [bytes(operations.bytes as f64), count(operations.calls)];
            row.extend(texts.map(|text| unless_zero(operations.calls, text)));
        }
        row.push(seconds(file.time()));
        row.push(unless_zero(processes - 1, count(*processes)));
        row.push(file.interface_names().join(", "));
        row
    });
    let columns = [
        Column::Path("File"),
        Column::Number("read"),
        Column::Number("calls"),
        Column::Number("written"),
        Column::Number("calls"),
        Column::Number("time"),
        Column::Number("processes"),
        Column::Name("through"),
    ];
    shortened(page, &columns, rows, (most, "--files"));
}

fn holders(page: &mut Page, summary: &Summary, most: usize) {
    let profile = summary.profile;
    let blames = resources::blames(profile).into_iter();
    let (locks, signals): (Vec<_>, Vec<_>) = blames.partition(|blame| blame.is_for_lock(profile));
    for (title, blames) in [
        ("Held a lock that others waited for", locks),
        ("Gave a signal that others waited for", signals),
    ] {
        if blames.is_empty() {
            continue;
        }
        let rows = blames.iter().map(|blame| {
            site_row(
                profile,
                blame.site,
                [seconds(blame.time), count(blame.waits)],
            )
        });
        let columns = [
            Column::Path(title),
            Column::Number("waiting"),
            Column::Number("waits"),
            Column::Source("source"),
        ];
        page.gap();
        shortened(page, &columns, rows, (most, "--locks"));
    }
}
