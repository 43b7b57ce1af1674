//! Any metric, derived or stored, broken down by call path, region or location.

use std::rc::Rc;

use rsinst_model::{Aggregation, Emit, Location, MetricId, PathId};

use crate::hierarchy::{self, COUNTS, Scope};
use crate::idle::Team;
use crate::imbalance::Imbalance;
use crate::{MetricTotal, Summary, metrics};

/// Where a metric's values come from.
enum Source<'a> {
    Time,
    Visits,
    Stored(Vec<MetricId>),
    /// Of all idle threads, or only of those left out of a team.
    Idle {
        limited: bool,
        /// For each location that is charged, its team and the number of its seat there.
        seats: Vec<Option<(Rc<Team<'a>>, usize)>>,
    },
    Imbalance(Imbalance),
}

impl<'a> Source<'a> {
    fn idle(summary: &'a Summary<'a>, limited: bool) -> Self {
        let mut seats = vec![None; summary.shares.len()];
        for (process, locations) in summary.processes() {
            let teams = Team::all(process, &summary.enclosing_parallel);
            for team in teams.into_iter().map(Rc::new) {
                for (number, seat) in team.seats.iter().enumerate() {
                    let location = locations.start + seat[0];
                    if summary.idle.by_location[location] != 0.0 {
                        seats[location] = Some((Rc::clone(&team), number));
                    }
                }
            }
        }
        Self::Idle { limited, seats }
    }
}

/// One metric of one profile. `time` here is measured time, without idle threads.
pub struct Measure<'a> {
    summary: &'a Summary<'a>,
    pub metric: &'a MetricTotal,
    pub aggregation: Aggregation,
    source: Source<'a>,
    /// For each region, whether it counts.
    counted: Vec<bool>,
    /// The time of forks and joins, and the sign with which it is added.
    management: Option<(MetricId, f64)>,
}

impl<'a> Measure<'a> {
    /// `None` if there is no such metric, or it was not computed.
    pub fn named(summary: &'a Summary<'a>, name: &str) -> Option<Self> {
        let metric = summary.metric(name).filter(|m| m.value.is_some())?;
        let profile = summary.profile;
        let stored = metrics::stored_as(profile, name);
        let categories = summary.categories.iter();
        let within = |scope: Scope| categories.clone().map(|c| scope.holds(c)).collect();
        let (source, counted) = if let Some(id) = stored {
            (Source::Stored(vec![id]), within(Scope::All))
        } else if let Some(row) = COUNTS.iter().find(|row| row.name == name) {
            let source = match row.sums {
                [] => Source::Visits,
                _ => Source::Stored(row.stored_ids(profile).collect()),
            };
            (source, within(row.scope))
        } else if name.starts_with("imbalance") {
            (
                Source::Imbalance(Imbalance::named(summary, name)),
                within(Scope::All),
            )
        } else if matches!(name, "omp_idle_threads" | "omp_limited_parallelism") {
            let limited = name == "omp_limited_parallelism";
            let parallel = profile.regions.iter().map(|r| !limited || r.is_parallel());
            (Source::idle(summary, limited), parallel.collect())
        } else {
            let below = categories.map(|category| hierarchy::is_within(category, name));
            (Source::Time, below.collect())
        };
        let sign = match name {
            "comp" => Some(-1.0),
            "omp_time" => Some(1.0),
            _ => None,
        };
        Some(Self {
            management: metrics::management(profile).zip(sign.filter(|_| stored.is_none())),
            summary,
            metric,
            aggregation: stored
                .map_or(Aggregation::Sum, |m| profile.metrics[m.index()].aggregation),
            source,
            counted,
        })
    }

    fn counts(&self, path: PathId) -> bool {
        self.counted[self.summary.profile.tree[path].region.index()]
    }

    /// Combines two values, of which 0 stands for none.
    pub fn combine(&self, a: f64, b: f64) -> f64 {
        match b {
            0.0 => a,
            _ => self.aggregation.include(Some(a).filter(|&a| a != 0.0), b),
        }
    }

