//! What a trace shows: who waited, for whom, because of what, and what lies on the critical path.

use rsinst_analysis::units::{counted, percent, seconds};
use rsinst_analysis::waits::{PathTime, Waiting};
use rsinst_analysis::{ratio, source_of};
use rsinst_model::PathId;
use rsinst_model::StandardMetric::{self, *};
use schemars::JsonSchema;
use serde::Serialize;

use crate::document::context::{Context, PathRef};
use crate::document::labels;
use crate::document::section::{Link, Row, Section, Tone};
use crate::words;

/// The waits, and the places of each list, on a terminal's first screen.
const BRIEF_ITEMS: usize = 3;
/// That screen leaves out less than this share of thread time, or of the critical path.
const BRIEF_SHARE: f64 = 0.01;
/// So do the full sections, unless the user chooses.
const FULL_SHARE: f64 = 0.001;
/// A location with less of a row's time is shown with its share.
const NEARLY_ALL: f64 = 0.95;

/// What the analysis of a trace counted.
#[derive(Serialize, JsonSchema)]
pub struct Trace<'a> {
    events: u64,
    /// Those whose two ends were found.
    messages: u64,
    unmatched_sends: u64,
    unmatched_receives: u64,
    /// Operations and teams of which some member's events are missing.
    incomplete_collectives: u64,
    incomplete_teams: u64,
    /// Locations whose events end early.
    truncated_locations: u64,
    notes: &'a [String],
    waited_for: Vec<WaitedFor<'a>>,
}

/// For how long all others waited for one location, in one wait state on one of their call paths.
#[derive(Serialize, JsonSchema)]
struct WaitedFor<'a> {
    metric: &'a str,
    call_path: PathRef,
    location: usize,
    time: f64,
}

impl<'a> Trace<'a> {
    pub fn new(context: &Context<'a>) -> Option<Self> {
        let analysed = context.profile.analysed.as_ref()?;
        let waited_for = analysed.dependencies.iter().map(|dependency| WaitedFor {
            metric: &context.profile.metrics[dependency.metric.index()].name,
            call_path: context.path(dependency.path),
            location: dependency.cause,
            time: dependency.seconds,
        });
        Some(Self {
            events: analysed.events,
            messages: analysed.messages,
            unmatched_sends: analysed.unmatched_sends,
            unmatched_receives: analysed.unmatched_receives,
            incomplete_collectives: analysed.incomplete_collectives,
            incomplete_teams: analysed.incomplete_teams,
            truncated_locations: analysed.truncated_locations,
            notes: &analysed.notes,
            waited_for: waited_for.collect(),
        })
    }
}

/// The waiting in one wait state on one call path.
#[derive(Serialize, JsonSchema)]
pub struct Wait {
    metric: &'static str,
    call_path: PathRef,
    time: f64,
    /// The location that waited most.
    who: Part,
    /// The location that was waited for most; null if the input does not say.
    cause: Option<Part>,
}

/// A location's part of some time.
#[derive(Clone, Copy, Serialize, JsonSchema)]
struct Part {
    location: usize,
    time: f64,
}

impl Part {
    fn new((location, time): (usize, f64)) -> Self {
        Self { location, time }
    }

    /// `rank 3`, `rank 3.1` for its thread 1, or `rank 3 (40%)` where others have much of the `whole`.
    fn name(self, context: &Context, whole: f64) -> String {
        let name = words::location_name(context.profile, self.location).replace(" thread ", ".");
        match self.time >= NEARLY_ALL * whole {
            true => name,
            false => format!("{name} ({:.0}%)", 100.0 * ratio(self.time, whole)),
        }
    }
}

impl Wait {
    /// `None` if the run has no wait states.
    pub fn all(context: &Context) -> Option<Vec<Self>> {
        let waits = Waiting::all(context.summary)?.into_iter();
        Some(Vec::from_iter(waits.map(|Waiting { state, at, cause }| {
            Self {
                metric: state.name(),
                call_path: context.path(at.path),
                time: at.seconds,
                who: Part::new(at.most),
                cause: cause.map(Part::new),
            }
        })))
    }

    fn row(&self, context: &Context) -> Row {
        let state = StandardMetric::named(self.metric).expect("wait states are in the table");
        let path = self.call_path.id;
        // The state names the barrier, so the room goes to its construct.
        let construct = context.profile.tree[path]
            .parent
            .filter(|_| state == OmpIbarrierWait);
        let name = |part: Part| part.name(context, self.time);
        Row::about(Link::Path(path, state))
            .name("Waiting", state.title())
            .figure("time", self.time, seconds)
            .share(ratio(self.time, context.summary.total(Time)))
            .word("who", name(self.who))
            .word("for", self.cause.map(name).unwrap_or_default())
            .path(
                "in",
                words::call_path(context.profile, construct.unwrap_or(path)),
            )
    }
}

