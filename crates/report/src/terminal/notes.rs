//! The parts around every table: what ran, whether it is whole, and how far to trust the figures.

use std::collections::BTreeSet;

use rsinst_analysis::units::{count, counted, percent, seconds};
use rsinst_analysis::{Summary, Totals, ratio, sum};
use rsinst_model::owner::Owner;
use rsinst_model::{Fidelity, Location, Process, Profile, Region};

use super::page::{ALARM, FAINT, PLAIN, STRONG};
use super::{Page, samples, standing};
use crate::words;

const MOST_STANDINGS: usize = 8;
const MOST_NAMES: usize = 3;
const MOST_WARNINGS: usize = 5;
/// From this share on, time outside all regions is mentioned.
const NOTABLE_UNMEASURED: f64 = 0.05;

/// Whether the MPI library has started a thread for itself.
fn is_of_mpi(profile: &Profile, thread: &Location) -> bool {
    let mut paths = thread.cells.iter().map(|cell| cell.path);
    let root = paths
        .next()
        .and_then(|path| profile.tree.ancestry(path).last());
    root.is_some_and(|root| {
        let region = profile.region_at(root);
        region.line == 0 && Owner::of_library(&region.file) == Owner::Mpi
    })
}

/// `2 ranks x 4 threads`, without the MPI library's own threads.
pub fn size(summary: &Summary) -> String {
    let profile = summary.profile;
    let parents = summary.processes().filter(|(process, _)| !process.is_child);
    let team_of = |process: &Process| {
        let others = process.threads.iter().skip(1);
        let helpers = others.filter(|thread| is_of_mpi(profile, thread)).count();
        (process.threads.len() - helpers) as u64
    };
    let teams: Vec<_> = parents.map(|(process, _)| team_of(process)).collect();
    let noun = if profile.ranks().is_empty() {
        "process"
    } else {
        "rank"
    };
    let (processes, threads) = (teams.len() as u64, teams.iter().sum());
    let mut text = match teams[..] {
        _ if threads <= processes => counted(processes, noun),
        [_] if noun == "process" => counted(threads, "thread"),
        [first, ..] if teams.iter().all(|&team| team == first) => {
            format!(
                "{} x {}",
                counted(processes, noun),
                counted(first, "thread")
            )
        }
        _ => format!(
            "{} with {}",
            counted(processes, noun),
            counted(threads, "thread")
        ),
    };
    if let children @ 1.. = profile.processes.len() as u64 - processes {
        text += &format!(" and {}", counted(children, "child process"));
    }
    text
}

/// The command, and a line on where, when and how long it ran.
pub fn heading(page: &mut Page, summary: &Summary) {
    let (profile, run) = (summary.profile, &summary.profile.run);
    let command = match profile.processes.first() {
        Some(process) if !process.command.is_empty() => shell_words::join(&process.command),
        Some(process) if !process.program.is_empty() => process.program.clone(),
        _ => run.experiment.clone(),
    };
    page.line(STRONG, &command);

    let hosts = profile
        .processes
        .iter()
        .map(|process| process.host.as_str());
    let hosts: BTreeSet<_> = hosts.filter(|host| !host.is_empty()).collect();
    let mut line = format!("{} with {}", seconds(profile.wall_time()), size(summary));
    match (hosts.first(), hosts.len()) {
        (None, _) => {}
        (Some(host), 1) => line += &format!(" on {host}"),
        (_, many) => line += &format!(" on {}", counted(many as u64, "host")),
    }
    let start = profile.start_time().map(i128::from);
    if let Some(Ok(start)) = start.map(jiff::Timestamp::from_nanosecond) {
        let local = start.to_zoned(jiff::tz::TimeZone::system());
        line += &local.strftime(", started %F %R %Z").to_string();
    }
    match run.count {
        ..=1 => line += &format!(" ({})", run.experiment),
        _ => line += &format!(" ({}, run {} of {})", run.experiment, run.number, run.count),
    }
    page.paragraph(PLAIN, "", &line);
}

/// Why the run is incomplete, and where its threads stood. Nothing for a complete run.
pub fn incompleteness(page: &mut Page, profile: &Profile) {
    if profile.is_complete() {
        return;
    }
    page.gap();
    page.line(ALARM, "This run is incomplete");
    for cause in words::incompleteness(profile) {
        page.paragraph(PLAIN, "  ", &cause);
    }
    let standings = standing::sentences(profile, MOST_STANDINGS);
    if !standings.is_empty() {
        let verb = if profile.is_running() {
            "stand"
        } else {
            "stood"
        };
        page.line(STRONG, &format!("Where its threads {verb}"));
    }
    for sentence in standings {
        page.paragraph(PLAIN, "  ", &sentence);
    }
}

/// `a, b, c and 4 more`.
fn some_names(regions: &[&Region]) -> String {
    let names = regions
        .iter()
        .take(MOST_NAMES)
        .map(|r| r.short_name.as_str());
    let names = names.collect::<Vec<_>>().join(", ");
    match regions.len().saturating_sub(MOST_NAMES) {
        0 => names,
        more => format!("{names} and {} more", count(more as u64)),
    }
}

/// Whether a region is known from call stacks alone.
fn is_of_stacks((region, totals): (&Region, &Totals)) -> bool {
    region.fidelity == Fidelity::Sampled && totals.visits == 0
}

