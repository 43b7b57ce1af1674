//! Probes for functions whose calls may have to be jumps.
//!
//! A cleanup after a call keeps the compiler from turning it into a jump. That is an error with
//! `musttail`, and overflows the stack of a program that recurses deeply and relies on the
//! optimiser. Such a function gets an exit at each `return` instead. A last call that may lead back,
//! also by way of other files, is written twice: it nests as in the source until the runtime sees a
//! deep recursion, and from then on it leaves before it calls.

use std::ops::Range;

use super::callees::{Call, Callees, OutsideCallee, count_items, count_parameters};
use super::code::Code;
use super::functions::Function;
use super::heads::declaration_start;
use super::keywords::is_fundamental_type;
use super::output::Output;
use super::unit::Unit;
use super::unwinding::Cleanups;
use crate::cycles::Cycles;

/// Statements with more tokens than this are not written twice.
const LONGEST_STATEMENT: usize = 500;

/// A statement that ends its function with a call.
struct LastCall {
    statement: Range<usize>,
    callees: Vec<usize>,
    /// The number of arguments, if the call may lead out of the file.
    leaves_with: Option<usize>,
}

/// The token after the loop or `switch` that the `break` at `at` leaves, if that is in braces.
fn after_break(code: &Code, mut at: usize) -> Option<usize> {
    loop {
        let close = code.skip(
            code.siblings(at)
                .take(LONGEST_STATEMENT * 20)
                .last()
                .unwrap_or(at - 1),
        );
        let head = code.partner(close).wrapping_sub(1);
        match code.control_before(head) {
            _ if code.text(close) != "}" || code.text(head) == "do" => return None,
            Some("for" | "while" | "switch") => return Some(close + 1),
            _ => at = close + 1,
        }
    }
}

/// Whether nothing is executed from the token `at` on, but for returning `result` if that is a name.
fn is_at_end(code: &Code, function: &Function, mut at: usize, result: &str) -> Option<bool> {
    for _ in 0..LONGEST_STATEMENT {
        at = match (code.text(at), code.text(at + 1)) {
            _ if at >= function.body.end => return Some(result.is_empty()),
            ("return", ";") => return Some(result.is_empty()),
            ("return", name) => return Some(name == result && code.text(at + 2) == ";"),
            ("break", _) => after_break(code, at)?,
            ("goto", label) => {
                let is_label = |&&at: &&usize| code.text(at) == label && code.text(at + 1) == ":";
                *function.own.iter().find(is_label)?
            }
            // The end of the `do { … } while (0)` of macros.
            ("}", "while")
                if code.before(code.partner(at)) == "do"
                    && code.texts(at + 2..at + 5).eq(["(", "0", ")"]) =>
            {
                at + 5
            }
            ("}", _)
                if matches!(
                    code.control_before(code.partner(at).wrapping_sub(1)),
                    Some("for" | "while")
                ) =>
            {
                return None;
            }
            ("}" | ";", _) => at + 1,
            ("else", _) => code.statement(at + 1)?.end,
            (_, ":") => at + 2,
            _ => return None,
        };
    }
    None
}

/// The tokens of `T r = …; return r;` at the end of a block, given the `return`.
fn with_declaration(code: &Code, start: usize) -> Option<Range<usize>> {
    if code.before(start) != ";" || !code.texts(start + 2..start + 4).eq([";", "}"]) {
        return None;
    }
    let first = declaration_start(code, start - 1);
    let name = (first..start)
        .find(|&at| !code.is_word(at) && code.text(at) != "*")?
        .checked_sub(1)?;
    let is_scalar =
        !code.is_cxx || is_fundamental_type(code.before(name)) || code.before(name) == "*";
    let is_type = name > first
        && code.texts(first..name).all(|word| {
            !matches!(word, "static" | "else" | "do" | "*")
                || word == "*" && code.text(first) != "*"
        });
    (is_type && is_scalar && code.text(name) == code.text(start + 1) && code.text(name + 1) == "=")
        .then_some(first..start + 3)
}

