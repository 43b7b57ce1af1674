//! The heap: its course over time, who held it at the peak, leaks and overruns.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rsinst_analysis::resources::{self, Fate, Site, Stock};
use rsinst_analysis::units::{bytes, count, counted, percent, seconds};
use rsinst_analysis::{Summary, ratio, source_of};
use rsinst_model::resources::{Discovery, Heap, Overrun, Spot};
use rsinst_model::{Process, Profile};

use super::Page;
use super::page::{ALARM, FAINT, PLAIN, STRONG};
use super::resources::{shortened, site_row};
use super::table::Column;
use crate::words;

const CHART_ROWS: usize = 4;
const CHART_MARGIN: usize = 10;
const FLAG: &str = "--heap";

pub fn section(page: &mut Page, summary: &Summary, most: usize) {
    let profile = summary.profile;
    let heaps: Vec<_> = resources::heaps(profile).collect();
    let Some(&(_, process, largest)) = heaps.iter().min_by_key(|(.., heap)| Reverse(heap.peak))
    else {
        return;
    };
    let calls = summary.used_regions();
    let calls = calls.filter(|&(id, _)| profile.region(id).kind == "memory");
    let mut totals = format!(
        "{} allocated in {}; at most {} in use, after {}",
        bytes(summary.total("bytes_allocated")),
        counted(
            calls.fold(0, |all, (_, t)| t.visits.saturating_add(all)),
            "call"
        ),
        bytes(largest.peak as f64),
        seconds(largest.peak_time),
    );
    if heaps.len() > 1 {
        totals += &format!(" in {}, the largest", words::process_name(process));
    }
    page.gap();
    page.paragraph(STRONG, "Heap: ", &totals);
    if largest.peak > 0 {
        chart(page, process, largest);
        peak(page, profile, largest, most);
    }

    let fates = resources::fates(heaps.iter().map(|(.., heap)| *heap));
    if heaps.iter().any(|(.., heap)| heap.is_settled) {
        left(
            page,
            profile,
            &fates,
            (Fate::leaked_by_program, "Leaked"),
            most,
        );
    }
    if fates.values().any(|fate| fate.leaked_by_runtime.blocks > 0) {
        // The program can do little about these, so only the full view lists them.
        let rows = if most == usize::MAX { most } else { 0 };
        let title = "Left by MPI and OpenMP";
        left(
            page,
            profile,
            &fates,
            (|fate| fate.leaked_by_runtime, title),
            rows,
        );
    }
    if heaps.iter().any(|(.., heap)| !heap.is_settled) {
        let title = "Still in use where exit was not called";
        left(page, profile, &fates, (|fate| fate.in_use, title), most);
    }
    let unguarded = heaps.iter().map(|(.., heap)| heap.unguarded);
    if let blocks @ 1.. = unguarded.fold(0, u64::saturating_add) {
        let note = format!(
            "{} got no guard page, for want of mappings (vm.max_map_count) or for an alignment \
             above the page size.",
            counted(blocks, "block"),
        );
        page.paragraph(ALARM, "", &note);
    }
}

/// Columns of `#`, with a `.` for half a row.
fn chart(page: &mut Page, process: &Process, heap: &Heap) {
    let room = page.screen.width.saturating_sub(CHART_MARGIN + 2).max(1);
    let joined = heap.course.chunks(heap.course.len().div_ceil(room).max(1));
    let halves = joined.map(|parts| {
        let highest = parts.iter().copied().max().unwrap_or(0);
        (ratio(highest as f64, heap.peak as f64) * 2.0 * CHART_ROWS as f64).ceil() as usize
    });
    let halves: Vec<_> = halves.collect();
    for row in (0..CHART_ROWS).rev() {
        let label = match row + 1 == CHART_ROWS {
            true => bytes(heap.peak as f64),
            false => String::new(),
        };
        let marks = halves
            .iter()
            .map(|height| match height.saturating_sub(2 * row) {
                0 => ' ',
                1 => '.',
                _ => '#',
            });
        page.put(FAINT, &format!("{label:>CHART_MARGIN$} |"));
        page.put(PLAIN, &String::from_iter(marks));
        page.end_line();
    }
    let (end, width) = (format!(" {}", seconds(process.duration)), halves.len());
    page.line(FAINT, &format!("{:>CHART_MARGIN$} +{end:->width$}", 0));
}

