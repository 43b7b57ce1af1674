//! What the declarations in the user's text say of a name: an array's shape, or a constant's value.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::arithmetic::{Arithmetic, LONGEST_EXPRESSION};
use crate::c::code::Code;
use crate::c::heads::after_angles;
use crate::c::keywords::{is_fundamental_type, is_rare_qualifier};
use crate::c::unit::Unit;
use crate::loops::Polynomial;

/// No type has more subscripts or nested templates than this.
const MOST_LEVELS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Type {
    /// For each subscript from the left, the number of elements. A pointer has none.
    pub extents: Vec<Option<Polynomial>>,
    /// The size of what is left after all the subscripts.
    pub bytes: Option<i64>,
    /// Whether a subscript is the key of a map.
    pub has_keys: bool,
    /// That of an integer constant.
    pub value: Option<i64>,
}

struct Declared {
    /// From its name to the end of its scope.
    scope: Range<usize>,
    is_local: bool,
    /// The declaration of the same name that this one hides.
    hidden: Option<usize>,
    of: Type,
}

pub struct Variables<'a> {
    code: &'a Code<'a>,
    has_usual_sizes: bool,
    getters: HashSet<&'a str>,
    /// Variables and the names of types, each in order.
    declared: HashMap<&'a str, Vec<Declared>>,
    /// Members and globals, which may be named anywhere. `None` where declarations disagree.
    shared: HashMap<&'a str, Option<Type>>,
    /// The tokens that are the name in a declaration.
    pub declarators: HashSet<usize>,
}

fn is_qualifier(word: &str) -> bool {
    is_rare_qualifier(word)
        || matches!(
            word,
            "const"
                | "constexpr"
                | "volatile"
                | "restrict"
                | "static"
                | "extern"
                | "register"
                | "inline"
                | "mutable"
                | "thread_local"
                | "typedef"
                | "typename"
                | "struct"
                | "union"
                | "enum"
        )
}

impl<'a> Variables<'a> {
    pub fn of(unit: &Unit<'a>) -> Self {
        let code = unit.code;
        let getters = unit
            .functions
            .iter()
            .filter(|one| one.name.ends_with(" const"));
        let mut variables = Self {
            code,
            has_usual_sizes: unit.options.has_usual_sizes,
            getters: getters.map(|getter| &*getter.short_name).collect(),
            declared: HashMap::new(),
            shared: HashMap::new(),
            declarators: HashSet::new(),
        };
        let parameters: HashMap<usize, usize> = (unit.functions.iter())
            .filter_map(|function| Some((function.definition.parameters?, function.body.end)))
            .collect();
        let mut groups: Vec<usize> = Vec::new();
        for at in 0..code.tokens.len() {
            while groups.pop_if(|open| code.partner(*open) < at).is_some() {}
            let open = groups.last().copied();
            let group_end = open.map_or(usize::MAX, |open| code.partner(open));
            let is_local = unit.owners[at].is_some();
            match (open.map_or("{", |open| code.text(open)), code.before(at)) {
                ("{", "" | ";" | "{" | "}" | ":") => variables.statement(at, group_end, is_local),
                ("(", "(") if code.before(at - 1) == "for" => {
                    let end = code.statement(at - 2).map_or(group_end, |all| all.end);
                    variables.statement(at, end, true);
                }
                ("(", "(" | ",") => {
                    if let Some(&end) = open.and_then(|open| parameters.get(&open))
                        && let Some((base, next)) = variables.specifiers(at, 0)
                    {
                        variables.declarator(next..end, &base, false, true);
                    }
                }
                _ => {}
            }
            groups.extend((code.partner(at) > at).then_some(at));
        }
        variables
    }

    /// The type of the name at a token.
    pub fn find(&self, at: usize) -> Option<&Type> {
        let name = self.code.text(at);
        let all = self.declared.get(name)?;
        let is_member = matches!(self.code.before(at), "." | "->" | "::");
        match Self::visible(all, at).map(|index| &all[index]) {
            Some(declared) if declared.is_local && !is_member => Some(&declared.of),
            _ => self.shared.get(name)?.as_ref(),
        }
    }

    pub fn read(&self, tokens: Range<usize>) -> Polynomial {
        let arithmetic = Arithmetic {
            code: self.code,
            constant: &|at| self.find(at)?.value,
            getters: &self.getters,
        };
        arithmetic.read(tokens)
    }

