//! The user's tokens with their brackets matched and their attributes set aside, and the extent of
//! statements among them. Tokens are named by their index.

use std::ops::Range;

use super::lex::{self, File, Kind, Position, Pragma, Token};
use crate::{Refusal, Source};

/// The deepest nest of brackets that is followed.
const NESTING_LIMIT: usize = 1000;

/// `__attribute__((…))` or `[[…]]`.
pub struct Attribute<'a> {
    pub tokens: Vec<Token<'a>>,
    /// The token that follows it.
    pub next: usize,
}

impl Attribute<'_> {
    pub fn range(&self) -> Range<usize> {
        self.tokens[0].start..self.tokens[self.tokens.len() - 1].end
    }

    /// Its words, without the optional underscores around them.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let words = self.tokens.iter().filter(|token| token.kind == Kind::Word);
        words.map(|token| token.text.trim_matches('_'))
    }
}

pub struct Code<'a> {
    pub is_cxx: bool,
    pub tokens: Vec<Token<'a>>,
    pub attributes: Vec<Attribute<'a>>,
    pub pragmas: Vec<Pragma<'a>>,
    pub files: Vec<File>,
    /// Where declarations can precede all others.
    pub beginning: (usize, Position),
    pub text: &'a str,
    bytes: &'a [u8],
    /// For a bracket its counterpart, for another token itself.
    partners: Vec<usize>,
    /// For each token, the one after the statement that would start there.
    statement_ends: Vec<Option<usize>>,
}

/// Whether one of some tokens, which are in order, lies in a range.
pub fn any_within(sorted: &[usize], range: &Range<usize>) -> bool {
    let first = sorted.partition_point(|&at| at < range.start);
    sorted.get(first).is_some_and(|at| range.contains(at))
}

fn match_brackets(tokens: &[Token]) -> Result<Vec<usize>, Refusal> {
    let unbalanced = || Refusal("its brackets do not match".into());
    let mut partners: Vec<usize> = (0..tokens.len()).collect();
    let mut open = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match token.text {
            "(" | "[" | "{" if open.len() == NESTING_LIMIT => {
                return Err(Refusal(format!(
                    "its brackets nest more than {NESTING_LIMIT} deep"
                )));
            }
            "(" | "[" | "{" => open.push(at),
            ")" | "]" | "}" => {
                let opener = open.pop().ok_or_else(unbalanced)?;
                if !matches!(
                    (tokens[opener].text, token.text),
                    ("(", ")") | ("[", "]") | ("{", "}")
                ) {
                    return Err(unbalanced());
                }
                partners.swap(opener, at);
            }
            _ => {}
        }
    }
    open.is_empty().then_some(partners).ok_or_else(unbalanced)
}

impl<'a> Code<'a> {
    /// `text` is the source's text as a string of the same length.
    pub fn read(text: &'a str, source: Source<'a>, is_cxx: bool) -> Result<Self, Refusal> {
        let lexed = lex::lex(text, source.text, source.name);
        let partners = match_brackets(&lexed.tokens)?;
        let (mut tokens, mut attributes) = (Vec::new(), Vec::new());
        let mut at = 0;
        while let Some(token) = lexed.tokens.get(at) {
            let last = match (token.text, lexed.tokens.get(at + 1).map(|next| next.text)) {
                ("__attribute__" | "__attribute" | "__declspec", Some("(")) => partners[at + 1],
                ("[", Some("[")) => partners[at],
                _ => at,
            };
            if is_cxx && token.text == "compl" {
                // The one alternative spelling that can stand in a function's name.
                tokens.push(Token {
                    text: "~",
                    kind: Kind::Punctuation,
                    ..*token
                });
            } else if last == at {
                tokens.push(*token);
            } else {
                attributes.push(Attribute {
                    tokens: lexed.tokens[at..=last].to_vec(),
                    next: tokens.len(),
                });
            }
            at = last + 1;
        }
        let mut code = Self {
            is_cxx,
            partners: match_brackets(&tokens)?,
            tokens,
            attributes,
            pragmas: lexed.pragmas,
            files: lexed.files,
            beginning: lexed.beginning.unwrap_or_default(),
            text,
            bytes: source.text,
            statement_ends: Vec::new(),
        };
        code.find_statement_ends();
        Ok(code)
    }

