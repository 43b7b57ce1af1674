//! The probes around calls of OpenMP's lock routines.

use super::blocks::Block;
use super::classify::{Action, Kind, after_group, leading_name};
use super::grammar::names;
use super::rewriter::Rewriter;
use super::splice::Inserted;
use crate::openmp::{LockEffect, is_lock_routine, lock_effect};

/// The most statements of a loop that spins on a lock, which keeps the search in it short.
const LONGEST_SPIN_LOOP: usize = 100;

/// The lock routine that an executable statement calls, and whether it does nothing else.
pub fn lock_call<'a>(text: &'a str, kind: &Kind) -> Option<(&'a str, bool)> {
    if !matches!(kind, Kind::Action { .. } | Kind::Do { .. }) || !text.contains("omp_") {
        return None;
    }
    let call = match *kind {
        Kind::Action {
            action: Action::Call,
            at,
        } => text[at..].strip_prefix("call"),
        Kind::Action {
            action: Action::Assignment,
            at,
        } => text[at..].split_once('=').map(|(_, value)| value),
        _ => None,
    };
    let whole = call.and_then(|call| {
        let name = leading_name(call);
        (is_lock_routine(name) && after_group(&call[name.len()..]) == Some("")).then_some(name)
    });
    let anywhere = || {
        names(text)
            .map(|(_, name)| name)
            .find(|name| is_lock_routine(name))
    };
    whole
        .map(|name| (name, true))
        .or_else(|| Some((anywhere()?, false)))
}

/// The lock in a statement that calls the routine, if naming it once more can have no effect: its
/// subscripts call no function.
fn plain_argument<'a>(text: &'a str, routine: &str) -> Option<&'a str> {
    let call = text.split_once(&format!("call{routine}("))?.1;
    let argument = call.strip_suffix(')')?;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_%(),+-".contains(c);
    let is_flat = argument
        .split(')')
        .all(|part| part.matches('(').count() <= 1);
    (is_flat && argument.chars().all(is_plain)).then_some(argument)
}

impl Rewriter<'_> {
    /// Whether the lock may be the result of a function that returns a pointer. That looks like an
    /// array's element, so the array must be one that this file declares.
    fn may_be_call(&self, lock: &str) -> bool {
        let Some((path, _)) = lock.strip_suffix(')').and_then(|l| l.rsplit_once('(')) else {
            return false;
        };
        let array = path.rsplit('%').next().unwrap_or(path);
        let declares = |text: &str| {
            let has_shape = |at: usize| text[at..].starts_with('(') || text.contains("dimension(");
            text.starts_with("integer")
                && names(text).any(|(at, name)| name == array && has_shape(at + name.len()))
        };
        let statements = &self.analysis.unit.statements;
        !statements.iter().any(|statement| declares(&statement.text))
    }

    /// The calls before and after a lock routine that tell a trace which lock changes hands.
    fn ownership(&mut self, text: &str, routine: &str) -> [Option<Inserted>; 2] {
        let kind = if routine.contains("nest") {
            "_nest"
        } else {
            ""
        };
        let effect = lock_effect(routine);
        let lock = effect.as_ref().and_then(|_| plain_argument(text, routine));
        let lock = lock.filter(|lock| !self.may_be_call(lock));
        let mut tell = |what| Some(self.probes.call_external(&format!("{what}{kind}"), lock?));
        match effect {
            Some(LockEffect::Acquires) => [None, tell("fgot")],
            Some(LockEffect::Releases) => [tell("fgiving"), None],
            _ => [None, None],
        }
    }

    pub fn probe_locks(&mut self, blocks: &[Block]) {
        let analysis = self.analysis;
        let seals = |block: &&Block| block.directive.seals_block() && !block.sealed;
        let sealed: Vec<&Block> = blocks.iter().filter(seals).collect();
        for &index in &analysis.outline.scopes[self.scope].body {
            let text = &analysis.unit.statements[index].text;
            let Some((routine, alone)) = lock_call(text, &analysis.outline.kinds[index]) else {
                continue;
            };
            let record = analysis.place(index, index).lock_call(routine);
            let next_to_end = sealed.get(sealed.partition_point(|block| block.last < index));
            if analysis.options.disabled.covers_locks() {
                self.probes.omit(record, "disabled");
            } else if next_to_end.is_some_and(|block| block.at < index) {
                self.probes
                    .omit(record, "inside a construct that admits no call");
            } else if alone {
                let (enter, exit) = (self.probes.enter(&record), self.probes.exit(&record));
                let [before, after] = self.ownership(text, routine);
                let opening = [enter].into_iter().chain(before).collect();
                let closing = after.into_iter().chain([exit]).collect();
                self.splicer.around(index, opening, closing);
            } else if let Some(places) = self.before_each_test(index) {
                // No probe fits around a condition. The test never waits, so counting it will do.
                let visit = [self.probes.enter(&record), self.probes.exit(&record)];
                self.splicer.move_label(index, index);
                for place in places {
                    self.splicer.before(place, visit.clone());
                }
            } else {
                self.probes.omit(record, "called inside an expression");
            }
        }
    }

    /// For an IF or DO WHILE that is sure to test a lock: the statements that lead to each test.
    fn before_each_test(&self, index: usize) -> Option<Vec<usize>> {
        let (statements, outline) = (&self.analysis.unit.statements, self.analysis.outline);
        let text = &statements[index].text;
        let (condition, places) = match outline.kinds[index] {
            Kind::Action { at, .. } => (&text[..at], vec![index]),
            Kind::Do {
                control,
                label: None,
            } if text[control..].starts_with("while(") => {
                let last = *outline.ends.get(&index)?;
                let is_short = last - index <= LONGEST_SPIN_LOOP;
                let plain =
                    is_short && statements[last].label.is_none() && !self.has_cycle(index..last);
                plain.then_some((text.as_str(), vec![index, last]))?
            }
            _ => return None,
        };
        let is_certain = !condition.contains(".and.") && !condition.contains(".or.");
        (is_certain && condition.contains("omp_test_")).then_some(places)
    }
}