    fn visible(all: &[Declared], at: usize) -> Option<usize> {
        let last = all.partition_point(|one| one.scope.start <= at);
        std::iter::successors(last.checked_sub(1), |&index| all[index].hidden)
            .find(|&index| at < all[index].scope.end)
    }

    fn add(&mut self, scope: Range<usize>, of: Type, is_local: bool) {
        let name = self.code.text(scope.start);
        if !is_local {
            let known = self.shared.entry(name).or_insert_with(|| Some(of.clone()));
            known.take_if(|known| *known != of);
        }
        self.declarators.insert(scope.start);
        let all = self.declared.entry(name).or_default();
        all.push(Declared {
            hidden: Self::visible(all, scope.start),
            scope,
            is_local,
            of,
        });
    }

    /// The token after the expression that starts at `start`, if that is short.
    pub fn expression_end(code: &Code, start: usize) -> Option<usize> {
        let mut end = start;
        while !matches!(code.text(end), "" | "," | ";" | ")" | "]" | "}") {
            end = Some(code.skip(end)).filter(|end| end - start <= LONGEST_EXPRESSION)?;
        }
        Some(end)
    }

    fn value(&self, start: usize) -> Option<i64> {
        self.read(start..Self::expression_end(self.code, start)?)
            .constant()
    }

    fn statement(&mut self, start: usize, end: usize, is_local: bool) {
        let code = self.code;
        if code.text(start) == "using" && code.text(start + 2) == "=" {
            if let Some((of, _)) = self.type_name(start + 3, 0) {
                self.add(start + 1..end, of, is_local);
            }
            return;
        }
        let Some((base, mut at)) = self.specifiers(start, 0) else {
            return;
        };
        let says = |words: &[&str]| code.texts(start..at).any(|word| words.contains(&word));
        // A constructor may give a constant member another value than its initialiser does.
        let open = code.partner(end);
        let is_in_namespace = code
            .texts(open.saturating_sub(2)..open)
            .any(|word| matches!(word, "namespace" | "extern"));
        let is_member = !(is_local || end == usize::MAX || is_in_namespace || says(&["static"]));
        let is_constant =
            says(&["const", "constexpr"]) && !says(&["float", "double"]) && !is_member;
        if says(&["enum"]) && code.text(at) == "{" {
            for name in code.siblings(at + 1).filter(|&at| code.text(at + 1) == "=") {
                let value = self.value(name + 2);
                let of = Type {
                    value,
                    ..Type::default()
                };
                self.add(name..end, of, is_local);
            }
        }
        while let Some(next) = self.declarator(at..end, &base, is_constant, is_local) {
            match Self::expression_end(code, next) {
                Some(comma) if code.text(comma) == "," => at = comma + 1,
                _ => break,
            }
        }
    }

    /// Reads the declarator at the start of `scope`, and returns the token after it.
    fn declarator(
        &mut self,
        scope: Range<usize>,
        base: &Type,
        is_constant: bool,
        is_local: bool,
    ) -> Option<usize> {
        let code = self.code;
        let (outer_stars, mut name) = self.stars(scope.start);
        let (mut inner_stars, mut next) = (0, name + 1);
        // `double (*u)[n]`.
        if code.text(name) == "(" && matches!(code.text(name + 1), "*" | "&") {
            next = Some(code.skip(name)).filter(|&next| code.text(next) == "[")?;
            (inner_stars, name) = self.stars(name + 1);
        }
        let mut of = base.clone();
        let mut extents = vec![None; inner_stars];
        while code.text(next) == "[" {
            let tokens = next + 1..code.partner(next);
            let is_given = (1..=LONGEST_EXPRESSION).contains(&tokens.len());
            extents.push(is_given.then(|| self.read(tokens)));
            next = code.skip(next);
        }
        if !code.is_name(name)
            || !matches!(code.text(next), "=" | "," | ";" | ":" | "(" | ")" | "{")
        {
            return None;
        }
        extents.extend(vec![None; outer_stars]);
        of.extents.splice(0..0, extents);
        if of.extents.len() > MOST_LEVELS {
            of = Type::default();
        }
        let has_value = is_constant && matches!(code.text(next), "=" | "{");
        of.value = (has_value && of.extents.is_empty())
            .then(|| self.value(next + 1))
            .flatten();
        self.add(name..scope.end, of, is_local);
        Some(next)
    }

