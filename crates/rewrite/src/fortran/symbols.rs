//! What the declarations say about a name: whether it is an array, and a constant's value.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use tree_sitter::Node;

use super::classify::{Kind, after_type, leading_name, outer_items};
use super::grammar::{Grammar, Parsed, children};
use super::outline::{Outline, Scope, ScopeKind};
use super::unit::Unit;

/// The statements other than type declarations and COMMON that can give a name its bounds.
const SHAPING_STATEMENTS: &[&str] = &["dimension", "allocatable", "pointer", "target", "virtual"];
/// How far a name is followed through modules, and a constant through other constants.
const MOST_STEPS: usize = 32;
/// Those that take arrays of any shape.
const INTRINSIC_SUBROUTINES: &[&str] = &[
    "random_number",
    "random_seed",
    "co_sum",
    "co_max",
    "co_min",
    "co_broadcast",
    "co_reduce",
];

#[derive(Clone, Debug, Default)]
pub struct Symbol {
    /// The scope that declares it, in which its bounds and value have their meaning.
    pub scope: usize,
    /// Its type, such as `real(8)`.
    pub element: Option<String>,
    /// An array's bounds, without the parentheses.
    pub bounds: Option<String>,
    /// A named constant's expression.
    pub value: Option<String>,
}

pub enum Lookup<'a> {
    Found(&'a Symbol),
    /// Another file may declare it.
    Elsewhere,
    Undeclared,
}

/// A USE statement.
struct Use {
    module: String,
    is_only: bool,
    /// The local names in its list, and whether the module calls each the same.
    listed: HashMap<String, bool>,
}

/// Whether a module or procedure is of a library that gives the user's text no arrays to assign.
fn is_library(name: &str) -> bool {
    name == "mpi"
        || ["mpi_", "omp_", "iso_", "ieee_"]
            .iter()
            .any(|start| name.starts_with(start))
}

/// The declarations of one scope.
#[derive(Default)]
struct Table {
    symbols: HashMap<String, Symbol>,
    uses: Vec<Use>,
    /// Whether its own IMPLICIT statements forbid implicit types, if it has any.
    implicit_none: Option<bool>,
    /// Whether some declaration could not be read.
    incomplete: bool,
}

type Entities = Option<Rc<[(String, Symbol)]>>;

/// Reads a scope's declarations when they are first asked about.
pub struct Symbols<'a> {
    unit: &'a Unit<'a>,
    outline: &'a Outline,
    pub grammar: RefCell<Grammar>,
    tables: Vec<OnceCell<Table>>,
    modules: HashMap<String, usize>,
    components: OnceCell<HashMap<String, Option<Symbol>>>,
    /// By the statement's text, for a file such as `mpif.h` is included in every procedure.
    parsed: RefCell<HashMap<String, Entities>>,
}

impl<'a> Symbols<'a> {
    pub fn new(unit: &'a Unit<'a>, outline: &'a Outline) -> Self {
        let scopes = outline.scopes.iter().enumerate();
        Self {
            unit,
            outline,
            grammar: RefCell::new(Grammar::new()),
            tables: outline.scopes.iter().map(|_| OnceCell::new()).collect(),
            modules: scopes
                .filter(|(_, scope)| scope.kind == ScopeKind::Module)
                .map(|(index, scope)| (scope.short_name(), index))
                .collect(),
            components: OnceCell::new(),
            parsed: RefCell::default(),
        }
    }

    /// The declaration of a name in a scope, its hosts, or the modules of this unit that they use.
    pub fn find(&self, scope: usize, name: &str) -> Option<&Symbol> {
        match self.lookup(scope, name) {
            Lookup::Found(symbol) => Some(symbol),
            Lookup::Elsewhere | Lookup::Undeclared => None,
        }
    }

