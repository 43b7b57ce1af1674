//! The one screen that `rsinst report` shows by default.

use anstyle::{AnsiColor, Style};
use rsinst_analysis::resources::times_only_library_calls;
use rsinst_analysis::units::{bytes, counted, percent, seconds};
use rsinst_analysis::{
    Efficiencies, Measure, Places, Spread, Summary, findings, ratio, worst_crowd,
};

use super::page::{ALARM, FAINT, PLAIN, STRONG};
use super::table::{Column, table};
use super::tree::Tree;
use super::{Page, Screen, heap, labels, notes, resources, samples, waiting};

const HEIGHT: usize = 45;
const MOST_OVERRUNS: usize = 3;
const MOST_REGIONS: usize = 10;
/// The fewest rows of either table, however much else there is to say.
const FEWEST_ROWS: usize = 6;
/// Lighter regions and call paths are left out.
const LEAST_SHARE: f64 = 0.002;

/// Says on one screen what ran, what to fix, and where the time went.
pub fn overview(summary: &Summary, screen: Screen) -> String {
    let mut page = Page::new(screen);
    notes::heading(&mut page, summary);
    notes::incompleteness(&mut page, summary.profile);
    heap::overruns(&mut page, summary, MOST_OVERRUNS);
    let mut foot = resources::briefly(summary, screen);
    samples::hottest_lines(&mut foot, summary, LEAST_SHARE);
    notes::fidelity(&mut foot, summary);

    page.gap();
    match Measure::named(summary, "time").filter(|_| summary.used_regions().next().is_some()) {
        _ if times_only_library_calls(summary) => {
            advice(&mut page, summary);
            resources::timed_calls(&mut page, summary);
        }
        Some(time) => {
            advice(&mut page, summary);
            shares(&mut page, summary);
            super::adapters::devices(&mut page, summary);
            waiting::brief(&mut page, summary);
            // Each table has a heading and an empty line, and one more precedes the foot.
            let rows = HEIGHT.saturating_sub(page.height() + foot.height() + 5);
            let listed = hottest(&mut page, summary, (rows / 2).clamp(FEWEST_ROWS, MOST_REGIONS));
            let mut tree = Tree::new(summary, time);
            tree.skip_chains(LEAST_SHARE);
            let shown = tree.heaviest(rows.saturating_sub(listed).max(FEWEST_ROWS), LEAST_SHARE);
            page.gap();
            tree.draw(&mut page, &shown);
        }
        None if samples::events(summary.profile).is_some() => page.paragraph(
            PLAIN,
            "",
            "No sample was taken. Give the program more work, or sample faster with \
             -e CPUTIME@f2000; -e REALTIME samples a program that waits.",
        ),
        None => page.paragraph(
            PLAIN,
            "",
            "No region was visited. Either the program ended before it reached one, or its \
             sources were not compiled with rsinst; `rsinst regions PROGRAM` lists what has probes.",
        ),
    }
    if foot.height() > 0 {
        page.gap();
        page.append(foot);
    }
    page.finish()
}

fn advice(page: &mut Page, summary: &Summary) {
    for (index, finding) in findings(summary).iter().enumerate() {
        page.paragraph(PLAIN, &format!("{}. ", index + 1), &finding.sentence);
    }
    if let Some(crowd) = worst_crowd(summary) {
        let warning = format!(
            "{} shared {} ({}) on {}, which inflates waiting.",
            counted(crowd.threads, "thread"),
            counted(crowd.processors, "processor"),
            crowd.cpus,
            crowd.host,
        );
        page.paragraph(ALARM, "", &warning);
    }
    page.gap();
}

