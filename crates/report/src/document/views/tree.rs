//! One metric on the call tree.

use std::collections::BinaryHeap;

use rsinst_analysis::{Measure, ratio, source_of};
use rsinst_model::files::is_programs_own;
use rsinst_model::{Aggregation, Children, Fidelity, PathId, StandardMetric};

use crate::document::context::{Context, Fidelities};
use crate::document::labels;
use crate::document::section::{Row, Section};
use crate::document::topics::regions::LEAST_SHARE;

/// Deeper paths are not indented further, but show their depth.
const DEEPEST_INDENT: usize = 14;

pub struct Tree<'a> {
    context: &'a Context<'a>,
    pub measure: Measure<'a>,
    pub is_of_measured_time: bool,
    pub exclusive: Vec<f64>,
    pub inclusive: Vec<f64>,
    /// The value of all roots together.
    pub whole: f64,
    /// The heaviest first.
    pub children: Children,
}

/// The call paths with the most time, in `most` rows.
pub fn heaviest_paths(context: &Context, most: usize) -> Section {
    let tree = Tree::new(context, None);
    let skipped = tree.chains();
    Section::new("Call tree").table(tree.rows(&tree.heaviest(most, &skipped), &skipped))
}

impl<'a> Tree<'a> {
    /// Without a `measure`, it has the time that was measured.
    pub fn new(context: &'a Context<'a>, measure: Option<Measure<'a>>) -> Self {
        let is_of_measured_time = measure.is_none();
        let measured = || Measure::named(context.summary, StandardMetric::Time);
        let measure = measure.or_else(measured).expect("every run has a time");
        let exclusive = measure.by_path();
        let inclusive = measure.inclusive(&exclusive);
        let mut children = context.profile.tree.children();
        children.sort_descending(&inclusive);
        let roots = children.of(None).iter().map(|root| inclusive[root.index()]);
        Self {
            context,
            whole: roots.fold(0.0, |a, b| measure.combine(a, b)),
            measure,
            is_of_measured_time,
            exclusive,
            inclusive,
            children,
        }
    }

    pub fn name(&self) -> &str {
        match self.is_of_measured_time {
            true => "measured",
            false => &self.measure.metric.name,
        }
    }

    /// A value in the metric's unit.
    pub fn amount(&self, value: f64) -> String {
        self.total(Fidelities::default(), value)
    }

    /// A value with callees, marked if it is an estimate or a lower bound.
    pub fn total(&self, fidelities: Fidelities, value: f64) -> String {
        let metric = self.measure.metric;
        labels::marked_total(fidelities, value, &metric.unit, metric.integral)
    }

    /// The same without callees. Their estimates do not touch a metric of which the caller has none.
    pub fn own(&self, fidelities: Fidelities, value: f64) -> String {
        let metric = self.measure.metric;
        match value != 0.0 || self.is_of_measured_time {
            true => labels::marked_own(fidelities, value, &metric.unit, metric.integral),
            false => self.total(fidelities, value),
        }
    }

    /// A value's share of the whole. Minima and maxima have none.
    pub fn share(&self, value: f64) -> Option<f64> {
        (self.measure.aggregation == Aggregation::Sum).then(|| ratio(value, self.whole))
    }

    /// Whether only stacks show a call path.
    fn is_frame(&self, path: PathId) -> bool {
        self.context.summary.paths[path.index()].visits == 0
            && self.context.profile.fidelity_at(path) == Fidelity::Sampled
    }

    /// For each call path, whether it lies inside a chain of four or more stack frames that hand on
    /// nearly all. Deep stacks would otherwise fill a short table before it reaches any work.
    fn chains(&self) -> Vec<bool> {
        let (profile, least) = (self.context.profile, LEAST_SHARE * self.whole);
        let heir = |path: PathId| {
            let callee = *self.children.of(Some(path)).first()?;
            let [total, handed_on] = [path, callee].map(|path| self.inclusive[path.index()]);
            (self.is_frame(path) && handed_on >= least && total - handed_on < least)
                .then_some(callee)
        };
        let mut inside = vec![false; profile.tree.len()];
        for (first, _) in profile.tree.iter() {
            if let Some(second) = heir(first)
                && let Some(third) = heir(second)
                && heir(third).and_then(heir).is_some()
            {
                inside[second.index()] = true;
                inside[third.index()] = true;
            }
        }
        inside
    }

