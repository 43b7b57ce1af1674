//! Reads the heads of declarations from tokens alone. This finds what the syntax tree does not tell:
//! the function that an attribute belongs to, and the definitions that the grammar missed, such as
//! those with an implicit `int`.

use std::ops::Range;

use super::code::Code;

/// No declaration is followed over more tokens than this, bracketed ones aside.
pub const LONGEST_HEAD: usize = 400;

fn ends_requirement(code: &Code, close: usize) -> bool {
    let before = code.partner(close).wrapping_sub(1);
    let keyword = if code.text(before) == ")" {
        code.partner(before).wrapping_sub(1)
    } else {
        before
    };
    code.after_requirement(keyword).is_some()
}

/// The first token of the declaration that holds the token `at`.
pub fn declaration_start(code: &Code, mut at: usize) -> usize {
    for _ in 0..LONGEST_HEAD {
        let goes_on = match code.before(at) {
            "" | ";" | "{" | "(" | "[" => false,
            // A member's initialiser or a requirement.
            "}" => matches!(code.text(at), "," | "{" | "...") || ends_requirement(code, at - 1),
            ":" => !matches!(
                code.text(at.wrapping_sub(2)),
                "public" | "protected" | "private"
            ),
            _ => true,
        };
        if !goes_on {
            break;
        }
        at = code.partner(at - 1);
    }
    at
}

/// The token after the template arguments that open at `open`.
pub fn after_angles(code: &Code, open: usize) -> Option<usize> {
    let mut depth = 0;
    let closes = |&at: &usize| {
        match code.text(at) {
            "<" => depth += 1,
            ">" => depth -= 1,
            _ => {}
        }
        depth == 0
    };
    code.siblings(open)
        .take(LONGEST_HEAD)
        .find(closes)
        .map(|at| at + 1)
}

/// The name of the function that the declaration at `start` declares, with its qualifiers. The
/// parameters follow it.
pub fn declared_function(code: &Code, start: usize) -> Option<Range<usize>> {
    let (mut at, mut name_start) = (start, start);
    for _ in 0..LONGEST_HEAD {
        if !matches!(code.before(at), "::" | "~") && code.text(at) != "::" {
            name_start = at;
        }
        at = match code.text(at) {
            "" | ";" | "=" | "{" | "}" => return None,
            "requires" if code.after_requirement(at).is_some() => code.after_requirement(at)?,
            "operator" if code.is_cxx => {
                let open = (at + 2..at + LONGEST_HEAD).find(|&at| code.text(at) == "(")?;
                return Some(name_start..open);
            }
            _ if code.is_word(at) => {
                let has_arguments = code.is_cxx && code.text(at + 1) == "<";
                let next = if has_arguments {
                    after_angles(code, at + 1)?
                } else {
                    at + 1
                };
                let is_grouping =
                    matches!(code.text(next + 1), "*" | "&") || code.text(code.skip(next)) == "(";
                match code.text(next) {
                    "(" if is_grouping => next,
                    "(" if code.is_name(at) => return Some(name_start..next),
                    "(" => code.skip(next),
                    _ => next,
                }
            }
            // A name in parentheses, which keeps a macro of that name from expanding.
            "(" if code.is_name(at + 1) && code.text(at + 2) == ")" && code.text(at + 3) == "(" => {
                return Some(at..at + 3);
            }
            "[" => code.skip(at),
            _ => at + 1,
        };
    }
    None
}

/// The name in the old-style definition whose parameters are declared just before `brace`.
fn old_style_name(code: &Code, brace: usize) -> Option<Range<usize>> {
    let lists_names = |open: usize| {
        code.text(open) == "("
            && code.is_name(open.wrapping_sub(1))
            && code.is_name(open + 1)
            && code
                .siblings(open + 1)
                .all(|at| code.is_name(at) || code.text(at) == ",")
            && !matches!(code.text(code.skip(open)), ";" | ",")
    };
    let open = (brace.saturating_sub(LONGEST_HEAD)..brace)
        .rev()
        .find(|&at| lists_names(at))?;
    Some(open - 1..open)
}

/// The name of the function whose body opens at `brace`.
pub fn defined_function(code: &Code, brace: usize) -> Option<Range<usize>> {
    if code.before(brace) == ";" {
        return old_style_name(code, brace).filter(|_| !code.is_cxx);
    }
    let start = declaration_start(code, brace);
    let name = declared_function(code, start).filter(|name| name.end < brace)?;
    is_function_tail(code, code.skip(name.end), brace).then_some(name)
}

/// Whether these tokens can stand between a function's parameters and its body.
fn is_function_tail(code: &Code, start: usize, brace: usize) -> bool {
    let tail = (start..brace).filter(|&at| code.text(at) != ")");
    let Some(first) = tail.clone().next() else {
        return true;
    };
    let texts = || {
        code.siblings(first)
            .take_while(|&at| at < brace)
            .map(|at| code.text(at))
    };
    let starts_well = matches!(
        code.text(first),
        "(" | "["
            | ":"
            | "->"
            | "&"
            | "const"
            | "volatile"
            | "noexcept"
            | "throw"
            | "override"
            | "final"
            | "requires"
            | "try"
            | "__restrict"
            | "__restrict__"
    );
    let initialises_member =
        !matches!(code.before(brace), ")" | "}" | "...") && texts().any(|text| text == ":");
    starts_well
        && !initialises_member
        && !texts().any(|text| matches!(text, "=" | "struct" | "class"))
}
