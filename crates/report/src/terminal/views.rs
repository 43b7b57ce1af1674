//! The detailed views: one metric by call path, region, caller or rank, and all metrics.

use std::collections::BTreeMap;

use rsinst_analysis::{Efficiencies, Measure, Places, Shares, Summary, ratio, source_of, units};
use rsinst_analysis::{hierarchy, waits::Spot};
use rsinst_model::{Fidelity, PathId, RegionId};
use wildmatch::WildMatch;

use super::page::{PLAIN, STRONG, harmless};
use super::table::{Column, table};
use super::tree::Tree;
use super::{Page, Screen, labels, notes, samples, waiting};
use crate::words;

/// The regions whose callers are listed when no pattern chooses any.
const CALLEES_BY_DEFAULT: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Tree,
    Flat,
    Callers,
    Lines,
    Ranks,
    Threads,
    Metrics,
    Waits,
}

/// What a view shows.
#[derive(Clone, Debug)]
pub struct Selection {
    /// A metric's unique name.
    pub metric: String,
    /// The levels of the tree to show.
    pub depth: Option<usize>,
    /// Rows with a smaller share of the whole are left out.
    pub least_share: f64,
    /// Part of a region's name or, with `*` or `?`, all of it; in any letter case.
    pub pattern: Option<String>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ViewError {
    #[error("this run has no metric `{0}`; `rsinst report --metrics` lists those that it has")]
    NoMetric(String),
    #[error("the metric `{0}` is defined by a formula that rsinst does not compute")]
    NotComputed(String),
    #[error("no region's name matches `{0}`; `rsinst report --flat` lists them")]
    NoMatch(String),
    #[error("this run has no wait states, which need a trace. Run the program with RSINST_TRACE=1")]
    NoTrace,
}

/// One of the detailed views.
pub fn view(
    summary: &Summary,
    view: View,
    selection: &Selection,
    screen: Screen,
) -> Result<String, ViewError> {
    let name = &metric_name(summary, &selection.metric);
    let needs_trace = view == View::Waits || hierarchy::traced(name).is_some();
    if needs_trace
        && hierarchy::TRACED
            .iter()
            .all(|node| summary.metric(node.name).is_none())
    {
        return Err(ViewError::NoTrace);
    }
    let measure = Measure::named(summary, name).ok_or_else(|| match summary.metric(name) {
        Some(_) => ViewError::NotComputed(harmless(name)),
        None => ViewError::NoMetric(harmless(name)),
    })?;
    let viewer = Viewer {
        summary,
        selection,
        matching: matching(summary, selection.pattern.as_deref())?,
        tree: Tree::new(summary, measure),
        places: Places::of(summary),
    };
    let mut page = Page::new(screen);
    notes::heading(&mut page, summary);
    notes::incompleteness(&mut page, summary.profile);
    page.gap();
    if name != "time" && !matches!(view, View::Metrics | View::Waits | View::Lines) {
        let whole = viewer.tree.amount(viewer.tree.whole);
        page.line(STRONG, &format!("Metric {name}: {whole} on all call paths"));
    }
    match view {
        View::Tree => viewer.call_tree(&mut page),
        View::Flat => viewer.flat(&mut page),
        View::Callers => viewer.callers(&mut page),
        View::Lines => viewer.lines(&mut page),
        View::Ranks => viewer.machine(&mut page, false),
        View::Threads => viewer.machine(&mut page, true),
        View::Metrics => metrics(&mut page, summary, selection),
        View::Waits => {
            let wanted = |spot: &Spot| viewer.matches(spot.path);
            waiting::full(&mut page, summary, &wanted, selection.least_share);
        }
    }
    notes::fidelity(&mut page, summary);
    Ok(format!("{}\n", page.finish().trim_end()))
}

/// The unique name as the run spells it.
fn metric_name(summary: &Summary, given: &str) -> String {
    let mut all = summary.metrics.iter();
    let found = summary
        .metric(given)
        .or_else(|| all.find(|metric| metric.name.eq_ignore_ascii_case(given)));
    found.map_or(given, |metric| &metric.name).into()
}

/// For each region, whether it was used and the pattern chooses it.
fn matching(summary: &Summary, pattern: Option<&str>) -> Result<Vec<bool>, ViewError> {
    let glob = WildMatch::new_case_insensitive(&match pattern {
        Some(pattern) if pattern.contains(['*', '?']) => pattern.into(),
        _ => format!("*{}*", pattern.unwrap_or("")),
    });
    let regions = summary.profile.regions.iter().zip(&summary.regions);
    let chosen = regions.map(|(region, totals)| {
        totals.used && (glob.matches(&region.name) || glob.matches(&region.short_name))
    });
    let chosen: Vec<_> = chosen.collect();
    match pattern {
        Some(pattern) if !chosen.contains(&true) => Err(ViewError::NoMatch(harmless(pattern))),
        _ => Ok(chosen),
    }
}

/// The part of a region that one caller accounts for.
#[derive(Default)]
struct Calls {
    own: f64,
    all: f64,
    visits: u64,
    fidelity: Fidelity,
}

struct Viewer<'a> {
    summary: &'a Summary<'a>,
    selection: &'a Selection,
    matching: Vec<bool>,
    tree: Tree<'a>,
    places: Places<'a>,
}

