//! Measures a function for `-functions=auto`.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::code::Code;
use super::declarations::INLINE;
use super::functions::Function;
use super::unit::Unit;
use crate::facts::{Call, Facts};
use crate::selection::SMALL_TRIP_COUNT;

/// What a search is taken to need, be it by halving or along the chain of a hash table.
const SEARCH_TRIPS: u64 = 8;

/// A loop whose end has not been reached. Both figures include the loops around it.
#[derive(Clone, Copy)]
struct Loop {
    end: usize,
    trips: u64,
    data_depth: u32,
}

/// The names in a file that mean something to the measure.
struct KnownNames<'a> {
    constants: HashMap<&'a str, u64>,
    functions: HashSet<&'a str>,
    /// The classes whose objects run code of this file when they are made or called.
    classes: HashSet<&'a str>,
}

fn literal(code: &Code, at: usize) -> Option<u64> {
    code.text(at)
        .trim_end_matches(['u', 'U', 'l', 'L'])
        .parse()
        .ok()
}

/// The names that are only ever given a value as in `const int n = 8;`, with the largest value.
fn constants<'a>(code: &Code<'a>) -> HashMap<&'a str, u64> {
    let mut values: HashMap<&str, Option<u64>> = HashMap::new();
    for at in (0..code.tokens.len()).filter(|&at| code.is_word(at) && code.text(at + 1) == "=") {
        let is_constant = code
            .texts(at.saturating_sub(3)..at)
            .any(|text| matches!(text, "const" | "constexpr"));
        let value = literal(code, at + 2).filter(|_| is_constant && code.text(at + 3) == ";");
        let known = values.entry(code.text(at)).or_insert(value);
        *known = known.zip(value).map(|(known, value)| known.max(value));
    }
    values
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .collect()
}

/// An upper bound for the trips of `for (i = 0; i < 8; …)`, whose parenthesis is at `open`.
fn constant_trips(code: &Code, open: usize, value: impl Fn(usize) -> Option<u64>) -> Option<u64> {
    let mut semicolons = code.siblings(open + 1).filter(|&at| code.text(at) == ";");
    let (first, second) = (semicolons.next()?, semicolons.next()?);
    let bound = value(second - 1)?;
    let is_alone = second == first + 4 || code.before(second - 1) == "::";
    match code.text(first + 2) {
        "<" | "<=" | "!=" if is_alone && bound > 0 => Some(bound),
        ">" | ">=" if code.text(first - 2) == "=" => value(first - 1),
        _ => None,
    }
}

/// Whether the loop in these tokens halves a range, or follows `next` until it leaves. It must choose
/// its way by `if`, and neither count, nor call, nor have another loop inside.
fn is_search(code: &Code, tokens: Range<usize>, known: &KnownNames) -> bool {
    let does_more = |at: usize| match (code.text(at), code.text(at + 1)) {
        ("for" | "do", _) | ("+", "+") | ("-", "-") => true,
        ("+" | "-", "=") => literal(code, at + 2).is_some(),
        ("while", _) => code.text(tokens.start) != "do" || code.skip(at + 1) + 1 != tokens.end,
        _ => is_call(code, at, known),
    };
    let inside = tokens.start + 1..tokens.end;
    let has_no_header = code.texts(inside.clone()).take(4).eq(["(", ";", ";", ")"]);
    let texts = Vec::from_iter(code.texts(inside.clone()));
    let has = |part: &[&str]| texts.windows(part.len()).any(|found| found == part);
    let adds = has(&["+", "="]) || has(&["-", "="]);
    let halves = (has(&["/", "2"]) || has(&[">", ">", "1"])) && !adds;
    let follows = has(&["next"]) && (has(&["return"]) || has(&["break"]));
    (code.text(tokens.start) != "for" || has_no_header)
        && has(&["if"])
        && (halves || follows)
        && !inside.clone().any(does_more)
}

/// How often the loop in these tokens runs, if that is known or can be guessed.
fn trips(
    code: &Code,
    tokens: Range<usize>,
    function: &Function,
    known: &KnownNames,
) -> Option<u64> {
    let value = |at| {
        let mut parameters = function.definition.parameter_names.iter();
        let constant = known.constants.get(code.text(at)).copied();
        literal(code, at)
            .or(constant.filter(|_| !parameters.any(|&name| code.text(name) == code.text(at))))
    };
    let condition = [4, 3].map(|back| code.text(tokens.end.wrapping_sub(back)));
    match code.text(tokens.start) {
        // The `do { … } while (0)` of macros.
        "do" if matches!(condition, ["(", "0" | "false"]) => Some(1),
        _ if is_search(code, tokens.clone(), known) => Some(SEARCH_TRIPS),
        "for" => constant_trips(code, tokens.start + 1, value),
        _ => None,
    }
}

