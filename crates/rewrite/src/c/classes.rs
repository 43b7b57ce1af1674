//! Guesses which of the user's classes an object has, from the declarations of its name.
//! Scopes are not told apart, so a name has the classes of all its declarations.

use std::collections::{BTreeSet, HashMap};

use super::code::Code;
use super::heads::LONGEST_HEAD;

/// The class of an `auto` variable whose initialiser does not tell.
pub const UNKNOWN: &str = "auto";

type Names<'a> = BTreeSet<&'a str>;

#[derive(Default)]
pub struct Classes<'a> {
    /// For each class, itself and all its bases.
    lineages: HashMap<&'a str, Names<'a>>,
    /// For variables, functions and aliases, the classes that their types mention.
    types: HashMap<&'a str, Names<'a>>,
}

/// The names that are declared with the type whose name is at `at`.
fn declared_after<'a>(code: &Code<'a>, at: usize) -> Vec<&'a str> {
    let ends_type = |&at: &usize| match code.text(at) {
        "*" | "&" | "<" | ">" | "::" | "const" => false,
        _ => !matches!(code.before(at), "::" | "<") && code.text(at + 1) != "::",
    };
    let first = code.siblings(at + 1).take(LONGEST_HEAD).find(ends_type);
    let Some(first) = first.filter(|&at| code.is_name(at)) else {
        return Vec::new();
    };
    let rest = code.siblings(first + 1).take(LONGEST_HEAD);
    let is_further = |&at: &usize| {
        code.is_name(at)
            && (code.before(at) == "," || code.before(at) == "*" && code.text(at - 2) == ",")
            && matches!(code.text(at + 1), "," | ";" | "=")
    };
    let further = rest
        .take_while(|&at| !matches!(code.text(at), ";" | "{"))
        .filter(is_further);
    [first]
        .into_iter()
        .chain(further)
        .map(|at| code.text(at))
        .collect()
}

impl<'a> Classes<'a> {
    pub fn of(code: &Code<'a>) -> Self {
        let mut classes = Self::default();
        let names = || (0..code.tokens.len()).filter(|&at| code.is_cxx && code.is_word(at));
        for at in names().filter(|&at| matches!(code.before(at), "struct" | "class" | "union")) {
            if matches!(code.text(at + 1), ";" | "{" | ":" | "final") {
                classes.add_class(code, at);
            }
        }
        let mut aliases: HashMap<&str, Names> = HashMap::new();
        for at in names() {
            let word = code.text(at);
            let meant = match classes.is_class(word) {
                true => Names::from([word]),
                false => aliases.get(word).cloned().unwrap_or_default(),
            };
            if meant.is_empty() {
                continue;
            }
            let start = super::heads::declaration_start(code, at);
            if code.text(start) == "using" && code.text(start + 2) == "=" {
                aliases
                    .entry(code.text(start + 1))
                    .or_default()
                    .extend(&meant);
            }
            let table = match code.text(start) {
                "typedef" => &mut aliases,
                _ => &mut classes.types,
            };
            for name in declared_after(code, at) {
                table.entry(name).or_default().extend(&meant);
            }
        }
        for at in names().filter(|&at| code.text(at) == "auto") {
            classes.add_deduced(code, at);
        }
        classes
    }

    fn add_class(&mut self, code: &Code<'a>, name: usize) {
        let head = code.siblings(name + 1).take(LONGEST_HEAD);
        let head = head
            .map(|at| code.text(at))
            .take_while(|&text| !matches!(text, ";" | "{"));
        let mut lineage: Names = head
            .filter_map(|base| self.lineages.get(base))
            .flatten()
            .copied()
            .collect();
        lineage.insert(code.text(name));
        self.lineages
            .entry(code.text(name))
            .or_default()
            .extend(lineage);
    }

    /// Gives an `auto` variable the classes of the last name in its initialiser that has some.
    fn add_deduced(&mut self, code: &Code<'a>, auto: usize) {
        let rest = code
            .siblings(auto + 1)
            .take(LONGEST_HEAD)
            .map(|at| code.text(at));
        let words = rest
            .take_while(|&text| !matches!(text, ";" | "{" | ","))
            .skip_while(|&text| !matches!(text, "=" | ":"));
        let classes = |word| match self.is_class(word) {
            true => Some(Names::from([word])),
            false => self.types.get(word).cloned(),
        };
        let deduced = words.filter_map(classes).last().unwrap_or([UNKNOWN].into());
        if let Some(name) = declared_after(code, auto).first() {
            self.types.entry(name).or_default().extend(deduced);
        }
    }

    pub fn is_class(&self, name: &str) -> bool {
        self.lineages.contains_key(name)
    }

    /// Whether two classes are the same, or one derives from the other.
    pub fn are_related(&self, one: &str, other: &str) -> bool {
        let derives = |class, base| {
            self.lineages
                .get(class)
                .is_some_and(|all| all.contains(base))
        };
        one == other || derives(one, other) || derives(other, one)
    }

    /// The classes of the last name among these tokens that has some.
    pub fn of_object(
        &self,
        code: &Code,
        tokens: impl DoubleEndedIterator<Item = usize>,
    ) -> Names<'a> {
        let classes = |at| match code.text(at) {
            "this" => Some([UNKNOWN].into()),
            name => self.types.get(name).cloned(),
        };
        tokens.rev().find_map(classes).unwrap_or_default()
    }
}