impl Viewer<'_> {
    fn matches(&self, path: PathId) -> bool {
        self.matching[self.summary.profile.tree[path].region.index()]
    }

    /// Whether a value earns its row. Of time, even none does, since the visits are of interest.
    fn is_enough(&self, value: f64) -> bool {
        value.abs() >= self.selection.least_share * self.tree.whole.abs()
            && (value != 0.0 || self.tree.is_of_time())
    }

    /// For each call path, whether it lies in or below a matching region.
    fn below_matches(&self) -> Vec<bool> {
        let mut below: Vec<bool> = Vec::new();
        for (id, path) in self.summary.profile.tree.iter() {
            below.push(self.matches(id) || path.parent.is_some_and(|p| below[p.index()]));
        }
        below
    }

    /// The matching call paths with all below them, and the paths that lead there.
    fn call_tree(&self, page: &mut Page) {
        let mut shown = self.below_matches();
        for (id, path) in self.summary.profile.tree.iter().rev() {
            if let Some(parent) = path.parent {
                shown[parent.index()] |= shown[id.index()];
            }
        }
        for (path, depth) in self.tree.children.preorder() {
            let parent = self.summary.profile.tree[path].parent;
            shown[path.index()] &= self.summary.paths[path.index()].used
                && parent.is_none_or(|parent| shown[parent.index()])
                && self.selection.depth.is_none_or(|levels| depth < levels)
                && self.is_enough(self.tree.inclusive[path.index()]);
        }
        match shown.contains(&true) {
            true => self.tree.draw(page, &shown),
            false => page.line(PLAIN, "No call path has enough of this metric to be shown."),
        }
    }

    /// The matching regions with their exclusive and inclusive values, the largest first.
    fn ranked_regions(&self) -> Vec<(RegionId, f64, f64)> {
        let tree = &self.tree;
        let values = tree.measure.by_region(&tree.exclusive, &tree.inclusive);
        let regions = values.into_iter().enumerate();
        let mut regions: Vec<_> = regions
            .filter(|&(region, (own, _))| self.matching[region] && self.is_enough(own))
            .map(|(region, (own, all))| (RegionId::new(region), own, all))
            .collect();
        regions.sort_by(|a, b| b.1.total_cmp(&a.1));
        regions
    }

    fn region_table(&self, page: &mut Page, title: &str, rows: &[Vec<String>]) {
        let columns = [
            Column::Name(title),
            Column::Number("self"),
            Column::Number("share"),
            Column::Number("total"),
            Column::Number("visits"),
            Column::Source("source"),
        ];
        match rows {
            [] => page.line(PLAIN, "No region has enough of this metric to be shown."),
            _ => table(page, &columns, rows),
        }
    }

    fn region_row(&self, (id, own, all): (RegionId, f64, f64)) -> Vec<String> {
        let profile = self.summary.profile;
        let fidelity = profile.region(id).fidelity;
        vec![
            labels::name_in_list(profile, &self.places, id),
            self.tree.marked(fidelity, own),
            self.tree.share(own),
            self.tree.marked(fidelity, all),
            labels::visits(profile.region(id), self.summary.regions[id.index()].visits),
            labels::source_in_list(profile, &self.places, id),
        ]
    }

    fn flat(&self, page: &mut Page) {
        let regions = self.ranked_regions().into_iter();
        let rows: Vec<_> = regions.map(|region| self.region_row(region)).collect();
        self.region_table(page, "Region", &rows);
    }

    fn lines(&self, page: &mut Page) {
        let least = self.selection.least_share * self.summary.overall.measured();
        let lines = self.summary.profile.lines.iter();
        let mut lines = lines
            .filter(|line| self.matching[line.region.index()] && line.time >= least)
            .peekable();
        match lines.peek() {
            Some(_) => samples::lines(page, self.summary, lines),
            None => page.line(PLAIN, "No line to show: lines need -g and `rsinst run`."),
        }
    }

    /// Each region, followed by the part of it that each of its direct callers accounts for.
    fn callers(&self, page: &mut Page) {
        let (profile, tree) = (self.summary.profile, &self.tree);
        let mut calls = BTreeMap::<RegionId, BTreeMap<RegionId, Calls>>::new();
        for (id, path) in profile.tree.iter().filter(|&(id, _)| self.matches(id)) {
            let Some(parent) = path.parent else { continue };
            let callers = calls.entry(path.region).or_default();
            let part = callers.entry(profile.tree[parent].region).or_default();
            part.own = tree.measure.combine(part.own, tree.exclusive[id.index()]);
            if self.summary.outermost[id.index()] {
                part.all = tree.measure.combine(part.all, tree.inclusive[id.index()]);
            }
            part.visits = part
                .visits
                .saturating_add(self.summary.paths[id.index()].visits);
            part.fidelity = part.fidelity.max(profile.fidelity_at(id));
        }
        let mut regions = self.ranked_regions();
        if self.selection.pattern.is_none() && self.selection.least_share == 0.0 {
            regions.truncate(CALLEES_BY_DEFAULT);
        }
        let mut rows = Vec::new();
        for region in regions {
            rows.push(self.region_row(region));
            let mut callers = Vec::from_iter(calls.remove(&region.0).unwrap_or_default());
            callers.sort_by(|a, b| b.1.own.total_cmp(&a.1.own));
            rows.extend(callers.into_iter().map(|(caller, part)| {
                vec![
                    format!(
                        "  from {}",
                        labels::name_in_list(profile, &self.places, caller)
                    ),
                    tree.marked(part.fidelity, part.own),
                    tree.share(part.own),
                    tree.marked(part.fidelity, part.all),
                    labels::visits(profile.region(region.0), part.visits),
                    source_of(profile.region(caller)),
                ]
            }));
        }
        self.region_table(page, "Region and callers", &rows);
    }

    /// A row for each process, or for each thread: the metric in and below the matching regions and,
    /// for the time of the whole program, its split.
    fn machine(&self, page: &mut Page, by_thread: bool) {
        let (summary, measure) = (self.summary, &self.tree.measure);
        let chosen = self
            .selection
            .pattern
            .as_ref()
            .map(|_| self.below_matches());
        let values = measure.by_location(chosen.as_deref());
        let mut lines = Vec::new();
        for (process, locations) in summary.processes() {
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
        let total_of = |values: &[f64]| values.iter().fold(0.0, |a, &b| measure.combine(a, b));
        let mean = ratio(
            rsinst_analysis::sum(values.iter().copied()),
            lines.len() as f64,
        );
        let least = self.selection.least_share * total_of(&values).abs();
        lines.retain(|(_, locations, _)| total_of(&values[locations.clone()]).abs() >= least);
        if lines.is_empty() {
            return page.line(PLAIN, "No row has enough of this metric to be shown.");
        }
        let with_split = self.tree.is_of_time() && chosen.is_none();
        let rows = lines.into_iter().map(|(name, locations, place)| {
            let value = total_of(&values[locations.clone()]);
            let mut row = vec![
                name,
                self.tree.amount(value),
                format!("{:.2}", ratio(value, mean)),
            ];
            let (own, all) = (Shares::sum(&summary.shares[locations]), summary.overall);
            let split = |s: Shares| [s.computation, s.mpi, s.openmp, s.idle];
            row.extend(split(own).into_iter().zip(split(all)).map(|(own, all)| {
                match with_split && all > 0.0 {
                    true => units::seconds(own),
                    false => String::new(),
                }
            }));
            row.push(place);
            row
        });
        let columns = [
            Column::Name(if by_thread { "Thread" } else { "Process" }),
            Column::Number(&measure.metric.name),
            Column::Number("of mean"),
            Column::Number("computation"),
            Column::Number("MPI"),
            Column::Number("OpenMP"),
            Column::Number("idle"),
            Column::Name("host"),
        ];
        table(page, &columns, &rows.collect::<Vec<_>>());
    }
}

