//! Integer expressions in a normal form, so that two subscripts can be subtracted and compared.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

/// No product is multiplied out to more terms, or to more factors in a term.
const LARGEST_PRODUCT: usize = 16;

/// A part of an expression that is no sum, product or number.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Factor {
    pub text: Rc<str>,
    /// The variables that its value depends on. `None` if it is a variable itself.
    pub inputs: Option<Rc<[String]>>,
    pub origin: Origin,
}

/// Where a value comes from, the least foreseeable last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Arithmetic,
    Array,
    /// A function that may give another value each time.
    Call,
}

/// Each product of factors, in order, with its coefficient, which is not zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Polynomial(BTreeMap<Vec<Factor>, i64>);

impl From<i64> for Polynomial {
    fn from(number: i64) -> Self {
        Self(BTreeMap::from_iter(
            (number != 0).then(|| (Vec::new(), number)),
        ))
    }
}

impl From<Factor> for Polynomial {
    fn from(factor: Factor) -> Self {
        Self(BTreeMap::from([(vec![factor], 1)]))
    }
}

impl Polynomial {
    pub fn variable(name: &str) -> Self {
        Self::from(Factor {
            text: name.into(),
            inputs: None,
            origin: Origin::Arithmetic,
        })
    }

    /// An expression of which only the inputs are known, such as a call or a remainder.
    pub fn opaque(text: &str, inputs: Vec<String>, origin: Origin) -> Self {
        Self::from(Factor {
            text: text.into(),
            inputs: Some(inputs.into()),
            origin,
        })
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn constant(&self) -> Option<i64> {
        match self.terms().next_back() {
            None => Some(0),
            Some((factors, number)) => factors.is_empty().then_some(number),
        }
    }

    pub fn terms(&self) -> impl DoubleEndedIterator<Item = (&[Factor], i64)> {
        self.0.iter().map(|(factors, &number)| (&**factors, number))
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.0.keys().flatten().any(|factor| match &factor.inputs {
            Some(inputs) => inputs.iter().any(|input| input == name),
            None => *factor.text == *name,
        })
    }

    fn add_term(&mut self, factors: Vec<Factor>, number: i64) {
        let sum = self.0.remove(&factors).unwrap_or(0).wrapping_add(number);
        self.0.extend((sum != 0).then_some((factors, sum)));
    }

    /// This plus `times` times the other.
    pub fn plus(mut self, times: i64, other: &Self) -> Self {
        for (factors, number) in other.terms() {
            self.add_term(factors.to_vec(), number.wrapping_mul(times));
        }
        self
    }

    /// `None` if the product is too large to be of use.
    pub fn times(&self, other: &Self) -> Option<Self> {
        if self.0.len() * other.0.len() > LARGEST_PRODUCT {
            return None;
        }
        let mut product = Self::default();
        for (left, a) in self.terms() {
            for (right, b) in other.terms() {
                let mut factors = [left, right].concat();
                if factors.len() > LARGEST_PRODUCT {
                    return None;
                }
                factors.sort();
                product.add_term(factors, a.checked_mul(b)?);
            }
        }
        Some(product)
    }

    /// The integer quotient of two constants.
    pub fn divided_by(&self, other: &Self) -> Option<Self> {
        Some(self.constant()?.checked_div(other.constant()?)?.into())
    }

    /// The number by which `unit` must be multiplied to give this.
    pub fn multiple_of(&self, unit: &Self) -> Option<i64> {
        let (factors, number) = unit.terms().next()?;
        let times = self.0.get(factors).unwrap_or(&0).checked_div(number)?;
        (Self::default().plus(times, unit) == *self).then_some(times)
    }
}

impl fmt::Display for Polynomial {
    fn fmt(&self, output: &mut fmt::Formatter) -> fmt::Result {
        let mut text = String::new();
        let mut terms = Vec::from_iter(self.terms().rev());
        terms.sort_by_key(|&(factors, number)| (factors.is_empty(), number < 0));
        for (factors, number) in terms {
            let size = number.unsigned_abs();
            let coefficient = (size != 1 || factors.is_empty()).then(|| size.to_string());
            let names = factors.iter().map(|factor| factor.text.to_string());
            text.push(if number < 0 { '-' } else { '+' });
            text += &Vec::from_iter(coefficient.into_iter().chain(names)).join("*");
        }
        match text.trim_start_matches('+') {
            "" => output.write_str("0"),
            text => output.write_str(text),
        }
    }
}
