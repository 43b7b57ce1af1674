//! The results of a trace analysis as ranked lists, for reports and findings.

use std::collections::BTreeMap;

use rsinst_model::{MetricId, PathId, StandardMetric};

use crate::{Measure, Summary, sum};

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

    pub fn metric(self) -> StandardMetric {
        match self {
            Self::LateSender => StandardMetric::MpiLatesender,
            Self::LateReceiver => StandardMetric::MpiLatereceiver,
            Self::Barrier => StandardMetric::MpiBarrierWait,
            Self::AllToAll => StandardMetric::MpiWaitNxn,
            Self::LateBroadcast => StandardMetric::MpiLatebroadcast,
            Self::EarlyReduce => StandardMetric::MpiEarlyreduce,
            Self::EarlyScan => StandardMetric::MpiEarlyscan,
            Self::Finalize => StandardMetric::MpiFinalizeWait,
            Self::ExplicitBarrier => StandardMetric::OmpEbarrierWait,
            Self::ImplicitBarrier => StandardMetric::OmpIbarrierWait,
        }
    }

    /// The unique name of its metric.
    pub fn name(self) -> &'static str {
        self.metric().name()
    }

    /// What a reader is told.
    pub fn title(self) -> &'static str {
        self.metric().title()
    }

    pub fn is_mpi(self) -> bool {
        !matches!(self, Self::ExplicitBarrier | Self::ImplicitBarrier)
    }
}

/// A metric's time on one call path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PathTime {
    pub path: PathId,
    pub seconds: f64,
    /// The location with most of it, and how much.
    pub most: (usize, f64),
}

/// The waiting in one state on one call path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Waiting {
    pub state: State,
    pub at: PathTime,
    /// The location that was waited for most, and how long; `None` if the input does not say.
    pub cause: Option<(usize, f64)>,
}

impl Waiting {
    /// The largest first; `None` if the run has no wait states.
    pub fn all(summary: &Summary) -> Option<Vec<Self>> {
        let profile = summary.profile;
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
            let times = PathTime::all(summary, state.metric()).into_iter();
            waits.extend(times.map(|at| Self {
                state,
                at,
                cause: id.and_then(|id| causes.get(&(id, at.path)).copied()),
            }));
        }
        waits.sort_by(|a, b| b.at.seconds.total_cmp(&a.at.seconds));
        Some(waits)
    }
}

impl PathTime {
    /// The call paths of a metric, the largest first.
    pub fn all(summary: &Summary, metric: StandardMetric) -> Vec<Self> {
        Self::grouped(summary, metric, |path| path.index())
    }

    /// As [`Self::all`], with one for each region. Its path is the one on which its `most` has most.
    pub fn by_region(summary: &Summary, metric: StandardMetric) -> Vec<Self> {
        let tree = &summary.profile.tree;
        Self::grouped(summary, metric, |path| tree[path].region.index())
    }

    fn grouped(
        summary: &Summary,
        metric: StandardMetric,
        group_of: impl Fn(PathId) -> usize,
    ) -> Vec<Self> {
        let Some(measure) = Measure::named(summary, metric) else {
            return Vec::new();
        };
        let mut times = BTreeMap::new();
        for location in 0..summary.shares.len() {
            let mut values = Vec::new();
            measure.values_of(location, |path, time| values.extend(path.zip(Some(time))));
            values.sort_by(|a, b| group_of(a.0).cmp(&group_of(b.0)).then(b.1.total_cmp(&a.1)));
            for group in values.chunk_by(|a, b| group_of(a.0) == group_of(b.0)) {
                let (path, seconds) = (group[0].0, sum(group.iter().map(|value| value.1)));
                let at = times.entry(group_of(path)).or_insert(Self {
                    path,
                    seconds: 0.0,
                    most: (location, seconds),
                });
                at.seconds += seconds;
                if seconds > at.most.1 {
                    (at.path, at.most) = (path, (location, seconds));
                }
            }
        }
        let mut times: Vec<_> = times.into_values().filter(|s| s.seconds > 0.0).collect();
        times.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        times
    }
}
