//! Whether a name in an expression is an array, a scalar or a function, as far as the unit shows.

use std::collections::{HashMap, HashSet};

use super::expression::{Designator, Operand, argument, group, operands, triplet};
use crate::fortran::analysis::Analysis;
use crate::fortran::classify::{Action, Kind, leading_name, outer_items};
use crate::fortran::intrinsics::Intrinsic;
use crate::fortran::outline::ScopeKind;
use crate::fortran::symbols::{Lookup, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Scalar,
    Unknown,
    Array,
}

/// What the name of one part of a designator stands for.
#[derive(Clone, Copy, Debug)]
pub enum Entity<'a> {
    Scalar,
    /// With its declaration, unless only its use shows it to be one.
    Array(Option<&'a Symbol>),
    /// Another file declares it.
    Unknown,
    Intrinsic(Intrinsic),
    /// With its scope, if the unit has the procedure or its interface.
    Function(Option<usize>),
}

/// What holds for all the procedures of a unit.
pub struct UnitNames<'a> {
    procedures: HashMap<String, usize>,
    /// The names that are assigned with subscripts, or allocated with bounds.
    subscripted: HashSet<&'a str>,
    /// The names that ASSOCIATE and SELECT give.
    associated: HashSet<&'a str>,
}

impl<'a> UnitNames<'a> {
    pub fn of(analysis: &'a Analysis) -> Self {
        let scopes = analysis.outline.scopes.iter().enumerate();
        let procedures = scopes
            .filter(|(_, one)| matches!(one.kind, ScopeKind::Procedure | ScopeKind::InterfaceBody));
        let mut names = Self {
            procedures: HashMap::from_iter(procedures.map(|(at, one)| (one.short_name(), at))),
            subscripted: HashSet::new(),
            associated: HashSet::new(),
        };
        for (statement, kind) in analysis.unit.statements.iter().zip(&analysis.outline.kinds) {
            let Kind::Action { action, at } = *kind else {
                continue;
            };
            let text = &statement.text[at..];
            let keyword = leading_name(text);
            let list = || group(&text[keyword.len()..]).into_iter();
            let items = || list().flat_map(|(inside, _)| outer_items(inside));
            match (action, keyword) {
                (Action::Assignment, _) => names.note_subscripts(text),
                (_, "allocate") => items().for_each(|item| names.note_subscripts(item)),
                (_, "associate" | "selecttype" | "selectrank") => {
                    names.associated.extend(items().map(leading_name));
                }
                _ => {}
            }
        }
        names
    }

    fn note_subscripts(&mut self, text: &'a str) {
        let parts = Designator::leading(text).map_or(Vec::new(), |(found, _)| found.parts);
        let subscripted = parts.iter().filter(|part| part.list.is_some());
        self.subscripted.extend(subscripted.map(|part| part.name));
    }
}

/// The names as one procedure sees them.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub analysis: &'a Analysis<'a>,
    pub of_unit: &'a UnitNames<'a>,
    pub scope: usize,
}