/// The hierarchy of metrics, less those that are zero, and the efficiencies.
fn metrics(page: &mut Page, summary: &Summary, selection: &Selection) {
    // For each metric seen so far: its depth, and the value of its root.
    let mut above = BTreeMap::<&str, (usize, f64)>::new();
    let mut rows = Vec::new();
    for metric in &summary.metrics {
        let parent = metric.parent.as_deref().and_then(|name| above.get(name));
        let own = (0, metric.value.unwrap_or(0.0));
        let (depth, whole) = parent.map_or(own, |&(depth, whole)| (depth + 1, whole));
        above.insert(&metric.name, (depth, whole));
        let (value, share) = match metric.value {
            _ if selection.depth.is_some_and(|levels| depth >= levels) => continue,
            Some(0.0) => continue,
            Some(value) if depth > 0 && value.abs() < selection.least_share * whole.abs() => {
                continue;
            }
            None => ("not computed".into(), String::new()),
            Some(value) => (
                units::amount(value, &metric.unit, metric.integral),
                if depth > 0 {
                    units::percent(ratio(value, whole))
                } else {
                    String::new()
                },
            ),
        };
        let title = "  ".repeat(depth.min(10)) + &metric.title;
        rows.push(vec![title, value, share, metric.name.clone()]);
    }
    let columns = [
        Column::Name("Metric"),
        Column::Number("value"),
        Column::Number("share"),
        Column::Name("name for --metric"),
    ];
    table(page, &columns, &rows);

    let Some(all) = Efficiencies::of(summary) else {
        return;
    };
    let levels = [
        ("overall", all.overall),
        ("MPI", all.mpi),
        ("OpenMP", all.openmp),
    ];
    let rows = levels.map(|(name, level)| {
        let figures = [level.parallel, level.load_balance, level.communication];
        let network = all.network.filter(|_| name == "overall");
        let factors = network.map(|of| [of.serialisation, of.transfer].map(units::percent));
        [name.into()]
            .into_iter()
            .chain(figures.map(units::percent))
            .chain(factors.unwrap_or_default())
            .collect()
    });
    let columns = [
        Column::Name("POP efficiency"),
        Column::Number("parallel"),
        Column::Number("load balance"),
        Column::Number("communication"),
        Column::Number("serialisation"),
        Column::Number("transfer"),
    ];
    page.gap();
    table(page, &columns, &rows);
}