    /// The number of pointers from `at` on, and the token after them.
    fn stars(&self, mut at: usize) -> (usize, usize) {
        let mut stars = 0;
        while matches!(self.code.text(at), "*" | "&") || is_qualifier(self.code.text(at)) {
            stars += usize::from(self.code.text(at) == "*");
            at += 1;
        }
        (stars, at)
    }

    /// A type without a name to declare, and the token after it.
    fn type_name(&self, start: usize, level: usize) -> Option<(Type, usize)> {
        let (mut of, at) = self.specifiers(start, level)?;
        let (stars, at) = self.stars(at);
        of.extents.splice(0..0, vec![None; stars]);
        (of.extents.len() <= MOST_LEVELS && self.code.text(at + 1) != "(").then_some((of, at))
    }

    /// The type that a declaration starts with, and the token after it.
    fn specifiers(&self, start: usize, level: usize) -> Option<(Type, usize)> {
        let code = self.code;
        let is_plain = |word: &&str| is_qualifier(word) || is_fundamental_type(word);
        let words = code.texts(start..start + LONGEST_EXPRESSION);
        let words = Vec::from_iter(words.take_while(is_plain));
        let mut at = start + words.len();
        if words.iter().any(|word| is_fundamental_type(word)) || words.last() == Some(&"enum") {
            let bytes = self.fundamental_size(&words);
            let of = Type {
                bytes,
                ..Type::default()
            };
            let has_tag = words.last() == Some(&"enum") && code.is_name(at);
            return Some((of, at + usize::from(has_tag)));
        }
        at += usize::from(code.text(at) == "::");
        while code.is_name(at) && code.text(at + 1) == "::" {
            at += 2;
        }
        if !code.is_name(at) || level > MOST_LEVELS || matches!(code.text(at), "goto" | "using") {
            return None;
        }
        if code.is_cxx && code.text(at + 1) == "<" {
            let end = after_angles(code, at + 1)?;
            return Some((self.container(at, end, level).unwrap_or_default(), end));
        }
        let named = || {
            let digits = code.text(at).trim_start_matches('u').strip_prefix("int")?;
            let bits: i64 = digits.strip_suffix("_t")?.parse().ok()?;
            Some(bits / 8)
        };
        let of = self.find(at).cloned().unwrap_or_else(|| Type {
            bytes: named(),
            ..Type::default()
        });
        Some((of, at + 1))
    }

    fn fundamental_size(&self, words: &[&str]) -> Option<i64> {
        let count = |wanted: &str| words.iter().filter(|word| **word == wanted).count();
        let has = |wanted: &str| count(wanted) > 0;
        let bytes = match count("long") {
            _ if has("float") => 4,
            0 if has("double") => 8,
            _ if has("double") => return None,
            _ if has("char") || has("bool") || has("_Bool") => 1,
            _ if has("short") => 2,
            1 if !self.has_usual_sizes => return None,
            1 | 2 => 8,
            _ if has("int") || has("unsigned") && !has("__int128") => 4,
            _ => return None,
        };
        let is_complex = has("_Complex") || has("__complex__");
        Some(if is_complex { 2 * bytes } else { bytes })
    }

    /// The standard library's template whose name is at `name`, and whose arguments end before `end`.
    fn container(&self, name: usize, end: usize, level: usize) -> Option<Type> {
        let code = self.code;
        if code.text(name).ends_with("map") {
            return Some(Type {
                has_keys: true,
                ..Type::default()
            });
        }
        let (mut of, next) = self.type_name(name + 2, level + 1)?;
        match code.text(name) {
            "complex" => of.bytes = of.bytes.map(|bytes| 2 * bytes),
            "vector" if code.text(name + 2) == "bool" => return None,
            "vector" | "valarray" | "span" => of.extents.insert(0, None),
            "unique_ptr" | "shared_ptr" if code.text(next) == "[" => of.extents.insert(0, None),
            "array"
                if code.text(next) == ","
                    && (2..LONGEST_EXPRESSION).contains(&end.checked_sub(next)?) =>
            {
                of.extents.insert(0, Some(self.read(next + 1..end - 1)));
            }
            _ => return None,
        }
        Some(of)
    }
}
