//! Puts back what the preprocessor drops although the compiler would look at it: the columns that
//! `std::source_location` reports, and the comments that excuse falling through to a `case`.
//!
//! Both come from the source files, whose tokens are matched with the text's line by line.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use memchr::memmem;

use super::lex::{self, File, Kind, Lexed, Position, Token, as_text};
use crate::{Edits, Effort, Host, Options, Source};

/// Columns further right than this are not kept.
pub const WIDEST_COLUMN: usize = 1000;

/// A line marker on a line of its own, after which the text goes on at `position`.
pub fn marker(files: &[File], position: Position) -> String {
    let file = &files[position.file];
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let name: String = file.name.iter().map(escape).collect();
    let flags = if file.is_quiet { " 3" } else { "" };
    format!("\n# {} \"{name}\"{flags}\n", position.line)
}

/// Lines with more tokens than this are left as they are, since matching is quadratic at worst.
const LONGEST_LINE: usize = 2000;

/// Where a token of the text comes from, as indexes of the source's tokens.
#[derive(Clone, Copy, Debug)]
enum Origin {
    Written(usize),
    /// From the macro whose name and arguments have this first and last token.
    Expanded(usize, usize),
}

/// A source file as it was written.
struct Original<'a> {
    bytes: &'a [u8],
    tokens: Vec<Token<'a>>,
    /// The tokens of each line, by the number that `#line` may have given it.
    lines: HashMap<u32, Range<usize>>,
}

impl<'a> Original<'a> {
    fn new(text: &'a str, bytes: &'a [u8]) -> Self {
        let tokens = lex::lex(text, bytes, b"").tokens;
        let (mut lines, mut start) = (HashMap::new(), 0);
        for line in tokens.chunk_by(|a, b| a.position.line == b.position.line) {
            lines.insert(line[0].position.line, start..start + line.len());
            start += line.len();
        }
        Self {
            bytes,
            tokens,
            lines,
        }
    }

    fn column(&self, token: usize) -> Option<usize> {
        column(self.bytes, self.tokens[token].start)
    }

    /// The first token of a later line than this one's.
    fn line_end(&self, token: usize) -> usize {
        let line = self.tokens[token].position.line;
        let rest = self.tokens[token..].iter();
        token + rest.take_while(|next| next.position.line == line).count()
    }

    /// The last token, up to `end`, of the macro at `name` with its arguments.
    fn invocation_end(&self, name: usize, end: usize) -> usize {
        let mut depth = 0;
        for at in name + 1..end {
            match self.tokens[at].text {
                "(" => depth += 1,
                _ if depth == 0 => return name,
                ")" if depth == 1 => return at,
                ")" => depth -= 1,
                _ => {}
            }
        }
        end - 1
    }

    /// The origin of each of a line's tokens, as far as they match. A word that the line has lost
    /// is a macro, which stands for all that precedes the next stretch of written tokens.
    /// With `joins_lines`, the text's line goes on where the arguments of a macro end.
    fn origins(&self, line: &[&Token], joins_lines: bool) -> Vec<Origin> {
        let written = self.lines.get(&line[0].position.line).cloned();
        let fits = |written: &Range<usize>| written.len().max(line.len()) <= LONGEST_LINE;
        let Range {
            start: mut at,
            mut end,
        } = written.filter(fits).unwrap_or_default();
        let kept: HashSet<&str> = line.iter().map(|token| token.text).collect();
        let is_macro = |at: &usize| {
            self.tokens[*at].kind == Kind::Word && !kept.contains(self.tokens[*at].text)
        };
        let mut origins = Vec::new();
        while at < end && origins.len() < line.len() {
            if line[origins.len()].text == self.tokens[at].text {
                origins.push(Origin::Written(at));
                at += 1;
                continue;
            }
            if self.tokens[at].kind != Kind::Word {
                break;
            }
            if joins_lines && at + 1 < end {
                end = end.max(self.line_end(self.invocation_end(at, self.tokens.len())));
            }
            let last = self.invocation_end(at, end);
            let next_macro = (last + 1..end).find(is_macro);
            let stretch = &self.tokens[last + 1..next_macro.unwrap_or(end)];
            let rest = &line[origins.len()..];
            let Some(length) = expansion_length(rest, stretch, next_macro.is_none()) else {
                break;
            };
            origins.resize(origins.len() + length, Origin::Expanded(at, last));
            at = last + 1;
        }
        origins
    }