    pub fn lookup(&self, scope: usize, name: &str) -> Lookup<'_> {
        let mut pending: Vec<usize> = self.outline.chain(scope).collect();
        pending.reverse();
        let mut failure = Lookup::Undeclared;
        for _ in 0..MOST_STEPS {
            let Some(table) = pending.pop().map(|scope| self.table(scope)) else {
                return failure;
            };
            if let Some(symbol) = table.symbols.get(name) {
                return Lookup::Found(symbol);
            }
            if table.incomplete {
                failure = Lookup::Elsewhere;
            }
            for used in table.uses.iter().take(MOST_STEPS) {
                match (used.listed.get(name), self.modules.get(&used.module)) {
                    (None, _) if used.is_only => {}
                    (None | Some(true), Some(&module)) => pending.push(module),
                    (None, None) if is_library(&used.module) => {}
                    (None, None) => failure = Lookup::Elsewhere,
                    (Some(_), _) => return Lookup::Elsewhere,
                }
            }
        }
        Lookup::Elsewhere
    }

    /// The declaration of a component, if all the unit's types that have one of this name agree.
    pub fn component(&self, name: &str) -> Lookup<'_> {
        let components = self.components.get_or_init(|| self.read_components());
        let found = components.get(name).and_then(Option::as_ref);
        found.map_or(Lookup::Elsewhere, Lookup::Found)
    }

    fn read_components(&self) -> HashMap<String, Option<Symbol>> {
        let kinds = &self.outline.kinds;
        let mut components: HashMap<String, Option<Symbol>> = HashMap::new();
        for (scope, host) in self.outline.scopes.iter().enumerate() {
            for &end in host.body.iter().filter(|&&end| kinds[end] == Kind::EndType) {
                let mut table = Table::default();
                let inside = (0..end)
                    .rev()
                    .take_while(|&at| !matches!(kinds[at], Kind::Type | Kind::EndType));
                for index in inside.filter(|&at| kinds[at] == Kind::Specification) {
                    self.read(&self.unit.statements[index].text, scope, &mut table);
                }
                for (name, new) in table.symbols {
                    let known = components.entry(name).or_insert_with(|| Some(new.clone()));
                    known.take_if(|old| (&old.bounds, &old.element) != (&new.bounds, &new.element));
                }
            }
        }
        components
    }

    /// Whether a procedure that the unit does not define is sure to be called without an interface.
    pub fn has_no_interface(&self, scope: usize, name: &str) -> bool {
        let is_named = |other: &Scope| other.kind == ScopeKind::Interface && other.name == name;
        !name.contains('%')
            && !is_library(name)
            && !INTRINSIC_SUBROUTINES.contains(&name)
            && !matches!(self.lookup(scope, name), Lookup::Elsewhere)
            && !self.outline.scopes.iter().any(is_named)
    }

    /// The declaration of a name in the scope itself.
    pub fn local(&self, scope: usize, name: &str) -> Option<&Symbol> {
        self.table(scope).symbols.get(name)
    }

    /// Whether a name that `find` lacks may still be declared somewhere.
    pub fn has_unseen_names(&self, scope: usize) -> bool {
        let mut tables = self.outline.chain(scope).map(|scope| self.table(scope));
        tables.any(|table| table.incomplete || !table.uses.is_empty())
    }

    /// Whether every name of the scope's own must be declared, and `local` knows them all.
    pub fn declares_all(&self, scope: usize) -> bool {
        let mut chain = self.outline.chain(scope);
        let implicit_none = chain.find_map(|scope| self.table(scope).implicit_none);
        implicit_none == Some(true) && self.is_complete(scope)
    }

    /// Whether all the scope's own declarations could be read.
    pub fn is_complete(&self, scope: usize) -> bool {
        !self.table(scope).incomplete
    }

    /// The value of an integer literal or named constant.
    pub fn integer(&self, scope: usize, text: &str) -> Option<i64> {
        let mut text = text;
        for _ in 0..MOST_STEPS {
            match text.parse() {
                Ok(value) => return Some(value),
                Err(_) => text = self.find(scope, text)?.value.as_deref()?,
            }
        }
        None
    }

    fn table(&self, scope: usize) -> &Table {
        self.tables[scope].get_or_init(|| {
            let mut table = Table::default();
            for &index in &self.outline.scopes[scope].body {
                match self.outline.kinds[index] {
                    Kind::Specification => {
                        self.read(&self.unit.statements[index].text, scope, &mut table)
                    }
                    Kind::Include => table.incomplete = true,
                    _ => {}
                }
            }
            table
        })
    }

    fn read(&self, text: &str, scope: usize, table: &mut Table) {
        if let Some(rest) = text.strip_prefix("use") {
            let rest = rest.split_once("::").map_or(rest, |(_, rest)| rest);
            let module = leading_name(rest);
            let list = rest[module.len()..].trim_start_matches(',');
            let only = list.strip_prefix("only:");
            let item = |item| (leading_name(item).into(), !item.contains("=>"));
            table.uses.push(Use {
                module: module.into(),
                is_only: only.is_some(),
                listed: outer_items(only.unwrap_or(list)).map(item).collect(),
            });
        } else if let Some(rest) = text.strip_prefix("implicit") {
            let forbids = rest == "none" || (rest.starts_with("none(") && rest.contains("type"));
            table.implicit_none = Some(forbids);
        } else if let Some((keywords, names)) = view(text) {
            let mut cache = self.parsed.borrow_mut();
            let found = cache.entry(text.into()).or_insert_with(|| {
                entities(&self.grammar.borrow_mut().parse(&keywords, &names)?).map(Rc::from)
            });
            table.incomplete |= found.is_none();
            for (name, new) in found.as_deref().unwrap_or_default() {
                let symbol = table.symbols.entry(name.clone()).or_default();
                let element = after_type(text).map(|rest| text[..text.len() - rest.len()].into());
                symbol.scope = scope;
                symbol.element = element.or(symbol.element.take());
                symbol.bounds = new.bounds.clone().or(symbol.bounds.take());
                symbol.value = new.value.clone().or(symbol.value.take());
            }
        }
    }
}

