//! The run over time.

use std::collections::BTreeMap;
use std::ops::Range;

use rsinst_analysis::findings::Trend;
use rsinst_analysis::intervals::{Figures, Intervals};
use rsinst_analysis::units::{bytes, count, percent, seconds};
use rsinst_analysis::{heaviest, ratio, sum};
use rsinst_model::{Profile, RegionId, StandardMetric};
use schemars::JsonSchema;
use serde::Serialize;

use super::metrics::Number;
use crate::document::context::{Context, RegionRef};
use crate::document::labels;
use crate::document::section::{Block, Chart, Link, Row, Section, Tone};
use crate::words;

const HOT_REGIONS: usize = 8;
const ROWS: usize = 16;

pub const ABSENCE: &str = "This run does not say what happened when: it was recorded by another \
    tool, by an older rsinst, or where rsinst could not start its keeper.";

/// A part of the run. The sums of all intervals are the run's.
#[derive(Serialize, JsonSchema)]
pub struct Interval {
    /// In seconds from the start of the run.
    start: f64,
    end: f64,
    /// Those that are recorded over time. `memory_peak` is the largest resident size of a process.
    metrics: BTreeMap<&'static str, Number>,
    /// The hottest ones, first to last.
    regions: Vec<HotRegion>,
}

#[derive(Serialize, JsonSchema)]
struct HotRegion {
    region: RegionRef,
    time_exclusive: f64,
}

/// One process over time, with an entry for each interval.
#[derive(Serialize, JsonSchema)]
pub struct ProcessIntervals {
    comp: Vec<f32>,
    mpi: Vec<f32>,
    omp_time: Vec<f32>,
    omp_idle_threads: Vec<f32>,
    /// The time in measured file I/O, with that of MPI-IO, which is in `mpi` too.
    io: Vec<f32>,
    /// Missing without samples.
    #[serde(skip_serializing_if = "Option::is_none")]
    off_cpu_time: Option<Vec<f32>>,
    bytes_sent: Vec<u64>,
    memory_peak: Vec<u64>,
}

fn knows_time_off(context: &Context) -> bool {
    let metric = context.profile.metric_named(StandardMetric::OffCpuTime);
    metric.is_some()
}

/// The regions of some intervals with their own times, the hottest first.
fn hottest(context: &Context, all: &Intervals, range: Range<usize>) -> Vec<(RegionId, f64)> {
    let mut regions = BTreeMap::<RegionId, f64>::new();
    for (&path, track) in &all.paths {
        let time = regions.entry(context.profile.tree[path].region);
        *time.or_default() += sum(track.time[range.clone()].iter().copied());
    }
    let mut regions = Vec::from_iter(regions.into_iter().filter(|it| it.1 > 0.0));
    regions.sort_by(|a, b| b.1.total_cmp(&a.1));
    regions
}

impl Interval {
    pub fn all(context: &Context, all: &Intervals) -> Vec<Self> {
        let metrics = StandardMetric::ALL.iter();
        let metrics = metrics.filter_map(|&it| Some((it, all.metric(context.summary, it)?)));
        let metrics = Vec::from_iter(metrics);
        Vec::from_iter((0..all.overall.len()).map(|at| {
            let metrics = metrics.iter().map(|(metric, parts)| {
                (
                    metric.name(),
                    Number::new(parts[at], metric.unit() != "sec"),
                )
            });
            let regions = hottest(context, all, at..at + 1).into_iter();
            let regions = regions.take(HOT_REGIONS).map(|(id, time)| HotRegion {
                region: context.region(id),
                time_exclusive: time,
            });
            Self {
                start: all.start_of(at),
                end: all.start_of(at + 1),
                metrics: metrics.collect(),
                regions: regions.collect(),
            }
        }))
    }
}

impl ProcessIntervals {
    pub fn all(context: &Context, all: &Intervals) -> Vec<Self> {
        Vec::from_iter(all.processes.iter().map(|life| {
            let times = |of: fn(&Figures) -> f64| life.iter().map(|it| of(it) as f32).collect();
            let sizes =
                |of: fn(&Figures) -> f64| life.iter().map(|it| of(it).round() as u64).collect();
            Self {
                comp: times(|it| it.shares.computation),
                mpi: times(|it| it.shares.mpi),
                omp_time: times(|it| it.shares.openmp),
                omp_idle_threads: times(|it| it.shares.idle),
                io: times(|it| it.io),
                off_cpu_time: knows_time_off(context).then(|| times(|it| it.off_processor)),
                bytes_sent: sizes(|it| it.bytes_sent),
                memory_peak: sizes(|it| it.resident),
            }
        }))
    }
}

/// What a process did most of.
fn letter(figures: &Figures) -> char {
    let shares = &figures.shares;
    // I/O and waiting are parts of the others.
    let io_of_mpi = (figures.io - shares.other).max(0.0);
    let work = shares.computation + shares.other - (figures.io - io_of_mpi);
    let off = (figures.off_processor - figures.io - shares.mpi - shares.openmp).max(0.0);
    let parts = [
        ('#', work - off),
        ('M', shares.mpi - io_of_mpi),
        ('O', shares.openmp + shares.idle),
        ('I', figures.io),
        ('.', off),
    ];
    heaviest(parts, |part| part.1).map_or('_', |part| part.0)
}

