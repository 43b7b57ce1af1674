//! Each process and thread, and what they sent to each other.

use std::collections::BTreeMap;

use rsinst_analysis::split;
use rsinst_model::StandardMetric::{self, Comp, Mpi, OmpIdleThreads, OmpTime};
use rsinst_model::{Location, Metric, Profile};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::document::context::{Context, PathRef};

#[derive(Serialize, JsonSchema)]
pub struct Process<'a> {
    /// A child has its parent's.
    rank: Option<u32>,
    child: bool,
    pid: u32,
    host: &'a str,
    program: &'a str,
    wall_time: f64,
    /// `normal`, `running`, `without_finalize` or `abnormal`.
    ending: &'static str,
    /// The second of the run up to which it is known, counted from the first start on its host.
    #[serde(skip_serializing_if = "Option::is_none")]
    as_of: Option<f64>,
    /// Set if nothing saw it end, so that it may have lived beyond `as_of`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    cut_off: bool,
    /// What it passed to `exit`, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_status: Option<u8>,
    /// Its largest resident size, in bytes. Missing if the input does not say, as is the next.
    #[serde(skip_serializing_if = "Option::is_none")]
    memory_peak: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    page_faults: Option<u64>,
    threads: Vec<Thread<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Thread<'a> {
    /// Its number in its first OpenMP team.
    omp_thread: Option<u32>,
    /// The processors that it may run on, as in `0-3,8`.
    cpus: &'a str,
    position: Position<'a>,
    /// Its `comp`, `mpi`, `omp_time` and `omp_idle_threads`, the run's other parts of `time`, and
    /// its totals of the metrics of a trace.
    #[serde(flatten)]
    times: BTreeMap<&'static str, f64>,
}

/// Where a thread stood when it was last seen.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "state", rename_all = "lowercase")]
enum Position<'a> {
    Ended,
    /// In no measured region.
    Outside,
    /// An OpenMP worker between parallel regions.
    Idle,
    Inside {
        call_path: PathRef,
        /// The short name.
        region: &'a str,
        /// For how long, if the visit was being timed.
        seconds: Option<f64>,
    },
}

impl<'a> Process<'a> {
    pub fn all(context: &Context<'a>) -> Vec<Self> {
        let (profile, summary) = (context.profile, context.summary);
        let spent = split::totals(summary).into_iter().map(|(part, _)| part);
        let parts = spent.chain([Comp, Mpi, OmpTime, OmpIdleThreads]);
        let parts = parts.map(|part| (part.name(), split::by_location(summary, part)));
        let parts = BTreeMap::from_iter(parts);
        let known = |metric: &Metric| StandardMetric::named(&metric.name).filter(|m| m.is_traced());
        let traced = Vec::from_iter(profile.metrics.iter().map(known));
        let thread = |(thread, location): (&'a Location, usize)| {
            let mut times =
                BTreeMap::from_iter(parts.iter().map(|(&name, all)| (name, all[location])));
            for value in &thread.values {
                if let Some(metric) = traced[value.metric.index()] {
                    *times.entry(metric.name()).or_default() += value.amount;
                }
            }
            Thread {
                omp_thread: thread.omp_thread,
                cpus: &thread.cpus,
                position: position(context, thread),
                times,
            }
        };
        Vec::from_iter(summary.processes().map(|(process, locations)| Self {
            rank: process.rank,
            child: process.is_child,
            pid: process.pid,
            host: &process.host,
            program: &process.program,
            wall_time: process.duration,
            ending: process.ending.name(),
            as_of: process.as_of,
            cut_off: process.is_cut_off,
            exit_status: process.exit_status,
            memory_peak: process.resources.usage.map(|usage| usage.memory_peak),
            page_faults: process.resources.usage.map(|usage| usage.page_faults),
            threads: process.threads.iter().zip(locations).map(thread).collect(),
        }))
    }
}

fn position<'a>(context: &Context<'a>, thread: &Location) -> Position<'a> {
    match thread.position {
        rsinst_model::Position::Ended => Position::Ended,
        rsinst_model::Position::Outside => Position::Outside,
        rsinst_model::Position::Idle => Position::Idle,
        rsinst_model::Position::Inside { path, seconds } => Position::Inside {
            call_path: context.path(path),
            region: &context.profile.region_at(path).short_name,
            seconds,
        },
    }
}

/// What one rank sent to another.
#[derive(Serialize, JsonSchema)]
pub struct Traffic {
    from: Option<u32>,
    /// Null for processes outside `MPI_COMM_WORLD`.
    to: Option<u32>,
    messages: u64,
    bytes: u64,
}

/// The list of all [`Traffic`]. It can grow as the square of the ranks, so it is never copied.
pub struct Communication<'a>(pub &'a Profile);

impl Serialize for Communication<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.processes.iter().flat_map(|process| {
            process.traffic.iter().map(|sent| Traffic {
                from: process.rank,
                to: sent.to,
                messages: sent.messages,
                bytes: sent.bytes,
            })
        }))
    }
}
