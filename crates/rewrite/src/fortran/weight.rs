//! The facts by which `-functions=auto` judges a procedure: its loops, array operations and calls.

use std::collections::HashSet;

use tree_sitter::Node;

use super::analysis::Analysis;
use super::classify::{Action, Kind, leading_name, outer_items};
use super::grammar::{Parsed, children};
use super::intrinsics::Intrinsic;
use super::locks::lock_call;
use super::outline::ScopeKind;
use crate::facts::{Call, Facts};
use crate::selection::SMALL_TRIP_COUNT;

/// A procedure that calls this many others is a step of the algorithm. It takes fewer than in C,
/// where much that Fortran has operators and intrinsics for is a call.
const DRIVER_CALLEES: usize = 4;

/// How the statements start that move data or wait, for as long as a loop might.
const SLOW_STATEMENTS: &[&str] = &[
    "backspace",
    "close(",
    "eventwait",
    "flush",
    "forall(",
    "inquire(",
    "open(",
    "print",
    "read",
    "rewind",
    "sync",
    "wait(",
    "where(",
    "write(",
];

/// The loops around a statement.
#[derive(Clone, Copy, Default)]
struct Nest {
    /// How many of them go over data.
    depth: u32,
    /// The product of the others' trip counts, or 0 without any.
    trips: u64,
}

