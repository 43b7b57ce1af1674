//! Cuts preprocessed text into tokens and pragmas, follows its line markers, and skips the text of
//! system headers.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem};

use super::nvcc_origins::Origins;
use crate::marker::{Marker, unescape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An identifier or keyword.
    Word,
    Number,
    /// A string or character literal.
    Quoted,
    Punctuation,
}

/// A line of a source file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    /// An index into `Lexed::files`.
    pub file: usize,
    pub line: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    /// With digraphs replaced.
    pub text: &'a str,
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
    pub position: Position,
}

/// What a line marker says besides the line.
#[derive(Clone, Debug)]
pub struct File {
    pub name: Vec<u8>,
    /// Whether the compiler holds back warnings here.
    pub is_quiet: bool,
}

#[derive(Clone, Debug)]
pub struct Pragma<'a> {
    /// What follows `#pragma`.
    pub text: &'a str,
    /// The line without its end.
    pub range: Range<usize>,
    pub position: Position,
}

#[derive(Debug, Default)]
pub struct Lexed<'a> {
    pub tokens: Vec<Token<'a>>,
    pub pragmas: Vec<Pragma<'a>>,
    pub files: Vec<File>,
    /// The start of the first token or pragma, be it the user's or not.
    pub beginning: Option<(usize, Position)>,
}

const SPELLINGS: &[(&str, &str)] = &[
    ("...", "..."),
    ("::", "::"),
    ("->", "->"),
    ("==", "=="),
    ("!=", "!="),
    ("<=", "<="),
    (">=", ">="),
    ("<<", "<<"),
    ("<%", "{"),
    ("%>", "}"),
    ("<:", "["),
    (":>", "]"),
];

/// Whether a header belongs to a library although the compiler was not told so, as with the `-I`
/// options of MPI wrappers and pkg-config.
fn is_library(name: &[u8]) -> bool {
    name.starts_with(b"/usr/include/")
        || name.starts_with(b"/usr/lib/")
        || name.ends_with(b"/mpi.h")
        || name.windows(6).any(|part| part == b"nvtx3/")
}

fn is_word_byte(byte: u8) -> bool {
    // A backslash starts a universal character name.
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'\\' | 0x80..)
}

struct Lexer<'a> {
    text: &'a str,
    /// The same text before it was made valid UTF-8.
    bytes: &'a [u8],
    at: usize,
    position: Position,
    /// How many of the open files, counted from the innermost, are system headers.
    system_depth: usize,
    nvcc: Option<Origins>,
    skips_system_headers: bool,
    lexed: Lexed<'a>,
}

/// The text as a string of the same length; if it is not UTF-8, only its ASCII is kept.
pub fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    let ascii = |&byte: &u8| {
        if byte.is_ascii() {
            char::from(byte)
        } else {
            '_'
        }
    };
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().map(ascii).collect(), Cow::Borrowed)
}

/// `text` is `bytes` as a string of the same length, and `name` the file that it starts in.
pub fn lex<'a>(text: &'a str, bytes: &'a [u8], name: &[u8]) -> Lexed<'a> {
    cut(text, bytes, name, true)
}

/// As `lex`, but with the text of system headers.
pub fn lex_all(text: &str) -> Lexed<'_> {
    cut(text, text.as_bytes(), b"", false)
}

