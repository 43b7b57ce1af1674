//! All figures of a run. Comments on the fields of these types are part of the published schema.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::context::Context;
use super::topics::calls::CallSite;
use super::topics::devices::DeviceWork;
use super::topics::files::File;
use super::topics::findings::Finding;
use super::topics::heap::Heap;
use super::topics::intervals::{Interval, ProcessIntervals};
use super::topics::lines::Line;
use super::topics::locks::LockHolder;
use super::topics::loops::Loop;
use super::topics::metrics::{self, MetricDefinition, Number};
use super::topics::notes::{self, Note};
use super::topics::processes::{Communication, Process, Traffic};
use super::topics::regions::{CallPath, Region};
use super::topics::run::{Measurement, Run};
use super::topics::time::Efficiencies;
use super::topics::waits::{Trace, Wait};
use crate::words;

/// What `rsinst report --json` prints. Sums are over all processes and threads, and times are in
/// seconds. Later versions may add keys.
#[derive(Serialize, JsonSchema)]
pub struct Report<'a> {
    #[schemars(extend("const" = 1))]
    schema: u32,
    /// False if a process still runs, did not end normally, or is missing.
    complete: bool,
    /// With their children.
    processes: usize,
    /// Those that were read.
    ranks: usize,
    /// The threads of all processes.
    locations: usize,
    /// The longest time from first start to last end on one host.
    wall_time: f64,
    /// A clause for each cause.
    incomplete_because: Vec<String>,
    /// The largest gain first.
    findings: Vec<Finding<'a>>,
    notes: Vec<Note>,
    efficiencies: Option<Efficiencies>,
    run: Run<'a>,
    measurement: Measurement<'a>,
    trace: Option<Trace<'a>>,
    /// Totals by unique name.
    metrics: BTreeMap<&'a str, Number>,
    /// A parent precedes its children.
    metric_definitions: Vec<MetricDefinition<'a>>,
    /// Those in or below which something was recorded.
    regions: Vec<Region<'a>>,
    /// A parent precedes its children.
    call_paths: Vec<CallPath<'a>>,
    /// The hottest first.
    lines: Vec<Line<'a>>,
    /// The hottest first.
    loops: Vec<Loop<'a>>,
    /// Of MPI, the longest first. Missing if the input does not record them.
    #[serde(skip_serializing_if = "Option::is_none")]
    call_sites: Option<Vec<CallSite<'a>>>,
    /// The run in equal parts, in order of time. Missing if the input does not record them.
    #[serde(skip_serializing_if = "Option::is_none")]
    intervals: Option<Vec<Interval>>,
    /// The same for each entry of `process_list`.
    #[serde(skip_serializing_if = "Option::is_none")]
    process_intervals: Option<Vec<ProcessIntervals>>,
    /// A location's number counts the threads of this list in order.
    process_list: Vec<Process<'a>>,
    #[schemars(with = "Vec<Traffic>")]
    communication: Communication<'a>,
    /// The longest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    waits: Vec<Wait>,
    /// The longest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    devices: Vec<DeviceWork>,
    /// The slowest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    files: Vec<File>,
    #[serde(skip_serializing_if = "Option::is_none")]
    heap: Option<Heap<'a>>,
    /// The most to blame first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lock_holders: Vec<LockHolder<'a>>,
}

impl<'a> Report<'a> {
    pub fn new(context: &Context<'a>) -> Self {
        let (profile, summary) = (context.profile, context.summary);
        Self {
            schema: 1,
            complete: profile.is_complete(),
            processes: profile.processes.len(),
            ranks: profile.ranks().len(),
            locations: summary.shares.len(),
            wall_time: profile.wall_time(),
            incomplete_because: words::incompleteness(profile),
            findings: Finding::all(context),
            notes: notes::all(context),
            efficiencies: Efficiencies::new(context),
            run: Run::new(profile),
            measurement: Measurement::new(context),
            trace: Trace::new(context),
            metrics: metrics::totals(summary),
            metric_definitions: MetricDefinition::all(summary),
            regions: Region::all(context),
            call_paths: CallPath::all(context),
            lines: Line::all(context).collect(),
            loops: Loop::all(context),
            call_sites: CallSite::recorded(context),
            intervals: (context.intervals()).map(|all| Interval::all(context, all)),
            process_intervals: (context.intervals()).map(|all| ProcessIntervals::all(context, all)),
            process_list: Process::all(context),
            communication: Communication(profile),
            waits: Wait::all(context).unwrap_or_default(),
            devices: DeviceWork::all(context),
            files: File::all(profile),
            heap: Heap::new(context),
            lock_holders: LockHolder::all(context),
        }
    }
}
