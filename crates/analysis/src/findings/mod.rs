//! Findings: plain sentences on where time could be won, the largest first.
//!
//! Each rule estimates a gain in thread time, idle threads included. Time is blamed once: waiting
//! that imbalance or tiny tasks explain is not blamed on the call or barrier too.

mod delays;
mod granularity;
mod locks;
mod mpi;
mod openmp;
mod serial;

use rsinst_model::resources::is_programs_own;
use rsinst_model::{PathId, Profile, Region, RegionId};

use crate::{Places, Summary, ratio, source_of};

const MOST_FINDINGS: usize = 5;
/// A smaller gain is not worth the reader's attention: as a share of thread time,
const LEAST_SHARE: f64 = 0.05;
/// and in seconds for each thread.
const LEAST_SECONDS: f64 = 0.01;
/// Work is uneven from this multiple of the mean on.
const UNEVEN: f64 = 1.15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FindingKind {
    Delay,
    RankImbalance,
    ThreadImbalance,
    SerialSection,
    LockContention,
    TinyMessages,
    TinyParallelRegions,
    TinyTasks,
    Collectives,
    PointToPoint,
    InputOutput,
}

impl FindingKind {
    /// The word for machine-readable reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Delay => "delay",
            Self::RankImbalance => "rank_imbalance",
            Self::ThreadImbalance => "thread_imbalance",
            Self::SerialSection => "serial_section",
            Self::LockContention => "lock_contention",
            Self::TinyMessages => "tiny_messages",
            Self::TinyParallelRegions => "tiny_parallel_regions",
            Self::TinyTasks => "tiny_tasks",
            Self::Collectives => "collectives",
            Self::PointToPoint => "point_to_point",
            Self::InputOutput => "io",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub kind: FindingKind,
    /// The thread time that could be won, at most.
    pub seconds: f64,
    /// The same as a share of all thread time.
    pub share: f64,
    /// The place in the source.
    pub region: RegionId,
    /// The call path that shows it best.
    pub path: PathId,
    /// Holds names from the program, which are not escaped.
    pub sentence: String,
}

/// At most five findings, ranked by the time that could be won.
pub fn findings(summary: &Summary) -> Vec<Finding> {
    let teams = summary.processes().map(|(_, all)| summary.team_size(all));
    let mut search = Search {
        summary,
        places: Places::of(summary),
        threads: teams.sum(),
        whole: crate::resources::whole_time(summary),
        combined: combined_regions(summary.profile),
        found: Vec::new(),
    };
    openmp::search(&mut search);
    serial::search(&mut search);
    mpi::search(&mut search);
    search.found.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    search.found.truncate(MOST_FINDINGS);
    search.found
}

/// What the rules share.
struct Search<'a> {
    summary: &'a Summary<'a>,
    places: Places<'a>,
    /// Initial threads and workers' seats, of all processes.
    threads: usize,
    /// The thread time that shares are of.
    whole: f64,
    /// For each region, whether it is the parallel half of a combined directive.
    combined: Vec<bool>,
    found: Vec<Finding>,
}

impl<'a> Search<'a> {
    fn share(&self, seconds: f64) -> f64 {
        ratio(seconds, self.whole)
    }

    fn matters(&self, seconds: f64) -> bool {
        self.share(seconds) >= LEAST_SHARE && seconds >= LEAST_SECONDS * self.threads as f64
    }

    /// Adds a finding, if it matters. `rest` continues "38% of thread time".
    fn report(&mut self, kind: FindingKind, seconds: f64, path: PathId, rest: &str) {
        if self.matters(seconds) {
            let share = self.share(seconds).min(1.0);
            self.found.push(Finding {
                kind,
                seconds,
                share,
                region: self.summary.profile.tree[self.site(path)].region,
                path,
                sentence: format!("{:.0}% of thread time {rest}.", share * 100.0),
            });
        }
    }

    fn region(&self, path: PathId) -> &'a Region {
        self.summary.profile.region_at(path)
    }

    fn paths(&self) -> impl Iterator<Item = PathId> + use<'a> {
        self.summary.profile.tree.iter().map(|(id, _)| id)
    }

    fn category(&self, path: PathId) -> &'static str {
        self.summary.categories[self.summary.profile.tree[path].region.index()]
    }

    /// Whether a region's own time is that of starting threads, since its work is all in its loop.
    fn only_forks(&self, region: RegionId) -> bool {
        self.combined[region.index()]
    }

    /// A call path's exclusive time, with that of the workers who idle meanwhile.
    fn cost(&self, path: PathId) -> f64 {
        self.summary.paths[path.index()].exclusive + self.summary.idle.by_path[path.index()]
    }

    /// The path itself if its region has a source, else the nearest above it that has.
    fn site(&self, path: PathId) -> PathId {
        let ancestry = || self.summary.profile.tree.ancestry(path);
        // Language libraries and their headers stand between the program and the C library.
        let is_below_library = matches!(self.region(path).kind.as_str(), "io" | "pthread");
        let own = ancestry()
            .take_while(|_| is_below_library)
            .find(|&path| is_programs_own(&self.region(path).file));
        let placed = || ancestry().find(|&path| !source_of(self.region(path)).is_empty());
        own.or_else(placed).unwrap_or(path)
    }

    /// `relax at heat.c:31`, `the loop at heat.c:40`, or `MPI_Send, called from halo at heat.c:9`.
    fn place(&self, path: PathId) -> String {
        let site = self.site(path);
        let name = noun(self.region(site));
        let named = match source_of(self.region(site)).as_str() {
            "" => name.into(),
            source => format!("{name} at {source}"),
        };
        match site == path {
            true => named,
            false => format!("{}, called from {named}", self.region(path).short_name),
        }
    }
}

fn combined_regions(profile: &Profile) -> Vec<bool> {
    let mut combined = vec![false; profile.regions.len()];
    for (id, path) in profile.tree.iter() {
        let Some(parent) = path.parent else { continue };
        let (outer, inner) = (profile.region_at(parent), profile.region_at(id));
        if outer.is_parallel() && shares_work(inner) && outer.line == inner.line {
            combined[profile.tree[parent].region.index()] = true;
        }
    }
    combined
}

fn shares_work(region: &Region) -> bool {
    region.kind == "omp" && matches!(region.role.as_str(), "loop" | "sections" | "workshare")
}

/// What a sentence calls a region.
fn noun(region: &Region) -> &str {
    match (region.kind.as_str(), region.role.as_str()) {
        ("omp", "parallel") => "the parallel region",
        ("omp", "loop" | "taskloop" | "taskloop sblock") => "the loop",
        ("omp", "sections") => "the sections",
        ("omp", "section") => "the section",
        ("omp", "single" | "single sblock") => "the single block",
        ("omp", "master") => "the master block",
        ("omp", "workshare") => "the workshare block",
        ("omp", "barrier") => "the barrier",
        ("omp", "implicit barrier") => "the construct",
        ("omp", "critical" | "critical sblock") => "the critical section",
        ("omp", "ordered" | "ordered sblock") => "the ordered block",
        ("omp", "atomic") => "the atomic update",
        ("omp", "task") => "the task",
        _ => &region.short_name,
    }
}

/// The item with the largest weight, which must be above zero.
fn heaviest<T: Copy>(items: impl IntoIterator<Item = T>, weight: impl Fn(T) -> f64) -> Option<T> {
    let items = items.into_iter().filter(|&item| weight(item) > 0.0);
    items.max_by(|&a, &b| weight(a).total_cmp(&weight(b)))
}
