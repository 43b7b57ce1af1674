//! Makes one profile of several runs: their mean, or a merge of their metrics.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::{
    Aggregation, CallTree, Kind, Location, Metric, MetricId, Parameter, PathId, Position, Process,
    Profile, Region, RegionId, Statistic, Traffic, Value,
};

/// How runs combine. Either way the result has the union of their metrics and call trees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// What a run lacks counts as 0. Counts are rounded; minima and maxima stay extremes.
    Mean,
    /// Each metric, time included, comes from the last run that has it.
    #[default]
    Merge,
}

/// Runs whose processes and threads cannot be paired.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} and {1} cannot be combined, because their processes or threads differ in number")]
pub struct Incompatible(pub String, pub String);

type RegionKey = (Kind, [String; 2], [u32; 2], Vec<Parameter>);

/// The regions and call paths of several profiles.
#[derive(Default)]
struct Union {
    regions: Vec<Region>,
    ids: HashMap<RegionKey, RegionId>,
    tree: CallTree,
}

impl Union {
    fn region(&mut self, region: &Region) -> RegionId {
        let texts = [&region.name, &region.file].map(String::clone);
        let lines = [region.line, region.end_line];
        let key = (region.kind, texts, lines, region.parameters.clone());
        let id = *self.ids.entry(key).or_insert_with(|| {
            self.regions.push(region.clone());
            RegionId::new(self.regions.len() - 1)
        });
        let fidelity = &mut self.regions[id.index()].fidelity;
        *fidelity = region.fidelity.max(*fidelity);
        id
    }

    /// Adds a profile's tree, and returns the new id of each of its paths.
    fn include(&mut self, profile: &Profile) -> Vec<PathId> {
        let regions: Vec<_> = profile.regions.iter().map(|r| self.region(r)).collect();
        let region = |path| regions[profile.tree[path].region.index()];
        (profile.tree).top_down(|path, parent| self.tree.child(parent, region(path)))
    }
}

/// The first call path that two runs did not visit equally often, as a clause.
pub fn structural_difference(first: &Profile, second: &Profile) -> Option<String> {
    let mut union = Union::default();
    let runs = [first, second].map(|profile| (profile, union.include(profile)));
    let [ours, theirs] = runs.map(|(profile, paths)| {
        let mut visits = vec![0_u64; union.tree.len()];
        for cell in profile.locations().flat_map(|location| &location.cells) {
            let total = &mut visits[paths[cell.path.index()].index()];
            *total = total.saturating_add(cell.visits);
        }
        visits
    });
    let at = (0..ours.len()).find(|&at| ours[at] != theirs[at])?;
    let callers = union.tree.ancestry(PathId::new(at)).take(4);
    let names = callers.map(|path| union.regions[union.tree[path].region.index()].name.as_str());
    Some(format!(
        "{} has {} visits in one and {} in the other",
        names.collect::<Vec<_>>().join(" < "),
        ours[at],
        theirs[at]
    ))
}

/// Runs on their way into one profile. Only the sum and the run being added are in memory.
pub struct Combination {
    method: Method,
    union: Union,
    /// All but regions and call tree.
    sum: Profile,
    runs: u64,
}

impl Combination {
    pub fn new(method: Method) -> Self {
        Self {
            method,
            union: Union::default(),
            sum: Profile::default(),
            runs: 0,
        }
    }

    pub fn add(&mut self, mut profile: Profile) -> Result<(), Incompatible> {
        let shape = |p: &Profile| Vec::from_iter(p.processes.iter().map(|p| p.threads.len()));
        if self.runs > 0 && shape(&self.sum) != shape(&profile) {
            let earlier = self.sum.run.experiment.clone();
            return Err(Incompatible(earlier, profile.run.experiment));
        }
        let paths = self.union.include(&profile);
        let bounds = profile.bounds.iter();
        (self.sum.bounds).extend(bounds.map(|(path, &bound)| (paths[path.index()], bound)));
        let metrics = self.include_metrics(&profile.metrics);
        let filtered = profile.run.filtered.iter().map(|&id| profile.region(id));
        profile.run.filtered = filtered.map(|region| self.union.region(region)).collect();
        for thread in profile.processes.iter_mut().flat_map(|p| &mut p.threads) {
            renumber(thread, &paths, &metrics);
        }

        let mut replaced = vec![false; self.sum.metrics.len()];
        for (id, metric) in metrics.iter().zip(&profile.metrics) {
            replaced[id.index()] = self.method == Method::Merge && !metric.not_computed;
        }
        // Their metrics are combined; the details are of one run, and in its numbering.
        for process in &mut profile.processes {
            process.resources = Default::default();
        }
        let earlier = std::mem::replace(&mut self.sum.processes, profile.processes);
        for (process, earlier) in self.sum.processes.iter_mut().zip(earlier) {
            carry_over(process, earlier, self.method, &replaced);
        }
        let mut earlier = std::mem::replace(&mut self.sum.run, profile.run);
        self.sum.run.warnings.append(&mut earlier.warnings);
        self.sum.run.filtered.append(&mut earlier.filtered);
        self.sum.run.damaged.append(&mut earlier.damaged);
        self.runs += 1;
        Ok(())
    }

