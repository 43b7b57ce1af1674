//! The text of one directive, read into leaves and clauses and printed again.

use std::fmt;

use super::table::{BARE_CLAUSES, Construct, LOOKALIKE_CLAUSES, NAMES};

/// How a directive is spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// C and C++.
    C,
    /// Any letter case, and blanks between the words of a name are optional.
    FreeFortran,
    /// Any letter case, and blanks mean nothing.
    FixedFortran,
}

/// A clause, such as `reduction(+: sum)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clause {
    /// In lower case.
    pub name: String,
    /// The text between the parentheses.
    pub argument: Option<String>,
}

/// A directive. Its `Display` is the text that follows `omp`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    pub dialect: Dialect,
    /// Whether it starts with `begin`.
    pub is_begin: bool,
    /// Whether it starts with `end`.
    pub is_end: bool,
    /// One construct, or the leaves of a combined one from the outside in.
    pub leaves: Vec<Construct>,
    /// The name of each leaf, in lower case.
    pub(super) names: Vec<&'static str>,
    /// What stands in parentheses after the name, as in `critical(name)` and `flush(a, b)`.
    pub argument: Option<String>,
    pub clauses: Vec<Clause>,
}

impl Clause {
    pub fn new(name: &str, argument: Option<&str>) -> Self {
        Self {
            name: name.into(),
            argument: argument.map(Into::into),
        }
    }

    /// The argument, or an empty text.
    pub fn text(&self) -> &str {
        self.argument.as_deref().unwrap_or_default().trim()
    }

    /// The parts of the argument before and after its first colon outside brackets.
    pub fn at_colon(&self) -> Option<(&str, &str)> {
        let text = self.text();
        let is_single =
            |&at: &usize| !text[..at].ends_with(':') && !text[at + 1..].starts_with(':');
        let at = outside_brackets(text, ':').find(is_single)?;
        Some((text[..at].trim(), text[at + 1..].trim()))
    }

    /// Whether `modifier` is among the words before the colon.
    pub fn has_modifier(&self, modifier: &str) -> bool {
        self.at_colon().is_some_and(|(modifiers, _)| {
            list_items(modifiers).any(|word| word.eq_ignore_ascii_case(modifier))
        })
    }
}

/// The places of `wanted` that no bracket encloses.
fn outside_brackets(text: &str, wanted: char) -> impl Iterator<Item = usize> {
    let mut depth = 0_usize;
    text.char_indices().filter_map(move |(at, c)| {
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        (c == wanted && depth == 0).then_some(at)
    })
}

/// The items of a list with commas.
pub(super) fn list_items(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    outside_brackets(text, ',')
        .chain([text.len()])
        .map(move |end| text[std::mem::replace(&mut start, end + 1)..end].trim())
        .filter(|item| !item.is_empty())
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The text without its blanks, except those in literals.
fn squeeze(text: &str) -> String {
    let mut quote = None;
    let keep = |&c: &char| {
        match quote {
            Some(open) if open == c => quote = None,
            None if c == '"' || c == '\'' => quote = Some(c),
            _ => {}
        }
        quote.is_some() || !c.is_ascii_whitespace()
    };
    text.chars().filter(keep).collect()
}

/// What is left of a directive's text.
#[derive(Clone, Copy)]
struct Reader<'a> {
    rest: &'a str,
    dialect: Dialect,
}

impl<'a> Reader<'a> {
    /// The reader after `words`, if they come next.
    fn after(mut self, words: &str) -> Option<Self> {
        for word in words.split(' ') {
            let (head, tail) = self.rest.trim_start().split_at_checked(word.len())?;
            let matches = match self.dialect {
                Dialect::C => head == word && !tail.starts_with(is_word_char),
                _ => head.eq_ignore_ascii_case(word),
            };
            self.rest = matches.then_some(tail)?;
        }
        Some(self)
    }

    fn take(&mut self, words: &str) -> bool {
        self.after(words).map(|after| *self = after).is_some()
    }

