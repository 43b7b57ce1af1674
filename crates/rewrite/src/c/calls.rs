//! Probes around single calls: the OpenMP lock routines, and the functions that return twice.

use std::collections::HashMap;
use std::ops::Range;

use super::constructs::work_of;
use super::output::Output;
use super::unit::Unit;
use crate::Effort;
use crate::openmp::{Construct, LockEffect, is_lock_routine, lock_effect};

/// When one of these returns, the regions that were entered since are gone, or are another fiber's.
const RETURNS_TWICE: &[&str] = &[
    "setjmp",
    "_setjmp",
    "sigsetjmp",
    "__sigsetjmp",
    "__builtin_setjmp",
    "vfork",
    "getcontext",
    "swapcontext",
];

/// The tokens of the call of the name at `at`.
fn call(unit: &Unit, at: usize) -> Option<Range<usize>> {
    Some(unit.code.call_start(at)?..unit.code.skip(at + 1))
}

/// The text around the call at `at` that tells a trace which lock changes hands. The argument is
/// kept in a variable on its way, and so is still evaluated once.
fn ownership(unit: &Unit, at: usize, output: &mut Output) -> Option<(String, String)> {
    let code = unit.code;
    let effect = lock_effect(code.text(at))?;
    let argument = at + 2..code.skip(at + 1) - 1;
    let tokens = Vec::from_iter(argument.clone().map(|token| code.text(token)));
    if tokens.is_empty() || tokens.iter().any(|text| matches!(*text, "{" | ",")) {
        return None;
    }
    let lock = output.fresh("lock");
    let spaced = argument.clone().map(|token| {
        let [before, own] = [token - 1, token].map(|token| code.span(&(token..token + 1)));
        let gap = if before.end < own.start { " " } else { "" };
        format!("{gap}{}", code.text(token))
    });
    let declaration = format!("__typeof__(&*({})) {lock}; ", String::from_iter(spaced));
    let acquired = format!("link_with_rsinst_acquired({lock}); ");
    let closing = match effect {
        LockEffect::Releases => format!("), link_with_rsinst_releasing({lock}), {lock})"),
        _ => "))".into(),
    };
    output.wrap(code.span(&argument), format!("({lock} = ("), closing);
    Some(match effect {
        LockEffect::Acquires => (declaration, acquired),
        LockEffect::Releases => (declaration, String::new()),
        LockEffect::MayAcquire => {
            let got = output.fresh("result");
            (
                format!("{declaration}int {got} = "),
                format!("if ({got}) {acquired}{got}; "),
            )
        }
    })
}

pub fn probe_locks(unit: &Unit, is_closed: &dyn Fn(usize) -> bool, output: &mut Output) {
    let code = unit.code;
    for at in (0..code.tokens.len()).filter(|&at| is_lock_routine(code.text(at)) && !is_closed(at))
    {
        let Some(call) = call(unit, at) else { continue };
        let position = code.tokens[at].position;
        let record = output.place(position, position).lock_call(code.text(at));
        if unit.options.disabled.covers_locks() {
            output.omit(record, "disabled");
        } else if unit.options.effort == Effort::FunctionsOnly {
            output.omit(record, "did not compile with probes");
        } else {
            let opening = output.open_region(record);
            let (before, after) = ownership(unit, at, output).unwrap_or_default();
            output.wrap(
                code.span(&call),
                format!("(__extension__({opening}{before}"),
                format!("; {after}}}))"),
            );
        }
    }
}

/// The tokens whose start takes the mark for a landing.
#[derive(Clone, PartialEq, Eq, Hash)]
enum MarkedBlock {
    Body(Range<usize>),
    /// What a thread or task runs for a construct.
    Work(Range<usize>),
}

/// Where to take the mark for the token `at`, given the innermost construct around it.
fn marked(unit: &Unit, at: usize, construct: Option<usize>) -> Option<MarkedBlock> {
    let body = &unit.functions[unit.owners[at]?].body;
    let written = construct.map(|index| &unit.directives[index]);
    let Some(written) = written.filter(|written| written.block.start > body.start) else {
        return Some(MarkedBlock::Body(body.clone()));
    };
    let work = work_of(unit, written).filter(|work| work.contains(&at))?;
    let holds_sections = written
        .directives
        .last()?
        .leaves
        .contains(&Construct::Sections);
    (!holds_sections).then_some(MarkedBlock::Work(work))
}

/// Brings the call path back to its function when `setjmp` returns.
pub fn probe_landings(unit: &Unit, is_closed: &dyn Fn(usize) -> bool, output: &mut Output) {
    let code = unit.code;
    let mut marks: HashMap<MarkedBlock, String> = HashMap::new();
    let mut upcoming = unit.directives.iter().enumerate().peekable();
    let mut open: Vec<usize> = Vec::new();
    for at in 0..code.tokens.len() {
        while let Some((index, _)) = upcoming.next_if(|(_, written)| written.block.start <= at) {
            open.push(index);
        }
        while open
            .pop_if(|index| unit.directives[*index].block.end <= at)
            .is_some()
        {}
        let landing = RETURNS_TWICE
            .contains(&code.text(at))
            .then(|| call(unit, at))
            .flatten();
        let Some(landing) = landing.filter(|_| !is_closed(at)) else {
            continue;
        };
        let Some(marked) = marked(unit, at, open.last().copied()) else {
            continue;
        };
        let mark = marks.entry(marked).or_insert_with_key(|marked| {
            let mark = output.fresh("mark");
            let declaration = format!("void *volatile {mark} = link_with_rsinst_here();");
            match marked {
                MarkedBlock::Body(body) => output.declare_in(body, &declaration),
                MarkedBlock::Work(work) => {
                    output.wrap(code.span(work), format!("{{ {declaration} "), " }")
                }
            }
            mark
        });
        let result = output.fresh("result");
        output.wrap(
            code.span(&landing),
            format!("(__extension__({{ int {result} = "),
            format!("; link_with_rsinst_land({mark}); {result}; }}))"),
        );
    }
}
