//! The outcome of an analysis: how it is stored, and how it becomes part of a profile.

use std::collections::BTreeMap;

use rsinst_analysis::units::{count, counted};
use rsinst_model::trace::{Analysed, Dependency};
use rsinst_model::{Cell, Metric, MetricId, PathId, Profile, StandardMetric, Value};

use super::shared::layout::LocationId;
use super::shared::tally::{Entry, Figure, Quantity, Tally};
use crate::store::wire::{Fields, Source, Wire};
use crate::store::{NOWHERE, Slot, path_of};

const MANAGEMENT: &str = StandardMetric::OmpManagement.name();

/// The metrics that contain a figure.
fn metrics_of(figure: Figure) -> &'static [&'static str] {
    match figure {
        Figure::WrongOrder => &["mpi_latesender_wo"],
        Figure::BarrierCompletion => &["mpi_barrier_completion"],
        Figure::AllToAllCompletion => &["mpi_nxn_completion"],
        Figure::InitCompletion => &["mpi_init_completion"],
        Figure::Fork => &[MANAGEMENT, "omp_fork"],
        Figure::Join => &[MANAGEMENT],
        Figure::CriticalPath => &["critical_path"],
        Figure::MpiShortTerm => &["delay_cost", "delay_mpi", "delay_mpi_short_term"],
        Figure::MpiLongTerm => &["delay_cost", "delay_mpi", "delay_mpi_long_term"],
        Figure::OmpShortTerm => &["delay_cost", "delay_omp", "delay_omp_short_term"],
        Figure::OmpLongTerm => &["delay_cost", "delay_omp", "delay_omp_long_term"],
        _ => &[],
    }
}

fn seconds(nanoseconds: f64) -> f64 {
    nanoseconds / 1e9
}

#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    pub(super) tally: Tally,
    /// The trace's own.
    pub(super) notes: Vec<String>,
}

