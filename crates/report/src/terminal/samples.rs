//! What a sampled run adds: its hot lines, and how far its samples can be trusted.

use rsinst_analysis::hierarchy::Activity;
use rsinst_analysis::units::{count, counted, percent, seconds};
use rsinst_analysis::{Summary, ratio, sum};
use rsinst_model::{HotLine, Profile};

use super::table::{Column, table};
use super::{Page, labels};

/// With fewer samples, a share may be wrong by five points.
const FEW_SAMPLES: f64 = 100.0;
const MOST_LINES: usize = 5;
const NOTABLE_UNCLAIMED: f64 = 0.1;

fn setting<'a>(profile: &'a Profile, name: &str) -> Option<&'a str> {
    let mut settings = profile.run.settings.iter();
    settings.find_map(|setting| setting.strip_prefix(name)?.strip_prefix('='))
}

/// The events that were to be sampled.
pub fn events(profile: &Profile) -> Option<&str> {
    setting(profile, "RSINST_EVENTS")
}

/// Whether the times come from samples that see only a running thread.
pub fn misses_waiting(profile: &Profile) -> bool {
    events(profile).is_some() && profile.metric_named("REALTIME").is_none()
}

/// Adds a table of source lines.
pub fn lines<'a>(page: &mut Page, summary: &Summary, lines: impl Iterator<Item = &'a HotLine>) {
    let rows = lines.map(|line| {
        let file = line.file.rsplit('/').next().unwrap_or_default();
        vec![
            format!("{file}:{}", line.line),
            format!("~{}", seconds(line.time)),
            percent(ratio(line.time, summary.overall.measured())),
            count(line.hits),
            labels::name(summary.profile.region(line.region)),
        ]
    });
    let columns = [
        Column::Path("Hottest lines"),
        Column::Number("self"),
        Column::Number("share"),
        Column::Number("samples"),
        Column::Name("function"),
    ];
    table(page, &columns, &rows.collect::<Vec<_>>());
}

/// Adds the few hottest lines that have at least this share of the time.
pub fn hottest_lines(page: &mut Page, summary: &Summary, least_share: f64) {
    let least = least_share * summary.overall.measured();
    let hottest = summary.profile.lines.iter().take(MOST_LINES);
    let mut hottest = hottest.filter(|line| line.time >= least).peekable();
    if hottest.peek().is_some() {
        if page.height() > 0 {
            page.gap();
        }
        lines(page, summary, hottest);
    }
}

/// The share of all time that timed regions of computation have beyond their samples.
fn unclaimed(summary: &Summary) -> f64 {
    let Some(metric) = summary.profile.metric_named("CPUTIME") else {
        return 0.0;
    };
    let paths = summary.paths.iter().zip(&summary.activities);
    let computing = paths.filter(|(_, activity)| **activity == Activity::Computation);
    let rests = computing.map(|(totals, _)| totals.exclusive - totals.sum_of(&[metric]));
    ratio(sum(rests), summary.overall.measured())
}

/// What the mark of an estimate means for functions without probes.
pub fn legend(summary: &Summary) -> String {
    let hits = summary.total("hits");
    match events(summary.profile) {
        Some(events) => format!(
            "estimated from {} of {}; functions without probes have no visits.{}",
            counted(hits as u64, "sample"),
            events.replace(',', ", "),
            match hits < FEW_SAMPLES {
                true => " That is few: run longer, or sample faster with -e CPUTIME@f2000.",
                false => "",
            }
        ),
        None => "functions without probes show only the time of the measured calls in them.".into(),
    }
}

/// What the samples and counters left out, in sentences.
pub fn omissions(summary: &Summary, has_adapted: bool) -> Vec<String> {
    let (profile, hits) = (summary.profile, summary.total("hits"));
    let mut lines = Vec::new();
    let incomplete = summary.total("samples_incomplete");
    if incomplete > 0.0 {
        lines.push(format!(
            "{} ({}) could not be unwound to the start; see (incomplete stack).",
            counted(incomplete as u64, "sample"),
            percent(ratio(incomplete, hits)),
        ));
    }
    if let dropped @ 1.. = summary.total("samples_dropped") as u64 {
        lines.push(format!(
            "{} had to be dropped; the next one got the weight.",
            counted(dropped, "sample")
        ));
    }
    let unclaimed = unclaimed(summary);
    if misses_waiting(profile) && hits > 0.0 && unclaimed >= NOTABLE_UNCLAIMED {
        lines.push(format!(
            "Threads waited or had no processor for {} of the time; that is in the own time of the \
             timed region that they were in.",
            percent(unclaimed)
        ));
    }
    let with_lines: u64 = profile.lines.iter().map(|line| line.hits).sum();
    let mut hottest = summary
        .used_regions()
        .map(|(id, sums)| (profile.region(id), sums));
    let program = profile.processes.first().map(|process| &process.program);
    if events(profile).is_some()
        && (with_lines as f64) < hits / 2.0
        && hottest.any(|(region, sums)| Some(&region.file) == program && sums.exclusive > 0.0)
    {
        lines.push("Build with -g to see hot lines and inlined functions.".into());
    }
    if has_adapted && setting(profile, "RSINST_COUNTERS").is_some() {
        lines.push(
            "The counters' values of sampled and stopped regions went mostly to their callers; \
             RSINST_ADAPT=off reads them at every visit."
                .into(),
        );
    }
    lines
}
