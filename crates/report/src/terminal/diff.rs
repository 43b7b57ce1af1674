//! What grew and shrank between two sets of runs, and how a program scales.

use rsinst_analysis::units::{self, counted, percent, seconds};
use rsinst_analysis::waits::State;
use rsinst_analysis::{
    Change, Comparison, Digest, Estimate, PathChange, ScalingStep, Shares, Size, source_of,
};
use rsinst_model::Fidelity;

use super::page::{ALARM, FAINT, PLAIN};
use super::table::{Column, table};
use super::{Page, Screen};
use crate::words;

/// Of the call paths that grew, and again of those that shrank.
const MOST_PATHS: usize = 12;

/// The totals of both sides, and the call paths that changed by `least_share` of thread time or more.
pub fn comparison(comparison: &Comparison, least_share: f64, screen: Screen) -> String {
    let mut page = Page::new(screen);
    side(&mut page, "Before: ", comparison.before);
    side(&mut page, "After:  ", comparison.after);
    page.gap();
    totals(&mut page, comparison);

    let measured = comparison.change(|run| run.shares.measured());
    let least = least_share * measured.before.mean.max(measured.after.mean);
    wait_states(&mut page, comparison, least);
    let mut paths = comparison.paths();
    paths.retain(|path| path.time.difference().abs() >= least && path.time.difference() != 0.0);
    let (unsure, sure): (Vec<&PathChange>, Vec<_>) =
        paths.iter().partition(|p| p.time.is_within_spread());
    for (title, sign) in [("Grew", 1.0), ("Shrank", -1.0)] {
        let chosen = sure
            .iter()
            .filter(|path| path.time.difference() * sign > 0.0);
        call_paths(
            &mut page,
            comparison,
            title,
            &chosen.copied().collect::<Vec<_>>(),
        );
    }
    page.gap();
    if sure.is_empty() {
        let least = percent(least_share);
        page.line(
            PLAIN,
            &format!("No call path clearly changed by {least} of thread time."),
        );
    }
    let note = match comparison.wall_time().noise() {
        None => "Neither side was repeated, so small changes may be chance.".into(),
        Some(_) => format!(
            "+- is the standard deviation of the repeats. Not listed: {} that changed within it.",
            counted(unsure.len() as u64, "call path")
        ),
    };
    page.paragraph(FAINT, "", &note);
    let mut regions = comparison.union.regions.iter();
    if regions.any(|region| region.fidelity == Fidelity::Stopped) {
        let note = "Some short regions were stopped, so time may have moved between them and their \
                    callers; RSINST_ADAPT=count prevents that.";
        page.paragraph(FAINT, "", note);
    }
    page.finish()
}

/// The waiting that changed by `least` seconds or more.
fn wait_states(page: &mut Page, comparison: &Comparison, least: f64) {
    let mut states = comparison.traced();
    states.retain(|(node, _)| State::ALL.iter().any(|state| state.name() == node.name));
    states.retain(|(_, time)| time.difference().abs() >= least && time.difference() != 0.0);
    let rows = states.into_iter().map(|(node, time)| {
        let title = [node.title.to_owned()].into_iter();
        title.chain(time_cells(time)).collect()
    });
    let rows: Vec<_> = rows.collect();
    if !rows.is_empty() {
        page.gap();
        table(
            page,
            &[&[Column::Name("Waiting")], &TIME_COLUMNS[..]].concat(),
            &rows,
        );
    }
}

fn size(size: Size) -> String {
    let (processes, threads) = (size.processes as u64, size.threads as u64);
    format!(
        "{}, {}",
        counted(processes, "process"),
        counted(threads, "thread")
    )
}

fn side(page: &mut Page, lead: &str, runs: &[Digest]) {
    let Some(last) = runs.last() else { return };
    let numbers = words::ranges(runs.iter().map(|run| run.number as u32));
    let numbers = words::numbered("run", &numbers);
    page.paragraph(
        PLAIN,
        lead,
        &format!("{}, {numbers} ({})", last.experiment, size(last.size)),
    );
    if runs.iter().any(|run| !run.complete) {
        page.paragraph(
            ALARM,
            &" ".repeat(lead.len()),
            "incomplete; `rsinst report` says why",
        );
    }
}