    /// A token's text, which is empty past the end.
    pub fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    /// The text of the token before.
    pub fn before(&self, at: usize) -> &'a str {
        self.text(at.wrapping_sub(1))
    }

    pub fn texts(&self, range: Range<usize>) -> impl Iterator<Item = &'a str> {
        range.map(|at| self.text(at))
    }

    pub fn is_word(&self, at: usize) -> bool {
        self.tokens
            .get(at)
            .is_some_and(|token| token.kind == Kind::Word)
    }

    /// Whether a token is an identifier that may name a function.
    pub fn is_name(&self, at: usize) -> bool {
        self.is_word(at) && !super::keywords::is_keyword(self.text(at), self.is_cxx)
    }

    /// The counterpart of a bracket; any other token is its own.
    pub fn partner(&self, at: usize) -> usize {
        self.partners.get(at).copied().unwrap_or(at)
    }

    /// The token after this one, or after the group that it opens.
    pub fn skip(&self, at: usize) -> usize {
        self.partner(at).max(at) + 1
    }

    /// The tokens from `start` to the end of its group, each inner group as its opening bracket.
    pub fn siblings(&self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), |&at| Some(self.skip(at)))
            .take_while(|&at| at < self.tokens.len() && self.partner(at) >= at)
    }

    /// The first token that starts at or after a byte.
    pub fn token_at(&self, byte: usize) -> usize {
        self.tokens.partition_point(|token| token.start < byte)
    }

    /// The bytes from the first token of a range to its last.
    pub fn span(&self, range: &Range<usize>) -> Range<usize> {
        self.tokens[range.start].start..self.tokens[range.end - 1].end
    }

    /// Whether these bytes are the same in the string that tokens are cut from.
    pub fn is_faithful(&self, bytes: Range<usize>) -> bool {
        self.text.as_bytes()[bytes.clone()] == self.bytes[bytes]
    }

    /// The attributes that stand before one of these tokens.
    pub fn attributes_before(&self, tokens: Range<usize>) -> &[Attribute<'a>] {
        let first_from = |token| {
            self.attributes
                .partition_point(|attribute| attribute.next < token)
        };
        &self.attributes[first_from(tokens.start)..first_from(tokens.end)]
    }

    /// The keyword whose condition the parenthesis at `close` ends, as in `if (…)`.
    pub fn control_before(&self, close: usize) -> Option<&'a str> {
        let word = self.before(self.partner(close));
        let is_control = matches!(
            word,
            "if" | "for" | "while" | "switch" | "catch" | "constexpr"
        );
        (self.text(close) == ")" && is_control).then_some(word)
    }

    /// The token after the handlers that follow a `try` block.
    pub fn after_handlers(&self, block: usize) -> usize {
        let mut at = self.skip(block);
        while self.text(at) == "catch" && self.text(self.skip(at + 1)) == "{" {
            at = self.skip(self.skip(at + 1));
        }
        at
    }

    /// The token after the expression `requires (…) {…}`, if one starts at `at`. A clause of the
    /// same shape, with a function's body for braces, follows a declarator and not an operator.
    pub fn after_requirement(&self, at: usize) -> Option<usize> {
        if !self.is_cxx || self.text(at) != "requires" {
            return None;
        }
        let follows_reference = || {
            let start = if self.text(at.wrapping_sub(2)) == "&" {
                at - 2
            } else {
                at - 1
            };
            matches!(self.before(start), "const" | "volatile")
        };
        let is_operand = match self.before(at) {
            "&" => self.text(at.wrapping_sub(2)) == "&" && !follows_reference(),
            before => matches!(
                before,
                "requires" | "|" | "=" | "(" | "!" | "," | "<" | "return" | "and" | "or" | "not"
            ),
        };
        let brace = if self.text(at + 1) == "(" {
            self.skip(at + 1)
        } else {
            at + 1
        };
        (is_operand && self.text(brace) == "{").then(|| self.skip(brace))
    }

    /// The tokens of the statement that starts at `start`.
    pub fn statement(&self, start: usize) -> Option<Range<usize>> {
        Some(start..self.statement_end(start)?)
    }

    fn statement_end(&self, start: usize) -> Option<usize> {
        *self.statement_ends.get(start)?
    }

    /// Fills `statement_ends` from the back, so that each entry follows from later ones.
    fn find_statement_ends(&mut self) {
        let count = self.tokens.len();
        let mut after_semicolon = vec![None; count + 1];
        self.statement_ends = vec![None; count];
        for at in (0..count).rev() {
            after_semicolon[at] = match self.text(at) {
                ";" => Some(at + 1),
                ")" | "]" | "}" => None,
                _ => after_semicolon[self.skip(at)],
            };
            self.statement_ends[at] = self.end_from_parts(at, after_semicolon[at]);
        }
    }

    /// The token after the statement at `at`, which is `simple_end` unless it has substatements.
    fn end_from_parts(&self, at: usize, simple_end: Option<usize>) -> Option<usize> {
        match self.text(at) {
            keyword @ ("if" | "for" | "while" | "switch") => {
                let head = (at + 1..at + 4).find(|&at| matches!(self.text(at), "(" | "{"))?;
                // `if consteval` has no condition.
                let body = if self.text(head) == "(" {
                    self.skip(head)
                } else {
                    head
                };
                let end = self.statement_end(body)?;
                match (keyword, self.text(end)) {
                    ("if", "else") => self.statement_end(end + 1),
                    _ => Some(end),
                }
            }
            "do" => self.statement_end(self.statement_end(at + 1)?),
            "case" => {
                let colon = self
                    .siblings(at + 1)
                    .find(|&at| matches!(self.text(at), ":" | "case"))?;
                self.statement_end(colon + 1)
            }
            _ if self.is_word(at) && self.text(at + 1) == ":" => self.statement_end(at + 2),
            "{" => Some(self.skip(at)),
            "try" if self.text(at + 1) == "{" => Some(self.after_handlers(at + 1)),
            _ => simple_end,
        }
    }

    /// The body of the innermost of `depth` nested `for` loops.
    pub fn loop_body(&self, mut at: usize, depth: usize) -> Option<Range<usize>> {
        for level in 0..depth {
            while level > 0 && self.text(at) == "{" {
                at += 1;
            }
            if self.text(at) != "for" {
                return None;
            }
            at = self.skip(at + 1);
        }
        self.statement(at)
    }

    /// Where the call of the name at `at` starts, with any `::` before it. `None` if the name is not
    /// called there, or is a member.
    pub fn call_start(&self, at: usize) -> Option<usize> {
        let start = if self.before(at) == "::" { at - 1 } else { at };
        let follows_operand = match self.before(start) {
            "." | "->" | "*" => true,
            "return" | "else" | "do" => false,
            _ => self.is_word(start.wrapping_sub(1)),
        };
        (self.text(at + 1) == "(" && !follows_operand).then_some(start)
    }
}
