//! Takes the normalised text of an expression apart. The grammar could, but it would double the
//! time that a file of arithmetic takes to build.

use crate::fortran::classify::{after_group, is_name_byte, leading_name};

/// `a` or `a(list)`, between the `%` of a designator.
#[derive(Clone, Copy, Debug)]
pub struct Part<'a> {
    pub name: &'a str,
    pub list: Option<&'a str>,
}

/// A variable with its subscripts and components, or a call.
#[derive(Clone, Debug)]
pub struct Designator<'a> {
    pub text: &'a str,
    /// At least one.
    pub parts: Vec<Part<'a>>,
}

pub enum Operand<'a> {
    Designator(Designator<'a>),
    /// What stands in parentheses.
    Group(&'a str),
    /// An array constructor, and what stands in it.
    Constructor(&'a str, &'a str),
}

/// What is inside the group that a text starts with, and what follows it.
pub fn group(text: &str) -> Option<(&str, &str)> {
    let rest = after_group(text)?;
    Some((&text[1..text.len() - rest.len() - 1], rest))
}

impl<'a> Designator<'a> {
    /// The one that a text starts with, and what follows it.
    pub fn leading(text: &'a str) -> Option<(Self, &'a str)> {
        let (mut parts, mut rest) = (Vec::new(), text);
        loop {
            let name = Some(leading_name(rest)).filter(|name| !name.is_empty())?;
            rest = &rest[name.len()..];
            let list = group(rest).filter(|_| rest.starts_with('('));
            parts.push(Part {
                name,
                list: list.map(|(inside, _)| inside),
            });
            // A substring or cosubscripts may follow the list.
            while let Some(after) = after_group(rest) {
                rest = after;
            }
            match rest.strip_prefix('%') {
                Some(component) => rest = component,
                None => break,
            }
        }
        let text = &text[..text.len() - rest.len()];
        Some((Self { text, parts }, rest))
    }

    /// The one that is all of a text.
    pub fn whole(text: &'a str) -> Option<Self> {
        Self::leading(text).and_then(|(found, rest)| rest.is_empty().then_some(found))
    }

    /// Its names without their lists.
    pub fn path(&self) -> String {
        Vec::from_iter(self.parts.iter().map(|part| part.name)).join("%")
    }

    pub fn has_lists(&self) -> bool {
        self.parts.iter().any(|part| part.list.is_some())
    }
}

/// The operands of an expression or a list, without its literals and the keywords of arguments.
pub fn operands(mut rest: &str) -> impl Iterator<Item = Operand<'_>> {
    std::iter::from_fn(move || {
        while let Some(&first) = rest.as_bytes().first() {
            if let Some((inside, after)) = group(rest) {
                let whole = &rest[..rest.len() - after.len()];
                rest = after;
                return Some(match first == b'[' || inside.starts_with('/') {
                    true => Operand::Constructor(whole, inside),
                    false => Operand::Group(inside),
                });
            }
            if first.is_ascii_alphabetic()
                && let Some((found, after)) = Designator::leading(rest)
            {
                rest = after;
                if after.starts_with("==") || !after.starts_with(['=', '\'']) {
                    return Some(Operand::Designator(found));
                }
                continue;
            }
            // A number's digits, exponent and kind; or an operator such as `.and.`.
            let is_word = first == b'.' || is_name_byte(first);
            let word = (rest[1..].bytes()).take_while(|&byte| is_word && is_name_byte(byte));
            let mut length = 1 + word.count();
            let has_letters = rest[1..length].bytes().all(|b| b.is_ascii_alphabetic());
            if first == b'.' && length > 1 && has_letters && rest[length..].starts_with('.') {
                length += 1;
            }
            rest = &rest[length..];
        }
        None
    })
}

/// The parts of a text between the `separator`s that no bracket encloses.
fn outer_parts(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut depth = 0_i32;
    text.split(move |c| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        c == separator && depth == 0
    })
}

/// The first value, last value and step of `a:b:c`, each empty if it is left out.
pub fn triplet(subscript: &str) -> Option<[&str; 3]> {
    let mut parts = outer_parts(subscript, ':');
    Some([parts.next()?, parts.next()?, parts.next().unwrap_or("")])
}

/// The keyword of an argument, if it has one, and its value.
pub fn argument(text: &str) -> (Option<&str>, &str) {
    let name = leading_name(text);
    match text[name.len()..].strip_prefix('=') {
        Some(value) if !value.starts_with('=') => (Some(name), value),
        _ => (None, text),
    }
}

/// Whether a text is so long or deeply nested that it is rather a table than a calculation.
pub fn is_unwieldy(text: &str) -> bool {
    const LONGEST: usize = 20_000;
    const DEEPEST: i32 = 24;
    let mut depths = text.bytes().scan(0, |depth, byte| {
        *depth =
            0.max(*depth + i32::from(b"([".contains(&byte)) - i32::from(b")]".contains(&byte)));
        Some(*depth)
    });
    text.len() > LONGEST || depths.any(|depth| depth > DEEPEST)
}
