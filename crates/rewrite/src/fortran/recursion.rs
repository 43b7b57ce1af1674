//! Keeps probes from costing stack at each level of a recursion.

use std::collections::HashMap;

use super::analysis::Analysis;
use super::classify::{Action, Kind, leading_name};
use super::grammar::names;
use super::outline::ScopeKind;
use super::probes::Routine;
use super::rewriter::Rewriter;
use super::splice::Inserted;
use crate::cycles::on_cycles;
use crate::facts::Facts;

/// No way to a procedure's end is followed over more statements than this.
const LONGEST_WAY: usize = 2000;

/// The libraries whose routines do not call back.
fn is_library(name: &str) -> bool {
    ["mpi_", "omp_", "rsinst_"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
}

impl Analysis<'_> {
    /// Marks the procedures that call one another, and the RECURSIVE ones that may do so by way of
    /// other files. `scopes` has the scope of each.
    pub fn mark_recursion(&self, scopes: &[usize], facts: &mut [Facts]) {
        let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, procedure) in facts.iter().enumerate() {
            by_name.entry(&procedure.name).or_default().push(index);
        }
        let mut edges = Vec::new();
        for (index, &scope) in scopes.iter().enumerate() {
            let scope = &self.outline.scopes[scope];
            let heading = &self.unit.statements[scope.first].text;
            let is_function = heading[..scope.heading.name.start].ends_with("function");
            // Which of a function's subscripted names are functions too, only other files tell.
            if scope.heading.recursive && is_function {
                edges.push((index, index));
            }
            for call in facts[index]
                .calls
                .iter()
                .filter(|call| !is_library(&call.name))
            {
                match by_name.get(&*call.name) {
                    // A function's own name is also that of its result.
                    Some(callees) => {
                        let others = callees
                            .iter()
                            .filter(|&&callee| callee != index || !is_function);
                        edges.extend(others.map(|&callee| (index, callee)));
                    }
                    None => edges.extend(scope.heading.recursive.then_some((index, index))),
                }
            }
        }
        let marks = on_cycles(facts.len(), &edges);
        for (procedure, is_recursive) in facts.iter_mut().zip(marks) {
            procedure.is_recursive = is_recursive;
        }
    }

    /// Whether the procedure returns right after the statement that `later` follows.
    fn returns_next(&self, later: &[usize]) -> bool {
        // How many constructs have to end before a statement is executed again.
        let mut skipped = 0;
        for &index in later.iter().take(LONGEST_WAY) {
            let text = &self.unit.statements[index].text;
            let starts = |words: &[&str]| words.iter().any(|word| text.starts_with(word));
            match self.outline.kinds[index] {
                Kind::Anywhere => {}
                Kind::Action {
                    action: Action::Return,
                    at: 0,
                } if skipped == 0 => return text == "return",
                Kind::Action {
                    action: Action::Other,
                    at: 0,
                } => match skipped {
                    _ if starts(&["endif", "endselect"]) => skipped -= usize::from(skipped > 0),
                    0 if starts(&["else", "case"]) => skipped = 1,
                    0 if text != "continue" => return false,
                    _ if starts(&["else"]) => {}
                    _ => skipped += usize::from(text.ends_with(")then") || starts(&["select"])),
                },
                _ if skipped == 0 => return false,
                _ => {}
            }
            if skipped == 0 && self.outline.loops_ending.contains_key(&index) {
                return false;
            }
        }
        later.len() <= LONGEST_WAY
    }

    /// The statement's call for a second place, if a compiler could make it a jump. That takes
    /// arguments which outlive the procedure, or which are passed by value.
    fn jumping_call(&self, scope: usize, index: usize) -> Option<String> {
        let Kind::Action { action, at } = self.outline.kinds[index] else {
            return None;
        };
        let (text, procedure) = (
            &self.unit.statements[index].text,
            &self.outline.scopes[scope],
        );
        let heading = &self.unit.statements[procedure.first].text[procedure.heading.name.start..];
        let is_dummy = |name: &str| names(heading).any(|(_, dummy)| dummy == name);
        let (keyword, call) = match action {
            Action::Call => ("call ", &text[at + "call".len()..]),
            Action::Assignment => {
                let (result, value) = text[at..].split_once('=')?;
                let is_array = self
                    .symbols
                    .find(scope, leading_name(value))
                    .is_some_and(|symbol| symbol.bounds.is_some());
                let is_call = !leading_name(value).is_empty() && value.ends_with(')') && !is_array;
                (
                    "",
                    (procedure.heading.recursive && is_call && is_dummy(result))
                        .then_some(value)?,
                )
            }
            _ => return None,
        };
        let is_plain = call
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_%(),+-*=".contains(c));
        let has_alternate_return = call.contains(",*") || call.contains("(*");
        let may_jump =
            procedure.heading.recursive || names(call).skip(1).all(|(_, name)| is_dummy(name));
        let start = at + keyword.trim_end().len();
        (is_plain && !has_alternate_return && may_jump && !is_library(call))
            .then(|| keyword.to_owned() + &self.unit.spelling(index, start..text.len()))
    }
}

impl Rewriter<'_> {
    /// Writes each last call a second time with no probe after it, for when a recursion is deep.
    pub fn keep_tail_calls(&mut self, key: &str) {
        let analysis = self.analysis;
        let scope = &analysis.outline.scopes[self.scope];
        if scope.kind != ScopeKind::Procedure
            || scope
                .body
                .iter()
                .any(|&index| analysis.obeyed(index).is_some())
        {
            return;
        }
        for (number, &index) in scope.body.iter().enumerate() {
            let is_last = !analysis.outline.loops_ending.contains_key(&index)
                && analysis.returns_next(&scope.body[number + 1..]);
            if let Some(call) = is_last
                .then(|| analysis.jumping_call(self.scope, index))
                .flatten()
            {
                let test = format!("if ({} > 0) then", self.probes.leaves_early(key));
                // This closes no region. If both branches began with the same call, ifx would make
                // it once, before the branch, and so not as a jump.
                let fence = self.probes.call_text(Routine::Exit, "1_8");
                let lines = [test, fence, call, "return".into(), "end if".into()];
                self.splicer
                    .around(index, lines.map(Inserted::Code).into(), Vec::new());
            }
        }
    }
}
