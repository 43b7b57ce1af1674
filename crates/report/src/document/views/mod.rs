//! The detailed views: one topic in full, or one metric by call path, region, caller or thread.

mod metric;
mod options;
mod tree;

use rsinst_analysis::{Measure, Summary};

use rsinst_model::{Setting, StandardMetric};
use wildmatch::WildMatch;

pub use options::{View, ViewError, ViewOptions};
pub use tree::heaviest_paths;

use self::metric::MetricView;
use self::tree::Tree;
use super::context::Context;
use super::section::Section;
use super::topics::lines::{self, Line};
use super::topics::time::Efficiencies;
use super::topics::{calls, files, heap, intervals, locks, loops, metrics, overruns, waits};
use crate::words::harmless;

const ALL: usize = usize::MAX;
const MOST_STRIPS: usize = 32;

/// The sections of a view, some of which may be empty.
pub fn sections(
    context: &Context,
    view: View,
    options: &ViewOptions,
) -> Result<Vec<Section>, ViewError> {
    let summary = context.summary;
    if view == View::Waits && !is_traced(summary) {
        return Err(ViewError::NoTrace);
    }
    let measure = options
        .metric
        .as_deref()
        .map(|name| measure(summary, name))
        .transpose()?;
    let matching = matching(summary, options.pattern.as_deref())?;
    let metric_view = || MetricView {
        context,
        options,
        matching: &matching,
        tree: Tree::new(context, measure),
    };
    let or_say = |sections: Vec<Section>, absence| match sections.iter().all(Section::is_empty) {
        true => vec![Section::new("").or_say(absence)],
        false => sections,
    };
    Ok(match view {
        View::Tree => vec![metric_view().call_tree()],
        View::Flat => vec![metric_view().regions()],
        View::Callers => vec![metric_view().callers()],
        View::Ranks => vec![metric_view().machine(false)],
        View::Threads => vec![metric_view().machine(true)],
        View::Metrics => {
            let metrics = metrics::section(summary, options.depth, options.least_share);
            let efficiencies = Efficiencies::new(context).map(|all| all.section());
            [metrics].into_iter().chain(efficiencies).collect()
        }
        View::Lines => {
            let chosen = Line::all(context).filter(|line| matching[line.region.id.index()]);
            let section = lines::section(context, chosen, options.least_share);
            vec![section.or_say(
                "No line to show: lines need samples, and a program that was built with rsinst or \
                 with -g.",
            )]
        }
        View::Loops => or_say(
            loops::sections(context, &matching, options.least_share),
            "No loop to show: loops need samples of a program that was built with rsinst.",
        ),
        View::Waits => {
            let wanted = |path| matching[context.profile.tree[path].region.index()];
            waits::sections(context, &wanted, options.least_share, ALL)
        }
        View::Calls => {
            let least = options.least_share * summary.overall.total();
            let sections = calls::sections(context, |region, time| {
                matching[region.id.index()] && time >= least
            });
            or_say(sections, calls::absence(context))
        }
        View::Time => or_say(
            intervals::sections(context, Some(MOST_STRIPS)),
            intervals::ABSENCE,
        ),
        View::Files if context.profile.run.focus.is_some() => vec![Section::new("").or_say(
            "Files are recorded only for the whole run. With --focus, use --metric io_bytes_read or \
             io_bytes_written.",
        )],
        View::Files => or_say(
            vec![files::section(context, ALL)],
            "No I/O was recorded: the program did none, or ran without `rsinst run -e IO`.",
        ),
        View::Heap => or_say(
            heap::sections(context, ALL),
            match context.profile.run.setting(Setting::Heap) {
                Some(_) => "No allocation was recorded.",
                None => "The heap was not recorded; `rsinst run -e MEMLEAK` measures it.",
            },
        ),
        View::Overruns => or_say(
            overruns::sections(context, ALL),
            match context.profile.run.setting(Setting::Heap) {
                Some("guard") => "No overrun was found.",
                _ => "No overrun was recorded; `rsinst run -memory_debug` looks for them.",
            },
        ),
        View::Locks => or_say(
            locks::sections(context, ALL),
            "No waiting for a lock was recorded: there was none, or the program ran without \
             `rsinst run -e PTHREAD_WAIT`.",
        ),
    })
}

fn is_traced(summary: &Summary) -> bool {
    StandardMetric::traced().any(|metric| summary.metric(metric).is_some())
}

/// The metric with this unique name, in any letter case.
fn measure<'a>(summary: &'a Summary<'a>, name: &str) -> Result<Measure<'a>, ViewError> {
    let alike = || {
        summary
            .metrics
            .iter()
            .find(|m| m.name.eq_ignore_ascii_case(name))
    };
    let needs_trace = StandardMetric::named(name).is_some_and(StandardMetric::is_traced);
    match summary.metric(name).or_else(alike) {
        Some(metric) => Measure::named(summary, &metric.name)
            .map(|measure| measure.with_idle_threads(true))
            .ok_or_else(|| ViewError::NotComputed(harmless(&metric.name))),
        None if needs_trace && !is_traced(summary) => Err(ViewError::NoTrace),
        None => Err(ViewError::NoMetric(harmless(name))),
    }
}

/// For each region, whether it was used and the pattern chooses it.
fn matching(summary: &Summary, pattern: Option<&str>) -> Result<Vec<bool>, ViewError> {
    let glob = WildMatch::new_case_insensitive(&match pattern {
        Some(pattern) if pattern.contains(['*', '?']) => pattern.into(),
        _ => format!("*{}*", pattern.unwrap_or("")),
    });
    let regions = summary.profile.regions.iter().zip(&summary.regions);
    let chosen = regions.map(|(region, totals)| {
        totals.used && (glob.matches(&region.name) || glob.matches(&region.short_name))
    });
    let chosen: Vec<_> = chosen.collect();
    match pattern {
        Some(pattern) if !chosen.contains(&true) => Err(ViewError::NoMatch(harmless(pattern))),
        _ => Ok(chosen),
    }
}