fn wait_table(context: &Context, waits: &[Wait], most: usize) -> Section {
    let mut processes = context.profile.processes.iter();
    let is_hybrid = processes.any(|process| process.rank.is_some() && process.threads.len() > 1);
    let legend = match is_hybrid && !waits.is_empty() {
        true => "(rank 0.1: thread 1 of rank 0)",
        false => "",
    };
    Section::new("Who waited for whom")
        .first_rows(most, "--waits", waits.iter().map(|wait| wait.row(context)))
        .say(Tone::Faint, legend)
}

/// A few lines, if the run has wait states and more than one thread.
pub fn brief(context: &Context) -> Section {
    let Some(mut waits) = Wait::all(context).filter(|_| context.summary.shares.len() > 1) else {
        return Section::new("");
    };
    let all = context.summary.total(Time);
    let length = context.summary.total(CriticalPath);
    waits.retain(|wait| wait.time >= BRIEF_SHARE * all);
    waits.truncate(BRIEF_ITEMS);
    let delays = regions_with_most(context, DelayCost, all, seconds);
    let critical = regions_with_most(context, CriticalPath, length, |t| percent(ratio(t, length)));
    wait_table(context, &waits, BRIEF_ITEMS)
        .or_say("No wait state takes 1% of thread time.")
        .say_after(Tone::Plain, "Caused by: ", delays)
        .say_after(Tone::Plain, "Critical path: ", critical)
}

fn regions_with_most(
    context: &Context,
    metric: StandardMetric,
    whole: f64,
    amount: impl Fn(f64) -> String,
) -> String {
    let times = PathTime::by_region(context.summary, metric);
    let times = times.iter().filter(|at| at.seconds >= BRIEF_SHARE * whole);
    let items = times.take(BRIEF_ITEMS).map(|at| {
        let name = labels::name_in_list(context, context.profile.tree[at.path].region);
        let on = if at.most.1 >= NEARLY_ALL * at.seconds {
            "on"
        } else {
            "most on"
        };
        let who = words::location_name(context.profile, at.most.0);
        format!("{name} {} ({on} {who})", amount(at.seconds))
    });
    Vec::from_iter(items).join(", ")
}

/// The call paths that are `wanted`, from a least share of the whole on, in `most` rows each.
pub fn sections(
    context: &Context,
    wanted: &dyn Fn(PathId) -> bool,
    least_share: f64,
    most: usize,
) -> Vec<Section> {
    let least_share = if least_share > 0.0 {
        least_share
    } else {
        FULL_SHARE
    };
    let absence = format!("No wait state takes {}.", percent(least_share));
    listed(context, wanted, least_share, most, &absence)
}

/// Every wait, however short.
pub fn whole_sections(context: &Context) -> Vec<Section> {
    let absence = "No thread waited for another.";
    listed(context, &|_| true, 0.0, usize::MAX, absence)
}

fn listed(
    context: &Context,
    wanted: &dyn Fn(PathId) -> bool,
    least_share: f64,
    most: usize,
    absence: &str,
) -> Vec<Section> {
    let Some(mut waits) = Wait::all(context) else {
        return Vec::new();
    };
    let profile = context.profile;
    let notable = |path, time: f64, whole: f64| wanted(path) && time >= least_share * whole;
    let all = context.summary.total(Time);
    let length = context.summary.total(CriticalPath);
    waits.retain(|wait| notable(wait.call_path.id, wait.time, all));

    // The call paths of a metric, with the part of it that some other metrics hold.
    let rows = |metric: StandardMetric,
                whole,
                [paths, time, part]: [&str; 3],
                parts: &[StandardMetric]| {
        let parts = Vec::from_iter(parts.iter().filter_map(|part| profile.metric_named(part)));
        let mut times = PathTime::all(context.summary, metric);
        times.retain(|at| notable(at.path, at.seconds, whole));
        Vec::from_iter(times.iter().map(|at| {
            let own = context.summary.paths[at.path.index()].sum_of(&parts);
            Row::about(Link::Path(at.path, metric))
                .path(paths.to_owned(), words::call_path(profile, at.path))
                .figure(time.to_owned(), at.seconds, seconds)
                .share(ratio(at.seconds, whole))
                .figure(part.to_owned(), own, |own| {
                    if own > 0.0 { seconds(own) } else { "-".into() }
                })
                .word("on", Part::new(at.most).name(context, at.seconds))
                .source(source_of(profile.region_at(at.path)))
        }))
    };
    let headings = ["Delays that caused waiting", "cost", "long-term"];
    let delays = rows(
        DelayCost,
        all,
        headings,
        &[DelayMpiLongTerm, DelayOmpLongTerm],
    );
    let headings = [
        &format!("Critical path, {}", seconds(length)),
        "time",
        "imbalance",
    ];
    let critical = rows(CriticalPath, length, headings, &[CriticalPathImbalance]);
    let size = profile.analysed.as_ref().map_or(String::new(), |trace| {
        let events = counted(trace.events, "event");
        let messages = counted(trace.messages, "message");
        format!("From {events} with {messages}.")
    });
    vec![
        wait_table(context, &waits, most).or_say(absence),
        Section::new("Delays").first_rows(most, "--waits", delays),
        Section::new("Critical path")
            .first_rows(most, "--waits", critical)
            .say(Tone::Faint, size),
    ]
}
