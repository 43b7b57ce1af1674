//! Where a procedure's declarations end and its execution begins.

use super::Analysis;
use super::classify::{Action, Kind, statement_function_name};
use super::lines::Sentinel;

/// How the directives start that belong among declarations. Others steer the next statement.
const DECLARING_DIRECTIVES: &[&str] = &[
    "alias",
    "allocate",
    "assumes",
    "attributes",
    "builtin",
    "declare",
    "error",
    "groupprivate",
    "ignore_tkr",
    "nothing",
    "requires",
    "routine",
    "threadprivate",
];

/// Two statements of a procedure, either of which may be its CONTAINS or END.
#[derive(Clone, Copy, Debug)]
pub struct Prologue {
    /// New declarations go before this one.
    pub declarations: usize,
    /// The entry probe goes before this one.
    pub execution: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Specification,
    Either,
    /// A statement function, or an assignment that cannot be told from one.
    Function,
    /// A directive that must stay next to the statement after it.
    Hint,
    Execution,
}

impl Analysis<'_> {
    pub fn prologue(&self, scope: usize) -> Prologue {
        let procedure = &self.outline.scopes[scope];
        let (mut first_function, mut first_hint) = (None, None);
        let mut execution = procedure.exit();
        for &index in &procedure.body {
            match self.part(scope, index) {
                Part::Specification => (first_function, first_hint) = (None, None),
                Part::Either => first_hint = None,
                Part::Function => {
                    first_function.get_or_insert(first_hint.unwrap_or(index));
                    first_hint = None;
                }
                Part::Hint => first_hint = first_hint.or(Some(index)),
                Part::Execution => {
                    execution = first_hint.unwrap_or(index);
                    break;
                }
            }
        }
        Prologue {
            declarations: first_function.unwrap_or(execution),
            execution,
        }
    }

    fn part(&self, scope: usize, index: usize) -> Part {
        match self.outline.kinds[index] {
            Kind::Specification | Kind::Include | Kind::Interface | Kind::EndType => {
                Part::Specification
            }
            Kind::Anywhere | Kind::Entry => Part::Either,
            Kind::Directive => self.part_of_directive(index),
            Kind::Action {
                action: Action::Assignment,
                at: 0,
            } if self.may_be_statement_function(scope, index) => Part::Function,
            _ => Part::Execution,
        }
    }

    fn part_of_directive(&self, index: usize) -> Part {
        let statement = &self.unit.statements[index];
        let starts = |word: &&str| statement.text.starts_with(word);
        // Before an ALLOCATE statement, the directive of that name is executed.
        let mut rest = self.unit.statements[index..].iter().take(64);
        let allocates = starts(&"allocate")
            && (rest.find(|next| next.sentinel.is_none()))
                .is_some_and(|next| next.text.starts_with("allocate("));
        let obeyed = match statement.sentinel {
            Some(Sentinel::OpenMp) => self.options.openmp,
            Some(Sentinel::OpenAcc) => self.options.openacc,
            _ => false,
        };
        if !allocates && DECLARING_DIRECTIVES.iter().any(starts) {
            Part::Specification
        } else if obeyed {
            Part::Execution
        } else {
            Part::Hint
        }
    }

    /// In doubt it may: a probe that comes one assignment late still compiles and counts.
    fn may_be_statement_function(&self, scope: usize, index: usize) -> bool {
        let statement = &self.unit.statements[index];
        let Some(name) = statement_function_name(&statement.text) else {
            return false;
        };
        let symbols = &self.symbols;
        if let Some(symbol) = symbols.local(scope, name) {
            let is_plain_scalar = symbol.bounds.is_none();
            return is_plain_scalar
                && (statement.label.is_none() || !symbols.has_unseen_names(scope));
        }
        let is_array = symbols
            .find(scope, name)
            .is_some_and(|found| found.bounds.is_some());
        let may_be_branched_to = statement.label.is_some() && symbols.has_unseen_names(scope);
        !(is_array || symbols.declares_all(scope) || may_be_branched_to)
    }
}
