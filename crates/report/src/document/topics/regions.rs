//! Regions and call paths, with their sums over all threads.

use std::collections::BTreeMap;

use rsinst_analysis::units::whole_percent;
use rsinst_analysis::{Totals, ratio};
use rsinst_model::StandardMetric::{KernelTime, OffCpuTime};
use rsinst_model::{Fidelity, RegionId};
use schemars::{JsonSchema, Schema, schema_for};
use serde::Serialize;

use super::metrics::Number;
use crate::document::context::{Context, Fidelities, PathRef, RegionRef};
use crate::document::labels;
use crate::document::section::{Link, Row, Section, Tone};

/// The overview leaves out lighter regions, call paths and lines,
pub const LEAST_SHARE: f64 = 0.002;
/// but has at least so many regions.
pub const FEWEST_ROWS: usize = 6;
/// Time in the kernel or off the processor is shown from this share of a region's own time on,
const NOTABLE_PART: f64 = 0.1;
/// if it is also this share of all time.
pub const LEAST_PART: f64 = 0.01;

/// A function, an OpenMP construct, an MPI call or another piece of the program.
#[derive(Serialize, JsonSchema)]
pub struct Region<'a> {
    name: &'a str,
    /// Without scope and arguments.
    short_name: &'a str,
    kind: &'static str,
    role: &'static str,
    file: &'a str,
    /// 0 if unknown.
    line: u32,
    end_line: u32,
    /// What Score-P tells it from others of its name by.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    parameters: BTreeMap<&'a str, &'a str>,
    /// The exclusive time of the slowest process against the mean; null if there is only one.
    process_imbalance: Option<f64>,
    /// Likewise for the threads of a process.
    thread_imbalance: Option<f64>,
    #[serde(flatten)]
    figures: Figures<'a>,
}

#[derive(Serialize, JsonSchema)]
pub struct CallPath<'a> {
    /// Null at the top.
    parent: Option<PathRef>,
    region: RegionRef,
    #[serde(flatten)]
    figures: Figures<'a>,
}

#[derive(Serialize, JsonSchema)]
struct Figures<'a> {
    /// `timed`; `sampled`, where the time is an estimate; or `stopped`, where the visits are a
    /// lower bound, and so is the time unless samples give it.
    fidelity: &'static str,
    /// The same of `time_exclusive`, which is an estimate also where a callee's time is.
    exclusive_fidelity: &'static str,
    own_time: OwnTime,
    visits: u64,
    /// With callees; recursion counts once. A kernel's region has its device time here.
    time_inclusive: f64,
    time_exclusive: f64,
    /// The shortest and longest visit, with callees; null if none was timed.
    time_min: Option<f64>,
    time_max: Option<f64>,
    /// Its exclusive value of each other metric.
    #[serde(flatten)]
    metrics: BTreeMap<&'a str, Number>,
}

/// What `time_exclusive` is.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OwnTime {
    Measured,
    /// Samples divide it, or not every visit was timed.
    Estimated,
    /// It may hold callees that nothing saw.
    UpperBound,
}

impl<'a> Figures<'a> {
    /// No metric displaces a key of the `item` that holds the figures.
    fn new(
        context: &Context<'a>,
        totals: &Totals,
        (recorded, fidelities): (Fidelity, Fidelities),
        item: &Schema,
    ) -> Self {
        let metrics = totals.values.iter().filter_map(|(id, &value)| {
            let metric = &context.profile.metrics[id.index()];
            let is_free = item.as_value()["properties"].get(&metric.name).is_none();
            is_free.then(|| (&*metric.name, Number::new(value, metric.integral)))
        });
        Self {
            fidelity: recorded.name(),
            exclusive_fidelity: recorded.max(fidelities.own.min(Fidelity::Sampled)).name(),
            own_time: match fidelities.own {
                _ if fidelities.is_upper_bound => OwnTime::UpperBound,
                Fidelity::Timed => OwnTime::Measured,
                _ => OwnTime::Estimated,
            },
            visits: totals.visits,
            time_inclusive: totals.inclusive,
            time_exclusive: totals.exclusive,
            time_min: totals.extremes().map(|(min, _)| min),
            time_max: totals.extremes().map(|(_, max)| max),
            metrics: metrics.collect(),
        }
    }
}