impl<'a> Names<'a> {
    pub fn entity(&self, designator: &Designator, part: usize) -> Entity<'a> {
        let symbols = &self.analysis.symbols;
        let (name, list) = (designator.parts[part].name, designator.parts[part].list);
        let has_range =
            list.is_some_and(|list| outer_items(list).any(|one| triplet(one).is_some()));
        let is_call = list.is_some() && !has_range && designator.parts.len() == 1;
        let lookup = match part {
            0 if self.of_unit.associated.contains(name) => Lookup::Elsewhere,
            0 => symbols.lookup(self.scope, name),
            _ => symbols.component(name),
        };
        let procedure = self.procedure(name);
        match lookup {
            Lookup::Found(symbol) if symbol.bounds.is_some() => Entity::Array(Some(symbol)),
            _ if is_call && procedure.is_some() => Entity::Function(procedure),
            Lookup::Elsewhere if list.is_some() && self.of_unit.subscripted.contains(name) => {
                Entity::Array(None)
            }
            _ if is_call && Intrinsic::named(name).is_some() => {
                Intrinsic::named(name).map_or(Entity::Unknown, Entity::Intrinsic)
            }
            Lookup::Elsewhere if part == 0 && self.analysis.is_result(self.scope, name) => {
                Entity::Scalar
            }
            Lookup::Elsewhere
                if has_range || list.is_some() && part + 1 < designator.parts.len() =>
            {
                Entity::Array(None)
            }
            Lookup::Elsewhere => Entity::Unknown,
            _ if is_call => Entity::Function(None),
            _ => Entity::Scalar,
        }
    }

    pub fn procedure(&self, name: &str) -> Option<usize> {
        self.of_unit.procedures.get(name).copied()
    }

    /// What stands before a procedure's name in its heading, and what stands after it.
    fn heading(&self, procedure: usize) -> (&'a str, &'a str) {
        let scope = &self.analysis.outline.scopes[procedure];
        let text = &self.analysis.unit.statements[scope.first].text;
        (
            &text[..scope.heading.name.start],
            &text[scope.heading.name.end..],
        )
    }

    pub fn is_elemental(&self, procedure: usize) -> bool {
        self.heading(procedure).0.contains("elemental")
    }

    pub fn returns_array(&self, procedure: usize) -> bool {
        let own = self.analysis.outline.scopes[procedure].short_name();
        let clause = self.heading(procedure).1.split_once(")result(");
        let result = clause.map_or(&*own, |(_, rest)| leading_name(rest));
        let symbol = self.analysis.symbols.local(procedure, result);
        symbol.is_some_and(|symbol| symbol.bounds.is_some())
    }

    /// Whether the dummy for an argument has an explicit shape or an assumed size.
    pub fn needs_contiguous(&self, procedure: usize, position: usize, text: &str) -> bool {
        let dummies = group(self.heading(procedure).1).map(|(inside, _)| inside);
        let dummy = (argument(text).0).or_else(|| dummies?.split(',').nth(position));
        let symbol = dummy.and_then(|dummy| self.analysis.symbols.local(procedure, dummy));
        let bounds = symbol.and_then(|symbol| symbol.bounds.as_deref());
        bounds.is_some_and(|bounds| !bounds.ends_with([':', '.']))
    }

    pub fn rank(&self, expression: &str) -> Rank {
        let ranks = operands(expression).map(|operand| match operand {
            Operand::Group(inside) => self.rank(inside),
            Operand::Constructor(..) => Rank::Array,
            Operand::Designator(found) => self.rank_of(&found),
        });
        ranks.max().unwrap_or(Rank::Scalar)
    }

    pub fn rank_of(&self, designator: &Designator) -> Rank {
        let rank = |part: usize| match (self.entity(designator, part), designator.parts[part].list)
        {
            (Entity::Array(_), None) | (Entity::Intrinsic(Intrinsic::Rearrangement), _) => {
                Rank::Array
            }
            (Entity::Unknown, None) if part + 1 == designator.parts.len() => Rank::Unknown,
            (Entity::Array(_), Some(list)) if outer_items(list).any(|one| self.is_range(one)) => {
                Rank::Array
            }
            (Entity::Intrinsic(Intrinsic::Elemental), Some(list)) => self.rank(list),
            (Entity::Function(Some(procedure)), Some(list)) if self.is_elemental(procedure) => {
                self.rank(list)
            }
            (Entity::Function(Some(procedure)), _) if self.returns_array(procedure) => Rank::Array,
            _ => Rank::Scalar,
        };
        let ranks = (0..designator.parts.len()).map(rank);
        ranks.max().unwrap_or(Rank::Scalar)
    }

    /// Whether a subscript picks several elements.
    pub fn is_range(&self, subscript: &str) -> bool {
        triplet(subscript).is_some() || self.rank(subscript) == Rank::Array
    }
}
