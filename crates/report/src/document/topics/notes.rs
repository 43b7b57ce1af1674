//! How far to trust the figures: all that distorts them, or was estimated or left out.

use std::collections::BTreeSet;

use rsinst_analysis::units::{count, counted, percent, seconds};
use rsinst_analysis::{Activity, ratio, resources, sum, worst_crowd};
use rsinst_model::{
    Bound, Ending, Fidelity, Process, Profile, Region, RegionId, SampledTime, Setting,
    StandardMetric,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::run::Measurement;
use crate::document::context::Context;
use crate::document::section::{Text, Tone};
use crate::words;

const MOST_NAMES: usize = 3;
const MOST_WARNINGS: usize = 5;
/// From this share on, time outside all regions is mentioned,
const NOTABLE_UNMEASURED: f64 = 0.05;
/// and from this on, the time of timed regions that no sample claims.
const NOTABLE_UNCLAIMED: f64 = 0.1;
/// With fewer samples, a share may be wrong by five points.
const FEW_SAMPLES: f64 = 100.0;

/// A sentence on how far the figures can be trusted.
#[derive(Serialize, JsonSchema)]
pub struct Note {
    /// Such as `shared_processors` or `stopped`.
    kind: &'static str,
    text: String,
    #[serde(skip)]
    tone: Tone,
    /// The mark on figures that it explains.
    #[serde(skip)]
    mark: &'static str,
    /// Whether it is to be read before the figures.
    #[serde(skip)]
    pub comes_first: bool,
}

impl Note {
    pub fn text(&self) -> Text {
        let (tone, lead, text) = (self.tone, self.mark, self.text.clone());
        Text { tone, lead, text }
    }
}

pub fn all(context: &Context) -> Vec<Note> {
    let mut notes = Notes {
        context,
        profile: context.profile,
        measurement: Measurement::new(context),
        found: Vec::new(),
    };
    notes.part_of_run();
    notes.setting_up();
    notes.estimates();
    notes.omissions();
    notes.samples();
    notes.warnings();
    notes.found
}

struct Notes<'a> {
    context: &'a Context<'a>,
    profile: &'a Profile,
    measurement: Measurement<'a>,
    found: Vec<Note>,
}

/// `a, b, c and 4 more`.
fn some_names(regions: &[&Region]) -> String {
    let names = regions.iter().take(MOST_NAMES).map(|r| &*r.short_name);
    let names = Vec::from_iter(names).join(", ");
    match regions.len().saturating_sub(MOST_NAMES) {
        0 => names,
        more => format!("{names} and {} more", count(more as u64)),
    }
}

impl<'a> Notes<'a> {
    fn add(&mut self, kind: &'static str, tone: Tone, text: impl Into<String>) -> &mut Note {
        let (text, mark, comes_first) = (text.into(), "", false);
        self.found.push(Note {
            kind,
            text,
            tone,
            mark,
            comes_first,
        });
        self.found.last_mut().expect("one was just added")
    }