/// Whether the run has functions that are known from call stacks alone.
pub fn has_stacks(summary: &Summary) -> bool {
    let mut regions = summary.profile.regions.iter().zip(&summary.regions);
    regions.any(|both| both.1.used && is_of_stacks(both))
}

/// The regions whose probes were sampled or stopped.
pub fn adapted<'a>(summary: &Summary<'a>, fidelity: Fidelity) -> Vec<&'a Region> {
    let regions = summary.profile.regions.iter().zip(&summary.regions);
    let regions = regions.filter(|&both| both.0.fidelity == fidelity && !is_of_stacks(both));
    regions.map(|(region, _)| region).collect()
}

/// The overhead, and all that was estimated, stopped or left out.
pub fn fidelity(page: &mut Page, summary: &Summary) {
    page.gap();
    let sampled = adapted(summary, Fidelity::Sampled);
    let stopped = adapted(summary, Fidelity::Stopped);
    let overhead = summary.overhead();
    if overhead > 0.0 {
        let share = percent(ratio(overhead, summary.overall.measured()));
        let mut line = format!(
            "Estimated overhead of measuring: {share} ({}).",
            seconds(overhead)
        );
        if rsinst_analysis::resources::has_library_calls(summary) {
            line += " That leaves out the cost of following I/O, heap and thread calls.";
        }
        if stopped.is_empty() {
            line += " Nothing was stopped.";
        }
        page.paragraph(FAINT, "", &line);
    }
    if has_stacks(summary) {
        page.paragraph(FAINT, "~ ", &samples::legend(summary));
    }
    if !sampled.is_empty() {
        let names = some_names(&sampled);
        page.paragraph(
            FAINT,
            "~ ",
            &format!("sampled (exact visits, estimated time): {names}"),
        );
    }
    if !stopped.is_empty() {
        let line = format!(
            "stopped as too short and frequent (lower bounds; further time and callees are the \
             caller's): {}. RSINST_ADAPT=count keeps them.",
            some_names(&stopped)
        );
        page.paragraph(FAINT, "> ", &line);
    }
    for line in omissions(summary) {
        page.paragraph(PLAIN, "", &line);
    }
}

/// What the measurement left out, in sentences.
pub fn omissions(summary: &Summary) -> Vec<String> {
    let (profile, run) = (summary.profile, &summary.profile.run);
    let mut lines = Vec::new();
    let filtered: Vec<_> = run.filtered.iter().map(|&id| profile.region(id)).collect();
    if !filtered.is_empty() {
        let names = some_names(&filtered);
        lines.push(format!(
            "Excluded by the filter (the time is the caller's): {names}."
        ));
    }
    if !run.unmatched_patterns.is_empty() {
        let shown = run.unmatched_patterns.len().min(MOST_NAMES);
        let mut list = run.unmatched_patterns[..shown].join("; ");
        if let more @ 1.. = run.unmatched_patterns.len() - shown {
            list += &format!("; {more} more with --json");
        }
        lines.push(format!(
            "Filter patterns that matched nothing that ran with a probe: {list}"
        ));
    }
    let dropped = profile
        .processes
        .iter()
        .map(|process| process.dropped_visits);
    if let dropped @ 1.. = dropped.fold(0, u64::saturating_add) {
        lines.push(format!(
            "{} could not be recorded.",
            counted(dropped, "visit")
        ));
    }
    let full: Vec<&Process> = profile
        .processes
        .iter()
        .filter(|p| p.out_of_space)
        .collect();
    if !full.is_empty() {
        let who = words::process_list(&full);
        lines.push(format!(
            "Visits are missing, because the file of {who} could not grow."
        ));
    }
    let lifetimes = sum(profile.processes.iter().map(|process| process.duration));
    let seen = sum(summary.processes().map(|(_, threads)| {
        let times = summary.shares[threads]
            .iter()
            .map(|shares| shares.measured());
        times.fold(0.0, f64::max)
    }));
    let unseen = ratio(lifetimes - seen, lifetimes);
    if unseen >= NOTABLE_UNMEASURED && profile.wall_time() >= 0.1 {
        let share = percent(unseen);
        lines.push(match samples::misses_waiting(profile) {
            true => format!(
                "For {share} of the run, even the busiest thread took no samples: it waited, had no \
                 processor, or was not sampled. -e REALTIME samples waiting too."
            ),
            false => format!("{share} of the run passed outside all measured regions."),
        });
    }
    let notes = profile.analysed.iter().flat_map(|analysed| &analysed.notes);
    lines.extend(notes.filter(|&note| !run.warnings.contains(note)).cloned());
    let fidelities = [Fidelity::Sampled, Fidelity::Stopped];
    let has_adapted = fidelities.iter().any(|&f| !adapted(summary, f).is_empty());
    lines.extend(samples::omissions(summary, has_adapted));
    let warnings = run.warnings.iter().take(MOST_WARNINGS);
    lines.extend(warnings.map(|warning| format!("Warning: {warning}")));
    if let more @ 1.. = run.warnings.len().saturating_sub(MOST_WARNINGS) {
        lines.push(format!(
            "{} with --json.",
            counted(more as u64, "more warning")
        ));
    }
    lines
}
