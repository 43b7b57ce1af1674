//! Probes for functions whose calls may have to be jumps.
//!
//! A cleanup after a call keeps the compiler from turning it into a jump. That is an error with
//! `musttail`, and overflows the stack of a program that recurses deeply and relies on the
//! optimiser. Such a function gets an exit at each `return` instead. A recursive call is written
//! twice: the first hundred levels nest as in the source, and deeper ones leave before they call.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::Unit;
use super::code::Code;
use super::functions::Function;
use super::keywords::is_fundamental_type;
use super::output::Output;

/// Statements with more tokens than this are not written twice.
const LONGEST_STATEMENT: usize = 500;

/// A statement that ends its function with a call.
struct LastCall<'a> {
    statement: Range<usize>,
    callees: Vec<&'a str>,
    /// Whether the last call is through a pointer, and so may lead anywhere.
    is_indirect: bool,
}

/// Whether nothing is executed between the token `at` and the function's end.
fn is_at_end(code: &Code, function: &Function, mut at: usize) -> bool {
    for _ in 0..LONGEST_STATEMENT {
        at = match (code.text(at), code.text(at + 1)) {
            _ if at >= function.body.end => return true,
            ("return" | "break", ";") => return true,
            ("}", _)
                if matches!(
                    code.control_before(code.partner(at).wrapping_sub(1)),
                    Some("for" | "while")
                ) =>
            {
                return false;
            }
            ("}" | ";", _) => at + 1,
            ("else", _) => match code.statement(at + 1) {
                Some(statement) => statement.end,
                None => return false,
            },
            _ => return false,
        };
    }
    false
}

fn last_call<'a>(code: &Code<'a>, function: &Function, start: usize) -> Option<LastCall<'a>> {
    let starts_statement = matches!(code.before(start), ";" | "{" | "}" | "else" | ":")
        || code.control_before(start.wrapping_sub(1)) == Some("if");
    let is_return = code.text(start) == "return";
    let is_callee = code.is_name(start) && matches!(code.text(start + 1), "(" | "->" | "." | "[")
        || code.text(start) == "(" && code.text(start + 1) == "*";
    if !(is_return || starts_statement && is_callee) {
        return None;
    }
    let end = code.statement(start)?.end;
    let ends_in_call = code.text(end - 2) == ")";
    let is_plain = || {
        // After a colon, this may be the last operand of `?:`.
        let follows_label = code.before(start) != ":"
            || matches!(code.text(start.wrapping_sub(3)), "case" | ";" | "{" | "}");
        ends_in_call && follows_label && is_at_end(code, function, end)
    };
    let can_be_copied = end - start <= LONGEST_STATEMENT
        && code
            .texts(start..end)
            .all(|text| text != "{" && !text.contains('\n'))
        && code.is_faithful(code.span(&(start..end)));
    if !can_be_copied || !(is_return || is_plain()) {
        return None;
    }
    let callee = code.partner(end - 2).saturating_sub(1);
    let is_indirect = match code.text(callee) {
        "]" => true,
        ")" => {
            code.text(code.partner(callee) + 1) == "*"
                && code.before(code.partner(callee)) != "sizeof"
        }
        name => {
            let mut parameters = function.definition.parameter_names.iter();
            // In C++ these are mostly calls of members and function objects.
            !code.is_cxx
                && (matches!(code.before(callee), "->" | ".")
                    || parameters.any(|&at| code.text(at) == name))
        }
    };
    let is_call = |&at: &usize| {
        code.text(at + 1) == "(" && code.is_name(at) && !matches!(code.before(at), "." | "::")
    };
    Some(LastCall {
        statement: start..end,
        callees: (start..end)
            .filter(is_call)
            .map(|at| code.text(at))
            .collect(),
        is_indirect: ends_in_call && is_indirect,
    })
}

/// Whether a function seems to have a variable with a destructor or cleanup, which rules jumps out.
fn has_objects(code: &Code, function: &Function) -> bool {
    let declares_object = |&at: &usize| {
        let type_name = code.before(at);
        let follows_class =
            code.is_name(at - 1) && !type_name.ends_with("_t") && type_name != "goto"
                || type_name == ">" && code.text(at + 1) != ";";
        follows_class
            && code.is_name(at)
            && !is_fundamental_type(type_name)
            && matches!(code.text(at + 1), "(" | "{" | ";")
    };
    let mut attributes = function
        .own
        .iter()
        .flat_map(|&at| code.attributes_before(at..at + 1));
    code.is_cxx && function.own.iter().any(declares_object)
        || attributes.any(|attribute| attribute.words().any(|word| word == "cleanup"))
}

/// Whether each `return` gives just a name. GCC may then elide its copy, but not in an added block.
fn returns_variables(code: &Code, function: &Function) -> bool {
    let mut returns = function
        .own
        .iter()
        .filter(|&&at| code.text(at) == "return")
        .peekable();
    code.is_cxx
        && returns.peek().is_some()
        && returns.all(|&at| code.is_name(at + 1) && code.text(at + 2) == ";")
}

