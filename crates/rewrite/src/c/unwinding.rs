//! Closes the region of a C++ function that an exception leaves, where its probe has no cleanup.
//!
//! A cleanup for the whole body would keep its last calls from being jumps; see `tail_calls`. So
//! each statement that may throw gets one of its own. Declarations and conditions cannot, so every
//! handler also closes what its `try` block has left open.

use std::ops::Range;

use super::callees::Call;
use super::code::{Code, any_within};
use super::functions::Function;
use super::output::Output;

/// The statements of a function that get a cleanup of their own.
pub struct Cleanups {
    statements: Vec<Range<usize>>,
    /// Whether no exception can pass without a cleanup.
    pub is_complete: bool,
}

fn is_label(code: &Code, at: usize) -> bool {
    code.is_word(at) && code.text(at + 1) == ":" && matches!(code.before(at), ";" | "{" | "}" | ":")
}

/// Whether the statement at `start` is sure to declare nothing for those after it.
fn declares_nothing(code: &Code, start: usize) -> bool {
    let is_part = |&at: &usize| {
        code.text(at) == "::" || code.is_name(at) && (at == start || code.before(at) == "::")
    };
    let after_name = start + (start..).take_while(is_part).count();
    match code.text(after_name) {
        "for" | "while" | "do" | "if" | "switch" | "throw" | "delete" | "{" => after_name == start,
        "<" => code.text(after_name + 1) == "<",
        "*" => after_name == start,
        next => matches!(next, "(" | "[" | "=" | "." | "->" | "+" | "-" | "|"),
    }
}

/// The statements directly inside one, and the tokens of it that belong to none of them.
fn parts(code: &Code, statement: &Range<usize>) -> (Vec<Range<usize>>, Range<usize>) {
    let start = statement.start;
    let first = match code.text(start) {
        "{" => start + 1,
        "if" | "for" | "while" | "switch" if code.text(start + 1) == "(" => code.skip(start + 1),
        "case" => code
            .siblings(start)
            .find(|&at| code.text(at) == ":")
            .map_or(statement.end, |colon| colon + 1),
        _ if is_label(code, start) => start + 2,
        _ => statement.end,
    };
    let from = |at: usize| {
        code.statement(at + usize::from(code.text(at) == "else"))
            .filter(|part| part.end <= statement.end)
    };
    (
        std::iter::successors(from(first), |part| from(part.end)).collect(),
        start..first,
    )
}

impl Cleanups {
    /// `last_calls` are the statements that, like every `return`, have a cleanup already.
    pub fn of(
        code: &Code,
        function: &Function,
        calls: &[Call],
        last_calls: &[Range<usize>],
    ) -> Self {
        let places = |test: &dyn Fn(usize) -> bool| {
            Vec::from_iter(function.own.iter().copied().filter(|&at| test(at)))
        };
        let is_last_call = |at| {
            last_calls
                .binary_search_by_key(&at, |call| call.start)
                .is_ok()
        };
        let throwing = places(&|at| {
            matches!(code.text(at), "throw" | "new")
                || calls.binary_search_by_key(&at, |call| call.open).is_ok()
        });
        let jumps = places(&|at| {
            matches!(code.text(at), "return" | "goto")
                || is_last_call(at)
                || is_label(code, at) && code.text(at) != "default"
        });
        let loop_jumps =
            places(&|at| matches!(code.text(at), "break" | "continue" | "case" | "default"));
        let can_enclose = |statement: &Range<usize>| {
            let start = statement.start;
            let pragma = code
                .pragmas
                .partition_point(|pragma| pragma.range.start < code.tokens[start - 1].end);
            declares_nothing(code, start)
                && !any_within(&jumps, statement)
                && (matches!(code.text(start), "for" | "while" | "do")
                    || !any_within(&loop_jumps, statement))
                && code.attributes_before(start..start + 1).is_empty()
                && code
                    .pragmas
                    .get(pragma)
                    .is_none_or(|pragma| pragma.range.start > code.tokens[start].start)
        };
        let mut cover = Self {
            statements: Vec::new(),
            is_complete: true,
        };
        let mut pending = parts(code, &function.body).0;
        while let Some(statement) = pending.pop() {
            if !any_within(&throwing, &statement)
                || code.text(statement.start) == "return"
                || is_last_call(statement.start)
            {
            } else if can_enclose(&statement) {
                cover.statements.push(statement);
            } else {
                let (inner, head) = parts(code, &statement);
                cover.is_complete &= !any_within(&throwing, &head);
                pending.extend(inner);
            }
        }
        cover
    }

    pub fn probe(&self, code: &Code, token: &str, output: &mut Output) {
        for statement in &self.statements {
            let name = output.fresh("guard");
            let guard = Output::named_guard(&name, "leave", token);
            output.wrap(
                code.span(statement),
                format!("{{ {guard} "),
                format!(" {name} = 0; }}"),
            );
        }
    }
}

/// Makes handlers close what was left open since their `try`, unless it `is_left` alone.
pub fn probe_handlers(code: &Code, is_left: &dyn Fn(usize) -> bool, output: &mut Output) {
    let is_try = |&at: &usize| code.is_cxx && code.text(at) == "try" && code.text(at + 1) == "{";
    for start in (0..code.tokens.len())
        .filter(is_try)
        .filter(|&at| !is_left(at))
    {
        let statement = start..code.after_handlers(start + 1);
        let mark = output.fresh("mark");
        let opening = format!("{{ void *{mark} = link_with_rsinst_here(); ");
        output.wrap(code.span(&statement), opening, " }");
        let handlers = code
            .siblings(code.skip(start + 1))
            .take_while(|&at| at < statement.end);
        for block in handlers.filter(|&at| code.text(at) == "{") {
            output.declare_in(
                &(block..code.skip(block)),
                &format!("link_with_rsinst_land({mark});"),
            );
        }
    }
}
