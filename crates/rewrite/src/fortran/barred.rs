//! The procedures in which no probe may stand.

use std::collections::{HashMap, HashSet};

use super::analysis::Analysis;
use super::blocks::{Block, Unmatched};
use super::classify::is_name_byte;
use super::grammar::names;
use super::outline::ScopeKind;

const PURE: &str = "pure";
const OFFLOADED: &str = "may be offloaded";
const SIMD: &str = "declare simd";

impl Analysis<'_> {
    /// Whether the unit calls or renames `compiler_options`, whose result would also name the flags
    /// that a rewritten text needs.
    pub fn reads_its_flags(&self) -> bool {
        const NAME: &str = "compiler_options";
        self.unit.statements.iter().any(|statement| {
            statement.text.match_indices(NAME).any(|(at, _)| {
                let (before, after) = (&statement.text[..at], &statement.text[at + NAME.len()..]);
                let is_call =
                    after.starts_with("()") && !before.bytes().last().is_some_and(is_name_byte);
                is_call || before.ends_with("=>") && before.contains("iso_fortran_env")
            })
        })
    }

    /// For each scope, the reason why it must stay as it is.
    pub fn barred(&self, blocks: &[Result<Vec<Block>, Unmatched>]) -> Vec<Option<&'static str>> {
        let scopes = &self.outline.scopes;
        let mut reasons: Vec<_> = (0..scopes.len())
            .map(|scope| self.own_reason(scope))
            .collect();
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        let mut interfaces = HashMap::new();
        for (index, scope) in scopes.iter().enumerate() {
            by_name.entry(scope.short_name()).or_default().push(index);
            if scope.kind == ScopeKind::InterfaceBody {
                interfaces.insert(scope.short_name(), reasons[index]);
            } else if scope.kind == ScopeKind::SeparateProcedure {
                let declared = interfaces.get(&scope.short_name()).copied().flatten();
                reasons[index] = reasons[index].or(declared);
            }
        }
        // What device code calls becomes device code too.
        let mut pending = self.offloaded_names(blocks, &reasons);
        while let Some(name) = pending.pop() {
            for scope in by_name.remove(name).unwrap_or_default() {
                reasons[scope].get_or_insert(OFFLOADED);
                pending.extend(
                    scopes[scope]
                        .body
                        .iter()
                        .flat_map(|&index| self.mentions(index)),
                );
            }
        }
        reasons
    }

    fn own_reason(&self, scope: usize) -> Option<&'static str> {
        let scope = &self.outline.scopes[scope];
        if scope.heading.pure {
            return Some(PURE);
        }
        let directives = scope.body.iter().filter_map(|&index| self.obeyed(index));
        let mut reasons = directives.filter_map(|text| match device_list(text) {
            Some(list) => (!list.starts_with('(') && !has_list(list)).then_some(OFFLOADED),
            None => text.starts_with("declaresimd").then_some(SIMD),
        });
        scope
            .heading
            .device
            .then_some(OFFLOADED)
            .or_else(|| reasons.next())
    }

    /// The names that directives declare for a device, and those in device code.
    fn offloaded_names(
        &self,
        blocks: &[Result<Vec<Block>, Unmatched>],
        reasons: &[Option<&str>],
    ) -> Vec<&str> {
        let mut statements = HashSet::new();
        for block in blocks.iter().flatten().flatten() {
            if block.directive.offloads() {
                statements.extend(block.at + 1..=block.last);
            }
        }
        for (scope, reason) in self.outline.scopes.iter().zip(reasons) {
            if *reason == Some(OFFLOADED) && scope.is_executable() {
                statements.extend(&scope.body);
            }
        }
        let lists = (0..self.unit.statements.len()).filter_map(|at| device_list(self.obeyed(at)?));
        let declared = lists.flat_map(|list| names(list).filter(|&(at, _)| at > 0));
        let mentioned = statements
            .into_iter()
            .flat_map(|index| self.mentions(index));
        mentioned.chain(declared.map(|(_, name)| name)).collect()
    }
}

/// What follows the name of a directive that compiles procedures for a device.
fn device_list(directive: &str) -> Option<&str> {
    ["declaretarget", "routine"]
        .iter()
        .find_map(|name| directive.strip_prefix(name))
}

/// Whether `declare target` names what it declares, rather than meaning its own procedure.
fn has_list(clauses: &str) -> bool {
    ["to(", "enter(", "link("]
        .iter()
        .any(|clause| clauses.contains(clause))
}
