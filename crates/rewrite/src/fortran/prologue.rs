//! Where a procedure's declarations end and its execution begins.

use super::analysis::Analysis;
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
    /// Whether a statement between the two may be executable after all.
    pub doubtful: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Specification,
    Either,
    Function,
    /// A statement function, or an assignment to an array of another file. It is passed over, for a
    /// probe that comes one assignment late still compiles and counts.
    Doubtful,
    /// A directive that must stay next to the statement after it.
    Hint,
    Execution,
}

impl Analysis<'_> {
    pub fn prologue(&self, scope: usize) -> Prologue {
        let procedure = &self.outline.scopes[scope];
        let (mut first_function, mut first_hint) = (None, None);
        let (mut execution, mut doubtful) = (procedure.exit(), false);
        for &index in &procedure.body {
            match self.part(scope, index) {
                Part::Specification => (first_function, first_hint, doubtful) = (None, None, false),
                Part::Either => first_hint = None,
                part @ (Part::Function | Part::Doubtful) => {
                    doubtful |= part == Part::Doubtful;
                    first_function.get_or_insert(first_hint.unwrap_or(index));
                    first_hint = None;
                }
                Part::Hint => first_hint = first_hint.or(Some(index)),
                Part::Execution => {
                    execution = index;
                    break;
                }
            }
        }
        let execution = first_hint.unwrap_or(execution);
        Prologue {
            declarations: first_function.unwrap_or(execution),
            execution,
            doubtful,
        }
    }

    fn part(&self, scope: usize, index: usize) -> Part {
        match self.outline.kinds[index] {
            Kind::Specification | Kind::Include | Kind::Interface | Kind::Type | Kind::EndType => {
                Part::Specification
            }
            Kind::Anywhere | Kind::Entry => Part::Either,
            Kind::Directive => self.part_of_directive(index),
            Kind::Action {
                action: Action::Assignment,
                at: 0,
            } => self.part_of_assignment(scope, index),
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
        let is_executed = allocates || statement.text.contains("at(execution)");
        if !is_executed && DECLARING_DIRECTIVES.iter().any(starts) {
            Part::Specification
        } else if obeyed {
            Part::Execution
        } else {
            Part::Hint
        }
    }

    fn part_of_assignment(&self, scope: usize, index: usize) -> Part {
        let statement = &self.unit.statements[index];
        let Some(name) = statement_function_name(&statement.text) else {
            return Part::Execution;
        };
        let symbols = &self.symbols;
        let is_local = symbols.local(scope, name).is_some();
        let is_array = symbols
            .find(scope, name)
            .is_some_and(|found| found.bounds.is_some());
        if is_array || (!is_local && symbols.declares_all(scope)) {
            Part::Execution
        } else if !symbols.has_unseen_names(scope) || (is_local && symbols.is_complete(scope)) {
            Part::Function
        } else if statement.label.is_some() {
            Part::Execution
        } else {
            Part::Doubtful
        }
    }
}
