//! Keeps probes out of the frames of recursive functions, where each level would pay for them.

use std::collections::HashMap;

use super::callees::{Callees, OutsideCallee, count_items, count_parameters};
use super::declarations::INLINE;
use super::functions::Function;
use super::output::Output;
use super::unit::Unit;
use crate::cycles::on_cycles;

pub const INLINED_INTO_RECURSION: &str = "may be inlined into a recursive function";

/// For each function, whether it may lead back to itself within this file.
pub fn find(unit: &Unit, callees: &Callees) -> Vec<bool> {
    let (code, count) = (unit.code, unit.functions.len());
    // A further node for each number of arguments stands for the pointers that take so many.
    let mut pointers = HashMap::new();
    let mut pointer = |arguments: usize| {
        let next = count + pointers.len();
        *pointers.entry(arguments).or_insert(next)
    };
    let mut edges = Vec::new();
    for (index, function) in unit.functions.iter().enumerate() {
        edges.extend(
            function
                .parent
                .filter(|_| function.definition.is_lambda)
                .map(|parent| (parent, index)),
        );
        if callees.is_pointed_to[index] {
            edges.push((pointer(count_parameters(code, function)), index));
        }
        for call in &callees.calls[index] {
            edges.extend(call.targets.iter().map(|&target| (index, target)));
            if call.outside == OutsideCallee::Pointer {
                // A lambda recurses by `self(self, …)`.
                let passes_itself = call.start + 1 == call.open
                    && code.text(call.start) == code.text(call.open + 1);
                edges.push((
                    index,
                    if passes_itself {
                        index
                    } else {
                        pointer(count_items(code, call.open))
                    },
                ));
            }
        }
    }
    let mut is_recursive = on_cycles(count + pointers.len(), &edges);
    is_recursive.truncate(count);
    is_recursive
}

/// For each function, whether it has a probe that inlining could bring into a recursive function
/// which has none.
pub fn endangering(callees: &Callees, is_recursive: &[bool], is_probed: &[bool]) -> Vec<bool> {
    let mut is_reached = vec![false; is_probed.len()];
    let mut pending = Vec::from_iter(
        (0..is_probed.len()).filter(|&index| is_recursive[index] && !is_probed[index]),
    );
    while let Some(caller) = pending.pop() {
        for &callee in callees.calls[caller].iter().flat_map(|call| &call.targets) {
            if !std::mem::replace(&mut is_reached[callee], true) && !is_probed[callee] {
                pending.push(callee);
            }
        }
    }
    is_reached
        .iter()
        .zip(is_probed)
        .map(|(&is_reached, &is_probed)| is_reached && is_probed)
        .collect()
}

/// Marks a function `noinline`, and says whether it could.
pub fn forbid_inlining(unit: &Unit, function: &Function, output: &mut Output) -> bool {
    let (code, name) = (unit.code, &function.definition.name);
    let says = |words| unit.declarations.says(&function.short_name, words);
    if says(&["noinline", "noipa"]) {
        return true;
    }
    // GCC warns of an inline function of C that has the attribute.
    let is_inline = says(&["always_inline"]) || !code.is_cxx && function.is_declared(code, INLINE);
    let has_place = !function.definition.is_lambda && code.before(name.start) != "(";
    if has_place && !is_inline {
        output.wrap(code.span(name), "__attribute__((__noinline__)) ".into(), "");
    }
    has_place && !is_inline
}
