//! One declaration as plain C, beside a view of equal length that the grammar can parse.

use rsinst_rewrite::lex::Token;

use super::tokens::{group_end, is_attribute};

/// Words that say nothing of a type.
const DROPPED: &[&str] = &[
    "extern",
    "static",
    "typedef",
    "register",
    "inline",
    "__inline",
    "__inline__",
    "_Noreturn",
    "__extension__",
];

/// Words that the grammar lacks, or takes only in some places, and what the view has for them.
#[rustfmt::skip]
const MASKED: &[(&str, &[&str])] = &[
    ("", &[
        "const", "__const", "__const__", "volatile", "__volatile", "__volatile__", "restrict",
        "__restrict", "__restrict__", "_Complex", "__complex__", "_Atomic", "_Nullable", "_Nonnull",
        "_Null_unspecified",
    ]),
    ("signed", &["__signed", "__signed__"]),
    ("int", &["__int128"]),
];

/// Words that make a type of what follows in parentheses.
const TYPE_OPERATORS: &[&str] = &["typeof", "__typeof", "__typeof__", "_Atomic", "_BitInt"];

#[derive(Debug, Default)]
pub struct View {
    /// Without attributes, labels and storage classes.
    pub text: String,
    pub masked: String,
    /// Each `asm` label, with the place in `text` where it stood.
    pub labels: Vec<(usize, String)>,
    pub is_static: bool,
    pub is_typedef: bool,
    pub returns_twice: bool,
}

impl View {
    pub fn of(tokens: &[Token]) -> Self {
        let mut view = Self::default();
        let mut at = 0;
        while at < tokens.len() {
            at = view.take(tokens, at);
        }
        view.masked.push(';');
        view
    }

    /// Takes the token or group at `at`, and returns the index after it.
    fn take(&mut self, tokens: &[Token], at: usize) -> usize {
        let word = tokens[at].text;
        let next = tokens.get(at + 1).map_or("", |token| token.text);
        let has_operand = next == "(";
        let end = match word {
            "[" | "{" => group_end(tokens, at),
            _ if has_operand && takes_operand(word) => group_end(tokens, at + 1),
            _ => at + 1,
        };
        let group = &tokens[at..end];
        if is_attribute(word) || (word, next) == ("[", "[") {
            self.returns_twice |= group.iter().any(|part| part.text.contains("returns_twice"));
        } else if is_asm(word) {
            let parts = group.iter().filter_map(|part| part.text.strip_prefix('"'));
            let label = parts.map(|part| part.trim_end_matches('"')).collect();
            self.labels.push((self.text.len(), label));
        } else if DROPPED.contains(&word) {
            self.is_static |= word == "static";
            self.is_typedef |= word == "typedef";
        } else {
            self.append(group, mask(word, group.len() > 1));
        }
        end
    }

    fn append(&mut self, group: &[Token], mask: &str) {
        let mut written_until = None;
        for token in group {
            if written_until.is_some_and(|end| end < token.start) {
                self.text.push(' ');
            }
            self.text += token.text;
            written_until = Some(token.end);
        }
        self.text.push(' ');
        self.masked += mask;
        let padding = self.text.len().saturating_sub(self.masked.len());
        self.masked.extend(std::iter::repeat_n(' ', padding));
    }
}

fn is_asm(word: &str) -> bool {
    matches!(word, "asm" | "__asm" | "__asm__")
}

fn takes_operand(word: &str) -> bool {
    is_attribute(word) || is_asm(word) || TYPE_OPERATORS.contains(&word)
}

fn mask(word: &str, is_group: bool) -> &str {
    match word {
        "[" => "[]",
        "{" => "{}",
        _ if is_group => "int",
        _ => {
            let row = MASKED.iter().find(|(_, words)| words.contains(&word));
            row.map_or(word, |(mask, _)| mask)
        }
    }
}
