//! The arrays that a statement uses, and the temporary arrays that its form calls for.

use std::collections::HashSet;

use rsinst_model::loops::TemporaryCause;

use super::arithmetic::Arithmetic;
use super::expression::{Designator, Operand, Part, argument, operands, triplet};
use super::names::{Entity, Names, Rank};
use crate::fortran::classify::outer_items;
use crate::fortran::intrinsics::Intrinsic;

/// What an operand is part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Within {
    /// An expression that is worked out element by element.
    Elements,
    Reduction,
    Rearrangement,
    /// The arguments of a procedure, which may do anything with an array.
    Arguments,
}

pub struct ArrayUse<'a> {
    pub designator: Designator<'a>,
    pub within: Within,
    pub is_written: bool,
}

/// As in `sum(a, dim=2)` or `sum(a, 2)`, where the compiler chooses the order of the elements.
fn is_along_later_dimension(reduction: &str, list: &str) -> bool {
    let position = if reduction == "findloc" { 2 } else { 1 };
    let mut arguments = outer_items(list).map(argument).enumerate();
    arguments.any(|argument| match argument {
        (_, (Some("dim"), value)) => value != "1",
        (at, (None, value)) => at == position && value.parse::<u8>().is_ok_and(|it| it > 1),
        _ => false,
    })
}

pub struct Uses<'a> {
    names: Names<'a>,
    pub arrays: Vec<ArrayUse<'a>>,
    pub temporaries: Vec<(&'a str, TemporaryCause)>,
    /// Whether an intrinsic function goes through an array.
    pub sweeps: bool,
    /// The right side of an assignment, whose value can go straight to the left.
    assigned: &'a str,
}

impl<'a> Uses<'a> {
    pub fn new(names: Names<'a>) -> Self {
        Self {
            names,
            arrays: Vec::new(),
            temporaries: Vec::new(),
            sweeps: false,
            assigned: "",
        }
    }

    pub fn add_assignment(&mut self, target: Designator<'a>, value: &'a str) {
        let first = self.arrays.len();
        self.assigned = value;
        self.add_variable(target.clone(), Within::Elements, true);
        self.add_expression(value, Within::Elements);
        let same_array = self.arrays[first..].iter().filter(|other| {
            let names = |of: &Designator<'a>| Vec::from_iter(of.parts.iter().map(|part| part.name));
            !other.is_written
                && matches!(other.within, Within::Elements | Within::Rearrangement)
                && other.designator.parts[0].name == target.parts[0].name
                && names(&other.designator) == names(&target)
                && self.names.rank_of(&other.designator) == Rank::Array
        });
        let mut directions = HashSet::new();
        let overlap = { same_array }.find(|read| {
            directions.extend(self.safe_directions(&target, read));
            directions.contains(&1) && directions.contains(&-1)
        });
        let text = overlap.map(|read| read.designator.text);
        self.temporaries
            .extend(text.map(|text| (text, TemporaryCause::Overlap)));
    }

    /// The directions, 1 or -1, in which elements of the target are read before they are written.
    /// A loop can go only one way, so with both the values must be kept aside.
    fn safe_directions(&self, target: &Designator, read: &ArrayUse) -> Vec<i64> {
        let (scope, symbols) = (self.names.scope, &self.names.analysis.symbols);
        let last = target.parts.len() - 1;
        let lists = |of: &Designator| {
            Vec::from_iter(
                of.parts[..last]
                    .iter()
                    .map(|part| part.list.map(str::to_owned)),
            )
        };
        if lists(target) != lists(&read.designator) {
            return Vec::new();
        }
        let arithmetic = Arithmetic::new(symbols);
        let declared = match self.names.entity(target, last) {
            Entity::Array(Some(symbol)) => arithmetic.dimensions(symbol),
            _ => Vec::new(),
        };
        let [written, other] = [target, &read.designator]
            .map(|of| Vec::from_iter(of.parts[last].list.into_iter().flat_map(outer_items)));
        let (mut direction, mut is_tangled) = (0, read.within == Within::Rearrangement);
        for dimension in 0..written.len().max(other.len()) {
            let [a, b] = [&written, &other].map(|all| all.get(dimension).copied().unwrap_or(":"));
            let first = |text: &str| match (text, declared.get(dimension)) {
                ("", Some((lower, _))) => lower.clone(),
                _ => arithmetic.read_or_one(scope, text),
            };
            let offset = |a, b| first(b).plus(-1, &first(a)).constant();
            match (triplet(a), triplet(b)) {
                _ if a == b => {}
                (Some([a, _, step]), Some([b, _, other])) if step == other => {
                    let step = arithmetic.read_or_one(scope, step).constant();
                    match offset(a, b).zip(step) {
                        Some((0, _)) => {}
                        Some((offset, step)) if offset.checked_rem(step) == Some(0) => {
                            direction = offset.signum() * step.signum();
                        }
                        _ => return Vec::new(),
                    }
                }
                _ if self.names.is_range(a) || self.names.is_range(b) => is_tangled = true,
                _ if offset(a, b) == Some(0) => {}
                _ => return Vec::new(),
            }
        }
        if is_tangled {
            vec![1, -1]
        } else {
            vec![direction]
        }
    }

