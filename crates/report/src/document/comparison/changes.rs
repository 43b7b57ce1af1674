//! What grew and shrank between two sets of runs, and how a program scales.

use rsinst_analysis::units::{self, counted, percent, seconds};
use rsinst_analysis::waits::State;
use rsinst_analysis::{
    Change, Comparison, Digest, Estimate, PathChange, ScalingStep, Size, source_of, split,
};
use rsinst_model::{Fidelity, StandardMetric};

use super::printout::{ALARM, FAINT, PLAIN, Printout, Screen};
use super::sections::draw;
use crate::document::labels::part_of_time;
use crate::document::section::{Row, Section, Tone};
use crate::words;

/// Of the call paths that grew, and again of those that shrank.
const MOST_PATHS: usize = 12;

/// The totals of both sides, and the call paths that changed by `least_share` of thread time or more.
pub fn comparison(comparison: &Comparison, least_share: f64, screen: Screen) -> String {
    let mut out = Printout::new(screen);
    side(&mut out, "Before: ", comparison.before);
    side(&mut out, "After:  ", comparison.after);
    draw(&mut out, &[totals(comparison)]);

    let measured = comparison.change(|run| run.shares.measured());
    let least = least_share * measured.before.mean.max(measured.after.mean);
    draw(&mut out, &[wait_states(comparison, least)]);
    let mut paths = comparison.paths();
    paths.retain(|path| path.time.difference().abs() >= least && path.time.difference() != 0.0);
    let (unsure, sure): (Vec<&PathChange>, Vec<_>) =
        paths.iter().partition(|p| p.time.is_within_spread());
    for (title, sign) in [("Grew", 1.0), ("Shrank", -1.0)] {
        let chosen = sure
            .iter()
            .filter(|path| path.time.difference() * sign > 0.0);
        draw(
            &mut out,
            &[call_paths(comparison, title, chosen.copied().collect())],
        );
    }
    out.gap();
    if sure.is_empty() {
        let least = percent(least_share);
        out.line(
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
    out.paragraph(FAINT, "", &note);
    if comparison.is_of_probes() {
        let note = "Only some of the runs have samples, so functions without probes count as \
                    their callers.";
        out.paragraph(FAINT, "", note);
    }
    let mut regions = comparison.union.regions.iter();
    if regions.any(|region| region.fidelity == Fidelity::Stopped) {
        let note = "Some short regions were stopped, so time may have moved between them and their \
                    callers; RSINST_ADAPT=count prevents that.";
        out.paragraph(FAINT, "", note);
    }
    out.finish()
}

/// The waiting that changed by `least` seconds or more.
fn wait_states(comparison: &Comparison, least: f64) -> Section {
    let mut states = comparison.traced();
    states.retain(|(metric, _)| State::ALL.iter().any(|state| state.name() == metric.name()));
    states.retain(|(_, time)| time.difference().abs() >= least && time.difference() != 0.0);
    let named = |metric: StandardMetric| Row::default().name("Waiting", metric.title());
    let rows = states.into_iter().map(|(m, t)| with_times(named(m), t));
    Section::new("").table(rows)
}

fn size(size: Size) -> String {
    let (processes, threads) = (size.processes as u64, size.threads as u64);
    format!(
        "{}, {}",
        counted(processes, "process"),
        counted(threads, "thread")
    )
}

fn side(out: &mut Printout, lead: &str, runs: &[Digest]) {
    let Some(last) = runs.last() else { return };
    let numbers = words::ranges(runs.iter().map(|run| run.number as u32));
    let numbers = words::numbered("run", &numbers);
    out.paragraph(
        PLAIN,
        lead,
        &format!("{}, {numbers} ({})", last.experiment, size(last.size)),
    );
    if runs.iter().any(|run| !run.complete) {
        out.paragraph(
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

fn with_times(row: Row, time: Change) -> Row {
    let sign = if time.difference() >= 0.5e-9 { "+" } else { "" };
    let relative = match time.relative() {
        None => "new".into(),
        Some(_) if time.after.mean == 0.0 => "gone".into(),
        Some(share) => format!("{sign}{}", percent(share)),
    };
    row.word("before", with_spread(time.before))
        .word("after", with_spread(time.after))
        .word("change", format!("{sign}{}", seconds(time.difference())))
        .word("", relative)
}

fn totals(comparison: &Comparison) -> Section {
    let thread_time = comparison.change(|run| run.shares.total());
    let wholes = [
        ("Wall time".into(), comparison.wall_time()),
        ("Thread time".into(), thread_time),
    ];
    let part = |part| (format!("  {}", part_of_time(part)), comparison.total(part));
    let figures = wholes.into_iter().chain(split::parts().map(part));
    let present = figures.filter(|(_, time)| time.before.mean + time.after.mean > 0.0);
    let rows = present.map(|(name, time)| {
        let verdict = time.is_within_spread().then_some("within the spread");
        with_times(Row::default().name("", name), time).name("", verdict.unwrap_or(""))
    });
    Section::new("").table(rows)
}

fn call_paths(comparison: &Comparison, title: &'static str, paths: Vec<&PathChange>) -> Section {
    let rows = paths.iter().take(MOST_PATHS).map(|change| {
        let visits = match change.visits.relative() {
            Some(share) if share != 0.0 && change.visits.after.mean > 0.0 => {
                format!("x {:.2}", 1.0 + share)
            }
            _ => String::new(),
        };
        let row = Row::default().path(title, words::call_path(comparison.union, change.path));
        with_times(row, change.time)
            .word("visits", visits)
            .source(source_of(comparison.union.region_at(change.path)))
    });
    let rest = match paths.len().saturating_sub(MOST_PATHS) as u64 {
        0 => String::new(),
        more => format!("and {} more; --json lists all", units::count(more)),
    };
    Section::new("").table(rows).say(Tone::Faint, rest)
}

/// Speed-up and efficiencies, a row for each size.
pub fn scaling_table(steps: &[ScalingStep], screen: Screen) -> String {
    let whole = |share: f64| format!("{:.0}%", share * 100.0);
    let rows = steps.iter().map(|step| {
        Row::default()
            .count("processes", step.size.processes as u64)
            .count("threads", step.size.threads as u64)
            .word("wall time", with_spread(step.wall_time))
            .word("speed-up", format!("{:.2}", step.speed_up))
            .figure("efficiency", step.efficiency, whole)
            .figure("parallel", step.pop.map(|pop| pop.parallel), whole)
            .figure("balance", step.pop.map(|pop| pop.load_balance), whole)
            .figure("comm.", step.pop.map(|pop| pop.communication), whole)
            .figure("comp.", step.computation_scaling, whole)
            .figure("global", step.global(), whole)
    });
    let mut out = Printout::new(screen);
    draw(&mut out, &[Section::new("").table(rows)]);
    let legend = "Strong scaling against the first row. POP efficiencies: parallel = load balance x \
                  communication; global = parallel x computation scaling.";
    out.paragraph(FAINT, "", legend);
    out.finish()
}