    /// Returns the new id of each metric.
    fn include_metrics(&mut self, metrics: &[Metric]) -> Vec<MetricId> {
        let known = self.sum.metrics.len();
        let mut ids = Vec::new();
        for metric in metrics {
            let id = self.sum.define_metric(metric.clone());
            self.sum.metrics[id.index()].not_computed &= metric.not_computed;
            ids.push(id);
        }
        for added in &mut self.sum.metrics[known..] {
            added.parent = added.parent.map(|parent| ids[parent.index()]);
        }
        ids
    }

    pub fn finish(mut self) -> Profile {
        if self.method == Method::Mean && self.runs > 1 {
            for process in &mut self.sum.processes {
                divide(process, self.runs, &self.sum.metrics);
            }
        }
        Profile {
            regions: self.union.regions,
            tree: self.union.tree,
            lines: Vec::new(),
            code: Default::default(),
            ..self.sum
        }
    }
}

fn renumber(thread: &mut Location, paths: &[PathId], metrics: &[MetricId]) {
    thread.cells.renumber(paths);
    for value in &mut thread.values {
        value.path = value.path.map(|path| paths[path.index()]);
        value.metric = metrics[value.metric.index()];
    }
    for statistic in &mut thread.statistics {
        statistic.metric = metrics[statistic.metric.index()];
    }
    if let Position::Inside { path, .. } = &mut thread.position {
        *path = paths[path.index()];
    }
}

/// Adds to a process what is to be kept of its earlier runs.
fn carry_over(process: &mut Process, earlier: Process, method: Method, replaced: &[bool]) {
    process.ending = process.ending.max(earlier.ending);
    process.out_of_space |= earlier.out_of_space;
    if method == Method::Mean {
        process.duration += earlier.duration;
        process.traffic.extend(earlier.traffic);
        process.dropped_visits = process.dropped_visits.max(earlier.dropped_visits);
    }
    for (thread, mut earlier) in process.threads.iter_mut().zip(earlier.threads) {
        earlier.values.retain(|v| !replaced[v.metric.index()]);
        earlier.statistics.retain(|s| !replaced[s.metric.index()]);
        thread.values.append(&mut earlier.values);
        thread.statistics.append(&mut earlier.statistics);
        if method == Method::Mean {
            thread.overhead += earlier.overhead;
            thread.cells.extend(&earlier.cells);
        }
    }
}

fn rounded_share(total: u64, runs: u64) -> u64 {
    total.saturating_add(runs / 2) / runs
}

/// Turns sums over runs into means.
fn divide(process: &mut Process, runs: u64, metrics: &[Metric]) {
    process.duration /= runs as f64;
    process.traffic = mean_traffic(&process.traffic, runs);
    for thread in &mut process.threads {
        thread.overhead /= runs as f64;
        thread.cells.edit(|cells| {
            for cell in cells {
                cell.visits = rounded_share(cell.visits, runs);
                cell.time /= runs as f64;
            }
        });
        thread.values = mean_values(&thread.values, runs, metrics);
        thread.statistics = mean_statistics(&thread.statistics, runs);
    }
}

fn mean_traffic(traffic: &[Traffic], runs: u64) -> Vec<Traffic> {
    let mut sums = BTreeMap::<_, (u64, u64)>::new();
    for sent in traffic {
        let (messages, bytes) = sums.entry(sent.to).or_default();
        *messages = messages.saturating_add(sent.messages);
        *bytes = bytes.saturating_add(sent.bytes);
    }
    let means = sums.into_iter().map(|(to, (messages, bytes))| Traffic {
        to,
        messages: rounded_share(messages, runs),
        bytes: rounded_share(bytes, runs),
    });
    means.collect()
}

