//! Reads integer expressions as polynomials, and declarations for their extents and sizes.

use std::cell::Cell;

use super::expression::{Designator, Operand, argument, group, operands, triplet};
use crate::fortran::classify::{is_name, leading_name, outer_items};
use crate::fortran::intrinsics::Intrinsic;
use crate::fortran::symbols::{Lookup, Symbol, Symbols};
use crate::loops::{Origin, Polynomial};

/// No longer expression is taken apart.
const LONGEST_EXPRESSION: usize = 300;
/// How many named constants are followed for one expression.
const MOST_CONSTANTS: u32 = 32;

/// All those in an expression, also within the lists of others.
fn designators(text: &str) -> Vec<Designator<'_>> {
    let (mut all, mut pending) = (Vec::new(), vec![text]);
    while let Some(text) = pending.pop() {
        for operand in operands(text) {
            match operand {
                Operand::Group(inside) | Operand::Constructor(_, inside) => pending.push(inside),
                Operand::Designator(found) => {
                    pending.extend(found.parts.iter().filter_map(|part| part.list));
                    all.push(found);
                }
            }
        }
    }
    all
}

/// The variables in an expression. `a%b` gives both `a` and `a%b`.
pub fn variables(text: &str) -> Vec<String> {
    let names = |found: Designator| {
        let path = (found.parts.len() > 1).then(|| found.path());
        [found.parts[0].name.into()].into_iter().chain(path)
    };
    designators(text).into_iter().flat_map(names).collect()
}

pub struct Arithmetic<'a> {
    symbols: &'a Symbols<'a>,
    constants_left: Cell<u32>,
}

impl<'a> Arithmetic<'a> {
    pub fn new(symbols: &'a Symbols<'a>) -> Self {
        Self {
            symbols,
            constants_left: MOST_CONSTANTS.into(),
        }
    }

    pub fn read(&self, scope: usize, text: &str) -> Polynomial {
        let sum = (text.len() <= LONGEST_EXPRESSION).then(|| self.sum(scope, text));
        sum.flatten()
            .unwrap_or_else(|| self.opaque(scope, &format!("({text})")))
    }

    /// As `read`, for a bound or step that is 1 if it is left out.
    pub fn read_or_one(&self, scope: usize, text: &str) -> Polynomial {
        self.read(scope, if text.is_empty() { "1" } else { text })
    }

    fn opaque(&self, scope: usize, text: &str) -> Polynomial {
        let origin = |found: Designator| {
            let name = found.parts[0].name;
            match self.symbols.lookup(scope, name) {
                _ if !found.has_lists() => Origin::Arithmetic,
                _ if found.text.ends_with("()") => Origin::Call,
                _ if found.parts.len() > 1 => Origin::Array,
                Lookup::Found(symbol) if symbol.bounds.is_some() => Origin::Array,
                _ if Intrinsic::named(name).is_some() => Origin::Arithmetic,
                Lookup::Elsewhere => Origin::Arithmetic,
                _ => Origin::Call,
            }
        };
        let origin = designators(text).into_iter().map(origin).max();
        Polynomial::opaque(text, variables(text), origin.unwrap_or(Origin::Arithmetic))
    }

    fn sum(&self, scope: usize, mut rest: &str) -> Option<Polynomial> {
        let mut sum = Polynomial::default();
        while !rest.is_empty() {
            let sign = if rest.starts_with('-') { -1 } else { 1 };
            let start = rest.strip_prefix(['+', '-']).unwrap_or(rest);
            let mut product;
            (product, rest) = self.operand(scope, start)?;
            while let Some(after) = rest.strip_prefix(['*', '/']) {
                let (operand, after) = self.operand(scope, after)?;
                let result = match rest.starts_with('*') {
                    true => product.times(&operand),
                    false => product.divided_by(&operand),
                };
                let text = &start[..start.len() - after.len()];
                product = result.unwrap_or_else(|| self.opaque(scope, &format!("({text})")));
                rest = after;
            }
            sum = sum.plus(sign, &product);
            (rest.is_empty() || rest.starts_with(['+', '-'])).then_some(())?;
        }
        Some(sum)
    }

