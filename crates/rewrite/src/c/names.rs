//! Spells the names of functions for people: `heat::relax(double*, int)`.

use std::ops::Range;

use super::code::Code;
use super::keywords::is_rare_qualifier;
use super::lex::Kind;
use super::outline::Definition;

/// A name with its letters in place of the universal character names that preprocessors write.
pub fn readable(name: &str) -> String {
    let mut parts = name.split('\\');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let length = if part.starts_with('U') { 9 } else { 5 };
        let code = part
            .get(1..length)
            .and_then(|digits| u32::from_str_radix(digits, 16).ok());
        match code.and_then(char::from_u32) {
            Some(letter) => text += &format!("{letter}{}", &part[length..]),
            None => text += &format!("\\{part}"),
        }
    }
    text
}

/// Joins tokens with the fewest blanks that read well.
pub fn spell(code: &Code, tokens: impl Iterator<Item = usize>) -> String {
    let mut text = String::new();
    let mut wants_blank = false;
    for at in tokens {
        let token = &code.tokens[at];
        let is_word = token.kind != Kind::Punctuation;
        let is_suffix = token.kind == Kind::Quoted || text.ends_with('"');
        if wants_blank && is_word && !is_suffix || text.ends_with(',') {
            text.push(' ');
        }
        text.push_str(token.text);
        wants_blank = is_word || matches!(token.text, "*" | "&" | ">");
    }
    text
}

/// A function's name without scopes and template arguments.
pub fn bare_name(code: &Code, name: Range<usize>) -> String {
    let operator = name.clone().find(|&at| code.text(at) == "operator");
    if let Some(operator) = operator.filter(|_| code.is_cxx) {
        return spell(code, operator..name.end);
    }
    let mut depth = 0;
    let is_outermost_word = |&at: &usize| {
        match code.text(at) {
            "<" => depth += 1,
            ">" => depth -= 1,
            _ => {}
        }
        depth == 0 && code.is_word(at)
    };
    match name.filter(is_outermost_word).last() {
        Some(word) if code.before(word) == "~" => format!("~{}", code.text(word)),
        Some(word) => code.text(word).into(),
        None => String::new(),
    }
}

/// The bare name of the innermost scope that qualifies a name: `B` in `A::B<T>::f`.
pub fn qualifier(code: &Code, name: Range<usize>) -> Option<String> {
    let before_operator = name.clone().take_while(|&at| code.text(at) != "operator");
    let last = before_operator.filter(|&at| code.text(at) == "::").last()?;
    Some(bare_name(code, name.start..last))
}

/// The variable that a lambda initialises, or else `lambda`.
pub fn lambda_name(code: &Code, captures: usize) -> String {
    let variable = captures.wrapping_sub(2);
    let is_assigned = code.before(captures) == "=" && code.is_name(variable);
    if is_assigned {
        code.text(variable)
    } else {
        "lambda"
    }
    .into()
}

/// The parameters' types in parentheses, and the qualifiers of a member function.
pub fn signature(code: &Code, definition: &Definition) -> String {
    let Some(open) = definition.parameters else {
        return "()".into();
    };
    let mut kept = Vec::new();
    let (mut in_default, mut angles) = (false, 0);
    for at in code.siblings(open + 1) {
        match code.text(at) {
            "=" => in_default = true,
            "<" => angles += 1,
            ">" => angles -= 1,
            "," if angles <= 0 => (in_default, angles) = (false, 0),
            _ => {}
        }
        if !in_default {
            kept.extend(at..code.skip(at));
        }
    }
    kept.retain(|at| {
        definition.parameter_names.binary_search(at).is_err()
            && !(is_rare_qualifier(code.text(*at)) && code.text(*at).contains("restrict"))
    });
    let types = spell(code, kept.into_iter());
    let is_qualifier = |&at: &usize| matches!(code.text(at), "const" | "volatile" | "&");
    let qualifiers = spell(code, (code.skip(open)..).take_while(is_qualifier));
    let types = if types == "void" { "" } else { &types };
    format!("({types}) {qualifiers}").trim_end().into()
}
