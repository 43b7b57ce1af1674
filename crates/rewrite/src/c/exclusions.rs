//! The functions that can take no probe, whatever the options say.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::declarations::INLINE;
use super::directives::{accelerated_blocks, in_namespace};
use super::functions::Function;
use super::lex::Kind;
use super::unit::Unit;
use super::{heads, names};
use crate::Effort;
use crate::mpi_layer::{MEASURED_AS_MPI, profiling_names};
use crate::openmp::Construct;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exclusion {
    pub reason: &'static str,
    /// Whether the constructs and calls inside it can take none either.
    pub covers_inside: bool,
}

/// The attributes that forbid a call on entry.
const BARRING_ATTRIBUTES: &[&str] = &[
    "naked",
    "no_instrument_function",
    "interrupt",
    "no_caller_saved_registers",
    "transaction_safe",
];

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

/// The name of the function that is declared at a token.
fn declared_at(unit: &Unit, token: usize) -> Option<String> {
    heads::declared_function(unit.code, token).map(|name| names::bare_name(unit.code, name))
}

/// Marks the functions with one of `names`, and all that those mention at a token that `counts`.
fn reachable(unit: &Unit, names: Vec<String>, counts: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut marked = vec![false; unit.functions.len()];
    let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, function) in unit.functions.iter().enumerate() {
        by_name
            .entry(function.short_name.trim_start_matches('~'))
            .or_default()
            .push(index);
    }
    let mut pending: Vec<&str> = names.iter().map(String::as_str).collect();
    while let Some(name) = pending.pop() {
        for index in by_name.remove(name).unwrap_or_default() {
            marked[index] = true;
            let function = &unit.functions[index];
            let tokens = function.head.clone().chain(function.own.iter().copied());
            pending.extend(tokens.filter(|&at| counts(at)).map(|at| unit.code.text(at)));
        }
    }
    marked
}

/// The tokens that are compiled for a device too, and the functions that directives send there.
fn device_text(unit: &Unit) -> (Vec<Range<usize>>, Vec<String>) {
    let (mut ranges, mut names, mut open) = (Vec::new(), Vec::new(), Vec::new());
    for written in unit.directives {
        let directive = &written.directives[0];
        if written
            .directives
            .iter()
            .any(|directive| directive.offloads())
        {
            ranges.push(written.block.clone());
        } else if !written.is(Construct::DeclareTarget) {
        } else if directive.is_end {
            ranges.extend(open.pop().map(|start| start..written.block.start));
        } else if directive.is_begin || directive.argument.is_none() && directive.clauses.is_empty()
        {
            open.push(written.block.start);
        } else {
            let lists = directive
                .clauses
                .iter()
                .filter_map(|clause| clause.argument.as_ref());
            names.extend(
                lists
                    .chain(&directive.argument)
                    .flat_map(|list| words(list))
                    .map(String::from),
            );
        }
    }
    // `[[omp::decl(declare target)]]` has no end, and applies to one declaration.
    names.extend(
        open.into_iter()
            .filter_map(|start| declared_at(unit, start)),
    );
    if unit.options.openacc {
        ranges.extend(accelerated_blocks(unit.code));
        for pragma in &unit.code.pragmas {
            match in_namespace(pragma, "acc").and_then(|text| text.strip_prefix("routine")) {
                Some(text) if text.trim_start().starts_with('(') => {
                    names.extend(words(text).map(String::from))
                }
                Some(_) => names.extend(declared_at(unit, unit.code.token_at(pragma.range.end))),
                None => {}
            }
        }
    }
    (ranges, names)
}

/// Marks the functions that stand in `ranges`, are named there or in `names`, or that those name.
fn mentioned_in(unit: &Unit, ranges: Vec<Range<usize>>, mut names: Vec<String>) -> Vec<bool> {
    let is_covered = unit.covered_by(ranges);
    let mentioned: HashSet<_> = (0..unit.code.tokens.len())
        .filter(|&at| is_covered[at])
        .map(|at| unit.code.text(at))
        .collect();
    names.extend(mentioned.into_iter().map(String::from));
    if !names.is_empty() {
        // An operator is called without being named.
        let all = unit.functions.iter().map(|function| &function.short_name);
        names.extend(
            all.filter(|name| words(name).next() == Some("operator"))
                .cloned(),
        );
    }
    let mut marked = reachable(unit, names, |_| true);
    for (mark, function) in marked.iter_mut().zip(unit.functions) {
        *mark |= is_covered[function.body.start];
    }
    marked
}

fn offloaded(unit: &Unit) -> Vec<bool> {
    let (ranges, names) = device_text(unit);
    mentioned_in(unit, ranges, names)
}

/// The resolvers of indirect functions and their helpers, which run before libraries are bound.
fn resolvers(unit: &Unit) -> Vec<bool> {
    let attributes = unit
        .code
        .attributes
        .iter()
        .filter(|attribute| attribute.words().any(|word| word == "ifunc"));
    let literals = attributes
        .flat_map(|attribute| &attribute.tokens)
        .filter(|token| token.kind == Kind::Quoted);
    let names = literals.map(|token| unmangled(token.text.trim_matches('"')).into());
    reachable(unit, names.collect(), |at| unit.code.text(at + 1) == "(")
}