/// Where the `musttail` attribute before a token starts.
fn musttail_start(code: &Code, at: usize) -> Option<usize> {
    let attributes = code.attributes_before(at..at + 1);
    let is_musttail = attributes
        .iter()
        .any(|attribute| attribute.words().any(|word| word == "musttail"));
    is_musttail.then(|| attributes[0].range().start)
}

/// Removes from `edges` those that no chain of edges can follow for ever.
fn keep_endless<'a>(edges: &mut Vec<(&'a str, &'a str)>) {
    let mut exits: HashMap<&str, usize> = HashMap::new();
    let mut sources: HashMap<&str, Vec<&str>> = HashMap::new();
    for &(from, to) in edges.iter() {
        *exits.entry(from).or_default() += 1;
        sources.entry(to).or_default().push(from);
    }
    let mut dead_ends: Vec<&str> = sources
        .keys()
        .copied()
        .filter(|name| !exits.contains_key(name))
        .collect();
    while let Some(name) = dead_ends.pop() {
        for source in sources.remove(name).unwrap_or_default() {
            let left = exits.entry(source).or_default();
            *left -= 1;
            dead_ends.extend((*left == 0).then_some(source));
        }
    }
    edges.retain(|(_, to)| sources.contains_key(to));
}

/// For each function, its statements that may recurse without using the stack. `None` for a
/// function that can take the usual probe.
pub fn find(unit: &Unit) -> Vec<Option<Vec<Range<usize>>>> {
    let code = unit.code;
    let last_calls = |(index, function): (usize, &Function)| {
        let can_jump = !unit.has_openmp[index]
            && function.name != "main"
            && !has_objects(code, function)
            && !returns_variables(code, function);
        let starts = function.own.iter().filter(|_| can_jump);
        starts
            .filter_map(|&at| last_call(code, function, at))
            .collect::<Vec<_>>()
    };
    let calls: Vec<_> = unit.functions.iter().enumerate().map(last_calls).collect();
    let mut edges = Vec::new();
    for (function, calls) in unit.functions.iter().zip(&calls) {
        let callees = calls.iter().flat_map(|call| &call.callees);
        edges.extend(callees.map(|&callee| (&*function.short_name, callee)));
    }
    // Once in each direction, which leaves the cycles.
    for _ in 0..2 {
        keep_endless(&mut edges);
        edges = edges.into_iter().map(|(from, to)| (to, from)).collect();
    }
    let edges: HashSet<_> = edges.into_iter().collect();

    let recursive = |(function, calls): (&Function, Vec<LastCall>)| {
        let recurses = |call: &LastCall| {
            call.is_indirect
                || call
                    .callees
                    .iter()
                    .any(|&callee| edges.contains(&(&*function.short_name, callee)))
        };
        let statements: Vec<_> = calls
            .into_iter()
            .filter(recurses)
            .map(|call| call.statement)
            .collect();
        let must_jump = function
            .own
            .iter()
            .any(|&at| musttail_start(code, at).is_some());
        (must_jump || !statements.is_empty()).then_some(statements)
    };
    unit.functions.iter().zip(calls).map(recursive).collect()
}

/// The tokens of a statement on one line.
fn copy(code: &Code, statement: Range<usize>) -> String {
    let mut text = String::new();
    for at in statement {
        text.extend((code.tokens[at - 1].end != code.tokens[at].start).then_some(' '));
        text.push_str(code.text(at));
    }
    text
}

/// Inserts the probe of a function, given its `recursive` statements in order.
pub fn probe(
    code: &Code,
    function: &Function,
    recursive: &[Range<usize>],
    site: &str,
    output: &mut Output,
) {
    output.has_tail_calls = true;
    let token = output.fresh("token");
    let leave = format!("{token} = rsinst_left({token});");
    let enter = format!("{{ void *{token} = rsinst_enter({site}); ");
    output.wrap(
        code.span(&function.body),
        enter,
        format!(" rsinst_left({token}); }}"),
    );
    let mut recursive = recursive.iter().peekable();
    for &at in &function.own {
        let is_recursive = recursive
            .next_if(|statement| statement.start == at)
            .is_some();
        let is_return = code.text(at) == "return";
        let Some(statement) = (is_return || is_recursive)
            .then(|| code.statement(at))
            .flatten()
        else {
            continue;
        };
        let bytes = code.span(&statement);
        let exit = if is_return {
            output.guard("leave", &token)
        } else {
            String::new()
        };
        if let Some(start) = musttail_start(code, at) {
            output.wrap(start..bytes.end, format!("{{ {leave} "), " }");
        } else if is_recursive {
            let nest = output.guard("unnest", &format!("rsinst_nest({token})"));
            let before = format!("{{ if (rsinst_may_nest({token})) {{ {exit} {nest} ");
            output.wrap(
                bytes,
                before,
                format!(" }} else {{ {leave} {} }} }}", copy(code, statement)),
            );
        } else {
            output.wrap(bytes, format!("{{ {exit} "), " }");
        }
    }
}