fn mean_values(values: &[Value], runs: u64, metrics: &[Metric]) -> Vec<Value> {
    let mut totals = BTreeMap::new();
    for value in values {
        let (key, metric) = ((value.metric, value.path), &metrics[value.metric.index()]);
        let earlier = totals.get(&key).copied();
        totals.insert(key, metric.aggregation.include(earlier, value.amount));
    }
    let means = totals.into_iter().map(|((metric, path), total)| {
        let definition = &metrics[metric.index()];
        let amount = match definition.aggregation {
            Aggregation::Sum if definition.integral => (total / runs as f64).round(),
            Aggregation::Sum => total / runs as f64,
            _ => total,
        };
        Value {
            path,
            metric,
            amount,
        }
    });
    means.collect()
}

fn mean_statistics(statistics: &[Statistic], runs: u64) -> Vec<Statistic> {
    let mut totals = BTreeMap::<_, Statistic>::new();
    for statistic in statistics {
        let entry = totals.entry(statistic.metric);
        entry
            .and_modify(|total| total.absorb(statistic))
            .or_insert(*statistic);
    }
    let means = totals.into_values().map(|total| Statistic {
        count: rounded_share(total.count, runs).max(1),
        sum: total.sum / runs as f64,
        ..total
    });
    means.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cell;

    /// One thread whose top-level regions have these visits and times, and one counter.
    fn run(regions: &[(&str, u64, f64)], counter: (&str, f64)) -> Profile {
        let (mut profile, mut thread) = (Profile::default(), Location::default());
        for (index, &(name, visits, time)) in regions.iter().enumerate() {
            profile.regions.push(Region {
                name: name.into(),
                ..Region::default()
            });
            let path = profile.tree.child(None, RegionId::new(index));
            thread.cells.extend([Cell::new(path, visits, time)]);
        }
        profile.metrics.push(Metric {
            name: counter.0.into(),
            ..Metric::default()
        });
        thread.values.push(Value {
            path: Some(PathId::new(0)),
            metric: MetricId::new(0),
            amount: counter.1,
        });
        profile.processes.push(Process {
            threads: vec![thread],
            ..Process::default()
        });
        profile
    }

    /// The times by region and the counters by name, after combining three runs.
    fn combined(method: Method) -> BTreeMap<String, f64> {
        let mut combination = Combination::new(method);
        for profile in [
            run(&[("a", 1, 3.0), ("b", 2, 6.0)], ("flops", 30.0)),
            run(&[("b", 2, 3.0), ("a", 1, 6.0)], ("loads", 9.0)),
            run(&[("a", 1, 9.0)], ("flops", 60.0)),
        ] {
            combination.add(profile).unwrap();
        }
        let profile = combination.finish();
        let mut figures = BTreeMap::new();
        let thread = &profile.processes[0].threads[0];
        for cell in &thread.cells {
            figures.insert(profile.region_at(cell.path).name.clone(), cell.time);
        }
        for value in &thread.values {
            let name = profile.metrics[value.metric.index()].name.clone();
            assert_eq!(figures.insert(name, value.amount), None);
        }
        figures
    }

    #[test]
    fn a_mean_counts_what_a_run_lacks_as_zero() {
        let expected = [("a", 6.0), ("b", 3.0), ("flops", 30.0), ("loads", 3.0)];
        let expected = expected.map(|(name, value)| (name.into(), value));
        assert_eq!(combined(Method::Mean), expected.into());
    }

    #[test]
    fn in_a_merge_the_last_run_with_a_metric_wins() {
        let expected = [("a", 9.0), ("flops", 60.0), ("loads", 9.0)];
        let expected = expected.map(|(name, value)| (name.into(), value));
        assert_eq!(combined(Method::Merge), expected.into());
    }

    #[test]
    fn structure_is_visits_by_path_whatever_the_order_or_time() {
        let first = run(&[("a", 1, 3.0), ("b", 2, 6.0)], ("x", 1.0));
        let alike = run(&[("b", 2, 1.0), ("a", 1, 1.0)], ("y", 1.0));
        assert_eq!(structural_difference(&first, &alike), None);
        let difference = structural_difference(&first, &run(&[("a", 1, 3.0)], ("x", 1.0)));
        assert_eq!(
            difference.unwrap(),
            "b has 2 visits in one and 0 in the other"
        );
    }

    #[test]
    fn runs_of_different_sizes_are_refused() {
        let mut larger = run(&[("a", 1, 1.0)], ("x", 1.0));
        let mut combination = Combination::new(Method::Mean);
        combination.add(larger.clone()).unwrap();
        larger.processes[0].threads.push(Location::default());
        assert!(combination.add(larger).is_err());
    }
}