    /// The comments and blanks before a token, if they may say that control falls through.
    fn excuse_before(&self, token: usize) -> Option<&'a [u8]> {
        let gap = &self.bytes[self.tokens[token.checked_sub(1)?].end..self.tokens[token].start];
        let gap = after_directives(gap);
        let says_fall = gap
            .windows(4)
            .any(|word| word.eq_ignore_ascii_case(b"fall"));
        // A backslash may join lines, which it would not in the preprocessed text.
        (says_fall && !gap.contains(&b'\\')).then_some(gap)
    }
}

/// What follows the last directive in a text without tokens. A comment before that has no effect.
fn after_directives(mut gap: &[u8]) -> &[u8] {
    let mut rest = gap;
    while !rest.is_empty() {
        let through = |end: &[u8], from: usize| {
            memmem::find(&rest[from..], end).map_or(rest.len(), |at| from + at + end.len())
        };
        let length = match rest {
            [b'/', b'*', ..] => through(b"*/", 2),
            [b'/', b'/', ..] | [b'#', ..] => through(b"\n", 1),
            _ => 1,
        };
        if rest[0] == b'#' {
            gap = &rest[length..];
        }
        rest = &rest[length..];
    }
    gap
}

/// How many of `tokens` precede `stretch`, which may have to end the line.
fn expansion_length(tokens: &[&Token], stretch: &[Token], ends_line: bool) -> Option<usize> {
    let longest = tokens.len().checked_sub(stretch.len())?;
    let fits =
        |length: usize| (tokens[length..].iter().zip(stretch)).all(|(a, b)| a.text == b.text);
    if ends_line {
        return fits(longest).then_some(longest);
    }
    let mut depth = 0;
    (0..=longest).find(|&length| {
        match length.checked_sub(1).map(|last| tokens[last].text) {
            Some("(" | "[" | "{") => depth += 1,
            Some(")" | "]" | "}") => depth -= 1,
            _ => {}
        }
        depth == 0 && fits(length)
    })
}

/// How many bytes precede this one on its line.
fn column(text: &[u8], byte: usize) -> Option<usize> {
    let before = &text[byte.saturating_sub(WIDEST_COLUMN)..byte];
    let after_newline = before.iter().rev().position(|&byte| byte == b'\n');
    after_newline.or((byte < WIDEST_COLUMN).then_some(byte))
}

/// Whether a token starts one for the compiler too, which knows longer operators and suffixes.
fn stands_apart(before: &Token, token: &Token) -> bool {
    let is_single = |token: &Token| "(){}[],;".contains(token.text);
    before.end < token.start
        || match (before.kind, token.kind) {
            (Kind::Punctuation, Kind::Punctuation) => is_single(before) || is_single(token),
            (Kind::Quoted, Kind::Word) => false,
            _ => true,
        }
}

struct Restorer<'a> {
    text: &'a [u8],
    files: &'a [File],
    options: &'a Options,
    edits: Edits,
}