/// The tokens of the statement at `start`, if the function ends with it.
fn last_statement(code: &Code, function: &Function, start: usize) -> Option<Range<usize>> {
    if code.text(start) == "return" {
        return with_declaration(code, start).or_else(|| code.statement(start));
    }
    let starts_statement = match code.before(start) {
        ";" | "{" | "}" | "else" => true,
        // After a colon, this may be the last operand of `?:`.
        ":" => {
            matches!(code.text(start.wrapping_sub(3)), "case" | ";" | "{" | "}")
                || code.text(start.wrapping_sub(3)) == "::"
        }
        _ => code.control_before(start.wrapping_sub(1)) == Some("if"),
    };
    let is_expression = code.text(start) == "("
        || code.is_name(start)
            && matches!(code.text(start + 1), "(" | "->" | "." | "[" | "::" | "=");
    let statement = code
        .statement(start)
        .filter(|_| starts_statement && is_expression)?;
    let result = if code.text(start + 1) == "=" {
        code.text(start)
    } else {
        ""
    };
    (code.text(statement.end - 2) == ")" && is_at_end(code, function, statement.end, result)?)
        .then_some(statement)
}

/// Whether a call's value is that of its statement.
fn is_outermost(code: &Code, call: &Call) -> bool {
    let mut after = code.skip(call.open);
    while code.text(after) == ")" && !code.is_name(code.partner(after) - 1) {
        after += 1;
    }
    matches!(code.text(after), ";" | ":")
        && !matches!(
            code.before(call.start),
            "+" | "-" | "*" | "/" | "%" | "<" | ">" | "!"
        )
}

fn last_call(code: &Code, function: &Function, calls: &[Call], start: usize) -> Option<LastCall> {
    let statement = last_statement(code, function, start)?;
    let can_be_copied = statement.len() <= LONGEST_STATEMENT
        && code.texts(statement.clone()).all(|text| text != "{")
        && code.is_faithful(code.span(&statement));
    let from = |at| calls.partition_point(|call| call.open < at);
    let calls = &calls[from(statement.start)..from(statement.end)];
    let leaves = |call: &&Call| call.outside != OutsideCallee::Nothing && is_outermost(code, call);
    // A compiler also makes a loop of `n + f(n - 1)`.
    let is_itself = |call: &Call| code.text(call.open - 1) == function.short_name;
    let jumping = calls
        .iter()
        .filter(|call| is_outermost(code, call) || is_itself(call));
    can_be_copied.then(|| LastCall {
        statement,
        callees: jumping.flat_map(|call| call.targets.clone()).collect(),
        leaves_with: calls
            .iter()
            .find(leaves)
            .map(|call| count_items(code, call.open)),
    })
}

/// Whether a function seems to have something to do after any call: a destructor, a cleanup, or a
/// handler around a `return`. `has_destructors` says whether the user's text declares any.
fn has_cleanups(code: &Code, function: &Function, has_destructors: bool) -> bool {
    let declares_object = |&at: &usize| {
        let type_name = code.before(at);
        let is_library = code.text(at.wrapping_sub(3)) == "std" || type_name == ">";
        let may_be_class = code.is_name(at - 1)
            && !type_name.ends_with("_t")
            && !matches!(type_name, "goto" | "typedef");
        code.is_name(at)
            && match code.text(at + 1) {
                "(" | "{" => may_be_class || type_name == ">",
                ";" => may_be_class,
                "=" if code.text(at + 2) == "=" => false,
                "=" if type_name == "auto" => has_destructors,
                "=" => type_name == ">" || may_be_class && (has_destructors || is_library),
                _ => false,
            }
    };
    let tries_return = |&at: &usize| {
        code.text(at) == "try"
            && code
                .texts(at..code.skip(at + 1))
                .any(|text| text == "return")
    };
    let mut attributes = function
        .own
        .iter()
        .flat_map(|&at| code.attributes_before(at..at + 1));
    code.is_cxx
        && function
            .own
            .iter()
            .any(|at| declares_object(at) || tries_return(at))
        || attributes.any(|attribute| attribute.words().any(|word| word == "cleanup"))
}

/// Where the `musttail` attribute before a token starts.
fn musttail_start(code: &Code, at: usize) -> Option<usize> {
    let attributes = code.attributes_before(at..at + 1);
    let is_musttail = attributes
        .iter()
        .any(|attribute| attribute.words().any(|word| word == "musttail"));
    is_musttail.then(|| attributes[0].range().start)
}

