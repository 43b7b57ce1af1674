//! What the declarations say about a name: whether it is an array, and a constant's value.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use tree_sitter::Node;

use super::classify::{Kind, after_type, leading_name};
use super::grammar::{Grammar, Parsed, children};
use super::outline::{Outline, ScopeKind};
use super::unit::Unit;

/// The statements other than type declarations and COMMON that can give a name its bounds.
const SHAPING_STATEMENTS: &[&str] = &["dimension", "allocatable", "pointer", "target", "virtual"];
/// How far a name is followed through modules, and a constant through other constants.
const MOST_STEPS: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Symbol {
    /// An array's bounds, without the parentheses.
    pub bounds: Option<String>,
    /// A named constant's expression.
    pub value: Option<String>,
}

/// The declarations of one scope.
#[derive(Default)]
struct Table {
    symbols: HashMap<String, Symbol>,
    /// The modules that it uses, and whether it takes all their names as they are.
    uses: Vec<(String, bool)>,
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
            parsed: RefCell::default(),
        }
    }

    /// The declaration of a name in a scope, its hosts, or the modules of this unit that they use.
    pub fn find(&self, scope: usize, name: &str) -> Option<&Symbol> {
        let mut pending: Vec<usize> = self.outline.chain(scope).collect();
        pending.reverse();
        for _ in 0..MOST_STEPS {
            let table = self.table(pending.pop()?);
            if let Some(symbol) = table.symbols.get(name) {
                return Some(symbol);
            }
            let whole = table
                .uses
                .iter()
                .take(MOST_STEPS)
                .filter(|(_, whole)| *whole);
            pending.extend(whole.filter_map(|(module, _)| self.modules.get(module)));
        }
        None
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
                    Kind::Specification => self.read(&self.unit.statements[index].text, &mut table),
                    Kind::Include => table.incomplete = true,
                    _ => {}
                }
            }
            table
        })
    }

    fn read(&self, text: &str, table: &mut Table) {
        if let Some(rest) = text.strip_prefix("use") {
            let rest = rest.split_once("::").map_or(rest, |(_, rest)| rest);
            let module = leading_name(rest);
            table.uses.push((module.into(), module == rest));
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
