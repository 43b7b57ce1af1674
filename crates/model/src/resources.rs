//! What a process did with files, memory, locks and MPI, where sums by call path do not say it all.

use crate::CallSite;
use crate::history::{History, LongVisit, Usage};
use crate::mpi_calls::MpiCalls;
use crate::placement::Placement;

/// Calls of one kind on one file.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Operations {
    pub calls: u64,
    pub bytes: u64,
    pub time: f64,
}

impl Operations {
    pub fn absorb(&mut self, other: &Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.time += other.time;
    }
}

/// The I/O on one file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FileUse {
    /// An absolute path, or a kind in parentheses, such as `(pipes)`.
    pub name: String,
    /// Which of [`Self::INTERFACES`] were used, a bit each.
    pub interfaces: u16,
    pub opens: u64,
    pub reads: Operations,
    pub writes: Operations,
    /// Opening, closing, seeking and flushing.
    pub others: Operations,
}

impl FileUse {
    pub const INTERFACES: [&str; 3] = ["POSIX", "stdio", "MPI-IO"];

    pub fn interface_names(&self) -> Vec<&'static str> {
        let all = Self::INTERFACES.into_iter().enumerate();
        all.filter_map(|(bit, name)| (self.interfaces >> bit & 1 == 1).then_some(name))
            .collect()
    }

    pub fn time(&self) -> f64 {
        self.reads.time + self.writes.time + self.others.time
    }

    /// Adds another process's use of the same file.
    pub fn absorb(&mut self, other: &Self) {
        self.interfaces |= other.interfaces;
        self.opens = self.opens.saturating_add(other.opens);
        self.reads.absorb(&other.reads);
        self.writes.absorb(&other.writes);
        self.others.absorb(&other.others);
    }
}

/// The blocks that were allocated at one call site.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blocks {
    pub call_site: CallSite,
    /// What had not been freed when the process was last seen.
    pub bytes: u64,
    pub count: u64,
    /// The bytes in use when the process's heap was largest.
    pub at_peak: u64,
    /// An MPI or OpenMP library has allocated them.
    pub is_of_runtime: bool,
}

/// How an overrun came to light.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Discovery {
    /// An instruction touched the guard page.
    Fault,
    /// Bytes between the block and that page had changed when it was freed,
    Free,
    /// or when the program ended.
    Exit,
}

/// Accesses past the end of blocks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overrun {
    pub discovery: Discovery,
    /// The instruction, or the call of `free`.
    pub call_site: Option<CallSite>,
    /// Unknown for a block from before a fork.
    pub allocation: Option<CallSite>,
    /// Of the first such block.
    pub size: u64,
    /// From that block's start.
    pub offset: u64,
    pub count: u64,
}

/// The heap of one process.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Heap {
    /// The process has exited, so what is still in use has leaked.
    pub is_settled: bool,
    pub is_guarded: bool,
    pub in_use: u64,
    pub peak: u64,
    /// Seconds from the start of the process.
    pub peak_time: f64,
    /// The most bytes in use in each of some equal parts of the process's duration.
    pub course: Vec<u64>,
    pub blocks: Vec<Blocks>,
    /// Blocks that should have had a guard page, but got none.
    pub unguarded: u64,
    pub overruns: Vec<Overrun>,
}

/// A call site that held a lock, or signalled a condition, while other threads waited for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Holder {
    pub call_site: CallSite,
    /// The waits that it ended.
    pub waits: u64,
    /// The thread time that they lost to it.
    pub time: f64,
}

/// Each part is empty unless it was measured.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Resources {
    pub files: Vec<FileUse>,
    pub heap: Option<Heap>,
    pub holders: Vec<Holder>,
    pub mpi_calls: Vec<MpiCalls>,
    pub long_visits: Vec<LongVisit>,
    pub usage: Option<Usage>,
    pub history: Option<History>,
    pub placement: Placement,
}

impl Resources {
    pub fn call_sites_mut(&mut self) -> impl Iterator<Item = &mut CallSite> {
        let of_heap = self.heap.iter_mut().flat_map(|heap| {
            let overruns = heap.overruns.iter_mut();
            let overruns = overruns.flat_map(|o| o.call_site.iter_mut().chain(&mut o.allocation));
            heap.blocks
                .iter_mut()
                .map(|b| &mut b.call_site)
                .chain(overruns)
        });
        let of_heap = of_heap.chain(self.holders.iter_mut().map(|holder| &mut holder.call_site));
        let calls = self.mpi_calls.iter_mut().map(|calls| &mut calls.call_site);
        let visits = self.long_visits.iter_mut().map(|it| &mut it.call_site);
        of_heap.chain(calls).chain(visits)
    }
}
