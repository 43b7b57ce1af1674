//! Reads the name and the number of parameters from a linker name of the Itanium C++ ABI.
//!
//! The types themselves are of no use, since a source text spells them through typedefs. A full
//! demangler would also refuse a name that ends in a wildcard, and could not run in the runtime.

use crate::signature::Signature;

/// Each operator's code, followed by the pattern for its symbol.
const OPERATORS: &str = r"cl() ix\[] pl+ mi- ml\* dv/ rm% aS= pL+= mI-= mL\*= dV/= eq== ne!= lt< gt> le<= ge>= ls<< rs>> pp++ mm-- de\* pt-> ng- nt!";

/// Types nest deeper than this only in a damaged name.
const DEEPEST: usize = 64;

/// The signature in a name such as `_ZN4heat5relaxEPdi`, or in its start followed by `*`.
pub fn decode(pattern: &str) -> Option<Signature> {
    let mut reader = Reader(pattern.strip_prefix("_Z")?);
    let is_nested = reader.take("N");
    while reader.take_one_of("KVRO") {}
    let mut parts: Vec<String> = Vec::new();
    if reader.take("St") {
        parts.push("std".into());
    }
    let mut is_template = false;
    while !(is_nested && reader.take("E")) {
        if reader.0 == "*" {
            parts.push("*".into());
            break;
        }
        let part = reader.part(parts.last())?;
        while reader.take("B") {
            reader.identifier()?;
        }
        is_template |= reader.template_arguments(0)?;
        if !part.starts_with("_GLOBAL__N") {
            parts.push(part);
        }
        if !is_nested {
            break;
        }
    }
    // A pack stands for any number of parameters.
    let arity = if is_template { None } else { reader.arity() };
    Some(Signature {
        name: parts.join("::"),
        parameters: None,
        arity,
    })
}

/// The text that is left.
struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn take(&mut self, start: &str) -> bool {
        self.0
            .strip_prefix(start)
            .map(|rest| self.0 = rest)
            .is_some()
    }

    fn take_one_of(&mut self, letters: &str) -> bool {
        let rest = self.0.strip_prefix(|c| letters.contains(c));
        rest.map(|rest| self.0 = rest).is_some()
    }

    fn take_bytes(&mut self, count: usize) -> Option<&'a str> {
        let (start, rest) = self.0.split_at_checked(count)?;
        self.0 = rest;
        Some(start)
    }

    fn skip_past(&mut self, end: char) -> Option<()> {
        self.0 = self.0.split_once(end)?.1;
        Some(())
    }

    /// A name that follows its length.
    fn identifier(&mut self) -> Option<&'a str> {
        let digits = self.0.bytes().take_while(u8::is_ascii_digit).count();
        let length = self.take_bytes(digits)?.parse().ok()?;
        self.take_bytes(length)
    }

    /// One part of a qualified name; a constructor repeats the one before.
    fn part(&mut self, previous: Option<&String>) -> Option<String> {
        self.take("L");
        if self.0.starts_with(|c: char| c.is_ascii_digit()) {
            return self.identifier().map(String::from);
        }
        let code = self.take_bytes(2)?;
        match code.as_bytes() {
            [b'C', b'0'..=b'9'] => previous.cloned(),
            [b'D', b'0'..=b'9'] => Some(format!("~{}", previous?)),
            _ => {
                let symbol = OPERATORS
                    .split(' ')
                    .find_map(|entry| entry.strip_prefix(code))?;
                Some(format!("operator{symbol}"))
            }
        }
    }

    /// Skips template arguments, and says whether there were any.
    fn template_arguments(&mut self, depth: usize) -> Option<bool> {
        let has_any = self.take("I");
        if has_any {
            self.skip_list(depth)?;
        }
        Some(has_any)
    }

    fn skip_list(&mut self, depth: usize) -> Option<()> {
        while !self.take("E") {
            self.skip_type(depth + 1)?;
        }
        Some(())
    }

    fn skip_type(&mut self, depth: usize) -> Option<()> {
        while self.take_one_of("PROKVrCB") || self.take("Dp") || self.take("St") {}
        let [first, ..] = *self.0.as_bytes() else {
            return None;
        };
        match first {
            _ if depth > DEEPEST => return None,
            b'0'..=b'9' => _ = self.identifier()?,
            b'a'..=b'z' => _ = self.take_bytes(1)?,
            b'S' | b'D' if self.0.as_bytes().get(1)?.is_ascii_lowercase() => {
                self.take_bytes(2)?;
            }
            b'S' | b'T' => self.skip_past('_')?,
            b'L' => self.skip_past('E')?,
            b'A' => self
                .skip_past('_')
                .and_then(|()| self.skip_type(depth + 1))?,
            _ if self.take_one_of("NFJ") => self.skip_list(depth)?,
            _ => return None,
        }
        self.template_arguments(depth).map(|_| ())
    }

    fn arity(&mut self) -> Option<usize> {
        if self.0 == "v" {
            return Some(0);
        }
        let mut count = 0;
        while !self.0.is_empty() {
            self.skip_type(0)?;
            count += 1;
        }
        (count > 0).then_some(count)
    }
}