/// A line of letters for each of the first `most` processes.
pub fn strips(context: &Context, all: &Intervals, most: usize) -> Section {
    let (start, end) = (all.start, all.start_of(all.overall.len()));
    let (start, end) = (seconds(start), format!(" {}", seconds(end)));
    let width = all.overall.len().saturating_sub(start.len() + 1);
    let axis = format!("{start} {end:->width$}");
    let lives = context.profile.processes.iter().zip(&all.processes);
    let lives = lives.map(|(process, life)| (words::process_name(process), life));
    let whole = (all.processes.len() > most).then(|| ("all".into(), &all.overall));
    let rows = whole
        .into_iter()
        .chain(lives.take(most))
        .map(|(name, life)| {
            let letters = String::from_iter(life.iter().map(letter));
            Row::default()
                .name("Over time", name)
                .word(axis.clone(), letters)
        });
    let more = match all.processes.len().saturating_sub(most) {
        0 => String::new(),
        more => format!(" Not shown: {} more.", count(more as u64)),
    };
    let key = "# computing, M MPI, O OpenMP or idle, I I/O, . off the processor, _ not measured.";
    Section::new("")
        .table(rows)
        .say(Tone::Faint, format!("{key}{more}"))
}

fn table(context: &Context, all: &Intervals) -> Section {
    let number = all.overall.len();
    let step = number.div_ceil(ROWS);
    let mut whole = Figures::default();
    all.overall.iter().for_each(|it| whole.absorb(it));
    let rows = (0..number).step_by(step).map(|first| {
        let range = first..(first + step).min(number);
        let mut own = Figures::default();
        all.overall[range.clone()]
            .iter()
            .for_each(|it| own.absorb(it));
        let known = |of: fn(&Figures) -> f64| (of(&whole) > 0.0).then(|| of(&own));
        let share = |of: fn(&Figures) -> f64| {
            known(of).map(|time| ratio(time, own.shares.total()).min(1.0))
        };
        let hot = hottest(context, all, range).first().map(|it| it.0);
        let row = hot.map_or_else(Row::default, |id| Row::about(Link::Region(id)));
        let name = hot.map(|id| labels::name_in_list(context, id));
        row.figure("From", all.start_of(first), seconds)
            .figure("comp.", share(|it| it.shares.computation), percent)
            .figure("MPI", share(|it| it.shares.mpi), percent)
            .figure("OpenMP", share(|it| it.shares.openmp), percent)
            .figure("idle", share(|it| it.shares.idle), percent)
            .figure("I/O", share(|it| it.io), percent)
            .figure("off CPU", share(|it| it.off_processor), percent)
            .figure("sent", known(|it| it.bytes_sent), bytes)
            .figure("memory", known(|it| it.resident), bytes)
            .name("hottest", name.unwrap_or_default())
    });
    let key =
        "Shares are of thread time; MPI-IO and the time off the processor also count elsewhere.";
    Section::new("The run over time")
        .table(rows)
        .say(Tone::Faint, key)
}

fn memory(all: &Intervals) -> Section {
    let sizes = all.overall.iter().map(|it| it.resident);
    let top = sizes.clone().fold(0.0, f64::max);
    let section = Section::new("Resident memory over time");
    let mut section = section.say(Tone::Strong, "Resident memory of the largest process");
    section.blocks.push(Block::Chart(Chart {
        heights: sizes.map(|size| ratio(size, top)).collect(),
        top: bytes(top),
        end: seconds(all.length * all.overall.len() as f64),
    }));
    section
}

/// Empty if the run does not say what happened when. The page has no use for lines of letters.
pub fn sections(context: &Context, most_strips: Option<usize>) -> Vec<Section> {
    let Some(all) = context.intervals() else {
        return Vec::new();
    };
    if most_strips.is_none() && all.overall.len() < 2 {
        return Vec::new();
    }
    let strips = most_strips.map(|most| strips(context, all, most));
    Vec::from_iter(strips.into_iter().chain([table(context, all), memory(all)]))
}

/// What a finding says of a trend at a `place`. Those that cost time continue "38% of thread time".
pub fn describe(profile: &Profile, trend: Trend, place: &str) -> String {
    let on = |process: usize| match profile.processes.len() {
        1 => String::new(),
        _ => format!(" on {}", words::process_name(&profile.processes[process])),
    };
    match trend {
        Trend::SlowingDown {
            since,
            before,
            after,
        } => format!(
            "is lost because {place} slows down from {} into the run: a visit takes {} early on \
             and {} towards the end",
            seconds(since),
            seconds(before),
            seconds(after),
        ),
        Trend::Spike {
            at,
            time,
            usual,
            process,
        } => format!(
            "goes into a spike in {place}: the visit at {} into the run takes {}{}, and the \
             others {} each",
            seconds(at),
            seconds(time),
            on(process),
            seconds(usual),
        ),
        Trend::MemoryGrowth {
            since,
            until,
            before,
            after,
            process,
        } => format!(
            "Resident memory keeps growing{}, from {} at {} to {} at {}, most of all while \
             {place} runs",
            on(process),
            bytes(before),
            seconds(since),
            bytes(after),
            seconds(until),
        ),
    }
}
