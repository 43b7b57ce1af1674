//! The run in the shape that `page/data.js` declares.

use std::collections::BTreeMap;

use rsinst_analysis::{Activity, Breakdown, Summary};
use rsinst_model::{Aggregation, Kind, RegionId, StandardMetric};
use serde::Serialize;

use super::courses::Courses;
use super::grid::{Grid, GridBuilder};
use super::links::Links;
use super::matrix::Matrix;
use super::numbering::Numbering;
use super::overview;
use super::source::{self, Source};
use super::timeline::{Timeline, Traced};
use crate::document::Context;
use crate::document::labels::{self, own_time_mark, time_mark};
use crate::document::topics::intervals::Interval;

/// What goes into a page.
#[derive(Clone, Copy)]
pub struct PageOptions<'a> {
    /// Whether the source text of hot regions is read and embedded.
    pub source: bool,
    /// What the timeline is made from.
    pub traced: Option<&'a Traced>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<'a> {
    overview: serde_json::Value,
    metrics: Vec<Metric<'a>>,
    regions: Vec<Region<'a>>,
    files: Vec<String>,
    spots: Vec<serde_json::Value>,
    paths: Paths,
    by_path: Grid,
    whole_run: Option<Grid>,
    matrix: Matrix,
    timeline: Option<Timeline>,
    intervals: Vec<Interval>,
    /// Missing without several intervals.
    #[serde(skip_serializing_if = "Option::is_none")]
    courses: Option<Courses<'a>>,
    /// `None` if they were not wanted.
    sources: Option<BTreeMap<String, Source>>,
}

#[derive(Serialize)]
struct Metric<'a> {
    name: &'a str,
    title: String,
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
    /// The signs of an estimate or a bound, with callees and without.
    mark: &'static str,
    own_mark: &'static str,
    #[serde(skip_serializing_if = "String::is_empty")]
    parameters: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    kernel_time: Option<f64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Paths {
    parents: Vec<u32>,
    regions: Vec<u32>,
    marks: Vec<&'static str>,
    own_marks: Vec<&'static str>,
    /// Those whose counts are lower bounds.
    stopped: Vec<u32>,
    /// The file and line from which a path is called, where that was measured.
    calling_lines: BTreeMap<u32, (usize, u32)>,
}

impl<'a> Page<'a> {
    pub fn new(summary: &'a Summary, options: PageOptions) -> Self {
        let profile = summary.profile;
        let numbering = Numbering::new(summary);
        let breakdown = Breakdown::of(summary);
        let (by_path, whole_run) = GridBuilder::new(summary, &breakdown, &numbering).build();

        let mut links = Links::new(profile, &numbering);
        let whole = Region {
            name: "Whole run",
            short_name: "Whole run",
            class: "run",
            ..Region::default()
        };
        let mut context = Context::new(summary);
        context.quotes_source = options.source;
        let regions = numbering.regions.iter();
        let regions = regions.map(|&id| region(&context, id, &mut links));
        let regions = [whole].into_iter().chain(regions).collect();
        let overview = overview::data(&context, &mut links);
        let several = context.intervals().filter(|all| all.overall.len() > 1);
        let block = by_path.processes_per_block;
        Self {
            overview,
            courses: several.map(|all| Courses::new(summary, all, &numbering, block)),
            intervals: (context.intervals())
                .map_or_else(Vec::new, |all| Interval::all(&context, all)),
            metrics: metrics(summary, &breakdown),
            regions,
            paths: paths(&context, &mut links),
            files: links.files,
            spots: links.spots,
            by_path,
            whole_run,
            matrix: Matrix::new(profile),
            timeline: (options
                .traced
                .filter(|_| profile.locations().next().is_some()))
            .map(|traced| Timeline::new(summary, &numbering, traced)),
            sources: (options.source).then(|| source::excerpts(summary, &links.cited)),
        }
    }
}

fn paths(context: &Context, links: &mut Links) -> Paths {
    let numbering = links.numbering;
    let mut all = Paths {
        parents: vec![0],
        regions: vec![0],
        marks: vec![""],
        own_marks: vec![""],
        stopped: Vec::new(),
        calling_lines: BTreeMap::new(),
    };
    for &id in &numbering.paths {
        let path = context.profile.tree[id];
        let fidelities = context.path_fidelities[id.index()];
        all.parents.push(numbering.path(path.parent));
        all.regions.push(numbering.region(path.region));
        all.marks.push(time_mark(fidelities.total));
        all.own_marks.push(own_time_mark(fidelities));
        let number = numbering.path(Some(id));
        all.stopped.extend(fidelities.is_stopped.then_some(number));
        if let Some(call) = context.profile.calls.get(&id) {
            let file = links.file(&call.file);
            all.calling_lines.insert(number, (file, call.line));
        }
    }
    all
}

fn region<'a>(context: &Context<'a>, id: RegionId, links: &mut Links) -> Region<'a> {
    let (summary, places) = (context.summary, &context.places);
    let region = context.profile.region(id);
    let fidelities = context.region_fidelities[id.index()];
    Region {
        name: &region.name,
        short_name: &region.short_name,
        owner: places.owner(id).map_or("", |owner| &owner.short_name),
        class: match Activity::from(summary.time_metrics[id.index()]) {
            Activity::Computation if region.kind == Kind::Omp => "construct",
            Activity::Computation => "comp",
            Activity::Mpi => "mpi",
            Activity::OpenMp => "omp",
            Activity::Other => "other",
        },
        file: links.file(&region.file),
        line: region.line,
        end_line: region.end_line,
        mark: time_mark(fidelities.total),
        own_mark: own_time_mark(fidelities),
        parameters: labels::parameters(region),
        kernel_time: context.kernel_time(id),
    }
}

/// The metrics that say something of this run. Those that are zero throughout are left out.
fn metrics<'a>(summary: &'a Summary, breakdown: &Breakdown) -> Vec<Metric<'a>> {
    let mut shown = Vec::new();
    let mut positions = foldhash::HashMap::default();
    for metric in &summary.metrics {
        let standard = StandardMetric::named(&metric.name);
        let always = matches!(
            standard,
            Some(StandardMetric::Time | StandardMetric::Visits)
        );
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
            title: match metric.parent.as_ref().and_then(|name| summary.metric(name)) {
                // Such a title says little without that of the parent, which is left out.
                Some(whole) if parent.is_none() => {
                    format!("{}: {}", whole.title, labels::in_sentence(&metric.title))
                }
                _ => metric.title.clone(),
            },
            unit: &metric.unit,
            parent,
            total: metric.value,
            aggregation: match metric.aggregation {
                Aggregation::Minimum => "min",
                Aggregation::Maximum => "max",
                Aggregation::Sum => "sum",
            },
            parts,
        });
    }
    shown
}
