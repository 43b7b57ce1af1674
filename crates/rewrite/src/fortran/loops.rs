//! What the probes of an OpenMP loop construct need to know of its DO loops.

use std::collections::HashSet;

use super::Rewriter;
use super::blocks::Block;
use super::classify::{Action, Kind, leading_name};
use super::grammar::names;
use crate::openmp::{Construct, Directive, Place};

/// The names in some of a directive's clauses, in lower case.
fn listed_in(directive: &Directive, clauses: &[&str]) -> HashSet<String> {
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
    fn collapsed_loops(&self, block: &Block) -> Option<Vec<usize>> {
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
            if let Kind::Do { control, .. } = self.analysis.outline.kinds[index] {
                let control = &self.analysis.unit.statements[index].text[control..];
                let variable = leading_name(control);
                if control[variable.len()..].starts_with('=') && !listed.contains(variable) {
                    parallel.add_clause("shared", Some(variable));
                }
            }
        }
    }

    /// gfortran reads the bounds and the chunk size of a combined loop before the threads start.
    /// After a split it would read the threads' undefined copies.
    pub fn has_private_bounds(&self, directive: &Directive, block: &Block) -> bool {
        let text = |name| {
            directive
                .clause(name)
                .map(|c| c.text().to_ascii_lowercase())
        };
        let Some(start) = block
            .construct
            .filter(|_| text("default").as_deref() == Some("private"))
        else {
            return false;
        };
        let listed = listed_in(directive, &["shared", "firstprivate"]);
        let after = |text: &str, mark| text.split_once(mark).map(|parts| parts.1.to_owned());
        let bounds = after(&self.analysis.unit.statements[start].text, '=');
        let chunk = text("schedule").and_then(|schedule| after(&schedule, ','));
        [bounds, chunk].iter().flatten().any(|text| {
            names(text).any(|(at, name)| {
                let is_member = text[..at].ends_with('%');
                let symbol = self.analysis.symbols.find(self.scope, name);
                let is_function = symbol.is_none() && text[at + name.len()..].starts_with('(');
                let is_constant = symbol.is_some_and(|symbol| symbol.value.is_some());
                !(is_member || is_function || is_constant || listed.contains(name))
            })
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
        let cycles = |index: usize| match outline.kinds[index] {
            Kind::Action {
                action: Action::Other,
                at,
            } => unit.statements[index].text[at..].starts_with("cycle"),
            _ => false,
        };
        let mut body = start + 1..last;
        let is_safe = unit.statements[last].label.is_none()
            && block.construct == Some(block.at + 1)
            && !taskloop.seals_block()
            && block.cancellations.is_empty()
            && !body.clone().any(cycles);
        if is_safe && body.any(is_work) {
            let record = taskloop.body_record(place);
            self.splicer.after(start, [self.probes.enter(&record)]);
            self.splicer.before(last, [self.probes.exit(&record)]);
        }
    }
}
