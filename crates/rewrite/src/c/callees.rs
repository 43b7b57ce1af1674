//! The calls in each function, and where they may lead as far as names tell.

use std::collections::{HashMap, HashSet};

use super::classes::{Classes, UNKNOWN};
use super::code::Code;
use super::functions::Function;
use super::heads::LONGEST_HEAD;
use super::unit::Unit;

/// What a call may reach, beside the functions of this file that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutsideCallee {
    /// Nothing, or a library that a system header declares.
    Nothing,
    OtherFile,
    Pointer,
}

#[derive(Debug)]
pub struct Call {
    /// The first token of the expression that is called.
    pub start: usize,
    /// The parenthesis before the arguments.
    pub open: usize,
    pub targets: Vec<usize>,
    pub outside: OutsideCallee,
}

pub struct Callees {
    /// For each function, in the order of the text.
    pub calls: Vec<Vec<Call>>,
    /// For each function, whether a call through a pointer in the user's code may reach it.
    pub is_pointed_to: Vec<bool>,
}

/// The number of items in the parentheses that open at `open`.
pub fn count_items(code: &Code, open: usize) -> usize {
    if code.text(open + 1) == ")" || code.text(open + 1) == "void" && code.text(open + 2) == ")" {
        return 0;
    }
    let (mut count, mut before_angles) = (1, Vec::new());
    for at in code.siblings(open + 1) {
        match code.text(at) {
            "," => count += 1,
            "<" if code.is_cxx => before_angles.push(count),
            ">" => count = before_angles.pop().unwrap_or(count),
            _ => {}
        }
    }
    count
}

pub fn count_parameters(code: &Code, function: &Function) -> usize {
    (function.definition.parameters).map_or(0, |open| count_items(code, open))
}

/// The token before the template arguments that end at `last`, or else `last` itself.
fn before_angles(code: &Code, last: usize) -> usize {
    let (mut at, mut depth) = (last, 0);
    for _ in 0..LONGEST_HEAD {
        match code.text(at) {
            ">" if code.is_cxx => depth += 1,
            "<" if depth > 0 => depth -= 1,
            "" | ";" | "{" | "}" | "(" | "[" => break,
            _ if depth == 0 => return at,
            _ => {}
        }
        at = code.partner(at).wrapping_sub(1);
    }
    last
}

/// The first token of the names, members, subscripts and calls that end at `last`.
fn operand_start(code: &Code, last: usize) -> usize {
    let mut start = code.partner(last);
    for _ in 0..LONGEST_HEAD {
        let previous = start.wrapping_sub(1);
        let goes_on = match code.text(start) {
            "(" | "[" | "." | "->" | "::" => {
                let is_group = matches!(code.text(previous), ")" | "]")
                    && code.control_before(previous).is_none();
                is_group || code.is_name(previous)
            }
            _ => matches!(code.text(previous), "." | "->" | "::"),
        };
        if !goes_on {
            break;
        }
        start = code.partner(previous);
    }
    start
}

/// Whether a type stands before the name at `at`.
fn follows_type(code: &Code, at: usize) -> bool {
    code.is_word(at.wrapping_sub(1))
        && !matches!(
            code.before(at),
            "return"
                | "else"
                | "do"
                | "new"
                | "throw"
                | "template"
                | "and"
                | "or"
                | "not"
                | "__extension__"
        )
}

/// Whether the name at `at` is a type among the parameters of this function template.
fn is_type_parameter(code: &Code, function: &Function, at: usize) -> bool {
    let declares = |name: usize| {
        code.text(name) == code.text(at)
            && matches!(code.before(name), "class" | "typename")
            && matches!(code.text(name + 1), "," | ">" | "=")
    };
    let mut before_name = (function.head.start..function.definition.name.start).take(LONGEST_HEAD);
    code.is_cxx && before_name.any(declares)
}

struct Resolver<'a> {
    unit: &'a Unit<'a>,
    classes: Classes<'a>,
    defined: HashMap<&'a str, Vec<usize>>,
    /// The names that the user's text declares as functions.
    declared: HashSet<&'a str>,
    /// Where each name stands without being called or declared as a function.
    mentions: HashMap<&'a str, Vec<usize>>,
    /// The brackets that end the captures of lambdas.
    captures: HashSet<usize>,
}

