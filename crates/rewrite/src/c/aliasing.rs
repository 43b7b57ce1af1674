//! Finds calls that hand a function one object under two types.
//!
//! An optimiser assumes that pointers to different types never meet, unless it has inlined the call
//! and sees that they do. Such a program works for as long as the function is inlined, which a probe
//! can prevent. So the file must then be compiled without that assumption.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::code::Code;
use super::unit::Unit;

/// An argument with more tokens than this does not simply name an object.
const LONGEST_ARGUMENT: usize = 48;

/// An argument that may point to an object.
struct Argument<'a> {
    /// The object, without casts and up to the first member of a union.
    object: Vec<&'a str>,
    /// The casts and members that choose the type.
    guise: Vec<&'a str>,
}

/// The words in the bodies of unions, each with whether it declares an array.
fn union_members<'a>(code: &Code<'a>) -> HashMap<&'a str, bool> {
    let mut members = HashMap::new();
    for at in (0..code.tokens.len()).filter(|&at| code.text(at) == "union") {
        let brace = (at + 1..at + 3).find(|&at| code.text(at) == "{");
        let inside = brace.into_iter().flat_map(|brace| code.siblings(brace + 1));
        for word in inside.filter(|&at| code.is_name(at)) {
            *members.entry(code.text(word)).or_default() |= code.text(word + 1) == "[";
        }
    }
    members
}

/// The token after the cast to a pointer or reference that starts at `at`.
fn after_cast(code: &Code, at: usize) -> Option<usize> {
    match code.text(at) {
        "(" if matches!(code.before(code.partner(at)), "*" | "&") => Some(code.skip(at)),
        "reinterpret_cast" | "static_cast" => {
            (at..at + LONGEST_ARGUMENT).find(|&at| code.text(at) == "(")
        }
        _ => None,
    }
}

fn argument<'a>(
    code: &Code<'a>,
    tokens: Range<usize>,
    members: &HashMap<&str, bool>,
) -> Argument<'a> {
    let (mut object, mut guise) = (Vec::new(), Vec::new());
    // C++ may take a member by reference.
    let mut is_address = code.is_cxx;
    let mut at = tokens.start;
    while at < tokens.end {
        if let Some(after) = after_cast(code, at).filter(|_| object.is_empty()) {
            // A pointer to bytes may meet any other.
            if !code
                .texts(at..after)
                .any(|word| matches!(word, "char" | "void"))
            {
                guise.extend(code.texts(at..after));
            }
            at = after;
            continue;
        }
        let member = members.get(code.text(at + 1));
        match (code.text(at), member) {
            ("&" | "*", _) if object.is_empty() => is_address = true,
            ("(" | ")", _) => {}
            ("." | "->", Some(&is_array)) if is_address || is_array => {
                guise.push(code.text(at + 1));
                break;
            }
            (text, _) => object.push(text),
        }
        at += 1;
    }
    Argument { object, guise }
}

/// The tokens of each argument of the call whose parenthesis is at `open`.
fn arguments(code: &Code, open: usize) -> impl Iterator<Item = Range<usize>> {
    let commas = code.siblings(open + 1).filter(|&at| code.text(at) == ",");
    let ends = commas.chain([code.partner(open)]);
    ends.scan(open, |before, end| {
        Some(std::mem::replace(before, end) + 1..end)
    })
}

/// Whether one of the `probed` functions gets an object in a guise, and reaches it in another
/// through a second argument or by its name.
pub fn is_relied_on(unit: &Unit, probed: &[usize]) -> bool {
    let code = unit.code;
    let mut outer_names: HashMap<&str, HashSet<&str>> = HashMap::new();
    for function in probed.iter().map(|&index| &unit.functions[index]) {
        let head: HashSet<&str> = code.texts(function.head.clone()).collect();
        let words = function.own.iter().map(|&at| code.text(at));
        let names = outer_names.entry(&function.short_name).or_default();
        names.extend(words.filter(|word| !head.contains(word)));
    }
    let members = union_members(code);
    let overlaps = |open: usize, names: &HashSet<&str>| {
        let mut guises: HashMap<Vec<&str>, Vec<&str>> = HashMap::new();
        let short = arguments(code, open).filter(|tokens| tokens.len() <= LONGEST_ARGUMENT);
        short.into_iter().any(|tokens| {
            let has_ampersand = code.texts(tokens.clone()).any(|text| text == "&");
            let Argument { object, guise } = argument(code, tokens, &members);
            let is_named = object.first().is_some_and(|root| names.contains(root));
            has_ampersand && is_named && !guise.is_empty()
                || guises
                    .insert(object, guise.clone())
                    .is_some_and(|other| other != guise)
        })
    };
    let opens = (1..code.tokens.len()).filter(|&at| code.text(at) == "(");
    opens.filter(|&at| unit.owners[at].is_some()).any(|open| {
        let callee = outer_names.get(code.before(open));
        callee.is_some_and(|names| overlaps(open, names))
    })
}