/// A declaration as the grammar gets it: its keywords, and the rest. All types become one.
fn view(text: &str) -> Option<(String, String)> {
    for keyword in ["common", "parameter"] {
        if let Some(rest) = text.strip_prefix(keyword) {
            // The grammar lacks the slashes of blank common.
            return Some((
                format!("{keyword} "),
                rest.replace(",//", ",")
                    .replace("//", ",")
                    .trim_start_matches(',')
                    .into(),
            ));
        }
    }
    let shaping = || {
        SHAPING_STATEMENTS
            .iter()
            .find_map(|word| text.strip_prefix(word))
    };
    let rest = after_type(text).or_else(shaping)?;
    let (attributes, names) = match rest.split_once("::") {
        Some(parts) if rest.starts_with([',', ':']) => parts,
        _ => ("", rest.trim_start_matches(',')),
    };
    Some((format!("integer{attributes}::"), names.into()))
}

fn entities(parsed: &Parsed) -> Option<Vec<(String, Symbol)>> {
    let mut pending = children(parsed.statement()?);
    let (mut found, mut shared_bounds, mut constant) = (Vec::new(), None, false);
    pending.reverse();
    while let Some(node) = pending.pop() {
        match node.kind() {
            "type_qualifier" => {
                let attribute = parsed.text(node);
                constant |= attribute == "parameter";
                shared_bounds = attribute
                    .strip_prefix("dimension")
                    .map(inside)
                    .or(shared_bounds);
            }
            "variable_group" => pending.extend(children(node).into_iter().skip(1)),
            "intrinsic_type" | "language_binding" => {}
            kind => {
                let (name, mut symbol) = entity(parsed, node)?;
                symbol.bounds = symbol.bounds.or_else(|| shared_bounds.clone());
                symbol.value = symbol
                    .value
                    .filter(|_| constant || kind == "parameter_assignment");
                found.push((name, symbol));
            }
        }
    }
    Some(found)
}

/// A declarator wraps its name in bounds, cobounds and a value.
fn entity(parsed: &Parsed, mut node: Node) -> Option<(String, Symbol)> {
    let mut symbol = Symbol::default();
    while node.kind() != "identifier" {
        match (node.kind(), node.named_child(1)) {
            ("sized_declarator", Some(size)) if size.kind() == "size" => {
                symbol.bounds = Some(inside(parsed.text(size)));
            }
            ("init_declarator" | "parameter_assignment", Some(value)) => {
                symbol.value = Some(parsed.text(value).into());
            }
            _ => {}
        }
        node = node.named_child(0)?;
    }
    Some((parsed.text(node).into(), symbol))
}

fn inside(group: &str) -> String {
    group
        .get(1..group.len().saturating_sub(1))
        .unwrap_or_default()
        .into()
}