impl<'a> Resolver<'a> {
    fn new(unit: &'a Unit<'a>) -> Self {
        let code = unit.code;
        let lambdas = unit
            .functions
            .iter()
            .filter(|function| function.definition.is_lambda);
        let mut resolver = Self {
            unit,
            classes: Classes::of(code),
            defined: HashMap::new(),
            declared: HashSet::new(),
            mentions: HashMap::new(),
            captures: lambdas
                .map(|lambda| lambda.definition.name.end - 1)
                .collect(),
        };
        for (index, function) in unit.functions.iter().enumerate() {
            resolver
                .defined
                .entry(&function.short_name)
                .or_default()
                .push(index);
        }
        for at in (0..code.tokens.len()).filter(|&at| code.is_name(at)) {
            if code.text(at + 1) != "(" {
                resolver.mentions.entry(code.text(at)).or_default().push(at);
            } else if unit.owners[at].is_none() || follows_type(code, at) {
                resolver.declared.insert(code.text(at));
            }
        }
        resolver
    }

    fn named(&self, name: &str, test: impl Fn(&Function) -> bool) -> Vec<usize> {
        let all = self.defined.get(name).into_iter().flatten().copied();
        all.filter(|&index| test(&self.unit.functions[index]))
            .collect()
    }

    /// The classes of the object in these tokens, or of the caller where they are unknown.
    fn classes_of(
        &self,
        caller: &'a Function,
        tokens: impl DoubleEndedIterator<Item = usize>,
    ) -> Vec<&'a str> {
        let classes = self.classes.of_object(self.unit.code, tokens).into_iter();
        classes
            .map(|class| {
                if class == UNKNOWN {
                    self.scope_of(caller)
                } else {
                    class
                }
            })
            .collect()
    }

    fn scope_of(&self, mut function: &'a Function) -> &'a str {
        while let Some(parent) = function.parent.filter(|_| function.definition.is_lambda) {
            function = &self.unit.functions[parent];
        }
        &function.scope
    }

    /// The functions that the name at `at` may mean. `None` if it is that of a library's.
    fn look_up(&self, caller: &'a Function, start: usize, at: usize) -> Option<Vec<usize>> {
        let (code, classes) = (self.unit.code, &self.classes);
        let name = code.text(at);
        let is_free =
            |function: &Function| !classes.is_class(&function.scope) || function.scope == name;
        match code.before(at) {
            "." | "->" if code.is_cxx => {
                let object = Vec::from_iter(code.siblings(start).take_while(|&token| token < at));
                // In `(*p).f()`, the object is inside the parentheses.
                let inside = (start..code.skip(start)).chain(object);
                let owners = self.classes_of(caller, inside);
                let is_member = |function: &Function| {
                    owners
                        .iter()
                        .any(|owner| classes.are_related(owner, &function.scope))
                };
                (!owners.is_empty()).then(|| self.named(name, is_member))
            }
            "::" if code.text(start) == "std" => None,
            "::" if start + 1 == at && code.text(at.wrapping_sub(2)) != ">" => {
                Some(self.named(name, |function| function.scope.is_empty()))
            }
            "::" => {
                let scope = code.text(before_angles(code, at - 2));
                Some(self.named(name, |function| {
                    function.scope == scope || function.scope == name
                }))
            }
            _ => {
                let scope = self.scope_of(caller);
                let members = self.named(name, |function| {
                    classes.is_class(scope) && classes.are_related(scope, &function.scope)
                });
                Some(if members.is_empty() {
                    self.named(name, is_free)
                } else {
                    members
                })
            }
        }
    }

    /// Of overloads, those with as many parameters as there are arguments, or else with more.
    fn keep_fitting(&self, targets: &mut Vec<usize>, open: usize) {
        let code = self.unit.code;
        let is_variadic = |open: usize| code.siblings(open + 1).any(|at| code.text(at) == "...");
        if !code.is_cxx || is_variadic(open) {
            return;
        }
        let arguments = count_items(code, open);
        let function = |index: &usize| &self.unit.functions[*index];
        let count = |index: &usize| count_parameters(code, function(index));
        let has_exact = targets.iter().any(|index| count(index) == arguments);
        targets.retain(|index| {
            count(index) == arguments
                || count(index) > arguments && !has_exact
                || function(index)
                    .definition
                    .parameters
                    .is_some_and(is_variadic)
        });
    }

    fn by_name(
        &self,
        caller: &'a Function,
        start: usize,
        at: usize,
        open: usize,
    ) -> (Vec<usize>, OutsideCallee) {
        let code = self.unit.code;
        let name = code.text(at);
        let mut parameters = caller.definition.parameter_names.iter();
        let is_field = !code.is_cxx && matches!(code.before(at), "." | "->");
        if is_field || start == at && parameters.any(|&parameter| code.text(parameter) == name) {
            return (Vec::new(), OutsideCallee::Pointer);
        }
        let Some(mut targets) = self.look_up(caller, start, at) else {
            return (Vec::new(), OutsideCallee::Nothing);
        };
        self.keep_fitting(&mut targets, open);
        let is_open = targets.is_empty() || self.unit.declarations.says(name, &["virtual", "weak"]);
        let outside = match is_open && !self.classes.is_class(name) {
            true if self.declared.contains(name) => OutsideCallee::OtherFile,
            true if self.mentions.contains_key(name) => OutsideCallee::Pointer,
            _ => OutsideCallee::Nothing,
        };
        (targets, outside)
    }

    /// The call whose arguments open at `open`.
    fn call(&self, caller: &'a Function, open: usize) -> Option<Call> {
        let code = self.unit.code;
        let last = before_angles(code, open - 1);
        let (start, group) = (operand_start(code, last), code.partner(last));
        let through_pointer = (Vec::new(), OutsideCallee::Pointer);
        let (targets, outside) = match code.text(last) {
            _ if start == last && is_type_parameter(code, caller, last) => return None,
            _ if code.is_name(last) => {
                (!follows_type(code, start)).then(|| self.by_name(caller, start, last, open))?
            }
            "]" if !self.captures.contains(&last) => through_pointer,
            ")" if code.control_before(last).is_some() => return None,
            ")" if group + 2 == last && self.declared.contains(code.text(group + 1)) => {
                self.by_name(caller, group + 1, group + 1, open)
            }
            // Anything else in parentheses is taken for a cast.
            ")" if start < group
                || matches!(code.text(group + 1), "*" | "(")
                || code
                    .texts(group..last)
                    .any(|text| matches!(text, "->" | "." | "?")) =>
            {
                through_pointer
            }
            _ => return None,
        };
        Some(Call {
            start,
            open,
            targets,
            outside,
        })
    }

    /// The call of a destructor by the `delete` at `at`.
    fn deletion(&self, caller: &'a Function, at: usize) -> Call {
        let code = self.unit.code;
        let object = code
            .siblings(at + 1)
            .take(LONGEST_HEAD)
            .take_while(|&at| code.text(at) != ";");
        let classes = self.classes_of(caller, Vec::from_iter(object).into_iter());
        let is_destructor = |function: &Function| {
            function.short_name.starts_with('~')
                && classes
                    .iter()
                    .any(|class| self.classes.are_related(class, &function.scope))
        };
        let functions = self.unit.functions;
        let targets = (0..functions.len())
            .filter(|&index| is_destructor(&functions[index]))
            .collect();
        Call {
            start: at,
            open: at,
            targets,
            outside: OutsideCallee::Nothing,
        }
    }

    /// What only a library is given, such as the start of a thread, does not count.
    fn is_pointed_to(&self, function: &Function, library_calls: &HashSet<usize>) -> bool {
        let code = self.unit.code;
        let is_given_away = |at: usize| {
            let last = code.siblings(at).take(LONGEST_HEAD).last().unwrap_or(at);
            library_calls.contains(&code.partner(code.skip(last)))
        };
        let is_member = self.classes.is_class(&function.scope);
        let is_address = |&at: &usize| {
            (!is_member || code.before(at) == "::")
                && !follows_type(code, at)
                && !matches!(code.before(at), "." | "->")
                && matches!(code.text(at + 1), "," | ";" | ")" | "}" | ":")
                && !is_given_away(at)
        };
        let mut mentions = self
            .mentions
            .get(&*function.short_name)
            .into_iter()
            .flatten();
        !function.definition.is_lambda && mentions.any(is_address)
    }
}

impl Callees {
    pub fn of(unit: &Unit) -> Self {
        let (code, resolver) = (unit.code, Resolver::new(unit));
        let calls_in = |index: usize| {
            let function = &unit.functions[index];
            let call = |&at: &usize| match code.text(at) {
                "(" => resolver.call(function, at),
                "delete" if code.is_cxx => Some(resolver.deletion(function, at)),
                _ => None,
            };
            function.own.iter().filter_map(call).collect()
        };
        let calls: Vec<Vec<Call>> = (0..unit.functions.len()).map(calls_in).collect();
        let is_library =
            |call: &&Call| call.targets.is_empty() && call.outside == OutsideCallee::Nothing;
        let library_calls = calls
            .iter()
            .flatten()
            .filter(is_library)
            .map(|call| call.open)
            .collect();
        let is_pointed_to = |function| resolver.is_pointed_to(function, &library_calls);
        Self {
            is_pointed_to: unit.functions.iter().map(is_pointed_to).collect(),
            calls,
        }
    }
}