fn with_spread(time: Estimate) -> String {
    match time.deviation {
        Some(deviation) if time.mean > 0.0 => {
            format!(
                "{} +-{:.0}%",
                seconds(time.mean),
                deviation / time.mean * 100.0
            )
        }
        _ => seconds(time.mean),
    }
}

/// The cells under [`TIME_COLUMNS`].
fn time_cells(time: Change) -> [String; 4] {
    let sign = if time.difference() >= 0.5e-9 { "+" } else { "" };
    let relative = match time.relative() {
        None => "new".into(),
        Some(_) if time.after.mean == 0.0 => "gone".into(),
        Some(share) => format!("{sign}{}", percent(share)),
    };
    let difference = format!("{sign}{}", seconds(time.difference()));
    [
        with_spread(time.before),
        with_spread(time.after),
        difference,
        relative,
    ]
}

const TIME_COLUMNS: [Column; 4] = [
    Column::Number("before"),
    Column::Number("after"),
    Column::Number("change"),
    Column::Number(""),
];

fn totals(page: &mut Page, comparison: &Comparison) {
    let part = |figure: fn(&Shares) -> f64| comparison.change(|run| figure(&run.shares));
    let figures = [
        ("Wall time", comparison.wall_time()),
        ("Thread time", part(Shares::total)),
        ("  computation", part(|shares| shares.computation)),
        ("  MPI", part(|shares| shares.mpi)),
        ("  OpenMP waiting", part(|shares| shares.openmp)),
        ("  idle threads", part(|shares| shares.idle)),
    ];
    let present = figures
        .iter()
        .filter(|(_, time)| time.before.mean + time.after.mean > 0.0);
    let rows = present.map(|&(name, time)| {
        let verdict = if time.is_within_spread() {
            "within the spread"
        } else {
            ""
        };
        [&[name.into()][..], &time_cells(time), &[verdict.into()]].concat()
    });
    let columns = [&[Column::Name("")][..], &TIME_COLUMNS, &[Column::Name("")]].concat();
    table(page, &columns, &rows.collect::<Vec<_>>());
}

fn call_paths(page: &mut Page, comparison: &Comparison, title: &str, paths: &[&PathChange]) {
    if paths.is_empty() {
        return;
    }
    let rows = paths.iter().take(MOST_PATHS).map(|change| {
        let visits = match change.visits.relative() {
            Some(share) if share != 0.0 && change.visits.after.mean > 0.0 => {
                format!("x {:.2}", 1.0 + share)
            }
            _ => String::new(),
        };
        let name = words::call_path(comparison.union, change.path);
        let source = source_of(comparison.union.region_at(change.path));
        [&[name][..], &time_cells(change.time), &[visits, source]].concat()
    });
    let rest = [Column::Number("visits"), Column::Source("source")];
    let columns = [&[Column::Path(title)][..], &TIME_COLUMNS, &rest].concat();
    page.gap();
    table(page, &columns, &rows.collect::<Vec<_>>());
    if let more @ 1.. = paths.len().saturating_sub(MOST_PATHS) {
        page.line(
            FAINT,
            &format!("and {} more; --json lists all", units::count(more as u64)),
        );
    }
}

/// Speed-up and efficiencies, a row for each size.
pub fn scaling_table(steps: &[ScalingStep], screen: Screen) -> String {
    let whole = |share: Option<f64>| share.map_or(String::new(), |s| format!("{:.0}%", s * 100.0));
    let rows = steps.iter().map(|step| {
        vec![
            units::count(step.size.processes as u64),
            units::count(step.size.threads as u64),
            with_spread(step.wall_time),
            format!("{:.2}", step.speed_up),
            whole(Some(step.efficiency)),
            whole(step.pop.map(|pop| pop.parallel)),
            whole(step.pop.map(|pop| pop.load_balance)),
            whole(step.pop.map(|pop| pop.communication)),
            whole(Some(step.computation_scaling)),
            whole(step.global()),
        ]
    });
    let headings = [
        "processes",
        "threads",
        "wall time",
        "speed-up",
        "efficiency",
        "parallel",
        "balance",
        "comm.",
        "comp.",
        "global",
    ];
    let mut page = Page::new(screen);
    table(
        &mut page,
        &headings.map(Column::Number),
        &rows.collect::<Vec<_>>(),
    );
    let legend = "Strong scaling against the first row. POP efficiencies: parallel = load balance x \
                  communication; global = parallel x computation scaling.";
    page.paragraph(FAINT, "", legend);
    page.finish()
}
