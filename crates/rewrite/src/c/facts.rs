//! Measures a function for `-functions=auto`.

use std::collections::HashSet;

use super::Unit;
use super::code::Code;
use super::declarations::INLINE;
use super::functions::Function;
use crate::selection::{Call, Facts, SMALL_TRIP_COUNT};

/// A loop whose end has not been reached. Both figures include the loops around it.
#[derive(Clone, Copy)]
struct Loop {
    end: usize,
    trips: u64,
    data_depth: u32,
}

/// An upper bound for the trips of `for (i = 0; i < 8; …)`, whose parenthesis is at `open`.
fn constant_trips(code: &Code, open: usize) -> Option<u64> {
    let number = |at| {
        code.text(at)
            .trim_end_matches(['u', 'U', 'l', 'L'])
            .parse::<u64>()
            .ok()
    };
    let mut semicolons = code.siblings(open + 1).filter(|&at| code.text(at) == ";");
    let (first, second) = (semicolons.next()?, semicolons.next()?);
    let bound = number(second - 1)?;
    match code.text(first + 2) {
        "<" | "<=" | "!=" if second == first + 4 && bound > 0 => Some(bound),
        ">" if code.text(first - 2) == "=" => number(first - 1),
        _ => None,
    }
}

/// How often the loop at `at` runs, if that is known.
fn trips(code: &Code, at: usize, end: usize) -> Option<u64> {
    match code.text(at) {
        "for" => constant_trips(code, at + 1),
        // The `do { … } while (0)` of macros.
        "do" => matches!(code.text(end - 3), "0" | "false")
            .then_some(1)
            .filter(|_| code.text(end - 4) == "("),
        _ => None,
    }
}

/// The name by which calls refer to a function. Lambdas that are not named need one each.
fn call_name(function: &Function) -> String {
    if function.definition.is_lambda && function.short_name == "lambda" {
        format!("lambda {}", function.body.start)
    } else {
        function.short_name.clone()
    }
}

fn measure(unit: &Unit, function: &Function, defined: &HashSet<&str>) -> Facts {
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
                let small = trips(code, at, end).filter(|&trips| trips <= SMALL_TRIP_COUNT);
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
            _ if next == "(" && code.is_name(at) && !text.starts_with("__")
                || next == "<" && defined.contains(text) =>
            {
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
pub fn gather(unit: &Unit) -> Vec<Facts> {
    let defined = unit
        .functions
        .iter()
        .map(|function| &*function.short_name)
        .collect();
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
                || unit.declarations.says(&name, &["noinline", "noipa"]),
            has_openmp: unit.has_openmp[index],
            is_local: function.is_member
                || function.parent.is_some()
                || function.is_declared(unit.code, INLINE)
                || function.is_declared(unit.code, &["static", "template"]),
            name,
            ..measure(unit, function, &defined)
        });
    }
    all
}
