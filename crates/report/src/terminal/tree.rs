//! The call tree as rows of a table.

use std::collections::BinaryHeap;

use rsinst_analysis::{Measure, Summary, ratio, source_of, units};
use rsinst_model::{Children, Fidelity, PathId};

use super::table::{Column, table};
use super::{Page, labels};

/// Deeper paths are not indented further, but show their depth.
const DEEPEST_INDENT: usize = 14;

/// One metric on the call tree.
pub struct Tree<'a> {
    summary: &'a Summary<'a>,
    pub measure: Measure<'a>,
    pub exclusive: Vec<f64>,
    pub inclusive: Vec<f64>,
    /// The value of all roots together.
    pub whole: f64,
    /// The heaviest first.
    pub children: Children,
    /// The paths that get no row, although their callees do.
    skipped: Vec<bool>,
}

impl<'a> Tree<'a> {
    pub fn new(summary: &'a Summary<'a>, measure: Measure<'a>) -> Self {
        let exclusive = measure.by_path();
        let inclusive = measure.inclusive(&exclusive);
        let mut children = summary.profile.tree.children();
        children.sort_descending(&inclusive);
        let roots = children.of(None).iter().map(|root| inclusive[root.index()]);
        Self {
            summary,
            whole: roots.fold(0.0, |a, b| measure.combine(a, b)),
            skipped: vec![false; exclusive.len()],
            measure,
            exclusive,
            inclusive,
            children,
        }
    }

    /// Of a chain of four or more stack frames that hand on all but `least_share`, only the ends get
    /// rows. Deep stacks would otherwise fill a short table before it reaches any work.
    pub fn skip_chains(&mut self, least_share: f64) {
        let (profile, least) = (self.summary.profile, least_share * self.whole);
        let heir = |path: PathId| {
            let callee = *self.children.of(Some(path)).first()?;
            let [total, handed_on] = [path, callee].map(|path| self.inclusive[path.index()]);
            let is_frame = self.summary.paths[path.index()].visits == 0
                && profile.fidelity_at(path) == Fidelity::Sampled;
            (is_frame && handed_on >= least && total - handed_on < least).then_some(callee)
        };
        let mut skipped = vec![false; profile.tree.len()];
        for (first, _) in profile.tree.iter() {
            if let Some(second) = heir(first)
                && let Some(third) = heir(second)
                && heir(third).and_then(heir).is_some()
            {
                skipped[second.index()] = true;
                skipped[third.index()] = true;
            }
        }
        self.skipped = skipped;
    }

    pub fn is_of_time(&self) -> bool {
        self.measure.metric.name == "time"
    }

    /// A value in the metric's unit.
    pub fn amount(&self, value: f64) -> String {
        let metric = self.measure.metric;
        units::amount(value, &metric.unit, metric.integral)
    }

    /// The same, marked if it is an estimate or a lower bound.
    pub fn marked(&self, fidelity: Fidelity, value: f64) -> String {
        let metric = self.measure.metric;
        labels::marked(fidelity, value, &metric.unit, metric.integral)
    }

    /// A path's own time is what its callees leave of its total, so their estimates make it one.
    fn own_fidelity(&self, path: PathId) -> Fidelity {
        let profile = self.summary.profile;
        let is_sampled = |&callee: &PathId| profile.fidelity_at(callee) == Fidelity::Sampled;
        let has_time = self.exclusive[path.index()] != 0.0 || self.is_of_time();
        match profile.fidelity_at(path) {
            Fidelity::Timed if has_time && self.children.of(Some(path)).iter().any(is_sampled) => {
                Fidelity::Sampled
            }
            fidelity => fidelity,
        }
    }

    /// A value's share of the whole; empty for minima and maxima, which have none.
    pub fn share(&self, value: f64) -> String {
        match self.measure.aggregation {
            rsinst_model::Aggregation::Sum => units::percent(ratio(value, self.whole)),
            _ => String::new(),
        }
    }

    /// The heaviest call paths, `most` at most, with at least `least_share` each. They hang together.
    /// Direct recursion is not followed.
    pub fn heaviest(&self, most: usize, least_share: f64) -> Vec<bool> {
        let tree = &self.summary.profile.tree;
        // Non-negative floats are ordered as their bits are.
        let entry = |&path: &PathId| (self.inclusive[path.index()].max(0.0).to_bits(), path);
        let mut candidates: BinaryHeap<_> = self.children.of(None).iter().map(entry).collect();
        let mut shown = vec![false; tree.len()];
        let mut rows = 0;
        while rows < most {
            let Some((_, path)) = candidates.pop() else {
                break;
            };
            if self.inclusive[path.index()] < least_share * self.whole {
                break;
            }
            shown[path.index()] = true;
            rows += usize::from(!self.skipped[path.index()]);
            if self.skipped[path.index()]
                || tree[path].parent.map(|parent| tree[parent].region) != Some(tree[path].region)
            {
                candidates.extend(self.children.of(Some(path)).iter().map(entry));
            }
        }
        shown
    }

    /// Adds the table of the `shown` paths, whose parents must be shown too.
    pub fn draw(&self, page: &mut Page, shown: &[bool]) {
        let paths = self
            .children
            .preorder()
            .filter(|(path, _)| shown[path.index()] && !self.skipped[path.index()]);
        let has_skipped = self.skipped.contains(&true);
        let rows = paths.map(|(path, depth)| {
            let callers = || self.summary.profile.tree.ancestry(path).skip(1);
            let is_skipped = |caller: &PathId| self.skipped[caller.index()];
            let depth = match has_skipped {
                true => depth - callers().filter(is_skipped).count(),
                false => depth,
            };
            let gap = match callers().take_while(is_skipped).count() {
                0 => String::new(),
                count => format!("({count} more) > "),
            };
            let region = self.summary.profile.region_at(path);
            let indent = match depth {
                ..=DEEPEST_INDENT => "  ".repeat(depth),
                _ => format!("{:>1$} ", format!("[{depth}]"), 2 * DEEPEST_INDENT + 1),
            };
            let fidelity = self.summary.profile.fidelity_at(path);
            vec![
                indent + &gap + &labels::name(region),
                self.marked(fidelity, self.inclusive[path.index()]),
                self.share(self.inclusive[path.index()]),
                self.marked(self.own_fidelity(path), self.exclusive[path.index()]),
                labels::visits(region, self.summary.paths[path.index()].visits),
                source_of(region),
            ]
        });
        let columns = [
            Column::Name("Call tree"),
            Column::Number("total"),
            Column::Number("share"),
            Column::Number("self"),
            Column::Number("visits"),
            Column::Source("source"),
        ];
        table(page, &columns, &rows.collect::<Vec<_>>());
    }
}
