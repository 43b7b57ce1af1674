//! One metric by call path, region, caller, process or thread.

use std::collections::BTreeMap;

use rsinst_analysis::units::seconds;
use rsinst_analysis::{ratio, source_of, split, sum};
use rsinst_model::{PathId, RegionId, StandardMetric};

use super::options::ViewOptions;
use super::tree::Tree;
use crate::document::context::{Context, Fidelities};
use crate::document::labels;
use crate::document::section::{Row, Section, Tone};
use crate::words;

/// The regions whose callers are listed when no pattern chooses any.
const CALLEES_BY_DEFAULT: usize = 10;

/// A region's values, or the part of them that one caller accounts for.
#[derive(Default)]
struct Calls {
    own: f64,
    total: f64,
    visits: u64,
    fidelities: Fidelities,
}

pub struct MetricView<'a> {
    pub context: &'a Context<'a>,
    pub options: &'a ViewOptions,
    /// For each region, whether the pattern chooses it.
    pub matching: &'a [bool],
    pub tree: Tree<'a>,
}

impl MetricView<'_> {
    fn section(&self, noun: &str, rows: Vec<Row>) -> Section {
        let mut section = Section::new("");
        if !self.tree.is_of_measured_time {
            let (tree, total) = (&self.tree, self.tree.measure.metric.value.unwrap_or(0.0));
            let (name, [on_paths, all]) =
                (tree.name(), [tree.whole, total].map(|v| tree.amount(v)));
            let text = match tree.whole {
                _ if all == on_paths => format!("Metric {name}: {all} on all call paths"),
                0.0 => format!("Metric {name}: {all}, which belongs to no call path"),
                _ => format!("Metric {name}: {all}, and {on_paths} on call paths"),
            };
            section = section.say(Tone::Strong, text);
        }
        match rows.is_empty() {
            true => section.say(
                Tone::Plain,
                format!("No {noun} has enough of this metric to be shown."),
            ),
            false => section.table(rows),
        }
    }

    fn matches(&self, path: PathId) -> bool {
        self.matching[self.context.profile.tree[path].region.index()]
    }

    /// Whether a value earns its row. Of time, even none does, since the visits are of interest.
    fn is_enough(&self, value: f64) -> bool {
        value.abs() >= self.options.least_share * self.tree.whole.abs()
            && (value != 0.0 || self.tree.is_of_measured_time)
    }

    /// For each call path, whether it lies in or below a matching region.
    fn below_matches(&self) -> Vec<bool> {
        self.context.profile.tree.within(|path| self.matches(path))
    }

    /// The matching call paths with all below them, and the paths that lead there.
    pub fn call_tree(&self) -> Section {
        let (mut shown, paths) = (self.below_matches(), &self.context.profile.tree);
        for (id, path) in paths.iter().rev() {
            if let Some(parent) = path.parent {
                shown[parent.index()] |= shown[id.index()];
            }
        }
        for (path, depth) in self.tree.children.preorder() {
            shown[path.index()] &= self.context.summary.paths[path.index()].used
                && paths[path]
                    .parent
                    .is_none_or(|parent| shown[parent.index()])
                && self.options.depth.is_none_or(|levels| depth < levels)
                && self.is_enough(self.tree.inclusive[path.index()]);
        }
        self.section("call path", self.tree.rows(&shown, &[]))
    }

    /// The matching regions, by their own values.
    fn ranked_regions(&self) -> Vec<(RegionId, Calls)> {
        let (context, tree) = (self.context, &self.tree);
        let values = tree.measure.by_region(&tree.exclusive, &tree.inclusive);
        let regions = values.into_iter().enumerate();
        let regions = regions.filter(|&(at, (own, _))| self.matching[at] && self.is_enough(own));
        let mut regions = Vec::from_iter(regions.map(|(at, (own, total))| {
            let id = RegionId::new(at);
            let kernel_time = context.kernel_time(id).filter(|_| tree.is_of_measured_time);
            let calls = Calls {
                own,
                total: kernel_time.unwrap_or(total),
                visits: context.summary.regions[at].visits,
                fidelities: context.region_fidelities[at],
            };
            (id, calls)
        }));
        regions.sort_by(|a, b| b.1.own.total_cmp(&a.1.own));
        regions
    }

    /// The row of a region, or of its calls from one `caller`.
    fn row(
        &self,
        heading: &'static str,
        id: RegionId,
        caller: Option<RegionId>,
        calls: &Calls,
    ) -> Row {
        let (context, tree) = (self.context, &self.tree);
        let (name, source) = match caller {
            None => (
                labels::name_in_list(context, id),
                labels::source_in_list(context, id),
            ),
            Some(caller) => (
                format!("  from {}", labels::name_in_list(context, caller)),
                source_of(context.profile.region(caller)),
            ),
        };
        Row::default()
            .name(heading, name)
            .figure("self", calls.own, |own| tree.own(calls.fidelities, own))
            .share(tree.share(calls.own))
            .figure("total", calls.total, |total| {
                tree.total(calls.fidelities, total)
            })
            .word(
                "visits",
                labels::visits(context.profile.region(id), calls.visits),
            )
            .source(source)
    }

    pub fn regions(&self) -> Section {
        let regions = self.ranked_regions().into_iter();
        let rows = regions.map(|(id, calls)| self.row("Region", id, None, &calls));
        self.section("region", rows.collect())
    }

    /// Each region, followed by the part of it that each of its direct callers accounts for.
    pub fn callers(&self) -> Section {
        let (summary, tree) = (self.context.summary, &self.tree);
        let mut calls = BTreeMap::<RegionId, BTreeMap<RegionId, Calls>>::new();
        for (id, path) in summary
            .profile
            .tree
            .iter()
            .filter(|&(id, _)| self.matches(id))
        {
            let (at, Some(parent)) = (id.index(), path.parent) else {
                continue;
            };
            let callers = calls.entry(path.region).or_default();
            let part = callers
                .entry(summary.profile.tree[parent].region)
                .or_default();
            part.own = tree.measure.combine(part.own, tree.exclusive[at]);
            if summary.outermost[at] {
                part.total = tree.measure.combine(part.total, tree.inclusive[at]);
            }
            part.visits = part.visits.saturating_add(summary.paths[at].visits);
            part.fidelities.include(self.context.path_fidelities[at]);
        }
        let mut regions = self.ranked_regions();
        if self.options.pattern.is_none() && self.options.least_share == 0.0 {
            regions.truncate(CALLEES_BY_DEFAULT);
        }
        let (mut rows, heading) = (Vec::new(), "Region and callers");
        for (id, all) in regions {
            let mut callers = Vec::from_iter(calls.remove(&id).unwrap_or_default());
            callers.sort_by(|a, b| b.1.own.total_cmp(&a.1.own));
            rows.push(self.row(heading, id, None, &all));
            rows.extend(
                callers
                    .iter()
                    .map(|(from, part)| self.row(heading, id, Some(*from), part)),
            );
        }
        self.section("region", rows)
    }

    /// A row for each process, or for each thread: the metric in and below the matching regions and,
    /// for the time of the whole program, its split.
    pub fn machine(mut self, by_thread: bool) -> Section {
        let (context, is_whole) = (self.context, self.options.pattern.is_none());
        let (paths, threads) = ((!is_whole).then(|| self.below_matches()), None);
        self.tree.measure = self
            .tree
            .measure
            .within(rsinst_analysis::Selection { paths, threads });
        let measure = &self.tree.measure;
        let mut lines = Vec::new();
        for (process, locations) in context.summary.processes() {
            let name = words::process_name(process);
            if !by_thread {
                lines.push((name, locations, process.host.clone()));
                continue;
            }
            for (index, (thread, at)) in process.threads.iter().zip(locations).enumerate() {
                let place = match thread.cpus.as_str() {
                    "" => process.host.clone(),
                    cpus => format!("{} cpus {cpus}", process.host),
                };
                let number = words::thread_number(process, index);
                lines.push((format!("{name} thread {number}"), at..at + 1, place));
            }
        }
        let values = measure.by_location();
        let total_of = |values: &[f64]| values.iter().fold(0.0, |a, &b| measure.combine(a, b));
        let mean = ratio(sum(values.iter().copied()), lines.len() as f64);
        let least = self.options.least_share * total_of(&values).abs();
        lines.retain(|(_, locations, _)| total_of(&values[locations.clone()]).abs() >= least);

        let mut parts = split::totals(context.summary);
        parts.retain(|_| is_whole && measure.metric.name == StandardMetric::Time.name());
        let times = |&(part, _): &_| (part, split::by_location(context.summary, part));
        let split = Vec::from_iter(parts.iter().map(times));
        let rows = lines.into_iter().map(|(name, locations, place)| {
            let value = total_of(&values[locations.clone()]);
            let row = Row::default()
                .name(if by_thread { "Thread" } else { "Process" }, name)
                .figure(self.tree.name().to_owned(), value, |value| {
                    self.tree.amount(value)
                })
                .figure("of mean", ratio(value, mean), |factor| {
                    format!("{factor:.2}")
                });
            let row = split.iter().fold(row, |row, (part, times)| {
                let heading = match part {
                    StandardMetric::OmpIdleThreads => "idle".into(),
                    _ => labels::in_sentence(part.title()),
                };
                row.figure(
                    heading,
                    sum(times[locations.clone()].iter().copied()),
                    seconds,
                )
            });
            row.name("host", place)
        });
        self.section("row", rows.collect())
    }
}