/// Whether the word at `at` runs a function.
fn is_call(code: &Code, at: usize, known: &KnownNames) -> bool {
    let word = code.text(at);
    match code.text(at + 1) {
        "(" => code.is_name(at) && (!word.starts_with("__") || word.starts_with("__cuda")),
        "<" => known.functions.contains(word) || known.classes.contains(word),
        "&" | "*" | "::" => false,
        _ => known.classes.contains(word),
    }
}

/// Whether an object of the function's class stands for it, as for a constructor or call operator.
fn goes_by_class(function: &Function) -> bool {
    !function.scope.is_empty() && [&*function.scope, "operator()"].contains(&&*function.short_name)
}

/// The name by which calls refer to a function. Lambdas that are not named need one each.
fn call_name(function: &Function) -> String {
    if function.definition.is_lambda && function.short_name == "lambda" {
        format!("lambda {}", function.body.start)
    } else if goes_by_class(function) {
        function.scope.clone()
    } else {
        function.short_name.clone()
    }
}

fn measure(unit: &Unit, function: &Function, known: &KnownNames) -> Facts {
    let code = unit.code;
    let mut facts = Facts::default();
    let straight = Loop {
        end: usize::MAX,
        trips: 1,
        data_depth: 0,
    };
    let mut loops: Vec<Loop> = Vec::new();
    let mut labels = HashSet::new();

    for &at in &function.own {
        while loops.pop_if(|innermost| innermost.end <= at).is_some() {}
        let around = loops.last().copied().unwrap_or(straight);
        let (text, next) = (code.text(at), code.text(at + 1));
        match text {
            ";" => {
                facts.statements += 1;
                facts.work = facts.work.saturating_add(around.trips);
            }
            // The end of a `do` loop.
            "while" if code.skip(at + 1) + 1 == around.end => {}
            "for" | "while" | "do" => {
                let end = code
                    .statement(at)
                    .map_or(function.body.end, |statement| statement.end);
                let small = trips(code, at..end, function, known)
                    .filter(|&trips| trips <= SMALL_TRIP_COUNT);
                let data_depth = around.data_depth + u32::from(small.is_none());
                facts.loop_depth = facts.loop_depth.max(data_depth);
                loops.push(Loop {
                    end,
                    trips: around.trips.saturating_mul(small.unwrap_or(1)),
                    data_depth,
                });
            }
            "goto" if next == "*" || labels.contains(next) => {
                facts.loop_depth = facts.loop_depth.max(1)
            }
            _ if next == ":" => {
                labels.insert(text);
            }
            _ if is_call(code, at, known) => {
                facts.calls.push(Call {
                    name: text.into(),
                    loop_depth: around.data_depth,
                });
            }
            _ => {}
        }
    }
    facts
}

/// The facts of every function.
pub fn gather(unit: &Unit, is_recursive: &[bool]) -> Vec<Facts> {
    let functions = || unit.functions.iter();
    let known = KnownNames {
        constants: constants(unit.code),
        functions: functions().map(|function| &*function.short_name).collect(),
        classes: functions()
            .filter(|function| goes_by_class(function))
            .map(|function| &*function.scope)
            .collect(),
    };
    let mut all: Vec<Facts> = Vec::new();
    for (index, function) in unit.functions.iter().enumerate() {
        let name = call_name(function);
        if let Some(parent) = function.parent {
            all[parent].calls.push(Call {
                name: name.clone(),
                loop_depth: 0,
            });
        }
        all.push(Facts {
            always: function.name == "main"
                || unit
                    .declarations
                    .says(&function.short_name, &["noinline", "noipa"]),
            is_recursive: is_recursive[index] && function.name != "main",
            has_openmp: unit.has_openmp[index],
            is_parallel: unit.is_parallel[index],
            is_local: function.is_local
                || function.parent.is_some()
                || function.is_declared(unit.code, INLINE)
                || function.is_declared(unit.code, &["static", "template", "friend"]),
            name,
            ..measure(unit, function, &known)
        });
    }
    all
}