impl Results {
    /// As `spec/analysis-format.md` says. Equal results give equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        for note in &self.notes {
            Some(note.clone()).write(&mut out);
        }
        false.write(&mut out);
        [out, self.tally.to_bytes()].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let mut fields = Fields(bytes);
        Self {
            notes: std::iter::from_fn(|| fields.take::<Option<_>>()).collect(),
            tally: Tally::from_bytes(fields.0),
        }
    }

    /// Adds the metrics to the profile that was analysed, and warns of what the trace lacked.
    pub fn add_to(&self, profile: &mut Profile) {
        if profile.analysed.is_some() {
            return;
        }
        let (locations, paths) = (profile.locations().count(), profile.tree.len());
        let mut entries = self.tally.sorted();
        entries.retain(|&((_, (at, slot)), _)| (at as usize) < locations && slot as usize <= paths);

        let ids = define_metrics(profile);
        let mut sums = BTreeMap::<(LocationId, MetricId, Slot), f64>::new();
        let mut add = |name: &str, (location, slot), amount| {
            *sums.entry((location, ids[name], slot)).or_default() += amount;
        };
        let mut analysed = self.counts();
        for &((quantity, place), amount) in &entries {
            match quantity {
                Quantity::Wait(state) => add(state.name(), place, amount as f64),
                Quantity::Other(figure) => {
                    (metrics_of(figure).iter()).for_each(|name| add(name, place, amount as f64));
                }
                Quantity::Caused(state) => {
                    (analysed.dependencies).extend(path_of(place.1).map(|path| Dependency {
                        metric: ids[state.name()],
                        path,
                        cause: place.0 as usize,
                        seconds: seconds(amount as f64),
                    }));
                }
            }
        }
        for (place, amount) in self.critical_imbalance(&entries, locations) {
            add("critical_path_imbalance", place, amount);
        }

        let processes = profile.processes.iter_mut();
        let mut threads: Vec<_> = processes.flat_map(|p| &mut p.threads).collect();
        let mut management = BTreeMap::<_, Vec<_>>::new();
        for ((location, metric, slot), amount) in sums {
            let (path, amount) = (path_of(slot), seconds(amount));
            if let Some(region) = path.filter(|_| metric == ids[MANAGEMENT]) {
                let own = management.entry(location).or_default();
                own.push((region, profile.tree[region].parent, amount));
            }
            threads[location as usize].values.push(Value {
                path,
                metric,
                amount,
            });
        }
        for (location, regions) in management {
            let thread = &mut *threads[location as usize];
            thread.cells.edit(|cells| {
                for (region, caller, time) in regions {
                    include_management(cells, thread.master.is_some(), (region, caller), time);
                }
            });
        }
        profile.run.warnings.extend(self.warnings(&analysed));
        profile.analysed = Some(analysed);
    }

    fn counts(&self) -> Analysed {
        let number = |figure| self.tally.overall(figure, NOWHERE) as u64;
        Analysed {
            dependencies: Vec::new(),
            notes: self.notes.clone(),
            events: number(Figure::Events),
            messages: number(Figure::Messages),
            unmatched_sends: number(Figure::UnmatchedSends),
            unmatched_receives: number(Figure::UnmatchedReceives),
            incomplete_collectives: number(Figure::IncompleteCollectives),
            incomplete_teams: number(Figure::IncompleteTeams),
            truncated_locations: self.tally.truncated.len() as u64,
        }
    }

    /// A call path's imbalance is divided among locations as its time on the critical path is.
    fn critical_imbalance(&self, entries: &[Entry], locations: usize) -> Vec<((u32, Slot), f64)> {
        let critical = entries.iter().filter_map(|&((quantity, place), amount)| {
            let counts = quantity == Quantity::Other(Figure::CriticalPath) && place.1 != NOWHERE;
            counts.then_some((place, amount as f64))
        });
        let mut totals = BTreeMap::<Slot, f64>::new();
        for ((_, slot), amount) in critical.clone() {
            *totals.entry(slot).or_default() += amount;
        }
        let parts = critical.filter_map(|(place @ (_, slot), amount)| {
            let mean = self.tally.overall(Figure::Traced, slot) as f64 / locations as f64;
            let excess = totals[&slot] - mean;
            (excess > 0.0).then(|| (place, excess * (amount / totals[&slot])))
        });
        parts.collect()
    }

    fn warnings(&self, analysed: &Analysed) -> Vec<String> {
        let mut warnings = Vec::new();
        let (sends, receives) = (analysed.unmatched_sends, analysed.unmatched_receives);
        if sends > 0 || receives > 0 {
            warnings.push(format!(
                "The trace has unmatched messages, whose waits are unknown: {} and {}, beside {} \
                 matched.",
                counted(sends, "send"),
                counted(receives, "receive"),
                count(analysed.messages),
            ));
        }
        let incomplete = [
            (analysed.incomplete_collectives, "collective operation"),
            (analysed.incomplete_teams, "OpenMP team"),
        ];
        for (number, noun) in incomplete.into_iter().filter(|row| row.0 > 0) {
            warnings.push(format!(
                "The trace lacks members of {}; waiting for those members is not counted.",
                counted(number, noun)
            ));
        }
        if let Some((file, cause)) = self.tally.truncated.values().next() {
            warnings.push(format!(
                "The trace of {} is truncated, and analysed as far as it goes ({file}: {cause}).",
                counted(analysed.truncated_locations, "thread")
            ));
        }
        warnings
    }
}

/// Metrics of these names that the profile has already lose their values.
fn define_metrics(profile: &mut Profile) -> BTreeMap<&'static str, MetricId> {
    let (mut ids, mut replaced) = (BTreeMap::new(), Vec::new());
    for standard in StandardMetric::traced() {
        let metric = Metric {
            parent: standard.parent().and_then(|up| ids.get(up.name()).copied()),
            ..Metric::from(standard)
        };
        let known = profile.metric_named(standard);
        let id = known.unwrap_or(MetricId::new(profile.metrics.len()));
        match known {
            // A parent precedes its children.
            Some(id) => {
                let parent = metric.parent.filter(|&parent| parent < id);
                profile.metrics[id.index()] = Metric { parent, ..metric };
            }
            None => profile.metrics.push(metric),
        }
        replaced.extend(known);
        ids.insert(standard.name(), id);
    }
    for thread in profile.processes.iter_mut().flat_map(|p| &mut p.threads) {
        (thread.values).retain(|value| !replaced.contains(&value.metric));
    }
    ids
}

/// Makes a thread's time in a parallel region hold its fork and join. A worker was idle meanwhile.
/// A master's profile has that time in the region already or, failing that, in its caller.
fn include_management(
    cells: &mut [Cell],
    is_worker: bool,
    (region, caller): (PathId, Option<PathId>),
    time: f64,
) {
    let find = |path| cells.binary_search_by_key(&path, |cell| cell.path).ok();
    let (Some(own), above) = (find(region), caller.and_then(find)) else {
        return;
    };
    let missing = (time - cells[own].time).max(0.0);
    match above {
        Some(above) => {
            cells[own].time += missing;
            cells[above].time = (cells[above].time - missing).max(0.0);
        }
        None if is_worker => cells[own].time += time,
        None => cells[own].time += missing,
    }
}
