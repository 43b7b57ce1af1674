//! Finds from tokens alone the definitions and scopes that the grammar has missed, because it met
//! a form that it does not know or gave up on the file.

use std::collections::HashSet;
use std::ops::Range;

use rsinst_model::Record;

use super::Unit;
use super::code::Code;
use super::heads::{LONGEST_HEAD, after_angles, defined_function};
use super::keywords::{is_aside, is_type_operator};
use super::outline::{Definition, Outline};
use super::output::Output;

/// The lambda whose captures open at `open`, by the brace of its body.
fn lambda(code: &Code, open: usize) -> Option<(usize, Definition)> {
    let mut at = code.skip(open);
    if code.text(at) == "<" {
        at = after_angles(code, at)?;
    }
    let parameters = (code.text(at) == "(").then_some(at);
    at = parameters.map_or(at, |open| code.skip(open));
    let starts_operand = match code.before(open) {
        "return" | "co_return" | "co_yield" | "co_await" | "else" | "do" | "throw" => true,
        _ if code.is_word(open.wrapping_sub(1)) => false,
        ")" if code.control_before(open - 1).is_some() => true,
        // These may also end an operand or a type.
        ")" | "]" | ">" | "*" | "&" => parameters.is_some() && code.text(at) == "{",
        _ => true,
    };
    let goes_on = matches!(
        code.text(at),
        "{" | "->" | "mutable" | "static" | "constexpr" | "consteval" | "noexcept" | "requires"
    );
    let mut head = code
        .siblings(at)
        .take(LONGEST_HEAD)
        .take_while(|_| starts_operand && goes_on);
    let brace = head.find(|&at| matches!(code.text(at), "{" | ";"))?;
    let definition = Definition {
        name: open..code.skip(open),
        parameters,
        is_lambda: true,
        ..Definition::default()
    };
    (code.text(brace) == "{").then_some((brace, definition))
}

/// The class or namespace that the keyword at `keyword` defines: its brace, and any name.
fn scope(code: &Code, keyword: usize) -> Option<(usize, Range<usize>)> {
    let is_part = |&at: &usize| {
        code.text(at) == "::" || code.is_name(at) && (at == keyword + 1 || code.before(at) == "::")
    };
    let name = keyword + 1..keyword + 1 + (keyword + 1..).take_while(is_part).count();
    let goes_on =
        matches!(code.text(name.end), "{" | ":" | "final") && code.before(keyword) != "enum";
    let mut head = code
        .siblings(name.end)
        .take(LONGEST_HEAD)
        .take_while(|_| goes_on);
    let brace = head.find(|&at| matches!(code.text(at), "{" | ";"))?;
    (code.text(brace) == "{").then_some((brace, name))
}

/// Whether the brace at `at` follows `name(…)`, as only that of a function does.
fn follows_parameters(code: &Code, at: usize) -> bool {
    code.text(at) == "{"
        && code.before(at) == ")"
        && code.is_name(code.partner(at - 1).wrapping_sub(1))
}

pub fn complete(code: &Code, outline: &mut Outline) {
    let mut scopes = HashSet::new();
    // The end of each open group, and whether functions are usually defined in it.
    let mut groups: Vec<(usize, bool)> = Vec::new();
    let mut at = 0;
    while at < code.tokens.len() {
        while groups.pop_if(|group| group.0 <= at).is_some() {}
        let takes_definitions = groups.last().is_none_or(|group| group.1);
        match code.text(at) {
            "struct" | "class" | "union" | "namespace" if code.is_cxx => {
                if let Some((brace, name)) = scope(code, at) {
                    scopes.insert(brace);
                    if !name.is_empty() {
                        outline.scopes.entry(brace).or_insert(name);
                    }
                }
            }
            "[" | "(" => {
                let found = (code.is_cxx && code.text(at) == "[").then(|| lambda(code, at));
                if let Some((brace, definition)) = found.flatten() {
                    outline.definitions.entry(brace).or_insert(definition);
                }
                groups.push((code.skip(at), false));
            }
            "{" => {
                let is_scope = scopes.contains(&at) || outline.scopes.contains_key(&at);
                let is_unknown = !is_scope && !outline.definitions.contains_key(&at);
                let may_be_body = is_unknown && (takes_definitions || follows_parameters(code, at));
                if let Some(name) = may_be_body.then(|| defined_function(code, at)).flatten() {
                    let parameters = Some(name.end);
                    outline.definitions.insert(
                        at,
                        Definition {
                            name,
                            parameters,
                            ..Definition::default()
                        },
                    );
                }
                groups.push(match outline.definitions.contains_key(&at) {
                    true => (code.after_handlers(at), false),
                    false => (code.skip(at), is_scope || takes_definitions),
                });
            }
            _ => {}
        }
        // What is never evaluated takes no probe.
        let is_unevaluated = is_type_operator(code.text(at)) || is_aside(code.text(at));
        at = match code.text(at + 1) {
            "(" if is_unevaluated => code.skip(at + 1),
            _ => code.after_requirement(at).unwrap_or(at + 1),
        };
    }
}

/// Lists the bodies of functions whose heads even the tokens do not explain.
pub fn list_unread(unit: &Unit, output: &mut Output) {
    const UNREAD: &str = "its definition could not be read";
    let code = unit.code;
    let known: HashSet<usize> = unit
        .functions
        .iter()
        .map(|function| function.body.start)
        .collect();
    for brace in
        (0..code.tokens.len()).filter(|&at| follows_parameters(code, at) && !known.contains(&at))
    {
        let name = code.tokens[code.partner(brace - 1) - 1];
        let place = output.place(name.position, code.tokens[code.partner(brace)].position);
        output
            .result
            .shortfalls
            .push(format!("the function at line {}: {UNREAD}", place.line));
        let record = Record {
            kind: "function".into(),
            role: "function".into(),
            short_name: name.text.into(),
            name: name.text.into(),
            file: place.file,
            line: place.line,
            end_line: place.end_line,
            omitted: String::new(),
        };
        output.omit(record, UNREAD);
    }
}