/// The split of thread time, as words and, in colour, as a bar.
fn shares(page: &mut Page, summary: &Summary) {
    let all = summary.overall;
    let parts = [
        ("computation", all.computation, AnsiColor::Green),
        ("MPI", all.mpi, AnsiColor::Blue),
        ("OpenMP waiting", all.openmp, AnsiColor::Magenta),
        (
            super::adapters::name_of_other(summary),
            all.other,
            AnsiColor::Cyan,
        ),
        ("idle threads", all.idle, AnsiColor::Yellow),
    ];
    let parts: Vec<_> = parts.into_iter().filter(|part| part.1 > 0.0).collect();
    page.put(STRONG, &format!("Thread time {}", seconds(all.total())));
    for (index, (name, time, colour)) in parts.iter().enumerate() {
        page.put(PLAIN, if index == 0 { ": " } else { ", " });
        let share = percent(ratio(*time, all.total()));
        page.put(colour.on_default(), &format!("{name} {share}"));
    }
    page.end_line();
    if page.screen.colour && parts.len() > 1 {
        let (mut passed, mut drawn) = (0.0, 0);
        for (_, time, colour) in parts {
            passed += time;
            let end = (ratio(passed, all.total()) * page.screen.width.min(100) as f64) as usize;
            let style = Style::new().bg_color(Some(colour.into()));
            page.put(style, &" ".repeat(end.saturating_sub(drawn)));
            drawn = end;
        }
        page.end_line();
    }

    let mut facts = Vec::new();
    if let Some(efficiencies) = Efficiencies::of(summary).filter(|_| summary.shares.len() > 1) {
        let overall = efficiencies.overall;
        facts.push(format!(
            "Parallel efficiency {:.0}% = load balance {:.0}% x communication {:.0}%.",
            overall.parallel * 100.0,
            overall.load_balance * 100.0,
            overall.communication * 100.0,
        ));
        if let Some(network) = efficiencies.network.filter(|_| all.mpi > 0.0) {
            facts.push(format!(
                "Communication = serialisation {:.0}% x transfer {:.0}%.",
                network.serialisation * 100.0,
                network.transfer * 100.0,
            ));
        }
    }
    if summary.total("bytes_sent") > 0.0 {
        facts.push(format!("MPI sent {}.", bytes(summary.total("bytes_sent"))));
    }
    facts.extend(super::adapters::one_sided_bytes(summary));
    if !facts.is_empty() {
        page.paragraph(PLAIN, "", &facts.join(" "));
    }
}

/// The regions with the most exclusive time. Returns how many it listed.
fn hottest(page: &mut Page, summary: &Summary, most: usize) -> usize {
    let profile = summary.profile;
    let measured = summary.overall.measured();
    let mut regions: Vec<_> = summary.used_regions().collect();
    regions.retain(|(_, totals)| totals.visits > 0 || totals.exclusive > 0.0);
    regions.sort_by(|a, b| b.1.exclusive.total_cmp(&a.1.exclusive));
    let least = LEAST_SHARE * measured;
    let notable = regions.partition_point(|(_, totals)| totals.exclusive >= least);
    regions.truncate(notable.max(FEWEST_ROWS).min(most));
    let (places, spreads) = (Places::of(summary), Spread::of_regions(summary));
    let factor = |ratio: Option<f64>| ratio.map_or(String::new(), |ratio| format!("{ratio:.2}x"));
    let rows = regions.iter().map(|&(id, totals)| {
        let region = profile.region(id);
        vec![
            labels::name_in_list(profile, &places, id),
            labels::marked(region.fidelity, totals.exclusive, "sec", false),
            percent(ratio(totals.exclusive, measured)),
            labels::visits(region, totals.visits),
            factor(spreads[id.index()].over_processes()),
            factor(spreads[id.index()].over_threads()),
            labels::source_in_list(profile, &places, id),
        ]
    });
    let rows: Vec<_> = rows.collect();
    let across = if profile.ranks().is_empty() {
        "processes"
    } else {
        "ranks"
    };
    let columns = [
        Column::Name("Hottest regions"),
        Column::Number("self"),
        Column::Number("share"),
        Column::Number("visits"),
        Column::Number(across),
        Column::Number("threads"),
        Column::Source("source"),
    ];
    page.gap();
    table(page, &columns, &rows);
    if rows
        .iter()
        .any(|row| !row[4].is_empty() || !row[5].is_empty())
    {
        let legend = "(1.20x: the slowest rank, or thread of a process, takes 1.2 times the mean)";
        page.line(FAINT, legend);
        return rows.len() + 1;
    }
    rows.len()
}