impl<'a> Region<'a> {
    pub fn all(context: &Context<'a>) -> Vec<Self> {
        let schema = schema_for!(Region);
        Vec::from_iter(context.summary.used_regions().map(|(id, totals)| {
            let (region, spread) = (context.profile.region(id), context.spreads()[id.index()]);
            let fidelities = (region.fidelity, context.region_fidelities[id.index()]);
            Self {
                name: &region.name,
                short_name: &region.short_name,
                kind: region.kind.name(),
                role: region.role.name(),
                file: &region.file,
                line: region.line,
                end_line: region.end_line,
                parameters: region
                    .parameters
                    .iter()
                    .map(|p| (&*p.key, &*p.value))
                    .collect(),
                process_imbalance: spread.over_processes(),
                thread_imbalance: spread.over_threads(),
                figures: Figures {
                    time_inclusive: context.kernel_time(id).unwrap_or(totals.inclusive),
                    ..Figures::new(context, totals, fidelities, &schema)
                },
            }
        }))
    }
}

impl<'a> CallPath<'a> {
    pub fn all(context: &Context<'a>) -> Vec<Self> {
        let schema = schema_for!(CallPath);
        let paths = context.profile.tree.iter().zip(&context.summary.paths);
        let used = paths.filter(|(_, totals)| totals.used);
        Vec::from_iter(used.map(|((id, path), totals)| Self {
            parent: path.parent.map(|parent| context.path(parent)),
            region: context.region(path.region),
            figures: Figures::new(
                context,
                totals,
                (
                    context.profile.fidelity_at(id),
                    context.path_fidelities[id.index()],
                ),
                &schema,
            ),
        }))
    }
}

/// The regions with the most exclusive time.
pub fn hottest(context: &Context, most: usize) -> Section {
    let (profile, measured) = (context.profile, context.summary.overall.measured());
    let mut regions: Vec<_> = context.summary.used_regions().collect();
    // What ran only on a device has a section of its own.
    let on_host = |id| !profile.region(id).is_device_work();
    regions.retain(|&(id, totals)| totals.exclusive > 0.0 || (totals.visits > 0 && on_host(id)));
    regions.sort_by(|a, b| b.1.exclusive.total_cmp(&a.1.exclusive));
    let notable = regions.partition_point(|(_, totals)| totals.exclusive >= LEAST_SHARE * measured);
    regions.truncate(notable.max(FEWEST_ROWS).min(most));

    let across = if profile.ranks().is_empty() {
        "processes"
    } else {
        "ranks"
    };
    let spread = |id: RegionId| {
        let spread = context.spreads()[id.index()];
        [spread.over_processes(), spread.over_threads()]
    };
    let rows = regions.iter().map(|&(id, totals)| {
        let fidelities = context.region_fidelities[id.index()];
        let part = |metric| {
            let time = context.part_of_time(id, metric);
            let is_notable = time >= (NOTABLE_PART * totals.exclusive).max(LEAST_PART * measured);
            (is_notable && time > 0.0).then(|| ratio(time, totals.exclusive).min(1.0))
        };
        let factor = |factor| format!("{factor:.2}x");
        Row::about(Link::Region(id))
            .name("Hottest regions", labels::name_in_list(context, id))
            .figure("self", totals.exclusive, |time| {
                labels::marked_own(fidelities, time, "sec", false)
            })
            .share(ratio(totals.exclusive, measured))
            .word("visits", labels::visits(profile.region(id), totals.visits))
            .figure("kernel", part(KernelTime), whole_percent)
            .figure("off CPU", part(OffCpuTime), whole_percent)
            .figure(across, spread(id)[0], factor)
            .figure("threads", spread(id)[1], factor)
            .source(labels::source_in_list(context, id))
    });
    let legend = match regions.iter().any(|&(id, _)| spread(id) != [None; 2]) {
        true => "(1.20x: the slowest rank, or thread of a process, takes 1.2 times the mean)",
        false => "",
    };
    Section::new("Hottest regions")
        .table(rows)
        .say(Tone::Faint, legend)
}