impl Analysis<'_> {
    /// `procedures` holds the names of the unit's procedures.
    pub fn facts(&self, scope: usize, start: usize, procedures: &HashSet<String>) -> Facts {
        let outline = self.outline;
        let procedure = &outline.scopes[scope];
        let mut facts = Facts {
            name: procedure.short_name(),
            always: procedure.kind == ScopeKind::Program || self.is_noinline(scope),
            is_local: procedure
                .host
                .is_some_and(|host| outline.scopes[host].is_executable()),
            ..Facts::default()
        };
        let mut nests: Vec<Nest> = Vec::new();
        let mut labels = HashSet::new();
        let mut assignments = Vec::new();
        for &index in procedure.body.iter().filter(|&&index| index >= start) {
            let (statement, kind) = (&self.unit.statements[index], &outline.kinds[index]);
            let nest = nests.last().copied().unwrap_or_default();
            labels.extend(statement.label);
            facts
                .calls
                .extend(self.calls(index, procedures, nest.depth));
            let is_openmp = self
                .obeyed(index)
                .is_some_and(|text| !text.contains("simd"))
                || self
                    .directive(index)
                    .is_some_and(|found| found.leaves.len() > 1)
                || lock_call(&statement.text, kind).is_some();
            let is_atomic = |text: &str| text.trim_start_matches("end").starts_with("atomic");
            facts.has_openmp |= is_openmp;
            facts.is_parallel |= is_openmp && !self.obeyed(index).is_some_and(is_atomic);
            let mut depth = nest.depth;
            match *kind {
                Kind::Do { control, .. } => {
                    nests.push(self.nested(nest, scope, &statement.text[control..]));
                }
                Kind::Action { action, at } => {
                    let text = &statement.text[at..];
                    // Straight code is quick however long it is, so only small loops add work.
                    facts.work = facts.work.saturating_add(nest.trips);
                    facts.statements += 1;
                    depth += u32::from(action == Action::Other && is_slow(text, &labels));
                    assignments.extend((action == Action::Assignment).then_some(text));
                }
                _ => {}
            }
            facts.loop_depth = facts.loop_depth.max(depth);
            let ended = outline.loops_ending.get(&index).map_or(0, Vec::len);
            nests.truncate(nests.len().saturating_sub(ended));
        }
        let callees: HashSet<&str> = facts.calls.iter().map(|call| &*call.name).collect();
        facts.always |= callees.len() >= DRIVER_CALLEES;
        if facts.loop_depth == 0 && !facts.always && !facts.is_parallel {
            let is_array_operation = |text: &&str| self.is_array_operation(scope, text);
            facts.loop_depth = u32::from(assignments.iter().any(is_array_operation));
        }
        facts
    }

    fn is_noinline(&self, scope: usize) -> bool {
        self.outline.scopes[scope].body.iter().any(|&index| {
            let statement = &self.unit.statements[index];
            let attributes = statement.text.strip_prefix("attributes");
            statement.sentinel.is_some() && attributes.is_some_and(|text| text.contains("noinline"))
        })
    }

    fn calls(&self, index: usize, procedures: &HashSet<String>, loop_depth: u32) -> Vec<Call> {
        let called = match self.outline.kinds[index] {
            Kind::Action {
                action: Action::Call,
                at,
            } => leading_name(&self.unit.statements[index].text[at + "call".len()..]),
            _ => "",
        };
        let is_call =
            |name: &&str| *name == called || *name == "mpi_wtime" || procedures.contains(*name);
        let names = self.mentions(index).into_iter().filter(is_call);
        names
            .map(|name| Call {
                name: name.into(),
                loop_depth,
            })
            .collect()
    }

    fn nested(&self, nest: Nest, scope: usize, control: &str) -> Nest {
        match self.trip_count(scope, control) {
            Some(trips) if trips <= SMALL_TRIP_COUNT => Nest {
                trips: nest.trips.max(1).saturating_mul(trips),
                ..nest
            },
            _ => Nest {
                depth: nest.depth + 1,
                ..nest
            },
        }
    }

    /// The trip count of `i=1,5`.
    fn trip_count(&self, scope: usize, control: &str) -> Option<u64> {
        let bounds = control[leading_name(control).len()..].strip_prefix('=')?;
        let mut values = outer_items(bounds).map(|bound| self.symbols.integer(scope, bound));
        let (first, last) = (values.next()??, values.next()??);
        let step = values.next().unwrap_or(Some(1))?;
        first
            .abs_diff(last)
            .checked_div(step.unsigned_abs())?
            .checked_add(1)
    }

    /// Whether an assignment may work on more than a few elements.
    fn is_array_operation(&self, scope: usize, text: &str) -> bool {
        let parsed = self.symbols.grammar.borrow_mut().parse("", text);
        let Some((parsed, statement)) = parsed.as_ref().and_then(|p| Some((p, p.statement()?)))
        else {
            return true;
        };
        let Some(target) = statement.child_by_field_name("left") else {
            return false;
        };
        let copies_a_value = statement
            .child_by_field_name("right")
            .is_some_and(|value| value.named_child_count() == 0);
        let is_array = match target.kind() {
            "derived_type_member_expression" => !copies_a_value,
            _ => self.is_large_array(scope, parsed, target),
        };
        let mut pending = vec![statement];
        while let Some(node) = pending.pop() {
            let parts = children(node);
            if let ("call_expression", [function, arguments]) = (node.kind(), parts.as_slice())
                && Intrinsic::named(parsed.text(*function)).is_some_and(Intrinsic::sweeps)
                && self.symbols.find(scope, parsed.text(*function)).is_none()
                && !children(*arguments)
                    .iter()
                    .all(|&one| self.is_small(scope, parsed.text(one)))
            {
                return true;
            }
            pending.extend(parts);
        }
        is_array
    }

    /// Whether a variable is a whole array or a section, and not known to be small.
    fn is_large_array(&self, scope: usize, parsed: &Parsed, variable: Node) -> bool {
        let text = parsed.text(variable);
        let symbol = self.symbols.find(scope, leading_name(text));
        let may_be_array = match symbol {
            Some(symbol) => symbol.bounds.is_some(),
            None => self.symbols.has_unseen_names(scope) && !self.is_result(scope, text),
        };
        let is_section = |list: Node| {
            children(list)
                .iter()
                .any(|n| n.kind() == "extent_specifier")
        };
        let has_elements = match children(variable).last() {
            Some(&subscripts) => is_section(subscripts) && (may_be_array || text.contains('%')),
            None => may_be_array,
        };
        has_elements && !self.is_small(scope, leading_name(text))
    }

    /// Whether a name is that of an array with a small, constant size.
    fn is_small(&self, scope: usize, name: &str) -> bool {
        let bounds = self
            .symbols
            .find(scope, name)
            .and_then(|symbol| symbol.bounds.as_deref());
        let size = bounds.and_then(|bounds| {
            outer_items(bounds).try_fold(1_u64, |size, extent| {
                let (lower, upper) = extent.split_once(':').unwrap_or(("1", extent));
                let [lower, upper] = [lower, upper].map(|text| self.symbols.integer(scope, text));
                size.checked_mul(upper?.abs_diff(lower?).checked_add(1)?)
            })
        });
        size.is_some_and(|size| size <= SMALL_TRIP_COUNT)
    }
}

/// A jump back to one of the `labels` seen so far makes a loop.
fn is_slow(action: &str, labels: &HashSet<u32>) -> bool {
    let targets = action.strip_prefix("goto").unwrap_or(action);
    let jumps_back = targets
        .split(',')
        .any(|label| label.parse().is_ok_and(|l| labels.contains(&l)));
    jumps_back
        || SLOW_STATEMENTS
            .iter()
            .any(|start| action.starts_with(start))
}
