//! The parts that do not overlap, and which of them make up each metric.
//!
//! Parts are numbered. First comes the own time of each time metric, and then the computation above
//! the mean. Then each *counter* has a part for each *class*: the counters are the visits and the
//! profile's own metrics, and a class is the time metrics that no formula's scope tells apart. Last
//! is the computation that is missing below the mean.

use rsinst_model::{Aggregation, Formula, MetricId, PathId, Profile, Scope, StandardMetric, Value};

const VISITS: usize = 0;

fn counter_of(metric: MetricId) -> usize {
    VISITS + 1 + metric.index()
}

fn is_same_class(a: StandardMetric, b: StandardMetric) -> bool {
    StandardMetric::ALL.iter().all(|m| match m.formula() {
        Formula::Visits(scope) | Formula::Sum(_, scope) => scope.holds(a) == scope.holds(b),
        _ => true,
    })
}

pub struct Parts<'a> {
    profile: &'a Profile,
    /// The metrics whose own times are the first parts.
    pub times: Vec<StandardMetric>,
    /// One time metric of each class. The first class also takes what belongs to no call path.
    classes: Vec<StandardMetric>,
    /// For each call path, the part of its time and its class.
    places: Vec<(usize, usize)>,
    /// The metric of forks and joins, and the parts from which and to which its time moves.
    management: Option<(MetricId, [usize; 2])>,
}

impl<'a> Parts<'a> {
    /// `time_metrics` has an entry for each region.
    pub fn of(profile: &'a Profile, time_metrics: &[StandardMetric]) -> Self {
        let all = StandardMetric::ALL.iter().copied();
        let all = all.filter(|m| !matches!(m.formula(), Formula::Recorded(_)));
        let mut parts = Self {
            profile,
            times: Vec::from_iter(
                all.filter(|m| m.is_within(StandardMetric::Time) && !m.is_traced()),
            ),
            classes: Vec::new(),
            places: Vec::new(),
            management: None,
        };
        let mut places = vec![(0, 0); StandardMetric::ALL.len()];
        for (part, &time) in parts.times.iter().enumerate() {
            let known = parts.classes.iter().position(|&c| is_same_class(c, time));
            places[time as usize] = (part, known.unwrap_or(parts.classes.len()));
            parts.classes.extend(known.is_none().then_some(time));
        }
        let regions = profile.tree.iter().map(|(_, path)| path.region.index());
        parts.places = Vec::from_iter(regions.map(|at| places[time_metrics[at] as usize]));
        let moves = [StandardMetric::Comp, StandardMetric::OmpTime].map(|m| parts.own_time(m));
        let management = [StandardMetric::OmpManagement, StandardMetric::OmpTeamStart];
        let management = management.iter().find_map(|m| parts.stored_as(m.name()));
        parts.management = management.map(|id| (id, moves));
        parts
    }

    fn own_time(&self, metric: StandardMetric) -> usize {
        self.times.binary_search(&metric).expect("a time metric")
    }

    /// The parts of idle threads: while their master is outside a parallel region, and inside one.
    pub fn idle(&self) -> [usize; 2] {
        [
            StandardMetric::OmpIdleThreads,
            StandardMetric::OmpLimitedParallelism,
        ]
        .map(|metric| self.own_time(metric))
    }

    pub fn above_mean(&self) -> usize {
        self.times.len()
    }

    #[inline]
    fn counted(&self, counter: usize, class: usize) -> usize {
        self.above_mean() + 1 + counter * self.classes.len() + class
    }

    pub fn below_mean(&self) -> usize {
        self.counted(1 + self.profile.metrics.len(), 0)
    }

    pub fn count(&self) -> usize {
        self.below_mean() + 1
    }

    /// Whether it is a time or a number of visits, which threads keep in their cells.
    pub fn is_in_cells(&self, part: usize) -> bool {
        part < self.counted(VISITS + 1, 0)
    }

    pub fn aggregation(&self, part: usize) -> Aggregation {
        let offset = part.checked_sub(self.counted(VISITS + 1, 0));
        let metric = offset.and_then(|at| self.profile.metrics.get(at / self.classes.len()));
        metric.map_or(Aggregation::Sum, |metric| metric.aggregation)
    }

    /// The profile's own metric of this name, which takes the place of a formula. A user's metric
    /// must not pass for the run's time or visits, though.
    pub fn stored_as(&self, name: &str) -> Option<MetricId> {
        let reserved = [StandardMetric::Time, StandardMetric::Visits].map(StandardMetric::name);
        let is_computed = |id: &MetricId| !self.profile.metrics[id.index()].not_computed;
        let id = self.profile.metric_named(name).filter(is_computed);
        id.filter(|_| !reserved.contains(&name))
    }

    /// The parts of the metric with this unique name; `None` if the run gives it no value.
    pub fn of_metric(&self, name: &str) -> Option<Vec<usize>> {
        let counted = |counters: &[usize], scope: Scope| {
            let classes = (0..self.classes.len()).filter(|&class| scope.holds(self.classes[class]));
            let parts = |class| counters.iter().map(move |&c| self.counted(c, class));
            classes.flat_map(parts).collect()
        };
        if let Some(id) = self.stored_as(name) {
            return Some(counted(&[counter_of(id)], Scope::All));
        }
        let metric = StandardMetric::named(name)?;
        Some(match metric.formula() {
            Formula::Time(..) | Formula::Idle | Formula::LeftOut => {
                let within = |&part: &usize| self.times[part].is_within(metric);
                (0..self.times.len()).filter(within).collect()
            }
            Formula::Visits(scope) => counted(&[VISITS], scope),
            Formula::Sum(terms, scope) => {
                let ids = terms.iter().filter_map(|m| self.profile.metric_named(m));
                counted(&Vec::from_iter(ids.map(counter_of)), scope)
            }
            Formula::AboveMean => vec![self.above_mean()],
            Formula::BelowMean => vec![self.below_mean()],
            Formula::OffMean => vec![self.above_mean(), self.below_mean()],
            Formula::Recorded(_) | Formula::Traced => return None,
        })
    }

    /// Gives the part, call path and amount of all that one thread, or a sum of threads, recorded.
    /// `cells` are call paths with their visits and times.
    #[inline]
    pub fn divide(
        &self,
        cells: impl IntoIterator<Item = (PathId, u64, f64)>,
        values: impl IntoIterator<Item = Value>,
        mut emit: impl FnMut(usize, Option<PathId>, f64),
    ) {
        for (path, visits, time) in cells {
            let (part, class) = self.places[path.index()];
            emit(part, Some(path), time);
            emit(self.counted(VISITS, class), Some(path), visits as f64);
        }
        for value in values {
            let class = value.path.map_or(0, |path| self.places[path.index()].1);
            emit(
                self.counted(counter_of(value.metric), class),
                value.path,
                value.amount,
            );
            if let Some((_, [from, to])) = self.management.filter(|m| m.0 == value.metric) {
                emit(from, value.path, -value.amount);
                emit(to, value.path, value.amount);
            }
        }
    }
}