fn peak(page: &mut Page, profile: &Profile, heap: &Heap, most: usize) {
    let fates = resources::fates([heap]).into_iter();
    let mut sites: Vec<_> = fates.filter(|(_, fate)| fate.at_peak > 0).collect();
    sites.sort_by_key(|(_, fate)| Reverse(fate.at_peak));
    let rows = sites.iter().map(|&(site, fate)| {
        let share = ratio(fate.at_peak as f64, heap.peak as f64);
        site_row(profile, site, [bytes(fate.at_peak as f64), percent(share)])
    });
    let columns = [
        Column::Path("In use at the peak"),
        Column::Number("bytes"),
        Column::Number("share"),
        Column::Source("source"),
    ];
    shortened(page, &columns, rows, (most, FLAG));
}

/// The blocks that nobody had freed at the end.
fn left(
    page: &mut Page,
    profile: &Profile,
    fates: &BTreeMap<Site, Fate>,
    (stock_of, title): (fn(&Fate) -> Stock, &str),
    most: usize,
) {
    let sites = fates.iter().map(|(&site, fate)| (site, stock_of(fate)));
    let mut sites: Vec<_> = sites.filter(|(_, stock)| stock.blocks > 0).collect();
    sites.sort_by_key(|(_, stock)| Reverse(stock.bytes));
    let mut all = Stock::default();
    for (_, stock) in &sites {
        all.add(stock.bytes, stock.blocks);
    }
    page.gap();
    if sites.is_empty() {
        return page.line(STRONG, &format!("{title}: nothing"));
    }
    let totals = format!(
        "{} in {}",
        counted(all.bytes, "byte"),
        counted(all.blocks, "block")
    );
    if most == 0 {
        return page.line(FAINT, &format!("{title}: {totals} (rsinst report {FLAG})"));
    }
    page.line(STRONG, &format!("{title}: {totals}"));
    let rows = sites.iter().map(|&(site, stock)| {
        site_row(
            profile,
            site,
            [bytes(stock.bytes as f64), count(stock.blocks)],
        )
    });
    let columns = [
        Column::Path("Allocated by"),
        Column::Number("bytes"),
        Column::Number("blocks"),
        Column::Source("source"),
    ];
    shortened(page, &columns, rows, (most, FLAG));
}

/// The fatal ones first.
pub fn overruns(page: &mut Page, summary: &Summary, most: usize) {
    let profile = summary.profile;
    let all = resources::heaps(profile)
        .flat_map(|(_, process, heap)| heap.overruns.iter().map(move |o| (process, o)));
    let mut all: Vec<_> = all.collect();
    all.sort_by_key(|(_, overrun)| overrun.discovery);
    for &(process, overrun) in all.iter().take(most) {
        page.gap();
        describe(page, profile, process, overrun);
    }
    if let more @ 1.. = all.len().saturating_sub(most) {
        page.line(FAINT, &format!("and {more} more: rsinst report --overruns"));
    }
}

fn describe(page: &mut Page, profile: &Profile, process: &Process, overrun: &Overrun) {
    let (verb, lead) = match overrun.discovery {
        Discovery::Fault => ("touched", "  at:        "),
        Discovery::Free | Discovery::Exit => ("overwritten", "  freed:     "),
    };
    let mut heading = format!(
        "Heap overrun in {}: offset {} of a block of {} was {verb}",
        words::process_name(process),
        count(overrun.offset),
        counted(overrun.size, "byte"),
    );
    if overrun.count > 1 {
        heading += &format!(" ({} like it)", counted(overrun.count - 1, "more time"));
    }
    page.paragraph(ALARM, "", &heading);
    if let Some(spot) = &overrun.spot {
        page.paragraph(PLAIN, lead, &place(profile, spot));
    }
    let allocation = overrun.allocation.as_ref();
    let allocation = allocation.map_or("before the fork".into(), |spot| place(profile, spot));
    page.paragraph(PLAIN, "  allocated: ", &allocation);
    if overrun.discovery != Discovery::Fault {
        let note = format!(
            "The write stopped short of the guard page. To catch it in the act, run again with \
             RSINST_HEAP_TIGHT={}.",
            overrun.size,
        );
        page.paragraph(PLAIN, "  ", &note);
    }
}

/// `main > fill (app.c:12)`.
fn place(profile: &Profile, spot: &Spot) -> String {
    let path = words::call_path(profile, spot.path);
    let sources = [
        Site::of(spot).source(),
        source_of(profile.region_at(spot.path)),
    ];
    match sources.iter().find(|source| !source.is_empty()) {
        Some(source) => format!("{path} ({source})"),
        None => path,
    }
}
