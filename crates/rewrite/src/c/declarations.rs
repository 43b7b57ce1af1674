//! What all the declarations of a name say about it, since an attribute or a storage class on one
//! of them holds for the definition too. Overloads are not told apart.

use std::collections::{HashMap, HashSet};

use super::code::Code;
use super::{heads, names};

#[derive(Debug, Default)]
pub struct Declarations<'a> {
    /// For each name, its attributes and specifiers.
    words: HashMap<String, HashSet<&'a str>>,
    /// The names that some declaration gives an external definition even if another says `inline`.
    external: HashSet<String>,
}

pub const INLINE: &[&str] = &["inline", "__inline", "__inline__"];

impl<'a> Declarations<'a> {
    pub fn of(code: &'a Code, owners: &[Option<usize>]) -> Self {
        let mut declarations = Self::default();
        for start in (0..code.tokens.len()).filter(|&at| owners[at].is_none()) {
            let starts_declaration = matches!(code.before(start), "" | ";" | "{" | "}")
                || code.before(start) == ":" && heads::declaration_start(code, start) == start;
            if starts_declaration {
                declarations.add(code, start);
            }
        }
        declarations
    }

    fn add(&mut self, code: &'a Code, start: usize) -> Option<()> {
        let name = heads::declared_function(code, start)?;
        let specifiers = || code.texts(start..name.start);
        let bare = names::bare_name(code, name.clone());
        if specifiers().any(|word| word == "extern")
            || !specifiers().any(|word| INLINE.contains(&word))
        {
            self.external.insert(bare.clone());
        }
        let ends = |&at: &usize| matches!(code.text(at), ";" | "{");
        let end = code
            .siblings(name.end)
            .take(heads::LONGEST_HEAD)
            .find(ends)
            .unwrap_or(name.end);
        let attributes = code.attributes_before(start..end + 1);
        let words = self.words.entry(bare).or_default();
        words.extend(attributes.iter().flat_map(|attribute| attribute.words()));
        words.extend(specifiers().filter(|&word| matches!(word, "static" | "virtual")));
        Some(())
    }

    /// Whether a declaration of `name` has one of these attributes, or is `static` or `virtual`.
    pub fn says(&self, name: &str, wanted: &[&str]) -> bool {
        self.words
            .get(name)
            .is_some_and(|words| wanted.iter().any(|word| words.contains(word)))
    }

    pub fn is_external(&self, name: &str) -> bool {
        self.external.contains(name)
    }
}
