//! The run, with what several topics look up in it.

use std::cell::OnceCell;

use rsinst_analysis::intervals::Intervals;
use rsinst_analysis::{Places, Spread, Summary, Totals};
use rsinst_model::{Bound, Fidelity, PathId, Profile, RegionId, Role, StandardMetric};
use schemars::JsonSchema;
use serde::Serialize;

/// An index into `call_paths`.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct PathRef {
    #[serde(skip)]
    pub id: PathId,
    number: Option<usize>,
}

/// An index into `regions`.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct RegionRef {
    #[serde(skip)]
    pub id: RegionId,
    number: Option<usize>,
}

/// How far the values of a region or call path can be trusted.
#[derive(Clone, Copy, Default)]
pub struct Fidelities {
    /// Of its time with callees. Samples make the time of a stopped region an estimate.
    pub total: Fidelity,
    /// Own time is what the callees leave of the total, so their estimates make it one.
    pub own: Fidelity,
    /// Own time may hold callees that nothing saw.
    pub is_upper_bound: bool,
    /// Its recording was stopped, so all that is counted there is a lower bound.
    pub is_stopped: bool,
}

impl Fidelities {
    fn new(recorded: Fidelity, bound: Option<Bound>, has_samples: bool) -> Self {
        let total = match (recorded, bound) {
            (_, Some(Bound::Lower)) => Fidelity::Stopped,
            (Fidelity::Stopped, _) if has_samples => Fidelity::Sampled,
            _ => recorded,
        };
        Self {
            total,
            own: total,
            is_upper_bound: bound == Some(Bound::Upper),
            is_stopped: recorded == Fidelity::Stopped,
        }
    }

    pub fn include(&mut self, part: Self) {
        (self.total, self.own) = (self.total.max(part.total), self.own.max(part.own));
        self.is_upper_bound |= part.is_upper_bound;
        self.is_stopped |= part.is_stopped;
    }
}

pub struct Context<'a> {
    pub summary: &'a Summary<'a>,
    pub profile: &'a Profile,
    pub places: Places<'a>,
    /// Whether the report may show the text of source files.
    pub quotes_source: bool,
    pub path_fidelities: Vec<Fidelities>,
    pub region_fidelities: Vec<Fidelities>,
    /// Positions in the report's lists, from which unused paths and regions are left out.
    path_numbers: Vec<Option<usize>>,
    region_numbers: Vec<Option<usize>>,
    spreads: OnceCell<Vec<Spread>>,
    intervals: OnceCell<Option<Intervals>>,
}

fn numbers(table: &[Totals]) -> Vec<Option<usize>> {
    let mut next = 0..;
    let number = |totals: &Totals| if totals.used { next.next() } else { None };
    table.iter().map(number).collect()
}

impl<'a> Context<'a> {
    pub fn new(summary: &'a Summary<'a>) -> Self {
        let (profile, tree) = (summary.profile, &summary.profile.tree);
        let has_samples = profile.sampling().is_some();
        let of_path = |(id, _): (PathId, _)| {
            let bound = profile.bounds.get(&id).copied();
            Fidelities::new(profile.fidelity_at(id), bound, has_samples)
        };
        let mut paths = Vec::from_iter(tree.iter().map(of_path));
        let regions = profile.regions.iter().map(|region| region.fidelity);
        let mut regions = Vec::from_iter(regions.map(|r| Fidelities::new(r, None, has_samples)));
        for (id, path) in tree.iter().rev() {
            regions[path.region.index()].include(paths[id.index()]);
            if let (Some(parent), Fidelity::Sampled) = (path.parent, paths[id.index()].total) {
                paths[parent.index()].own = paths[parent.index()].own.max(Fidelity::Sampled);
            }
        }
        Self {
            summary,
            profile,
            places: Places::of(summary),
            quotes_source: true,
            path_fidelities: paths,
            region_fidelities: regions,
            path_numbers: numbers(&summary.paths),
            region_numbers: numbers(&summary.regions),
            spreads: OnceCell::new(),
            intervals: OnceCell::new(),
        }
    }

    pub fn path(&self, id: PathId) -> PathRef {
        let number = self.path_numbers[id.index()];
        PathRef { id, number }
    }

    pub fn region(&self, id: RegionId) -> RegionRef {
        let number = self.region_numbers[id.index()];
        RegionRef { id, number }
    }

    /// The text of a line of source, if it may be shown and is still what ran.
    pub fn source_line(&self, file: &str, line: u32) -> Option<String> {
        (self.quotes_source).then(|| super::source::line(self.profile, file, line))?
    }

    /// A region's own part of the time in the kernel or off the processor.
    pub fn part_of_time(&self, region: RegionId, part: StandardMetric) -> f64 {
        let metric = self.profile.metric_named(part);
        self.summary.regions[region.index()].sum_of(metric.as_slice())
    }

    /// For each region. The first call reads every thread.
    pub fn spreads(&self) -> &[Spread] {
        self.spreads
            .get_or_init(|| Spread::of_regions(self.summary))
    }

    /// `None` if the run does not say what happened when. The first call reads every thread.
    pub fn intervals(&self) -> Option<&Intervals> {
        let intervals = self.intervals.get_or_init(|| Intervals::of(self.summary));
        intervals.as_ref()
    }

    /// The time for which devices worked on a region's commands, if that was recorded.
    pub fn device_time(&self, region: RegionId) -> Option<f64> {
        let metric = self.profile.metric_named(StandardMetric::DeviceTime)?;
        self.summary.regions[region.index()]
            .values
            .get(&metric)
            .copied()
    }

    /// A kernel's visits last as long as the device takes, so in lists of regions this is its time
    /// with callees. No call path and no sum of the host's includes it.
    pub fn kernel_time(&self, region: RegionId) -> Option<f64> {
        let is_kernel = self.profile.region(region).role == Role::Kernel;
        is_kernel.then(|| self.device_time(region))?
    }
}