    /// Gives the exclusive values of the location at `position`, by call path.
    pub(crate) fn values_of(&self, position: usize, location: &Location, emit: Emit) {
        if let Some((id, sign)) = self.management {
            let values = location.values.iter().filter(|value| value.metric == id);
            values.for_each(|value| emit(value.path, sign * value.amount));
        }
        let cells = location.cells.iter().filter(|cell| self.counts(cell.path));
        match &self.source {
            Source::Time => cells.for_each(|cell| emit(Some(cell.path), cell.time)),
            Source::Visits => cells.for_each(|cell| emit(Some(cell.path), cell.visits as f64)),
            Source::Stored(ids) => {
                let values = location.values.iter().filter(|v| ids.contains(&v.metric));
                let counted = |path| self.counts(path);
                let unplaced = || !self.counted.contains(&false);
                for value in values.filter(|v| v.path.map_or_else(unplaced, counted)) {
                    emit(value.path, value.amount);
                }
            }
            Source::Idle { limited, seats } => {
                if let Some((team, seat)) = &seats[position] {
                    let serial = team.serial().take_while(|_| !limited);
                    let charges = serial.chain(team.missed(&team.seats[*seat]));
                    charges.for_each(|(path, time)| emit(Some(path), time));
                }
            }
            Source::Imbalance(imbalance) => {
                imbalance.values_of(self.summary, position, location, emit)
            }
        }
    }

    /// The exclusive value of each call path.
    pub fn by_path(&self) -> Vec<f64> {
        let summary = self.summary;
        let totals = summary.paths.iter();
        let mut values: Vec<f64> = match &self.source {
            Source::Time => totals.map(|path| path.exclusive).collect(),
            Source::Visits => totals.map(|path| path.visits as f64).collect(),
            Source::Stored(ids) => totals.map(|path| path.sum_of(ids)).collect(),
            Source::Idle { .. } => summary.idle.by_path.clone(),
            Source::Imbalance(imbalance) => imbalance.by_path(summary),
        };
        for (path, _) in summary.profile.tree.iter() {
            if !self.counts(path) {
                values[path.index()] = 0.0;
            }
            if let Some((id, sign)) = self.management {
                values[path.index()] += sign * summary.paths[path.index()].sum_of(&[id]);
            }
        }
        values
    }

    /// The inclusive value of each call path, from the result of [`Self::by_path`].
    pub fn inclusive(&self, exclusive: &[f64]) -> Vec<f64> {
        let mut values = exclusive.to_vec();
        for (id, path) in self.summary.profile.tree.iter().rev() {
            if let Some(parent) = path.parent {
                values[parent.index()] = self.combine(values[parent.index()], values[id.index()]);
            }
        }
        values
    }

    /// The exclusive and inclusive value of each region, from those of the call paths.
    pub fn by_region(&self, exclusive: &[f64], inclusive: &[f64]) -> Vec<(f64, f64)> {
        let mut values = vec![(0.0, 0.0); self.summary.regions.len()];
        for (id, path) in self.summary.profile.tree.iter() {
            let (own, all) = &mut values[path.region.index()];
            *own = self.combine(*own, exclusive[id.index()]);
            if self.summary.outermost[id.index()] {
                *all = self.combine(*all, inclusive[id.index()]);
            }
        }
        values
    }

    /// The value of each location, on all call paths or on the `chosen` ones.
    pub fn by_location(&self, chosen: Option<&[bool]>) -> Vec<f64> {
        let locations = self.summary.profile.locations().enumerate();
        let totals = locations.map(|(position, location)| {
            let mut total = 0.0;
            self.values_of(position, location, &mut |path, value| {
                if chosen.is_none_or(|chosen| path.is_some_and(|path| chosen[path.index()])) {
                    total = self.combine(total, value);
                }
            });
            total
        });
        totals.collect()
    }
}