    /// Takes the longest name of a leaf that is `allowed`.
    fn leaf(&mut self, allowed: impl Fn(Construct) -> bool) -> Option<(&'static str, Construct)> {
        let foreign = if self.dialect == Dialect::C {
            "do"
        } else {
            "for"
        };
        let (name, construct, after) = NAMES
            .iter()
            .filter(|&&(name, construct)| name != foreign && allowed(construct))
            .filter_map(|&(name, construct)| Some((name, construct, self.after(name)?)))
            .max_by_key(|(name, ..)| name.len())?;
        *self = after;
        Some((name, construct))
    }

    /// Takes a text in parentheses, if one comes next. The outer `None` means that it is not closed.
    fn parenthesised(&mut self) -> Option<Option<&'a str>> {
        let Some(text) = self.rest.trim_start().strip_prefix('(') else {
            return Some(None);
        };
        let (mut depth, mut quote, mut escaped) = (0_usize, None, false);
        for (at, c) in text.char_indices() {
            match (quote, c) {
                _ if escaped => escaped = false,
                (Some(_), '\\') => escaped = self.dialect == Dialect::C,
                (Some(open), _) => quote = quote.filter(|_| c != open),
                // After a digit, an apostrophe separates digits.
                (None, '\'') if text[..at].ends_with(|c: char| c.is_ascii_digit()) => {}
                (None, '"' | '\'') => quote = Some(c),
                (None, '(') => depth += 1,
                (None, ')') if depth > 0 => depth -= 1,
                (None, ')') => {
                    self.rest = &text[at + 1..];
                    return Some(Some(&text[..at]));
                }
                _ => {}
            }
        }
        None
    }

    fn clause_name(&mut self) -> Option<&'a str> {
        let bare = BARE_CLAUSES
            .iter()
            .chain(LOOKALIKE_CLAUSES)
            .filter(|name| self.dialect == Dialect::FixedFortran && self.after(name).is_some())
            .map(|name| name.len())
            .max();
        let length = bare.unwrap_or_else(|| {
            let end = self.rest.find(|c| !is_word_char(c));
            end.unwrap_or(self.rest.len())
        });
        let (name, rest) = self.rest.split_at(length);
        self.rest = rest;
        (length > 0).then_some(name)
    }

    fn clauses(mut self) -> Option<Vec<Clause>> {
        let mut clauses = Vec::new();
        loop {
            self.rest = self
                .rest
                .trim_start_matches(|c: char| c == ',' || c.is_whitespace());
            if self.rest.is_empty() {
                return Some(clauses);
            }
            let name = self.clause_name()?.to_ascii_lowercase();
            clauses.push(Clause::new(&name, self.parenthesised()?));
        }
    }
}

impl Directive {
    /// Reads the text that follows `omp`, with continuation lines joined and comments removed.
    /// `None` means a directive that is unknown or malformed.
    pub fn parse(text: &str, dialect: Dialect) -> Option<Self> {
        let squeezed = (dialect == Dialect::FixedFortran).then(|| squeeze(text));
        let rest = squeezed.as_deref().unwrap_or(text);
        let mut reader = Reader { rest, dialect };
        let is_begin = reader.take("begin");
        let is_end = !is_begin && reader.take("end");
        let (mut names, mut leaves) = (Vec::new(), Vec::new());
        let mut next = reader.leaf(|_| true);
        while let Some((name, leaf)) = next {
            names.push(name);
            leaves.push(leaf);
            next = reader.leaf(|construct| leaf.successors().contains(&construct));
        }
        let word_goes_on = dialect == Dialect::FreeFortran && reader.rest.starts_with(is_word_char);
        if leaves.is_empty() || word_goes_on && !(is_end && reader.after("nowait").is_some()) {
            return None;
        }
        Some(Self {
            dialect,
            is_begin,
            is_end,
            leaves,
            names,
            argument: reader.parenthesised()?.map(Into::into),
            clauses: reader.clauses()?,
        })
    }

