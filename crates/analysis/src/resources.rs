//! Files, heap blocks and lock holders, summed over all processes and threads.

use std::collections::BTreeMap;

use rsinst_model::CallSite;
use rsinst_model::resources::{FileUse, Heap};
use rsinst_model::{Origin, PathId, Process, Profile, Role};

use crate::{Summary, file_and_line, sum};

/// A call site on whichever thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site<'a> {
    pub path: PathId,
    pub file: &'a str,
    pub line: u32,
}

impl<'a> Site<'a> {
    pub fn of(call_site: &'a CallSite) -> Self {
        Self {
            path: call_site.path,
            file: &call_site.file,
            line: call_site.line,
        }
    }

    /// `solver.f90:212`; empty if the line is unknown.
    pub fn source(&self) -> String {
        match self.file {
            "" => String::new(),
            file => file_and_line(file, self.line),
        }
    }
}

/// Each file with the number of processes that used it, the most costly first.
pub fn files(profile: &Profile) -> Vec<(FileUse, u64)> {
    let mut by_name = BTreeMap::<&str, (FileUse, u64)>::new();
    for file in profile.processes.iter().flat_map(|p| &p.resources.files) {
        by_name
            .entry(&file.name)
            .and_modify(|(all, processes)| {
                all.absorb(file);
                *processes += 1;
            })
            .or_insert_with(|| (file.clone(), 1));
    }
    let mut files: Vec<_> = by_name.into_values().collect();
    files.sort_by(|a, b| b.0.time().total_cmp(&a.0.time()));
    files
}

/// The processes whose heaps were measured, with their places among all.
pub fn heaps(profile: &Profile) -> impl Iterator<Item = (usize, &Process, &Heap)> {
    let processes = profile.processes.iter().enumerate();
    processes.filter_map(|(at, process)| Some((at, process, process.resources.heap.as_ref()?)))
}

/// Some blocks of the heap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Blocks {
    pub bytes: u64,
    pub blocks: u64,
}

impl Blocks {
    pub fn add(&mut self, bytes: u64, blocks: u64) {
        self.bytes = self.bytes.saturating_add(bytes);
        self.blocks = self.blocks.saturating_add(blocks);
    }
}

/// What became of the blocks of one site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SiteBlocks {
    /// In use when their process's heap was largest.
    pub at_peak: u64,
    /// Left in processes that have exited.
    pub leaked: Blocks,
    /// The part of that which an MPI or OpenMP library has allocated.
    pub leaked_by_runtime: Blocks,
    /// Left in the others.
    pub in_use: Blocks,
}

impl SiteBlocks {
    pub fn leaked_by_program(&self) -> Blocks {
        Blocks {
            bytes: self.leaked.bytes - self.leaked_by_runtime.bytes,
            blocks: self.leaked.blocks - self.leaked_by_runtime.blocks,
        }
    }
}

/// The sites that had blocks at the peak or at the end, in these heaps.
pub fn blocks_by_site<'a>(
    heaps: impl IntoIterator<Item = &'a Heap>,
) -> BTreeMap<Site<'a>, SiteBlocks> {
    let mut by_site = BTreeMap::<Site, SiteBlocks>::new();
    for heap in heaps {
        for blocks in &heap.blocks {
            let sums = by_site.entry(Site::of(&blocks.call_site)).or_default();
            sums.at_peak = sums.at_peak.saturating_add(blocks.at_peak);
            let left = match heap.is_settled {
                true => &mut sums.leaked,
                false => &mut sums.in_use,
            };
            left.add(blocks.bytes, blocks.count);
            if heap.is_settled && blocks.is_of_runtime {
                sums.leaked_by_runtime.add(blocks.bytes, blocks.count);
            }
        }
    }
    by_site
}

/// The waiting that one site caused.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Blame<'a> {
    pub site: Site<'a>,
    pub waits: u64,
    pub time: f64,
}

impl Blame<'_> {
    /// Whether the site held a lock, rather than signalled a condition.
    pub fn is_for_lock(&self, profile: &Profile) -> bool {
        profile.region_at(self.site.path).role != Role::Signal
    }
}

/// The most to blame first.
pub fn blames(profile: &Profile) -> Vec<Blame<'_>> {
    let mut by_site = BTreeMap::<Site, (u64, f64)>::new();
    for holder in profile.processes.iter().flat_map(|p| &p.resources.holders) {
        let (waits, time) = by_site.entry(Site::of(&holder.call_site)).or_default();
        *waits = waits.saturating_add(holder.waits);
        *time += holder.time;
    }
    let blames = by_site.into_iter();
    let blames = blames.map(|(site, (waits, time))| Blame { site, waits, time });
    let mut blames: Vec<_> = blames.collect();
    blames.sort_by(|a, b| b.time.total_cmp(&a.time));
    blames
}

/// Whether the run has measured calls of the C library.
pub fn has_library_calls(summary: &Summary) -> bool {
    let mut regions = summary.used_regions();
    regions.any(|(id, _)| summary.profile.region(id).traits().origin == Origin::Libc)
}

/// Whether the run has neither probes nor samples, so that only such calls have time.
pub fn times_only_library_calls(summary: &Summary) -> bool {
    let has_other_time = summary.used_regions().any(|(id, totals)| {
        match summary.profile.region(id).traits().origin {
            Origin::Program => totals.exclusive > 0.0,
            origin => origin == Origin::Library,
        }
    });
    has_library_calls(summary) && !has_other_time
}

/// The thread time that a share is of. Where only some calls were timed, it is the time for which
/// the threads that made them can have lived.
pub fn whole_time(summary: &Summary) -> f64 {
    let lived = summary.processes().map(|(process, locations)| {
        let others = summary.shares[locations].iter().skip(1);
        process.duration * (1 + others.filter(|own| own.total() > 0.0).count()) as f64
    });
    match times_only_library_calls(summary) {
        true => sum(lived).max(summary.overall.total()),
        false => summary.overall.total(),
    }
}
