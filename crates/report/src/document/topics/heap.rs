//! The heap: its course over time, who held it at the peak, and what was never freed.

use std::cmp::Reverse;

use rsinst_analysis::ratio;
use rsinst_analysis::resources::{self, Blocks, SiteBlocks};
use rsinst_analysis::units::{bytes, counted, seconds};
use rsinst_model::Kind;
use rsinst_model::StandardMetric::{self, BytesAllocated, BytesAtPeak, BytesInUse, BytesLeaked};
use schemars::JsonSchema;
use serde::Serialize;

use super::overruns::Overrun;
use super::site::Site;
use crate::document::context::Context;
use crate::document::section::{Block, Chart, Section, Tone};
use crate::words;

#[derive(Serialize, JsonSchema)]
pub struct Heap<'a> {
    processes: Vec<ProcessHeap<'a>>,
    /// Those that had blocks at a peak or at the end.
    sites: Vec<Allocations<'a>>,
    overruns: Vec<Overrun<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct ProcessHeap<'a> {
    /// An index into `process_list`.
    process: usize,
    peak: u64,
    /// From the start of the process.
    peak_time: f64,
    in_use: u64,
    /// If so, what is in use has leaked.
    exited: bool,
    /// Null unless blocks were to get guard pages.
    unguarded_blocks: Option<u64>,
    /// The most bytes in use in equal parts of the process's duration.
    course: &'a [u64],
}

/// The blocks that were allocated at one place.
#[derive(Serialize, JsonSchema)]
struct Allocations<'a> {
    #[serde(flatten)]
    site: Site<'a>,
    /// Summed over processes, each at its own peak.
    bytes_at_peak: u64,
    bytes_leaked: u64,
    blocks_leaked: u64,
    /// The part of `bytes_leaked` that an MPI or OpenMP library has allocated.
    bytes_leaked_by_runtime: u64,
    /// In processes that have not exited.
    bytes_in_use: u64,
    blocks_in_use: u64,
}

impl<'a> Heap<'a> {
    pub fn new(context: &Context<'a>) -> Option<Self> {
        let heaps = || resources::heaps(context.profile);
        let processes = heaps().map(|(process, _, heap)| ProcessHeap {
            process,
            peak: heap.peak,
            peak_time: heap.peak_time,
            in_use: heap.in_use,
            exited: heap.is_settled,
            unguarded_blocks: heap.is_guarded.then_some(heap.unguarded),
            course: &heap.course,
        });
        let sites = resources::blocks_by_site(heaps().map(|(.., heap)| heap)).into_iter();
        let sites = sites.map(|(site, blocks)| Allocations {
            site: Site::new(context, site),
            bytes_at_peak: blocks.at_peak,
            bytes_leaked: blocks.leaked.bytes,
            blocks_leaked: blocks.leaked.blocks,
            bytes_leaked_by_runtime: blocks.leaked_by_runtime.bytes,
            bytes_in_use: blocks.in_use.bytes,
            blocks_in_use: blocks.in_use.blocks,
        });
        heaps().next().map(|_| Self {
            processes: processes.collect(),
            sites: sites.collect(),
            overruns: Overrun::all(context),
        })
    }
}

pub fn sections(context: &Context, most: usize) -> Vec<Section> {
    let heaps = || resources::heaps(context.profile).map(|(.., heap)| heap);
    let all = resources::blocks_by_site(heaps());
    let left = |titles, blocks_of: fn(&SiteBlocks) -> Blocks, metric, most| {
        let sites = all
            .iter()
            .map(|(&site, blocks)| (Site::new(context, site), blocks_of(blocks)));
        never_freed(context, titles, sites.collect(), metric, most)
    };
    let mut sections = Vec::from_iter(largest(context, most));
    if heaps().any(|heap| heap.is_settled) {
        sections.push(left(
            ["Leaks", "Leaked"],
            SiteBlocks::leaked_by_program,
            BytesLeaked,
            most,
        ));
    }
    if all
        .values()
        .any(|blocks| blocks.leaked_by_runtime.blocks > 0)
    {
        // The program can do little about these, so only the full view lists them.
        let title = "Left by MPI and OpenMP";
        let most = if most == usize::MAX { most } else { 0 };
        sections.push(left(
            [title; 2],
            |blocks| blocks.leaked_by_runtime,
            BytesLeaked,
            most,
        ));
    }
    if heaps().any(|heap| !heap.is_settled) {
        let titles = ["Still in use", "Still in use where exit was not called"];
        sections.push(left(titles, |blocks| blocks.in_use, BytesInUse, most));
    }
    sections
}