fn cut<'a>(text: &'a str, bytes: &'a [u8], name: &[u8], skips_system_headers: bool) -> Lexed<'a> {
    let mut lexer = Lexer {
        text,
        bytes,
        at: if bytes.starts_with(b"\xef\xbb\xbf") {
            3
        } else {
            0
        },
        position: Position { file: 0, line: 1 },
        system_depth: 0,
        nvcc: Origins::of(name),
        skips_system_headers,
        lexed: Lexed::default(),
    };
    lexer.lexed.files.push(File {
        name: name.into(),
        is_quiet: false,
    });
    while lexer.at < bytes.len() {
        lexer.step();
    }
    lexer.lexed
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    fn advance(&mut self, length: usize) {
        let lines = memchr_iter(b'\n', &self.rest()[..length]).count();
        self.position.line = self.position.line.wrapping_add(lines as u32);
        self.at += length;
    }

    fn note_beginning(&mut self) {
        self.lexed.beginning.get_or_insert((self.at, self.position));
    }

    fn step(&mut self) {
        let rest = self.rest();
        let through = |end: &[u8], from: usize| {
            memmem::find(&rest[from..], end).map_or(rest.len(), |at| from + at + end.len())
        };
        match rest {
            [b'\n', ..] => self.advance(1),
            [b' ' | b'\t' | b'\r' | 0x0b | 0x0c | 0, ..] => self.at += 1,
            [b'#', ..] => self.directive(),
            [b'/', b'*', ..] => self.advance(through(b"*/", 2)),
            // In C89, `//*` is a division and a comment, but no preprocessor leaves that behind.
            [b'/', b'/', ..] => self.advance(through(b"\n", 2)),
            _ if self.system_depth > 0 && self.skips_system_headers => {
                self.note_beginning();
                let next_directive = memmem::find(rest, b"\n#");
                self.advance(next_directive.unwrap_or(rest.len()));
            }
            _ => self.token(),
        }
    }

    /// The length of the line at hand, with the lines that backslashes join to it.
    fn line_length(&self) -> usize {
        let rest = self.rest();
        let is_joined = |at: usize| rest[..at].ends_with(b"\\") || rest[..at].ends_with(b"\\\r");
        memchr_iter(b'\n', rest)
            .find(|&at| !is_joined(at))
            .unwrap_or(rest.len())
    }

    fn directive(&mut self) {
        let range = self.at..self.at + self.line_length();
        let words = self.text[range.start + 1..range.end].trim_start();
        if let Some(marker) = Marker::parse(&self.bytes[range.clone()]) {
            self.follow(marker);
            self.at = self.bytes.len().min(range.end + 1);
            return;
        }
        // GCC loads a precompiled header only if nothing has been declared yet.
        if let Some(text) = words
            .strip_prefix("pragma")
            .filter(|text| !text.contains("pch_preprocess"))
        {
            self.note_beginning();
            if self.system_depth == 0 {
                self.lexed.pragmas.push(Pragma {
                    text: text.trim(),
                    range: range.clone(),
                    position: self.position,
                });
            }
        }
        self.advance(range.len());
    }

    fn follow(&mut self, marker: Marker) {
        self.position.line = marker.line;
        let Some(name) = marker.name.map(unescape) else {
            return;
        };
        // Flag 3 alone also marks a system header's macro that the user's text expands.
        let is_quiet = marker.has_flag(b'3');
        if let Some(origins) = &mut self.nvcc {
            self.system_depth = origins
                .is_foreign(&name, is_quiet || is_library(&name))
                .into();
        } else if marker.has_flag(b'1') && (is_quiet || self.system_depth > 0 || is_library(&name))
        {
            self.system_depth += 1;
        } else if marker.has_flag(b'2') {
            self.system_depth = self.system_depth.saturating_sub(1);
        }
        self.position.file = self.lexed.files.len();
        self.lexed.files.push(File { name, is_quiet });
    }

    fn token(&mut self) {
        self.note_beginning();
        let rest = self.rest();
        let mut spelling = None;
        let (kind, length) = match rest {
            [b'"' | b'\'', ..] => (Kind::Quoted, quoted_length(rest)),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(rest)),
            [first, ..] if is_word_byte(*first) => word_or_literal(rest),
            [b'<', b':', b':', next, ..] if !matches!(next, b':' | b'>') => (Kind::Punctuation, 1),
            [b'.' | b':' | b'-' | b'=' | b'!' | b'<' | b'>' | b'%', ..] => {
                let long = SPELLINGS
                    .iter()
                    .find(|(text, _)| rest.starts_with(text.as_bytes()));
                spelling = long.map(|(_, meaning)| *meaning);
                (Kind::Punctuation, long.map_or(1, |(text, _)| text.len()))
            }
            _ => (Kind::Punctuation, 1),
        };
        let (start, end) = (self.at, self.at + length);
        self.lexed.tokens.push(Token {
            text: spelling.unwrap_or(&self.text[start..end]),
            kind,
            start,
            end,
            position: self.position,
        });
        match kind {
            Kind::Quoted => self.advance(length),
            _ => self.at = end,
        }
    }
}

fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at).filter(|&&byte| byte != b'\n') {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == text[0] {
            break;
        }
    }
    at.min(text.len())
}

fn number_length(text: &[u8]) -> usize {
    let goes_on = |at: usize| match text[at] {
        b'+' | b'-' => matches!(text[at - 1], b'e' | b'E' | b'p' | b'P'),
        b'\'' => text.get(at + 1).is_some_and(u8::is_ascii_alphanumeric),
        byte => byte == b'.' || is_word_byte(byte),
    };
    (1..text.len())
        .find(|&at| !goes_on(at))
        .unwrap_or(text.len())
}

/// A word, or the literal whose prefix it is.
fn word_or_literal(text: &[u8]) -> (Kind, usize) {
    let length = text.iter().take_while(|&&byte| is_word_byte(byte)).count();
    let (word, rest) = text.split_at(length);
    let literal = match (word, rest.first()) {
        (b"R" | b"LR" | b"uR" | b"UR" | b"u8R", Some(b'"')) => raw_length(rest),
        (b"L" | b"u" | b"U" | b"u8", Some(b'"' | b'\'')) => Some(quoted_length(rest)),
        _ => None,
    };
    literal.map_or((Kind::Word, length), |literal| {
        (Kind::Quoted, length + literal)
    })
}

fn raw_length(text: &[u8]) -> Option<usize> {
    const LONGEST_OPENING: usize = 18;
    let open = memchr(b'(', &text[..text.len().min(LONGEST_OPENING)])?;
    let closing = [b")", &text[1..open], b"\""].concat();
    Some(memmem::find(text, &closing).map_or(text.len(), |at| at + closing.len()))
}
