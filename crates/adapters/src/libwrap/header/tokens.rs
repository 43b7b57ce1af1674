//! Groups the tokens of preprocessed C into top-level declarations.

use std::ops::Range;

use rsinst_rewrite::lex::Token;

/// A declaration without its `;`, or the head of a function's definition.
pub struct Declaration<'t, 'a> {
    pub tokens: &'t [Token<'a>],
    /// The bytes of the function's body.
    pub body: Option<Range<usize>>,
}

pub fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$') || !c.is_ascii()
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
                body: is_body.then(|| token.start..tokens[end - 1].end),
            });
            (first, has_initialiser) = (end, false);
        }
        has_initialiser |= token.text == "=";
        follows_parentheses = token.text == "(";
        at = end;
    }
    found
}