    pub fn add_expression(&mut self, text: &'a str, within: Within) {
        for operand in operands(text) {
            match operand {
                Operand::Group(inside) => self.add_expression(inside, within),
                Operand::Constructor(whole, inside) => {
                    if self.names.rank(inside.trim_matches('/')) == Rank::Array {
                        self.temporaries.push((whole, TemporaryCause::Constructor));
                    }
                    self.add_expression(inside, Within::Arguments);
                }
                Operand::Designator(found) => self.add_operand(found, within),
            }
        }
    }

    fn add_operand(&mut self, found: Designator<'a>, within: Within) {
        let list = found.parts[0].list.unwrap_or_default();
        let is_inner = found.text != self.assigned;
        let result = is_inner.then_some((found.text, TemporaryCause::FunctionResult));
        match self.names.entity(&found, 0) {
            Entity::Intrinsic(Intrinsic::Inquiry) => {}
            Entity::Intrinsic(Intrinsic::Elemental) => self.add_expression(list, within),
            Entity::Intrinsic(Intrinsic::Reduction) => {
                self.sweeps = true;
                let within = match is_along_later_dimension(found.parts[0].name, list) {
                    true => Within::Rearrangement,
                    false => Within::Reduction,
                };
                self.add_expression(list, within);
            }
            Entity::Intrinsic(Intrinsic::Rearrangement) => {
                self.sweeps = true;
                // Compilers transpose by swapping the subscripts.
                let is_copied = found.parts[0].name != "transpose";
                self.temporaries.extend(result.filter(|_| is_copied));
                let is_reduced = matches!(within, Within::Reduction | Within::Arguments);
                self.add_expression(
                    list,
                    if is_reduced {
                        Within::Arguments
                    } else {
                        Within::Rearrangement
                    },
                );
            }
            Entity::Function(Some(known)) if self.names.is_elemental(known) => {
                self.add_expression(list, within);
            }
            Entity::Function(procedure) => {
                let is_array = procedure.is_some_and(|known| self.names.returns_array(known));
                self.temporaries.extend(result.filter(|_| is_array));
                self.add_copied_arguments(found.parts[0].name, list);
                self.add_expression(list, Within::Arguments);
            }
            _ => self.add_variable(found, within, false),
        }
    }

    fn add_variable(&mut self, designator: Designator<'a>, within: Within, is_written: bool) {
        let lists = Vec::from_iter(designator.parts.iter().filter_map(|part| part.list));
        let is_array = |(at, part): (usize, &Part)| match self.names.entity(&designator, at) {
            Entity::Array(_) => true,
            Entity::Unknown => part.list.is_some_and(|list| !list.is_empty()),
            _ => false,
        };
        if designator.parts.iter().enumerate().any(is_array) {
            self.arrays.push(ArrayUse {
                designator,
                within,
                is_written,
            });
        }
        for list in lists {
            self.add_expression(list, Within::Arguments);
        }
    }

    /// Notes the arguments that a call of the procedure must copy.
    pub fn add_copied_arguments(&mut self, name: &str, list: &'a str) {
        let names = self.names;
        let procedure = names.procedure(name);
        if procedure.is_some_and(|known| names.is_elemental(known)) {
            return;
        }
        for (position, text) in outer_items(list).enumerate() {
            let value = argument(text).1;
            let needs_contiguous = || match procedure {
                Some(known) => names.needs_contiguous(known, position, text),
                None => names.analysis.symbols.has_no_interface(names.scope, name),
            };
            let is_variable = |found: &Designator| {
                !matches!(
                    names.entity(found, 0),
                    Entity::Intrinsic(_) | Entity::Function(_)
                )
            };
            let cause = match Designator::whole(value).filter(is_variable) {
                Some(found) if self.has_gaps(&found) && needs_contiguous() => {
                    TemporaryCause::SectionArgument
                }
                None if !value.starts_with('[')
                    && !value.starts_with("(/")
                    && names.rank(value) == Rank::Array =>
                {
                    TemporaryCause::ExpressionArgument
                }
                _ => continue,
            };
            self.temporaries.push((value, cause));
        }
    }

    /// Whether a section skips elements whatever the values of its bounds: `a(i,:)` or `a(::2)`.
    fn has_gaps(&self, section: &Designator) -> bool {
        let last = section.parts.len() - 1;
        let (Entity::Array(_), Some(list)) =
            (self.names.entity(section, last), section.parts[last].list)
        else {
            return false;
        };
        let mut follows_element = false;
        outer_items(list).any(|subscript| match triplet(subscript) {
            Some([_, _, step]) => {
                follows_element || step.parse::<i64>().is_ok_and(|step| step != 1)
            }
            None => {
                follows_element = true;
                self.names.is_range(subscript)
            }
        })
    }
}
