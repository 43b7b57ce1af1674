//! The results of a trace analysis as ranked lists, for reports and findings.

use std::collections::BTreeMap;

use rsinst_model::{MetricId, PathId, Profile};

use crate::{hierarchy, sum};

/// Why a thread waited: the kinds of waiting that have a cause on another thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum State {
    LateSender,
    LateReceiver,
    Barrier,
    AllToAll,
    LateBroadcast,
    EarlyReduce,
    EarlyScan,
    Finalize,
    ExplicitBarrier,
    ImplicitBarrier,
}

impl State {
    pub const ALL: &[Self] = &[
        Self::LateSender,
        Self::LateReceiver,
        Self::Barrier,
        Self::AllToAll,
        Self::LateBroadcast,
        Self::EarlyReduce,
        Self::EarlyScan,
        Self::Finalize,
        Self::ExplicitBarrier,
        Self::ImplicitBarrier,
    ];

    /// The unique name of its metric.
    pub fn name(self) -> &'static str {
        match self {
            Self::LateSender => "mpi_latesender",
            Self::LateReceiver => "mpi_latereceiver",
            Self::Barrier => "mpi_barrier_wait",
            Self::AllToAll => "mpi_wait_nxn",
            Self::LateBroadcast => "mpi_latebroadcast",
            Self::EarlyReduce => "mpi_earlyreduce",
            Self::EarlyScan => "mpi_earlyscan",
            Self::Finalize => "mpi_finalize_wait",
            Self::ExplicitBarrier => "omp_ebarrier_wait",
            Self::ImplicitBarrier => "omp_ibarrier_wait",
        }
    }

    /// What a reader is told.
    pub fn title(self) -> &'static str {
        hierarchy::traced(self.name()).map_or("", |node| node.title)
    }

    pub fn is_mpi(self) -> bool {
        !matches!(self, Self::ExplicitBarrier | Self::ImplicitBarrier)
    }
}

/// A metric's time on one call path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot {
    pub path: PathId,
    pub seconds: f64,
    /// The location with most of it, and how much.
    pub most: (usize, f64),
}

/// The waiting in one state on one call path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Waiting {
    pub state: State,
    pub spot: Spot,
    /// The location that was waited for most, and how long; `None` if the input does not say.
    pub cause: Option<(usize, f64)>,
}

impl Waiting {
    /// The largest first; `None` if the run has no wait states.
    pub fn all(profile: &Profile) -> Option<Vec<Self>> {
        let mut stored = State::ALL.iter();
        stored.find(|state| profile.metric_named(state.name()).is_some())?;
        let mut causes = BTreeMap::<(MetricId, PathId), (usize, f64)>::new();
        for own in profile.analysed.iter().flat_map(|all| &all.dependencies) {
            let most = causes.entry((own.metric, own.path)).or_default();
            if own.seconds > most.1 {
                *most = (own.cause, own.seconds);
            }
        }
        let mut waits = Vec::new();
        for &state in State::ALL {
            let id = profile.metric_named(state.name());
            let spots = Spot::all(profile, state.name()).into_iter();
            waits.extend(spots.map(|spot| Self {
                state,
                spot,
                cause: id.and_then(|id| causes.get(&(id, spot.path)).copied()),
            }));
        }
        waits.sort_by(|a, b| b.spot.seconds.total_cmp(&a.spot.seconds));
        Some(waits)
    }
}

impl Spot {
    /// The call paths of a stored metric, the largest first.
    pub fn all(profile: &Profile, metric: &str) -> Vec<Self> {
        Self::grouped(profile, metric, |path| path.index())
    }

    /// As [`Self::all`], with one for each region. Its path is the one on which its `most` has most.
    pub fn by_region(profile: &Profile, metric: &str) -> Vec<Self> {
        Self::grouped(profile, metric, |path| profile.tree[path].region.index())
    }

    fn grouped(profile: &Profile, metric: &str, group_of: impl Fn(PathId) -> usize) -> Vec<Self> {
        let Some(id) = profile.metric_named(metric) else {
            return Vec::new();
        };
        let mut spots = BTreeMap::new();
        for (location, thread) in profile.locations().enumerate() {
            let values = thread.values.iter().filter(|value| value.metric == id);
            let values = values.filter_map(|value| Some((value.path?, value.amount)));
            let mut values: Vec<_> = values.collect();
            values.sort_by(|a, b| group_of(a.0).cmp(&group_of(b.0)).then(b.1.total_cmp(&a.1)));
            for group in values.chunk_by(|a, b| group_of(a.0) == group_of(b.0)) {
                let (path, seconds) = (group[0].0, sum(group.iter().map(|value| value.1)));
                let spot = spots.entry(group_of(path)).or_insert(Self {
                    path,
                    seconds: 0.0,
                    most: (location, seconds),
                });
                spot.seconds += seconds;
                if seconds > spot.most.1 {
                    (spot.path, spot.most) = (path, (location, seconds));
                }
            }
        }
        let mut spots: Vec<_> = spots.into_values().filter(|s| s.seconds > 0.0).collect();
        spots.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        spots
    }
}

/// `rank 3`, `rank 3 thread 1`, `thread 1` or `process 4711`.
pub fn location_name(profile: &Profile, mut location: usize) -> String {
    for process in &profile.processes {
        let Some(thread) = process.threads.get(location) else {
            location -= process.threads.len();
            continue;
        };
        let thread = format!("thread {}", thread.omp_thread.unwrap_or(location as u32));
        let owner = match process.own_rank() {
            Some(rank) => format!("rank {rank}"),
            None if profile.processes.len() == 1 => return thread,
            None => format!("process {}", process.pid),
        };
        return match process.threads.len() {
            1 => owner,
            _ => format!("{owner} {thread}"),
        };
    }
    String::new()
}