/// The name in the symbol of a function outside classes and namespaces: `pick` in `_ZL4pickv`.
fn unmangled(symbol: &str) -> &str {
    let name = || {
        let rest = symbol.strip_prefix("_Z")?.trim_start_matches('L');
        let (length, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        rest.get(..length.parse().ok()?)
    };
    name().unwrap_or(symbol)
}

/// Whether a C function is `inline` and is not emitted here. If a probe kept the compiler from
/// inlining it, the link could fail.
fn is_inline_definition(unit: &Unit, function: &Function) -> bool {
    let says = |word| unit.declarations.says(&function.short_name, &[word]);
    let is_emitted = if unit.options.gnu_inline || says("gnu_inline") {
        !function.is_declared(unit.code, &["extern"])
    } else {
        unit.declarations.is_external(&function.short_name)
    };
    !unit.code.is_cxx
        && function.parent.is_none()
        && function.is_declared(unit.code, INLINE)
        && !says("static")
        && !is_emitted
}

/// The functions that a constant expression in a function's body holds or names, directly or not.
fn used_as_constants(unit: &Unit) -> Vec<bool> {
    let code = unit.code;
    let expression = |at: usize| match (code.before(at), code.text(at)) {
        ("if", "constexpr") => Some(at..code.skip(at + 1)),
        (_, "constexpr" | "consteval" | "constinit" | "static_assert") => {
            let statement = code.siblings(at).take(heads::LONGEST_HEAD);
            let last = statement.take_while(|&at| code.text(at) != ";").last()?;
            Some(at..code.skip(last))
        }
        _ => None,
    };
    let in_bodies = (0..code.tokens.len()).filter(|&at| unit.owners[at].is_some());
    mentioned_in(unit, in_bodies.filter_map(expression).collect(), Vec::new())
}

/// Since C++17 every lambda is `constexpr` that can be, and a probe would end that.
fn lambda_may_be_constant(unit: &Unit, index: usize, is_constant: &[bool]) -> bool {
    let function = &unit.functions[index];
    let calls_mpi = function
        .own
        .iter()
        .any(|&at| unit.code.text(at).starts_with("MPI_") && unit.code.text(at + 1) == "(");
    if unit.has_openmp[index] || calls_mpi {
        return false;
    }
    // A use in a template argument shows only when the compiler rejects it, hence the effort.
    unit.options.effort != Effort::Full || is_constant[index]
}

/// The profiling functions of MPI that the file's functions mention.
fn profiling_calls<'a>(unit: &Unit<'a>) -> HashSet<&'a str> {
    let tokens = unit.functions.iter().flat_map(|function| &function.own);
    let texts = tokens.map(|&at| unit.code.text(at));
    texts
        .filter(|text| text.starts_with("PMPI_") || text.starts_with("pmpi_"))
        .collect()
}

/// Whether the function takes the place of the MPI library's, which the file calls in turn.
fn is_mpi_layer(unit: &Unit, function: &Function, profiling_calls: &HashSet<&str>) -> bool {
    let name = &function.short_name;
    (profiling_names(name).iter()).any(|name| profiling_calls.contains(&**name))
        && function.scope.is_empty()
        && function.parent.is_none()
        && !function.is_local
        && !unit.declarations.says(name, &["static"])
}

/// For each function, why it can take no probe.
pub fn find(unit: &Unit) -> Vec<Option<Exclusion>> {
    let code = unit.code;
    let (offloaded, resolvers) = (offloaded(unit), resolvers(unit));
    let profiling_calls = profiling_calls(unit);
    let vectorised: HashSet<String> = (unit.directives.iter())
        .filter(|written| written.is(Construct::DeclareSimd))
        .filter_map(|written| declared_at(unit, written.block.start))
        .collect();
    let mut is_constant = used_as_constants(unit);
    let mut found: Vec<Option<Exclusion>> = Vec::new();
    for (index, function) in unit.functions.iter().enumerate() {
        let name = &function.short_name;
        let is_lambda = function.definition.is_lambda;
        // Outside functions, a lambda may initialise a variable before any constructor runs.
        is_constant[index] = is_lambda
            && (is_constant[index] || function.parent.is_none_or(|parent| is_constant[parent]));
        let whole = |reason| {
            Some(Exclusion {
                reason,
                covers_inside: true,
            })
        };
        let entry_only = |reason| {
            Some(Exclusion {
                reason,
                covers_inside: false,
            })
        };
        let inherited = function
            .parent
            .and_then(|parent| found[parent])
            .filter(|outer| outer.covers_inside);
        let exclusion = if code.is_cxx && function.is_declared(code, &["constexpr", "consteval"]) {
            whole("constexpr")
        } else if super::nvcc::is_shell(code, function) {
            whole("runs on the device")
        } else if offloaded[index] {
            whole("may be offloaded")
        } else if vectorised.contains(name) || unit.declarations.says(name, &["simd"]) {
            whole("declare simd")
        } else if resolvers[index] {
            whole("runs before libraries are bound")
        } else if unit.declarations.says(name, BARRING_ATTRIBUTES) {
            whole("an attribute forbids it")
        } else if is_inline_definition(unit, function) {
            whole("inline without an external definition")
        } else if inherited.is_some() {
            inherited
        } else if code.is_cxx && function.holds(code, &["co_await", "co_yield", "co_return"]) {
            entry_only("coroutine")
        } else if is_lambda && lambda_may_be_constant(unit, index, &is_constant) {
            entry_only("lambda that may be constexpr")
        } else if is_mpi_layer(unit, function, &profiling_calls) {
            entry_only(MEASURED_AS_MPI)
        } else {
            None
        };
        found.push(exclusion);
    }
    found
}