    /// The events that were sampled, or were to be.
    fn events(&self) -> Option<&'a str> {
        let named = self.profile.run.setting(Setting::Events);
        let named = named.filter(|events| !events.trim().eq_ignore_ascii_case("none"));
        named.or(self.profile.sampling().map(|_| "CPUTIME"))
    }

    /// Whether the times come from samples that see only a running thread.
    fn misses_waiting(&self) -> bool {
        let sampling = self.profile.sampling();
        sampling.is_some_and(|how| how.time == SampledTime::Processor)
    }

    /// How to take more samples, without changing what the times mean. It continues a sentence.
    fn or_faster(&self) -> String {
        if self.events().is_some_and(|events| events.contains('@')) {
            return String::new();
        }
        let how = match self.profile.sampling().map(|how| how.time) {
            Some(SampledTime::Real) => "-e REALTIME@f2000",
            Some(SampledTime::Wall) if !self.profile.run.builds.is_empty() => {
                "RSINST_EVENTS=CPUTIME@f2000"
            }
            _ => "-e CPUTIME@f2000",
        };
        format!(", or sample faster with {how}")
    }

    /// The regions whose probes were sampled or stopped.
    fn adapted(&self, fidelity: Fidelity) -> Vec<&'a Region> {
        let regions = self
            .profile
            .regions
            .iter()
            .zip(&self.context.summary.regions);
        let regions = regions.filter(|(_, sums)| sums.visits > 0 || fidelity == Fidelity::Stopped);
        let regions = regions.map(|(region, _)| region);
        regions.filter(|r| r.fidelity == fidelity).collect()
    }

    /// A focus, or a failure that cut the run short.
    fn part_of_run(&mut self) {
        let profile = self.profile;
        if let Some(status @ 1..) = profile.exit_status() {
            let text = format!("The program failed with exit status {status}.");
            self.add("failed", Tone::Alarm, text).comes_first = true;
        }
        let Some(focus) = &profile.run.focus else {
            return;
        };
        let [part, whole] = [profile.wall_time(), focus.wall_time].map(seconds);
        let name = &focus.name;
        let text =
            format!("Only {name} counts here, with all below it: {part} of the run's {whole}.");
        self.add("focus", Tone::Strong, text).comes_first = true;
        let summary = self.context.summary;
        let has = |metric| summary.total(metric) > 0.0;
        let has_no_receivers = profile.processes.iter().all(|p| p.traffic.is_empty());
        let wholes = [
            (
                has(StandardMetric::BytesSentP2p) && has_no_receivers,
                "who sent to whom",
            ),
            (
                has(StandardMetric::IoBytesRead) || has(StandardMetric::IoBytesWritten),
                "the I/O on each file",
            ),
            (
                has(StandardMetric::HeapPeak),
                "the heap's peak and its size over time",
            ),
            (
                !profile.lines.is_empty(),
                "how a function's time divides among its lines",
            ),
            (profile.analysed.is_some(), "the timeline"),
        ];
        let wholes = Vec::from_iter(wholes.iter().filter(|one| one.0).map(|one| one.1));
        if !wholes.is_empty() {
            let text = format!("Known only for the whole run: {}.", wholes.join("; "));
            self.add("beyond_focus", Tone::Plain, text);
        }
    }

    /// What was wrong with the way in which the program was built or started.
    fn setting_up(&mut self) {
        let summary = self.context.summary;
        if let Some(crowd) = worst_crowd(summary) {
            let text = format!(
                "{} shared {} ({}) on {}, which inflates waiting.",
                counted(crowd.threads, "thread"),
                counted(crowd.processors, "processor"),
                crowd.cpus,
                crowd.host,
            );
            self.add("shared_processors", Tone::Alarm, text).comes_first = true;
        }
        if self.profile.run.misses_mpi {
            let text = "No MPI call was measured, so any waiting in MPI counts as computation, and \
                        no efficiency is given. If the ranks use MPI, link the main program with \
                        rsinst, or start it with `rsinst run`.";
            self.add("no_mpi", Tone::Alarm, text).comes_first = true;
        }
        self.comparisons();
        let is_empty = summary.used_regions().next().is_none();
        let is_cut_short = |process: &Process| process.ending == Ending::Abnormal;
        if is_empty && self.profile.is_running() {
            let text = "No region has been visited so far.";
            self.add("nothing_measured", Tone::Plain, text).comes_first = true;
        } else if is_empty && self.profile.processes.iter().any(is_cut_short) {
            let text = "No region was visited before the run was cut short.";
            self.add("nothing_measured", Tone::Plain, text).comes_first = true;
        } else if resources::times_only_library_calls(summary) {
            let timed = summary.overall.measured();
            let share = percent(ratio(timed, resources::whole_time(summary)));
            let text = match timed > 0.0 {
                true => format!(
                    "Only library calls were timed: {}, or {share} of thread time.",
                    seconds(timed)
                ),
                false => "Nothing was timed.".into(),
            };
            let text = text + " Add -e CPUTIME to see where the rest goes.";
            self.add("only_library_calls", Tone::Faint, text)
                .comes_first = true;
        } else if is_empty {
            let text = match self.events().filter(|_| self.profile.run.builds.is_empty()) {
                Some(events) => &format!(
                    "No sample was taken. Give the program more work{}{}.",
                    self.or_faster(),
                    match events.to_uppercase().contains("REALTIME") {
                        true => "",
                        false => "; -e REALTIME samples a program that waits",
                    }
                ),
                None => {
                    "No region was visited. Either the program ended before it reached one, or its \
                     sources were not compiled with rsinst; `rsinst regions PROGRAM` lists what has \
                     probes."
                }
            };
            self.add("nothing_measured", Tone::Plain, text).comes_first = true;
        }
    }

    /// The ranks that are compared with no other.
    fn comparisons(&mut self) {
        let cohort = &self.context.summary.cohort;
        let text = if cohort.is_lonely {
            "Each rank's figures end at a different moment, so no imbalance between them and no \
             efficiency is given."
                .into()
        } else if !cohort.left_out.is_empty() {
            let ranks = words::numbered("rank", &words::ranges(cohort.left_out.iter().copied()));
            format!(
                "Imbalance and efficiency leave out {ranks}, whose figures cover another stretch \
                 of the run than those of the rest. All sums include them."
            )
        } else {
            return;
        };
        self.add("not_compared", Tone::Plain, text).comes_first = true;
    }

    /// The overhead, and what the marks mean.
    fn estimates(&mut self) {
        let summary = self.context.summary;
        let [sampled, stopped] = [Fidelity::Sampled, Fidelity::Stopped].map(|f| self.adapted(f));
        let overhead = self.measurement.estimated_overhead;
        if overhead > 0.0 {
            let share = ratio(overhead, summary.overall.measured());
            let time = seconds(overhead);
            let mut text = format!(
                "Estimated overhead of measuring: {} ({time}).",
                percent(share)
            );
            if resources::has_library_calls(summary) {
                text += " That leaves out the cost of following I/O, heap and thread calls.";
            }
            if stopped.is_empty() {
                text += " No probe was switched off.";
            }
            self.add("overhead", Tone::Faint, text);
        }
        let mut unvisited = summary.used_regions().filter(|(_, sums)| sums.visits == 0);
        if unvisited.any(|(id, _)| self.profile.region(id).fidelity == Fidelity::Sampled) {
            self.add("from_stacks", Tone::Faint, self.stacks()).mark = "~ ";
        }
        if !sampled.is_empty() {
            let text = format!(
                "estimated by timing some of the visits (all were counted): {}",
                some_names(&sampled)
            );
            self.add("sampled", Tone::Faint, text).mark = "~ ";
        }
        if !stopped.is_empty() {
            let figures = match self.profile.sampling() {
                Some(_) => "visits are lower bounds; samples give the time",
                None => "the figures are lower bounds, and the rest counts for the caller",
            };
            let text = format!(
                "stopped as too short and frequent ({figures}): {}. RSINST_ADAPT=count counts all \
                 their visits.",
                some_names(&stopped)
            );
            self.add("stopped", Tone::Faint, text).mark = "> ";
        }
        self.bounds();
        if sampled.len() + stopped.len() > 0
            && self.profile.run.setting(Setting::Counters).is_some()
        {
            let text = "The counters' values of sampled and stopped regions went mostly to their \
                        callers; RSINST_ADAPT=off reads them at every visit.";
            self.add("counters", Tone::Plain, text);
        }
    }

    /// What the marks of bounds mean, besides that of a stopped region.
    fn bounds(&mut self) {
        let (profile, summary) = (self.profile, self.context.summary);
        let with = |wanted: Bound| {
            let paths = profile.bounds.iter().filter(|&(path, &bound)| {
                bound == wanted && summary.paths[path.index()].exclusive > 0.0
            });
            let ids = BTreeSet::from_iter(paths.map(|(&path, _)| profile.tree[path].region));
            let mut ids = Vec::from_iter(ids);
            let time = |id: &RegionId| summary.regions[id.index()].exclusive;
            ids.sort_by(|a, b| time(b).total_cmp(&time(a)));
            Vec::from_iter(ids.into_iter().map(|id| profile.region(id)))
        };
        let (upper, mut fibers) = (with(Bound::Upper), with(Bound::Lower));
        fibers.retain(|region| region.fidelity != Fidelity::Stopped);
        if !upper.is_empty() {
            let text = match profile.sampling() {
                Some(_) => format!(
                    "at most: samples missed some of this time, or the thread was blocked, perhaps \
                     in a callee that was not being timed: {}.",
                    some_names(&upper)
                ),
                None => "at most: the run took no samples, so these times include callees that have no probe."
                    .into(),
            };
            self.add("upper_bound", Tone::Faint, text).mark = "< ";
        }
        if !fibers.is_empty() {
            let text = format!(
                "ran in fibers, whose time after a switch may be with the resuming function: {}.",
                some_names(&fibers)
            );
            self.add("fibers", Tone::Faint, text).mark = "> ";
        }
    }

    /// What the mark of an estimate means for functions without probes.
    fn stacks(&self) -> String {
        let Some(events) = self.events() else {
            return "functions without probes show only the time of the measured calls in them."
                .into();
        };
        let hits = self.context.summary.total(StandardMetric::Hits);
        if hits == 0.0 {
            return "estimated from the threads' clocks, since no sample was taken.".into();
        }
        format!(
            "estimated from {} of {}; functions without probes have no visits.",
            counted(hits as u64, "sample"),
            events.replace(',', ", "),
        )
    }

    fn omissions(&mut self) {
        let (profile, summary) = (self.profile, self.context.summary);
        let filtered = Vec::from_iter(profile.run.filtered.iter().map(|&id| profile.region(id)));
        if !filtered.is_empty() {
            let names = some_names(&filtered);
            let time = match profile.sampling() {
                Some(_) => "no visits; only samples give the time",
                None => "the time is the caller's",
            };
            let text = format!("Excluded by the filter ({time}): {names}.");
            self.add("filtered", Tone::Plain, text);
        }
        if let patterns @ [_, ..] = self.measurement.unmatched_patterns {
            let mut list = patterns[..patterns.len().min(MOST_NAMES)].join("; ");
            if let more @ 1.. = patterns.len().saturating_sub(MOST_NAMES) {
                list += &format!("; {more} more with --json");
            }
            let text =
                format!("These filter patterns matched no region that ran and has a probe: {list}");
            self.add("unmatched_patterns", Tone::Plain, text);
        }
        if let dropped @ 1.. = self.measurement.dropped_visits {
            let text = format!("{} could not be recorded.", counted(dropped, "visit"));
            self.add("dropped_visits", Tone::Plain, text);
        }
        let full = Vec::from_iter(profile.processes.iter().filter(|p| p.out_of_space));
        if !full.is_empty() {
            let who = words::process_list(&full);
            let text = format!(
                "Visits are missing, because the file of {who} could not grow. Check the disk, \
                 your quota and `ulimit -f`."
            );
            self.add("out_of_space", Tone::Plain, text);
        }
        let unguarded = resources::heaps(profile).map(|(.., heap)| heap.unguarded);
        if let blocks @ 1.. = unguarded.fold(0, u64::saturating_add) {
            let text = format!(
                "{} got no guard page, so overruns there can be missed. Either vm.max_map_count \
                 is too low, or they are aligned to more than a page.",
                counted(blocks, "block"),
            );
            self.add("unguarded_blocks", Tone::Alarm, text);
        }
        let lifetimes = sum(profile.processes.iter().map(|process| process.duration));
        let seen = sum(summary.processes().map(|(_, threads)| {
            let times = summary.shares[threads].iter().map(|s| s.measured());
            times.fold(0.0, f64::max)
        }));
        let unseen = ratio(lifetimes - seen, lifetimes);
        if unseen >= NOTABLE_UNMEASURED && profile.wall_time() >= 0.1 {
            let share = percent(unseen);
            let text = match self.misses_waiting() {
                true => format!(
                    "For {share} of the run, even the busiest thread took no samples: it waited, \
                     had no processor, or was not sampled. -e REALTIME samples waiting too."
                ),
                false => format!("{share} of the run passed outside all measured regions."),
            };
            self.add("unmeasured_time", Tone::Plain, text);
        }
        for text in profile.analysed.iter().flat_map(|analysed| &analysed.notes) {
            if !profile.run.warnings.contains(text) {
                self.add("trace", Tone::Plain, text);
            }
        }
    }

    fn samples(&mut self) {
        let (profile, summary) = (self.profile, self.context.summary);
        let hits = self.context.summary.total(StandardMetric::Hits);
        if profile.sampling().is_some()
            && hits < FEW_SAMPLES
            && summary.used_regions().next().is_some()
        {
            let text = format!(
                "The run is too short for samples (it has {}), so its shares are rough. Run longer{}.",
                count(hits as u64),
                self.or_faster(),
            );
            self.add("few_samples", Tone::Faint, text);
        }
        if let incomplete @ 1.. = self.measurement.incomplete_samples {
            let text = format!(
                "The callers of {} ({}) are unknown, so the call tree shows them under \
                 (incomplete stack).",
                counted(incomplete, "sample"),
                percent(ratio(incomplete as f64, hits)),
            );
            self.add("incomplete_samples", Tone::Plain, text);
        }
        if let dropped @ 1.. = self.measurement.dropped_samples {
            let samples = counted(dropped, "sample");
            let text = format!(
                "{samples} could not be taken; that time went to the next sample, or stayed with \
                 the timed region."
            );
            self.add("dropped_samples", Tone::Plain, text);
        }
        if let Some(share @ NOTABLE_UNCLAIMED..) = self.unclaimed()
            && self.misses_waiting()
            && hits > 0.0
        {
            let text = format!(
                "Threads waited or had no processor for {} of the time; that is in the own time of \
                 the timed region that they were in.",
                percent(share)
            );
            self.add("unsampled_waiting", Tone::Plain, text);
        }
        let lines = profile.lines.iter().filter(|line| !line.is_repeated);
        let with_lines = sum(lines.map(|line| line.hits as f64));
        let program = profile.processes.first().map(|process| &process.program);
        let mut hot = summary
            .used_regions()
            .filter(|(_, sums)| sums.exclusive > 0.0);
        if self.events().is_some()
            && with_lines < hits / 2.0
            && hot.any(|(id, _)| Some(&profile.region(id).file) == program)
        {
            let text = "Build with -g to see hot lines and inlined functions.";
            self.add("no_lines", Tone::Plain, text);
        }
    }

    /// The share of all time that timed regions of computation have beyond their samples.
    fn unclaimed(&self) -> Option<f64> {
        let (summary, metric) = (self.context.summary, self.profile.metric_named("CPUTIME")?);
        let paths = summary.paths.iter().zip(&summary.activities);
        let computing = paths.filter(|(_, activity)| **activity == Activity::Computation);
        let rests = computing.map(|(totals, _)| totals.exclusive - totals.sum_of(&[metric]));
        Some(ratio(sum(rests), summary.overall.measured()))
    }

    fn warnings(&mut self) {
        let warnings = self.measurement.warnings;
        for warning in warnings.iter().take(MOST_WARNINGS) {
            self.add("warning", Tone::Plain, format!("Warning: {warning}"));
        }
        if let more @ 1.. = warnings.len().saturating_sub(MOST_WARNINGS) {
            let text = format!("{} with --json.", counted(more as u64, "more warning"));
            self.add("warning", Tone::Plain, text);
        }
    }
}
