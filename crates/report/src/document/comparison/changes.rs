//! What grew and shrank between two sets of runs.

use rsinst_analysis::compare::{Change, Comparison, Digest, Estimate, PathChange, Size};
use rsinst_analysis::units::{self, counted, percent, seconds};
use rsinst_analysis::waits::State;
use rsinst_analysis::{source_of, split};
use rsinst_model::StandardMetric;

use crate::document::labels::part_of_time;
use crate::document::runs::build_name;
use crate::document::section::{Row, Section, Tone};
use crate::words;

/// Of the call paths that grew, and again of those that shrank.
const MOST_PATHS: usize = 12;
pub const START_UP: &str = "Starting and ending MPI is left out of all times.";

/// The totals of both sides, and the call paths that changed by `least_share` of thread time or more.
pub fn sections(comparison: &Comparison, least_share: f64) -> Vec<Section> {
    let runs = side(
        Section::new("Runs"),
        "Before: ",
        comparison.before,
        comparison.failed[0],
    );
    let runs = side(runs, "After:  ", comparison.after, comparison.failed[1]);
    let sides = comparison.before.last().zip(comparison.after.last());
    let differing = sides.filter(|(before, after)| before.arguments != after.arguments);
    let differing = differing.map(|(before, after)| {
        let [before, after] = [before, after].map(|run| run.arguments.join(" "));
        format!("The arguments differ: \"{before}\" before, and \"{after}\" after.")
    });
    let runs = runs.say(Tone::Plain, differing.unwrap_or_default());
    let mut sections = vec![runs, totals(comparison)];

    let measured = comparison.change(Digest::measured_time);
    let least = least_share * measured.before.mean.max(measured.after.mean);
    sections.push(wait_states(comparison, least));
    let mut paths = comparison.paths();
    paths.retain(|path| path.time.difference().abs() >= least && path.time.difference() != 0.0);
    let (unsure, sure): (Vec<&PathChange>, Vec<_>) =
        paths.iter().partition(|p| p.time.is_within_spread());
    for (title, sign) in [("Grew", 1.0), ("Shrank", -1.0)] {
        let chosen = sure
            .iter()
            .filter(|path| path.time.difference() * sign > 0.0);
        sections.push(call_paths(comparison, title, chosen.copied().collect()));
    }
    let mut notes = Section::new("About these figures");
    if sure.is_empty() {
        let least = percent(least_share);
        let text = format!("No call path clearly changed by {least} of thread time.");
        notes = notes.say(Tone::Plain, text);
    }
    let note = match comparison.wall_time().noise() {
        None => "Neither side was repeated, so small changes may be chance.".into(),
        Some(_) => format!(
            "+- is the standard deviation of the repeats. Not listed: {} that changed within it.",
            counted(unsure.len() as u64, "call path")
        ),
    };
    notes = notes.say(Tone::Faint, note);
    let mut runs = comparison.before.iter().chain(comparison.after);
    if runs.clone().any(|run| run.start_up > 0.0) {
        notes = notes.say(Tone::Faint, START_UP);
    }
    if comparison.wall_time().noise().is_some() && runs.any(|run| run.build.is_none()) {
        let note = "Some runs do not record their build, so runs of different builds may have been averaged.";
        notes = notes.say(Tone::Faint, note);
    }
    if comparison.is_of_probes() {
        let note = "Only some of the runs have samples, so functions without probes count as \
                    their callers.";
        notes = notes.say(Tone::Faint, note);
    }
    if comparison.union.has_stopped_regions() {
        let note = "Some short regions were stopped, so time may have moved between them and their \
                    callers; RSINST_ADAPT=count prevents that.";
        notes = notes.say(Tone::Faint, note);
    }
    sections.push(notes);
    sections
}

/// The waiting that changed by `least` seconds or more.
fn wait_states(comparison: &Comparison, least: f64) -> Section {
    let mut states = comparison.traced();
    states.retain(|(metric, _)| State::ALL.iter().any(|state| state.name() == metric.name()));
    states.retain(|(_, time)| time.difference().abs() >= least && time.difference() != 0.0);
    let named = |metric: StandardMetric| Row::default().name("Waiting", metric.title());
    let rows = states.into_iter().map(|(m, t)| with_times(named(m), t));
    Section::new("Waiting").table(rows)
}

fn size(size: Size) -> String {
    let (processes, threads) = (size.processes as u64, size.threads as u64);
    format!(
        "{}, {}",
        counted(processes, "process"),
        counted(threads, "thread")
    )
}

fn numbers<'a>(runs: impl IntoIterator<Item = &'a Digest>) -> String {
    let numbers = words::ranges(runs.into_iter().map(|run| run.number as u32));
    words::numbered("run", &numbers)
}

fn side(section: Section, lead: &'static str, runs: &[Digest], failed: &[Digest]) -> Section {
    let Some(last) = runs.last() else {
        return section;
    };
    let is_mixed = runs.iter().any(|run| !run.is_of_build(last));
    let mut facts = size(last.size);
    if let Some(build) = last.build.filter(|_| !is_mixed) {
        facts += &format!(", build {}", build_name(build));
    }
    let label = last.label.as_ref().map(|label| format!(" \"{label}\""));
    let (name, label) = (&last.experiment, label.unwrap_or_default());
    let text = format!("{name}, {}{label} ({facts})", numbers(runs));
    let failure = runs.iter().find_map(|run| Some((run.number, run.failure?)));
    let alarms = [
        failure.map(|(number, cause)| format!("run {number} {}", words::failure(cause))),
        (runs.iter().any(|run| !run.complete))
            .then(|| "incomplete; `rsinst report` says why".into()),
        is_mixed.then(|| "these runs are of different builds".into()),
        (!failed.is_empty()).then(|| format!("failed, and left out: {}", numbers(failed))),
    ];
    let section = section.say_after(Tone::Plain, lead, text);
    let alarm = |section: Section, text: String| section.say_after(Tone::Alarm, "        ", text);
    alarms.into_iter().flatten().fold(section, alarm)
}

pub fn with_spread(time: Estimate) -> String {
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
    let thread_time = comparison.change(Digest::thread_time);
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
    Section::new("Totals").table(rows)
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
    Section::new(title).table(rows).say(Tone::Faint, rest)
}
