//! Keeps the meaning of a loop's bounds, and of a condition, when `parallel do` is split.
//!
//! gfortran works out the bounds and the chunk size of the combined directive once, before the
//! threads start. After the split each thread would do so. Where that could give another value or
//! call a function again, the value is put in a variable beforehand.

use std::collections::HashSet;

use super::blocks::Block;
use super::classify::{Action, Kind, leading_name, outer_items};
use super::grammar::names;
use super::loop_constructs::listed_in;
use super::rewriter::Rewriter;
use crate::openmp::{Construct, Directive};

/// The intrinsic functions that are usual in bounds.
const INTRINSICS: &[&str] = &[
    "abs", "ceiling", "floor", "int", "lbound", "len", "len_trim", "max", "min", "mod", "modulo",
    "nint", "size", "ubound",
];

/// A variable that a parallel region takes along, and the statements that give it its value.
pub struct Hoisted {
    pub variable: String,
    pub statements: Vec<String>,
}

/// Puts a variable in place of a condition that both halves of the directive would evaluate.
pub fn hoist_condition(directive: &mut Directive, depth: usize) -> Option<Hoisted> {
    let index = (directive.clauses.iter()).position(|clause| {
        clause.name == "if" && directive.repeated_expression(clause).is_some()
    })?;
    let clause = &mut directive.clauses[index];
    let variable = format!("rsinst_condition{depth}");
    let statements = vec![
        format!("{variable} = 0"),
        format!("if ({}) {variable} = 1", clause.text()),
    ];
    clause.argument = Some(format!("{variable} /= 0"));
    Some(Hoisted {
        variable,
        statements,
    })
}

/// What makes an expression unsafe to leave in the region.
struct Hazards {
    /// Variables that the threads have copies of, or that the loop assigns to.
    variables: HashSet<String>,
    all_variables: bool,
    functions: bool,
    /// The variables of collapsed loops, on which the bounds of an inner one may depend.
    counters: HashSet<String>,
}

impl Rewriter<'_> {
    /// Changes the DO statements and `inner`, the loop half of the block's directive.
    /// `None` means that they cannot be changed, and the directive must stay whole.
    pub fn hoist_bounds(
        &mut self,
        inner: &mut Directive,
        block: &Block,
        depth: usize,
    ) -> Option<Vec<Hoisted>> {
        let mut hoisted = Vec::new();
        if !matches!(inner.construct(), Construct::For | Construct::Loop) {
            return Some(hoisted);
        }
        let statements = &self.analysis.unit.statements;
        let loops = self
            .collapsed_loops(block)
            .unwrap_or(vec![block.construct?]);
        let hazards = self.hazards(block, &loops);
        let mut hoist = |text: &str| {
            if !self.is_hazard(text, &hazards) {
                return text.to_owned();
            }
            let variable = format!("rsinst_bound{depth}_{}", hoisted.len());
            hoisted.push(Hoisted {
                variable: variable.clone(),
                statements: vec![format!("{variable} = {text}")],
            });
            variable
        };
        let mut tails = Vec::new();
        for (index, at) in loops
            .iter()
            .filter_map(|&index| Some((index, self.counter(index)?.1)))
        {
            let bounds = &statements[index].text[at..];
            let changed = outer_items(bounds)
                .map(&mut hoist)
                .collect::<Vec<_>>()
                .join(",");
            if changed != bounds {
                let shares_line = statements.get(index + 1).is_some_and(|next| next.joined);
                if shares_line || bounds.contains('\'') {
                    return None;
                }
                tails.push((index, at, changed));
            }
        }
        for clause in inner
            .clauses
            .iter_mut()
            .filter(|clause| clause.name == "schedule")
        {
            let text = clause.text().to_ascii_lowercase().replace(' ', "");
            let kind_starts = clause.at_colon().and(text.find(':')).unwrap_or(0);
            if let Some(comma) = text[kind_starts..]
                .find(',')
                .filter(|_| !text.contains(['\'', '"']))
            {
                let (kind, chunk) = text.split_at(kind_starts + comma + 1);
                clause.argument = Some(format!("{kind}{}", hoist(chunk)));
            }
        }
        for (index, at, text) in tails {
            self.splicer.replace_tail(index, at, text);
        }
        Some(hoisted)
    }

    /// The variable of a counting DO statement, and where its bounds start.
    pub fn counter(&self, index: usize) -> Option<(&str, usize)> {
        let Kind::Do { control, .. } = self.analysis.outline.kinds[index] else {
            return None;
        };
        let text = &self.analysis.unit.statements[index].text[control..];
        let name = leading_name(text);
        text[name.len()..]
            .starts_with('=')
            .then_some((name, control + name.len() + 1))
    }

    fn hazards(&self, block: &Block, loops: &[usize]) -> Hazards {
        let (unit, outline) = (self.analysis.unit, self.analysis.outline);
        let directive = &block.directive;
        let assigned = (block.at..=block.last).filter_map(|index| match outline.kinds[index] {
            Kind::Action {
                action: Action::Assignment,
                at,
            } => {
                let target = unit.statements[index].text[at..].split('=').next()?;
                // A subscripted target is nearly always another element than the bounds read.
                (!target.contains('(')).then(|| leading_name(target).to_owned())
            }
            _ => None,
        });
        let mut variables = listed_in(directive, &["reduction"]);
        variables.extend(assigned);
        let says = |clause, word| {
            directive.clause(clause).is_some_and(|clause| {
                names(&clause.text().to_ascii_lowercase()).any(|(_, name)| name == word)
            })
        };
        Hazards {
            variables,
            all_variables: says("default", "private"),
            // For these two, gfortran too leaves the bounds to the threads.
            functions: !says("schedule", "static") && !directive.has_clause("ordered"),
            counters: loops
                .iter()
                .filter_map(|&index| Some(self.counter(index)?.0.into()))
                .collect(),
        }
    }

    fn is_hazard(&self, expression: &str, hazards: &Hazards) -> bool {
        let mut found = false;
        for (at, name) in names(expression).filter(|&(at, _)| !expression[..at].ends_with('%')) {
            if hazards.counters.contains(name) {
                return false;
            }
            let symbol = self.analysis.symbols.find(self.scope, name);
            let is_constant = symbol.is_some_and(|symbol| symbol.value.is_some());
            let may_be_function = expression[at + name.len()..].starts_with('(')
                && symbol.is_none_or(|symbol| symbol.bounds.is_none())
                && !INTRINSICS.contains(&name);
            found |= (hazards.all_variables && !is_constant)
                || (hazards.functions && may_be_function)
                || hazards.variables.contains(name);
        }
        found
    }
}