/// The course and the peak of the process whose heap was largest.
fn largest(context: &Context, most: usize) -> Option<Section> {
    let profile = context.profile;
    let (_, process, heap) =
        resources::heaps(profile).min_by_key(|(.., heap)| Reverse(heap.peak))?;
    let calls = context.summary.used_regions();
    let calls = calls.filter(|&(id, _)| profile.region(id).kind == Kind::Memory);
    let mut totals = format!(
        "{} allocated in {}; at most {} in use, after {}",
        bytes(context.summary.total(BytesAllocated)),
        counted(
            calls
                .map(|(_, sums)| sums.visits)
                .fold(0, u64::saturating_add),
            "call"
        ),
        bytes(heap.peak as f64),
        seconds(heap.peak_time),
    );
    if resources::heaps(profile).count() > 1 {
        totals += &format!(" in {}, the largest", words::process_name(process));
    }
    let mut section = Section::new("Heap").say_after(Tone::Strong, "Heap: ", totals);
    let of_peak = |bytes: u64| ratio(bytes as f64, heap.peak as f64);
    if heap.peak > 0 && !heap.course.is_empty() {
        section.blocks.push(Block::Chart(Chart {
            heights: heap.course.iter().copied().map(of_peak).collect(),
            top: bytes(heap.peak as f64),
            end: seconds(process.duration),
        }));
    }
    let mut sites = Vec::from_iter(resources::blocks_by_site([heap]));
    sites.retain(|(_, blocks)| blocks.at_peak > 0);
    sites.sort_by_key(|(_, blocks)| Reverse(blocks.at_peak));
    let rows = sites.into_iter().map(|(site, blocks)| {
        (Site::new(context, site).row(
            profile,
            "In use at the peak",
            BytesAtPeak,
            blocks.at_peak as f64,
        ))
        .figure("bytes", blocks.at_peak as f64, bytes)
        .share(of_peak(blocks.at_peak))
        .source(site.source())
    });
    Some(section.first_rows(most, "--heap", rows))
}

fn never_freed(
    context: &Context,
    [title, lead]: [&'static str; 2],
    mut sites: Vec<(Site, Blocks)>,
    metric: StandardMetric,
    most: usize,
) -> Section {
    sites.retain(|(_, left)| left.blocks > 0);
    sites.sort_by_key(|(_, left)| Reverse(left.bytes));
    let mut all = Blocks::default();
    sites
        .iter()
        .for_each(|(_, left)| all.add(left.bytes, left.blocks));
    let totals = match all.blocks {
        0 => format!("{lead}: nothing"),
        _ => format!(
            "{lead}: {} in {}",
            counted(all.bytes, "byte"),
            counted(all.blocks, "block")
        ),
    };
    if most == 0 {
        return Section::new(title).say(Tone::Faint, totals + " (rsinst report --heap)");
    }
    let rows = sites.iter().map(|(site, left)| {
        (site.row(context.profile, "Allocated by", metric, left.bytes as f64))
            .figure("bytes", left.bytes as f64, bytes)
            .count("blocks", left.blocks)
            .source(site.source())
    });
    Section::new(title)
        .say(Tone::Strong, totals)
        .first_rows(most, "--heap", rows)
}