impl Restorer<'_> {
    fn restore_columns(&mut self, line: &[&Token], origins: &[Origin], original: &Original) {
        let (mut shift, mut number) = (0, line[0].position.line);
        for (at, (token, origin)) in line.iter().zip(origins).enumerate() {
            let written = match *origin {
                Origin::Expanded(_, last) if self.options.locates_macros_at_end => last,
                Origin::Written(first) | Origin::Expanded(first, _) => first,
            };
            let wanted = original.column(written);
            let (Some(wanted), Some(found)) = (wanted, column(self.text, token.start)) else {
                break;
            };
            let before = at.checked_sub(1).map(|before| line[before]);
            // Each marker in the text starts a new line.
            if before.is_some_and(|before| before.position.file != token.position.file) {
                shift = 0;
            }
            let needed = wanted as isize - found as isize;
            let position = Position {
                line: original.tokens[written].position.line,
                ..token.position
            };
            if (needed, position.line) != (shift, number)
                && before.is_none_or(|before| stands_apart(before, token))
            {
                let fresh_line = marker(self.files, position) + &" ".repeat(wanted);
                self.edits.insert(token.start, fresh_line);
                (shift, number) = (needed, position.line);
            }
        }
        if let Some(last) = line.last().filter(|last| last.position.line != number) {
            self.edits
                .insert(last.end, marker(self.files, last.position));
        }
    }

    fn restore_excuses(&mut self, line: &[&Token], origins: &[Origin], original: &Original) {
        for (token, origin) in line.iter().zip(origins) {
            let Origin::Written(written) = *origin else {
                continue;
            };
            let next = original.tokens.get(written + 1).map(|next| next.text);
            let is_label = token.text == "case" || token.kind == Kind::Word && next == Some(":");
            if is_label && let Some(excuse) = original.excuse_before(written) {
                let lines = excuse.iter().filter(|&&byte| byte == b'\n').count();
                let position = Position {
                    line: token.position.line.saturating_sub(lines as u32),
                    ..token.position
                };
                let marker = marker(self.files, position);
                self.edits
                    .insert(token.start, [marker.as_bytes(), excuse].concat());
            }
        }
    }
}

/// The user's tokens by the name of their file.
fn by_file<'a>(lexed: &'a Lexed) -> HashMap<&'a [u8], Vec<&'a Token<'a>>> {
    let mut files: HashMap<_, Vec<_>> = HashMap::new();
    for tokens in (lexed.tokens).chunk_by(|a, b| a.position.file == b.position.file) {
        let name = &*lexed.files[tokens[0].position.file].name;
        files.entry(name).or_default().extend(tokens);
    }
    files
}

/// Whether the program may ask for a column, or for the line of a call.
pub fn reads_columns(tokens: &[Token]) -> bool {
    let mentions = |word| tokens.iter().any(|token| token.text == word);
    ["__builtin_COLUMN", "__builtin_LINE", "source_location"]
        .into_iter()
        .any(mentions)
}

/// The text with its layout restored, or `None` if it needs none.
pub fn restored(source: Source, options: &Options, host: &dyn Host) -> Option<Vec<u8>> {
    let text = as_text(source.text);
    let lexed = lex::lex(&text, source.text, source.name);
    let needs_columns = reads_columns(&lexed.tokens);
    let heeds_comments = options.heeds_comments && options.effort == Effort::Full;
    let mut restorer = Restorer {
        text: source.text,
        files: &lexed.files,
        options,
        edits: Edits::default(),
    };
    for (name, tokens) in by_file(&lexed) {
        let needs_excuses = heeds_comments && tokens.iter().any(|token| token.text == "switch");
        let Some(bytes) = (needs_columns || needs_excuses)
            .then(|| host.source(name))
            .flatten()
        else {
            continue;
        };
        let written = as_text(&bytes);
        let original = Original::new(&written, &bytes);
        for line in tokens.chunk_by(|a, b| a.position.line == b.position.line) {
            let origins = original.origins(line, options.locates_macros_at_end);
            if needs_columns {
                restorer.restore_columns(line, &origins, &original);
            }
            if needs_excuses {
                restorer.restore_excuses(line, &origins, &original);
            }
        }
    }
    let edits = Some(restorer.edits).filter(|edits| !edits.is_empty())?;
    edits.apply(source.text)
}