    /// The `section` that is implied at the start of `sections`.
    pub fn section() -> Self {
        Self {
            dialect: Dialect::C,
            is_begin: false,
            is_end: false,
            leaves: vec![Construct::Section],
            names: vec!["section"],
            argument: None,
            clauses: Vec::new(),
        }
    }

    /// The outermost leaf.
    pub fn construct(&self) -> Construct {
        self.leaves[0]
    }

    /// The name in lower case, without `begin` or `end`: `parallel do`.
    pub fn name(&self) -> String {
        self.names.join(" ")
    }

    pub fn clause(&self, name: &str) -> Option<&Clause> {
        self.clauses.iter().find(|clause| clause.name == name)
    }

    pub fn has_clause(&self, name: &str) -> bool {
        self.clause(name).is_some()
    }

    pub fn add_clause(&mut self, name: &str, argument: Option<&str>) {
        self.clauses.push(Clause::new(name, argument));
    }

    pub fn remove_clause(&mut self, name: &str) {
        self.clauses.retain(|clause| clause.name != name);
    }

    /// Removes `default(none)`, and says whether it was there.
    pub fn drop_default_none(&mut self) -> bool {
        let is_none = |clause: &Clause| clause.text().eq_ignore_ascii_case("none");
        let present = self.clause("default").is_some_and(is_none);
        if present {
            self.remove_clause("default");
        }
        present
    }

    /// Whether a word stands where a clause should, and is none that we know. It may then be the
    /// rest of a newer directive's name.
    pub(super) fn has_unknown_word(&self) -> bool {
        self.clauses
            .iter()
            .any(|clause| clause.argument.is_none() && !BARE_CLAUSES.contains(&&*clause.name))
    }
}

impl fmt::Display for Directive {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let prefix = match (self.is_begin, self.is_end) {
            (true, _) => "begin ",
            (_, true) => "end ",
            _ => "",
        };
        write!(f, "{prefix}{}", self.name())?;
        if let Some(argument) = &self.argument {
            write!(f, "({argument})")?;
        }
        for clause in &self.clauses {
            write!(f, " {}", clause.name)?;
            if let Some(argument) = &clause.argument {
                write!(f, "({argument})")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Dialect::*;
    use super::*;

    fn reprint(text: &str, dialect: Dialect) -> Option<String> {
        Directive::parse(text, dialect).map(|directive| directive.to_string())
    }

    #[test]
    fn directives_are_read_in_every_dialect() {
        for (dialect, text, expected) in [
            (
                C,
                " parallel  for simd, if (f(\")\"))",
                "parallel for simd if(f(\")\"))",
            ),
            (C, "critical (a) hint(1'000)", "critical(a) hint(1'000)"),
            (C, "begin declare target", "begin declare target"),
            (
                FreeFortran,
                "PARALLELDO Private(I)",
                "parallel do private(I)",
            ),
            (FreeFortran, "EndDo NOWAIT", "end do nowait"),
            (
                FixedFortran,
                "D O ORDERED PRI VATE(I, J)",
                "do ordered private(I,J)",
            ),
            (FixedFortran, "DOSIMDSIMDLEN(4)", "do simd simdlen(4)"),
            (FixedFortran, "TASKUNTIEDIF(X)", "task untied if(X)"),
        ] {
            assert_eq!(reprint(text, dialect).as_deref(), Some(expected));
        }
    }

    #[test]
    fn a_clause_is_not_taken_for_a_leaf() {
        let directive = Directive::parse("ordered simd", C).unwrap();
        assert_eq!(directive.leaves, [Construct::Ordered]);
        assert!(directive.has_clause("simd"));
    }

    #[test]
    fn unknown_and_malformed_directives_are_not_read() {
        for text in ["", "taskgraph", "PARALLEL", "do", "parallel if(", "for ?"] {
            assert_eq!(reprint(text, C), None, "{text}");
        }
        assert_eq!(reprint("taskgraph", FreeFortran), None);
    }
}