fn last_calls(code: &Code, function: &Function, calls: &[Call]) -> Vec<LastCall> {
    let found = function
        .own
        .iter()
        .filter_map(|&at| last_call(code, function, calls, at));
    let mut found =
        Vec::from_iter(found.filter(|call| call.leaves_with.is_some() || !call.callees.is_empty()));
    let statements = Vec::from_iter(found.iter().map(|call| call.statement.clone()));
    // Where an exception could leave the region open, only a call that hands on as many arguments
    // as it was given looks enough like a step of a cycle.
    if code.is_cxx
        && !found.is_empty()
        && !Cleanups::of(code, function, calls, &statements).is_complete
    {
        let parameters = count_parameters(code, function);
        for call in &mut found {
            call.leaves_with
                .take_if(|arguments| *arguments != parameters);
        }
    }
    found
}

/// For each function, its statements that may recurse without using the stack. `None` for a
/// function that can take the usual probe.
pub fn find(unit: &Unit, callees: &Callees) -> Vec<Option<Vec<Range<usize>>>> {
    let code = unit.code;
    let is_destructor =
        |at| code.text(at) == "~" && code.text(at + 2) == "(" && unit.owners[at].is_none();
    let has_destructors = (0..code.tokens.len()).any(is_destructor);
    // One more node stands for all other files.
    let elsewhere = unit.functions.len();
    let ends = |call: &LastCall| {
        [
            &call.callees[..],
            call.leaves_with.map(|_| elsewhere).as_slice(),
        ]
        .concat()
    };
    let (mut all, mut edges) = (Vec::new(), Vec::new());
    for (index, function) in unit.functions.iter().enumerate() {
        let can_jump = !unit.has_openmp[index]
            && function.name != "main"
            && code.text(function.body.start) == "{"
            && !has_cleanups(code, function, has_destructors);
        let calls = match can_jump {
            true => last_calls(code, function, &callees.calls[index]),
            false => Vec::new(),
        };
        edges.extend(calls.iter().flat_map(ends).map(|end| (index, end)));
        let is_hidden = !code.is_cxx && unit.declarations.says(&function.short_name, &["static"]);
        if !is_hidden || callees.is_pointed_to[index] {
            edges.push((elsewhere, index));
        }
        all.push(calls);
    }
    let cycles = Cycles::of(elsewhere + 1, &edges);
    let recursive = |(index, calls): (usize, Vec<LastCall>)| {
        let recurses = |call: &LastCall| ends(call).into_iter().any(|end| cycles.hold(index, end));
        let statements = Vec::from_iter(
            calls
                .into_iter()
                .filter(recurses)
                .map(|call| call.statement),
        );
        let mut own = unit.functions[index].own.iter();
        let must_jump = own.any(|&at| musttail_start(code, at).is_some());
        (must_jump || !statements.is_empty()).then_some(statements)
    };
    all.into_iter().enumerate().map(recursive).collect()
}

/// Inserts the probe of a function, given its `recursive` statements in order.
pub fn probe(
    code: &Code,
    function: &Function,
    calls: &[Call],
    recursive: &[Range<usize>],
    site: &str,
    output: &mut Output,
) {
    output.has_tail_calls = true;
    let token = output.fresh("token");
    let leave = format!("{token} = rsinst_left({token});");
    output.declare_in(
        &function.body,
        &format!("void *{token} = rsinst_enter({site});"),
    );
    let close = code.tokens[function.body.end - 1].start;
    let open = code.tokens[function.body.start].end;
    output.wrap(
        open..close,
        String::new(),
        format!(" rsinst_left({token}); "),
    );
    if code.is_cxx {
        Cleanups::of(code, function, calls, recursive).probe(code, &token, output);
    }
    let (mut recursive, mut done) = (recursive.iter().peekable(), 0);
    for &at in &function.own {
        let copied = recursive
            .next_if(|statement| statement.start == at)
            .cloned();
        let returning = || code.statement(at).filter(|_| code.text(at) == "return");
        let Some(statement) = copied.clone().or_else(returning).filter(|_| at >= done) else {
            continue;
        };
        let bytes = code.span(&statement);
        if let Some(start) = musttail_start(code, at) {
            output.wrap(start..bytes.end, format!("{{ {leave} "), " }");
            continue;
        }
        let exit = output.guard("leave", &token);
        if copied.is_some() {
            done = statement.end;
            let before = format!("{{ if (rsinst_may_nest({token})) {{ {{ {exit} ");
            let copy = output.copy(&statement);
            output.wrap(
                bytes,
                before,
                format!(" }} {token} = 0; }} else {{ {leave} {{{copy}}} }} }}"),
            );
        } else {
            output.wrap(bytes, format!("{{ {exit} "), " }");
        }
    }
}
