//! Splits preprocessed C into tokens, and those into top-level declarations.

use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    /// As the latest line marker spells it.
    pub file: &'a str,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// A declaration without its `;`, or the head of a function's definition.
pub struct Declaration<'t, 'a> {
    pub tokens: &'t [Token<'a>],
    /// The bytes of the function's body.
    pub body: Option<Range<usize>>,
}

pub fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$') || !c.is_ascii()
}

/// Operators come a character at a time, so only `start` tells `- -` from `--`.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let (mut start, mut file) = (0, "");
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let length = match first {
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '"' | '\'' => literal_length(rest),
            _ if is_word_part(first) => rest.find(|c| !is_word_part(c)).unwrap_or(rest.len()),
            _ => 1,
        };
        let text = &rest[..length];
        if first == '#' {
            file = marked_file(text).unwrap_or(file);
        } else if !first.is_ascii_whitespace() {
            tokens.push(Token { text, start, file });
        }
        start += length;
    }
    tokens
}

fn literal_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 1;
    while at < bytes.len() && bytes[at] != bytes[0] && bytes[at] != b'\n' {
        at += 1 + usize::from(bytes[at] == b'\\');
    }
    bytes.len().min(at + 1)
}

fn marked_file(line: &str) -> Option<&str> {
    let rest = line[1..].trim_start_matches("line").trim_start();
    let is_marker = rest.starts_with(|c: char| c.is_ascii_digit());
    let (_, name) = rest.split_once('"').filter(|_| is_marker)?;
    Some(name.rsplit_once('"')?.0)
}

/// The index after the bracket that closes the one at `open`; after the token there if it is none.
pub fn group_end(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        depth <= 0
    };
    let length = tokens.iter().skip(open).position(closes);
    length.map_or(tokens.len(), |length| open + length + 1)
}

pub fn is_attribute(word: &str) -> bool {
    matches!(word, "__attribute__" | "__attribute" | "__declspec")
}

pub fn declarations<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<Declaration<'t, 'a>> {
    let mut found = Vec::new();
    let (mut first, mut at) = (0, 0);
    // A brace after parentheses opens a function, unless they are an attribute's or a cast's.
    let (mut follows_parentheses, mut has_initialiser) = (false, false);
    while let Some(token) = tokens.get(at) {
        if is_attribute(token.text) {
            at = group_end(tokens, at + 1);
            continue;
        }
        let end = group_end(tokens, at);
        let is_body = token.text == "{" && follows_parentheses && !has_initialiser;
        if is_body || token.text == ";" {
            found.push(Declaration {
                tokens: &tokens[first..at],
                body: is_body.then(|| token.start..tokens[end - 1].end()),
            });
            (first, has_initialiser) = (end, false);
        }
        has_initialiser |= token.text == "=";
        follows_parentheses = token.text == "(";
        at = end;
    }
    found
}
