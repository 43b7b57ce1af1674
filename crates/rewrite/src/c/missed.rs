//! Finds from tokens alone the definitions and scopes that the grammar has missed, because it met
//! a form that it does not know or gave up on the file.

use std::collections::HashSet;
use std::ops::Range;

use super::code::Code;
use super::heads::{LONGEST_HEAD, after_angles, defined_function};
use super::keywords::{is_aside, is_type_operator};
use super::outline::{Definition, Outline};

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
pub fn follows_parameters(code: &Code, at: usize) -> bool {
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