    /// For each call path, whether it is a frame inside a library that the program has called, and
    /// leads back neither to the program nor to a measured call.
    fn inside_libraries(&self) -> Vec<bool> {
        let profile = self.context.profile;
        let is_own = Vec::from_iter(profile.regions.iter().map(|r| is_programs_own(&r.file)));
        // Whether the path or one above it is the program's, and whether it is a library's frame there.
        let mut states: Vec<(bool, bool)> = Vec::with_capacity(profile.tree.len());
        let mut inside = Vec::with_capacity(profile.tree.len());
        for (id, path) in profile.tree.iter() {
            let above = path.parent.map_or((false, false), |at| states[at.index()]);
            let is_own = is_own[path.region.index()];
            let is_of_library = above.0 && self.is_frame(id) && !is_own;
            states.push((above.0 || is_own, is_of_library));
            inside.push(above.1 && is_of_library);
        }
        let least = LEAST_SHARE * self.whole;
        for (id, path) in profile.tree.iter().rev() {
            let is_shown = !inside[id.index()] && self.inclusive[id.index()] >= least;
            if let Some(parent) = path.parent.filter(|_| is_shown) {
                inside[parent.index()] = false;
            }
        }
        inside
    }

    /// The heaviest call paths, `most` besides the `skipped` ones. They hang together. Direct
    /// recursion is not followed, nor are the insides of libraries.
    fn heaviest(&self, most: usize, skipped: &[bool]) -> Vec<bool> {
        let (tree, inside) = (&self.context.profile.tree, self.inside_libraries());
        // Non-negative floats are ordered as their bits are.
        let entry = |&path: &PathId| (self.inclusive[path.index()].max(0.0).to_bits(), path);
        let mut candidates: BinaryHeap<_> = self.children.of(None).iter().map(entry).collect();
        let (mut shown, mut rows) = (vec![false; tree.len()], 0);
        while rows < most
            && let Some((_, path)) = candidates.pop()
            && self.inclusive[path.index()] >= LEAST_SHARE * self.whole
        {
            shown[path.index()] = true;
            rows += usize::from(!skipped[path.index()]);
            if skipped[path.index()]
                || tree[path].parent.map(|parent| tree[parent].region) != Some(tree[path].region)
            {
                let callees = self.children.of(Some(path)).iter();
                candidates.extend(callees.filter(|at| !inside[at.index()]).map(entry));
            }
        }
        shown
    }

    /// The `shown` paths, whose parents must be shown too. `skipped` ones get no row, although
    /// their callees do.
    pub fn rows(&self, shown: &[bool], skipped: &[bool]) -> Vec<Row> {
        let (profile, has_skipped) = (self.context.profile, skipped.contains(&true));
        let is_skipped = |path: &PathId| has_skipped && skipped[path.index()];
        let paths = self.children.preorder();
        let paths = paths.filter(|(path, _)| shown[path.index()] && !is_skipped(path));
        Vec::from_iter(paths.map(|(path, depth)| {
            let callers = || profile.tree.ancestry(path).skip(1);
            let depth = match has_skipped {
                true => depth - callers().filter(is_skipped).count(),
                false => depth,
            };
            let indent = match depth {
                ..=DEEPEST_INDENT => "  ".repeat(depth),
                _ => format!("{:>1$} ", format!("[{depth}]"), 2 * DEEPEST_INDENT + 1),
            };
            let gap = match callers().take_while(is_skipped).count() {
                0 => String::new(),
                count => format!("({count} more) > "),
            };
            let (at, region) = (path.index(), profile.region_at(path));
            let fidelities = self.context.path_fidelities[at];
            let visits = match self.context.summary.paths[at].visits {
                0 if profile.fidelity_at(path) != Fidelity::Timed => String::new(),
                visits => labels::visits(region, visits),
            };
            Row::default()
                .name("Call tree", indent + &gap + &labels::name(region))
                .figure("total", self.inclusive[at], |total| {
                    self.total(fidelities, total)
                })
                .share(self.share(self.inclusive[at]))
                .figure("self", self.exclusive[at], |own| self.own(fidelities, own))
                .word("visits", visits)
                .source(source_of(region))
        }))
    }
}