    fn operand<'t>(&self, scope: usize, text: &'t str) -> Option<(Polynomial, &'t str)> {
        if let Some((inside, rest)) = group(text) {
            return Some((self.read(scope, inside), rest));
        }
        let Some((found, rest)) = Designator::leading(text) else {
            let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
            let number: i64 = text[..text.len() - rest.len()].parse().ok()?;
            return Some((number.into(), &rest[leading_name(rest).len()..]));
        };
        let value = match found.parts[..] {
            _ if is_name(found.text) => match self.constant(scope, found.text) {
                Some(value) => value.into(),
                None => Polynomial::variable(found.text),
            },
            _ => self.opaque(scope, found.text),
        };
        Some((value, rest))
    }

    fn constant(&self, scope: usize, name: &str) -> Option<i64> {
        let symbol = self.symbols.find(scope, name)?;
        let value = symbol.value.as_deref()?;
        (self.constants_left).set(self.constants_left.get().checked_sub(1)?);
        self.read(symbol.scope, value).constant()
    }

    /// For each dimension of an array, its lower bound, and its extent if the declaration shows it.
    pub fn dimensions(&self, array: &Symbol) -> Vec<(Polynomial, Option<Polynomial>)> {
        let dimension = |bounds| {
            let [lower, upper, _] = triplet(bounds).unwrap_or(["", bounds, ""]);
            let lower = self.read_or_one(array.scope, lower);
            let upper = (!matches!(upper, "" | "*" | "..")).then(|| self.read(array.scope, upper));
            let extent = upper.map(|upper| upper.plus(-1, &lower).plus(1, &1.into()));
            (lower, extent)
        };
        let all = array.bounds.iter().flat_map(|bounds| outer_items(bounds));
        all.map(dimension).collect()
    }

    /// The size of an element, where no flag has changed the sizes of the types.
    pub fn element_bytes(&self, array: &Symbol) -> Option<i64> {
        let declared = array.element.as_deref()?;
        let word = leading_name(declared);
        let parts = if word.ends_with("complex") { 2 } else { 1 };
        let selector = &declared[word.len()..];
        let kind = match (word, group(selector)) {
            ("doubleprecision" | "doublecomplex", _) => 8,
            ("real" | "integer" | "logical" | "complex", Some((kind, _))) => {
                self.kind(array.scope, argument(kind).1)?
            }
            ("real" | "integer" | "logical" | "complex", None) => {
                match selector.strip_prefix('*') {
                    Some(bytes) => return bytes.parse().ok(),
                    None => 4,
                }
            }
            _ => return None,
        };
        matches!(kind, 1 | 2 | 4 | 8 | 16).then(|| parts * kind)
    }

    fn kind(&self, scope: usize, text: &str) -> Option<i64> {
        let Some(found) = Designator::whole(text) else {
            return text.parse().ok();
        };
        let list = found.parts[0].list.unwrap_or_default();
        let digits = || match argument(outer_items(list).next()?) {
            (None | Some("p"), digits) => digits.parse::<u32>().ok(),
            _ => None,
        };
        match found.parts[0].name {
            "real32" | "int32" | "c_float" | "c_int" | "c_int32_t" => Some(4),
            "real64" | "int64" | "c_double" | "c_int64_t" => Some(8),
            "kind" if list.starts_with(|c: char| c.is_ascii_digit()) && !list.contains('_') => {
                (!list.contains('q')).then_some(if list.contains('d') { 8 } else { 4 })
            }
            "selected_real_kind" => match digits()? {
                5 | 6 if !list.contains(',') || list.ends_with("37") => Some(4),
                7..=15 => Some(8),
                _ => None,
            },
            name => {
                let symbol = self.symbols.find(scope, name)?;
                (self.constants_left).set(self.constants_left.get().checked_sub(1)?);
                self.kind(symbol.scope, symbol.value.as_deref()?)
            }
        }
    }
}
