//! Reads the tokens of an integer expression as a polynomial.

use std::collections::HashSet;
use std::ops::Range;

use crate::c::code::Code;
use crate::c::heads::after_angles;
use crate::c::keywords::is_fundamental_type;
use crate::c::lex::Kind;
use crate::c::names::readable;
use crate::loops::{Origin, Polynomial};

/// No longer expression is read.
pub const LONGEST_EXPRESSION: usize = 120;

/// The library's functions and methods whose result depends on their arguments alone.
const PURE_FUNCTIONS: &[&str] = &[
    "abs", "min", "max", "size", "length", "extent", "rows", "cols", "floor", "ceil",
];

/// The tokens with the fewest blanks. Literals lose their text, which may be a macro's secret value.
pub fn spell(code: &Code, tokens: impl Iterator<Item = usize>) -> String {
    let mut text = String::new();
    for at in tokens {
        let token = &code.tokens[at];
        if token.kind != Kind::Punctuation && text.ends_with(|c: char| c.is_alphanumeric()) {
            text.push(' ');
        }
        text += match token.kind {
            Kind::Quoted => "\"\"",
            _ => token.text,
        };
    }
    if text.contains('\\') {
        readable(&text)
    } else {
        text
    }
}

fn selects_member(code: &Code, at: usize) -> bool {
    matches!(code.text(at), "." | "->" | "::") && code.is_word(at + 1)
}

/// Whether a name is at `at`, and not that of a member.
pub fn starts_variable(code: &Code, at: usize) -> bool {
    code.is_name(at) && !selects_member(code, at.wrapping_sub(1))
}

/// The token after the members, subscripts and arguments that follow the token or group at `at`.
pub fn after_postfixes(code: &Code, at: usize) -> usize {
    let mut end = code.skip(at);
    loop {
        end = match code.text(end) {
            "[" | "(" => code.skip(end),
            _ if selects_member(code, end) => end + 2,
            _ => return end,
        };
    }
}

/// The variables among some tokens. `a.b` gives both `a` and `a.b`.
pub fn variables(code: &Code, tokens: Range<usize>) -> Vec<String> {
    let mut names = Vec::new();
    let tokens = tokens.start..tokens.end.min(tokens.start + LONGEST_EXPRESSION);
    for start in tokens.clone().filter(|&at| starts_variable(code, at)) {
        let mut end = start + 1;
        names.push(spell(code, start..end));
        while selects_member(code, end) && end < tokens.end {
            end += 2;
            names.push(spell(code, start..end));
        }
    }
    names
}

/// Whether the operator at `at` is written twice without a blank, as in `++`.
pub fn is_doubled(code: &Code, at: usize) -> bool {
    code.text(at) == code.text(at + 1)
        && (code.tokens.get(at + 1)).is_some_and(|next| next.start == code.tokens[at].end)
}

fn integer(literal: &str) -> Option<i64> {
    let digits = literal
        .trim_end_matches(['u', 'U', 'l', 'L', 'z', 'Z'])
        .replace('\'', "");
    match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => i64::from_str_radix(&digits[2..], 16),
        [b'0', ..] => i64::from_str_radix(&digits, 8),
        _ => digits.parse(),
    }
    .ok()
}

fn is_integer_type(word: &str) -> bool {
    is_fundamental_type(word) && !matches!(word, "float" | "double" | "bool" | "_Bool")
        || word.ends_with("_t")
}

pub struct Arithmetic<'a> {
    pub code: &'a Code<'a>,
    /// The value of the name at a token, if that is a constant's.
    pub constant: &'a dyn Fn(usize) -> Option<i64>,
    /// The names of the unit's `const` methods.
    pub getters: &'a HashSet<&'a str>,
}

impl Arithmetic<'_> {
    /// The tokens are no more than `LONGEST_EXPRESSION`.
    pub fn read(&self, tokens: Range<usize>) -> Polynomial {
        self.sum(tokens.clone()).unwrap_or_else(|| {
            let text = format!("({})", spell(self.code, tokens.clone()));
            self.opaque(&text, tokens)
        })
    }

    fn opaque(&self, text: &str, tokens: Range<usize>) -> Polynomial {
        let code = self.code;
        let is_pure = |name| {
            PURE_FUNCTIONS.contains(&name) || self.getters.contains(name) || is_integer_type(name)
        };
        let origins = tokens.clone().map(|at| match code.text(at + 1) {
            "(" if code.is_name(at) && !is_pure(code.text(at)) => Origin::Call,
            "[" => Origin::Array,
            _ => Origin::Arithmetic,
        });
        let origin = origins.max().unwrap_or(Origin::Arithmetic);
        Polynomial::opaque(text, variables(code, tokens), origin)
    }

    fn sum(&self, mut rest: Range<usize>) -> Option<Polynomial> {
        let mut sum = self.product(&mut rest)?;
        while !rest.is_empty() {
            // The sign is left to the next operand.
            matches!(self.code.text(rest.start), "+" | "-").then_some(())?;
            sum = sum.plus(1, &self.product(&mut rest)?);
        }
        Some(sum)
    }

    fn product(&self, rest: &mut Range<usize>) -> Option<Polynomial> {
        let start = rest.start + usize::from(self.code.text(rest.start) == "+");
        let mut product = self.operand(rest)?;
        while let operator @ ("*" | "/" | "%") = self.code.text(rest.start)
            && rest.next().is_some()
        {
            let operand = self.operand(rest)?;
            let result = match operator {
                "*" => product.times(&operand),
                "/" => product.divided_by(&operand),
                _ => None,
            };
            let tokens = start..rest.start;
            let text = || format!("({})", spell(self.code, tokens.clone()));
            product = result.unwrap_or_else(|| self.opaque(&text(), tokens.clone()));
        }
        Some(product)
    }

    fn operand(&self, rest: &mut Range<usize>) -> Option<Polynomial> {
        let code = self.code;
        let at = rest.next()?;
        let mut end = after_postfixes(code, at);
        let last_word = |close: usize| code.text(close.wrapping_sub(1));
        let value = match code.text(at) {
            "+" => return self.operand(rest),
            "-" => return Some(Polynomial::default().plus(-1, &self.operand(rest)?)),
            "(" if code.is_word(at + 1) && is_integer_type(last_word(code.partner(at))) => {
                rest.start = code.skip(at);
                return self.operand(rest);
            }
            "(" if end == code.skip(at) => self.read(at + 1..end - 1),
            "static_cast" if code.text(at + 1) == "<" => {
                let open = after_angles(code, at + 1).filter(|&open| code.text(open) == "(")?;
                end = Some(code.skip(open)).filter(|&end| end <= rest.end)?;
                self.read(open + 1..end - 1)
            }
            _ if end > rest.end => return None,
            word if is_integer_type(word) && code.text(at + 1) == "(" => {
                self.read(at + 2..code.partner(at + 1))
            }
            literal if code.tokens[at].kind == Kind::Number => integer(literal)?.into(),
            _ if code.is_name(at) && end == at + 1 => match (self.constant)(at) {
                Some(value) => value.into(),
                None => Polynomial::variable(&spell(code, at..end)),
            },
            text if text == "(" || code.is_word(at) => self.opaque(&spell(code, at..end), at..end),
            _ => return None,
        };
        let is_stepped = matches!(code.text(end), "+" | "-") && is_doubled(code, end);
        rest.start = rest.end.min(if is_stepped { end + 2 } else { end });
        Some(value)
    }
}
