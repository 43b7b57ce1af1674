//! What the probes of an OpenMP loop construct need to know of its DO loops.

use std::collections::HashSet;
use std::ops::Range;

use super::blocks::Block;
use super::classify::{Action, Kind};
use super::grammar::names;
use super::rewriter::Rewriter;
use crate::openmp::{Construct, Directive, Place};

/// The names in some of a directive's clauses, in lower case.
pub fn listed_in(directive: &Directive, clauses: &[&str]) -> HashSet<String> {
    let lists = directive
        .clauses
        .iter()
        .filter(|clause| clauses.contains(&&*clause.name));
    let lists: String = lists
        .map(|clause| clause.text().to_ascii_lowercase() + ",")
        .collect();
    names(&lists).map(|(_, name)| name.to_owned()).collect()
}

impl Rewriter<'_> {
    /// The DO statements that a directive applies to, if they follow one another.
    pub fn collapsed_loops(&self, block: &Block) -> Option<Vec<usize>> {
        let analysis = self.analysis;
        let collapse = block
            .directive
            .clause("collapse")
            .map_or("1", |clause| clause.text());
        let depth = analysis
            .symbols
            .integer(self.scope, &collapse.to_ascii_lowercase())?;
        let is_loop = |index| matches!(analysis.outline.kinds.get(index), Some(Kind::Do { .. }));
        let statements = (block.construct?..).take(depth.try_into().ok()?);
        statements
            .map(|index| is_loop(index).then_some(index))
            .collect()
    }

    /// The variables of `simd` and `loop` keep their last values. A combined directive shares them
    /// for that, and its `parallel` half must be told to.
    pub fn share_loop_variables(&self, parallel: &mut Directive, block: &Block) {
        let keeps_values = matches!(
            block.directive.leaves.last(),
            Some(Construct::Simd | Construct::Loop)
        );
        let listed = listed_in(parallel, &["shared", "private", "firstprivate"]);
        for index in self
            .collapsed_loops(block)
            .filter(|_| keeps_values)
            .unwrap_or_default()
        {
            if let Some((variable, _)) = self
                .counter(index)
                .filter(|(name, _)| !listed.contains(*name))
            {
                parallel.add_clause("shared", Some(variable));
            }
        }
    }

    /// Whether a CYCLE is among these statements, so that an iteration may skip the end of its body.
    pub fn has_cycle(&self, mut statements: Range<usize>) -> bool {
        let analysis = self.analysis;
        statements.any(|index| match analysis.outline.kinds[index] {
            Kind::Action {
                action: Action::Other,
                at,
            } => analysis.unit.statements[index].text[at..].starts_with("cycle"),
            _ => false,
        })
    }

    /// Gives each iteration of a taskloop a region, if it calls or loops and has only one way out.
    pub fn probe_iterations(&mut self, taskloop: &Directive, block: &Block, place: &Place) {
        let (unit, outline) = (self.analysis.unit, self.analysis.outline);
        let innermost = self
            .collapsed_loops(block)
            .and_then(|mut loops| loops.pop());
        let Some((&start, &last)) = innermost.and_then(|start| outline.ends.get_key_value(&start))
        else {
            return;
        };
        let is_work = |index: usize| {
            matches!(
                outline.kinds[index],
                Kind::Do { .. }
                    | Kind::Action {
                        action: Action::Call,
                        ..
                    }
            )
        };
        let mut body = start + 1..last;
        let is_safe = unit.statements[last].label.is_none()
            && block.construct == Some(block.at + 1)
            && !taskloop.seals_block()
            && block.cancellations.is_empty()
            && !self.has_cycle(body.clone());
        if is_safe && body.any(is_work) {
            let record = taskloop.body_record(place);
            self.splicer.after(start, [self.probes.enter(&record)]);
            self.splicer.before(last, [self.probes.exit(&record)]);
        }
    }
}
