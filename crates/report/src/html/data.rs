//! The run in the shape that `page/data.js` declares.

use std::collections::BTreeMap;

use rsinst_analysis::hierarchy::Activity;
use rsinst_analysis::{Breakdown, MetricTotal, Places, Summary};
use rsinst_model::{Aggregation, RegionId};
use serde::Serialize;

use super::PageOptions;
use super::grid::{Grid, GridBuilder};
use super::matrix::Matrix;
use super::numbering::Numbering;
use super::overview::Overview;
use super::source::{self, Source};
use super::timeline::Timeline;

/// For metrics that modules record under a unique name alone.
const TITLES: [(&str, &str); 11] = [
    ("hits", "Samples"),
    ("io_bytes_read", "Bytes read"),
    ("io_bytes_written", "Bytes written"),
    ("bytes_allocated", "Allocated"),
    ("bytes_leaked", "Leaked"),
    ("bytes_at_peak", "Heap at its peak"),
    ("heap_peak", "Largest heap"),
    ("heap_in_use", "Heap in use"),
    ("device_time", "Device time"),
    ("bytes_to_device", "Bytes to devices"),
    ("bytes_from_device", "Bytes from devices"),
];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<'a> {
    overview: Overview,
    metrics: Vec<Metric<'a>>,
    regions: Vec<Region<'a>>,
    files: Vec<&'a str>,
    paths: Paths,
    by_path: Grid,
    whole_run: Option<Grid>,
    matrix: Matrix,
    timeline: Option<Timeline>,
    sources: BTreeMap<&'a str, Source>,
}

#[derive(Serialize)]
struct Metric<'a> {
    name: &'a str,
    title: &'a str,
    unit: &'a str,
    parent: Option<usize>,
    /// `None` if it was not computed.
    total: Option<f64>,
    aggregation: &'static str,
    parts: Vec<usize>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Region<'a> {
    name: &'a str,
    short_name: &'a str,
    /// The function that an OpenMP construct stands in, or empty.
    owner: &'a str,
    /// What decides its colour.
    class: &'static str,
    /// An index into `Page::files`, whose first entry is empty.
    file: usize,
    line: u32,
    end_line: u32,
    fidelity: &'static str,
}

#[derive(Serialize)]
struct Paths {
    parents: Vec<u32>,
    regions: Vec<u32>,
}

impl<'a> Page<'a> {
    pub fn new(summary: &'a Summary, options: PageOptions) -> Self {
        let profile = summary.profile;
        let numbering = Numbering::new(summary);
        let breakdown = Breakdown::of(summary);
        let (by_path, whole_run) = GridBuilder::new(summary, &breakdown, &numbering).build();

        let files = numbering.regions.iter();
        let files = files.map(|&id| profile.region(id).file.as_str());
        let mut files: Vec<_> = files.chain([""]).collect();
        files.sort_unstable();
        files.dedup();

        let whole = Region {
            name: "Whole run",
            short_name: "Whole run",
            class: "run",
            fidelity: "timed",
            ..Region::default()
        };
        let places = Places::of(summary);
        let regions = numbering.regions.iter();
        let regions = regions.map(|&id| region(summary, &places, id, &files));
        Self {
            overview: Overview::new(summary, &numbering),
            metrics: metrics(summary, &breakdown),
            regions: [whole].into_iter().chain(regions).collect(),
            paths: paths(summary, &numbering),
            files,
            by_path,
            whole_run,
            matrix: Matrix::new(profile),
            timeline: (options
                .traced
                .filter(|_| profile.locations().next().is_some()))
            .map(|traced| Timeline::new(summary, &numbering, traced)),
            sources: match options.source {
                true => source::excerpts(summary),
                false => BTreeMap::new(),
            },
        }
    }
}

fn paths(summary: &Summary, numbering: &Numbering) -> Paths {
    let (mut parents, mut regions) = (vec![0], vec![0]);
    for &id in &numbering.paths {
        let path = summary.profile.tree[id];
        parents.push(numbering.path(path.parent));
        regions.push(numbering.region(path.region));
    }
    Paths { parents, regions }
}

fn region<'a>(
    summary: &Summary<'a>,
    places: &Places<'a>,
    id: RegionId,
    files: &[&str],
) -> Region<'a> {
    let region = summary.profile.region(id);
    Region {
        name: &region.name,
        short_name: &region.short_name,
        owner: places.owner(id).map_or("", |owner| &owner.short_name),
        class: match Activity::of(summary.categories[id.index()]) {
            Activity::Computation if region.kind == "omp" => "construct",
            Activity::Computation => "comp",
            Activity::Mpi => "mpi",
            Activity::OpenMp => "omp",
            Activity::Other => "other",
        },
        file: files.partition_point(|file| *file < region.file.as_str()),
        line: region.line,
        end_line: region.end_line,
        fidelity: region.fidelity.name(),
    }
}

/// The metrics that say something of this run. Those that are zero throughout are left out.
fn metrics<'a>(summary: &'a Summary, breakdown: &Breakdown) -> Vec<Metric<'a>> {
    let mut shown = Vec::new();
    let mut positions = foldhash::HashMap::default();
    for metric in &summary.metrics {
        let always = matches!(metric.name.as_str(), "time" | "visits");
        let parts = match metric.value {
            None => Some(Vec::new()),
            Some(0.0) if !always => None,
            Some(_) => breakdown.parts(&metric.name),
        };
        let Some(parts) = parts else { continue };
        let parent = metric.parent.as_deref();
        let parent = parent.and_then(|name| positions.get(name).copied());
        positions.insert(metric.name.as_str(), shown.len());
        shown.push(Metric {
            name: &metric.name,
            title: title(metric, parent.is_some()),
            unit: &metric.unit,
            parent,
            total: metric.value,
            aggregation: match parts.first().map(|&part| breakdown.aggregation(part)) {
                Some(Aggregation::Minimum) => "min",
                Some(Aggregation::Maximum) => "max",
                _ => "sum",
            },
            parts,
        });
    }
    shown
}

fn title(metric: &MetricTotal, has_parent: bool) -> &str {
    match metric.name.as_str() {
        "imbalance_above" if !has_parent => "Work above mean",
        name => TITLES
            .iter()
            .find(|row| row.0 == name && metric.title == name)
            .map_or(&metric.title, |row| row.1),
    }
}
