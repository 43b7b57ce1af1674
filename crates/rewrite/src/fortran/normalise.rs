//! Joins lines into statements, and takes out of them what the source form put in: comments,
//! continuation marks, blanks, letter case, and the content of literals.

use std::mem;
use std::ops::Range;

use super::lines::{Fields, MARGIN, Sentinel, is_blank};
use crate::FortranForm;

/// The types after which `*8 H…` is a length and a name, not a Hollerith constant.
const SIZED_TYPES: &[&str] = &["integer", "real", "complex", "logical", "character", "byte"];

/// A statement or directive. Offsets refer to the text of its file.
#[derive(Clone, Debug, Default)]
pub struct Statement {
    pub file: usize,
    pub sentinel: Option<Sentinel>,
    pub label: Option<u32>,
    /// The label's digits.
    pub label_range: Range<usize>,
    /// Lower-case ASCII without blanks, in which every literal is `''`.
    pub text: String,
    /// Where each byte of `text` stands.
    pub offsets: Vec<u32>,
    /// The statement on one line, with its blanks and literals.
    pub spelled: Vec<u8>,
    /// Whether a semicolon, rather than a line end, parts it from the previous statement.
    pub joined: bool,
    /// From the start of its first line to the start of the line after its last.
    pub lines: Range<usize>,
}

impl Statement {
    pub fn offset(&self, index: usize) -> usize {
        self.offsets[index] as usize
    }

    /// Where its label or text starts.
    pub fn start(&self) -> usize {
        match self.label {
            Some(_) => self.label_range.start,
            None => self.offset(0),
        }
    }

    pub fn end(&self) -> usize {
        self.offset(self.text.len() - 1) + 1
    }

    /// Whether the source has a blank or a line break before this byte of `text`.
    pub fn has_gap_before(&self, index: usize) -> bool {
        (1..self.text.len()).contains(&index) && self.offset(index) != self.offset(index - 1) + 1
    }

    fn push(&mut self, byte: u8, offset: usize) {
        let byte = if byte.is_ascii() { byte } else { b'?' };
        self.text.push(char::from(byte.to_ascii_lowercase()));
        self.offsets.push(offset as u32);
    }

    fn push_label(&mut self, digit: u8, offset: usize) {
        if self.label.is_none() {
            self.label_range.start = offset;
        }
        self.label_range.end = offset + 1;
        let value = self.label.unwrap_or(0).saturating_mul(10);
        self.label = Some(value.saturating_add(u32::from(digit - b'0')));
    }

    /// The length of the Hollerith constant that an `H` would now start.
    fn hollerith_length(&self) -> Option<usize> {
        let before = self.text.trim_end_matches(|c: char| c.is_ascii_digit());
        let length = self.text[before.len()..].parse().ok().filter(|&n| n > 0)?;
        let starts = match before.as_bytes().last()? {
            b'*' => !SIZED_TYPES.contains(&&before[..before.len() - 1]),
            b'a'..=b'z' | b'_' | b'$' => self.label.is_some() && before.starts_with("format("),
            _ => true,
        };
        starts.then_some(length)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Context {
    #[default]
    Code,
    Quoted(u8),
    /// After a backslash in a literal.
    Escaped(u8),
    /// With this many characters to go.
    Hollerith(usize),
}

/// Collects the statements of one file.
pub struct Normaliser<'a> {
    text: &'a [u8],
    /// That of the last line.
    form: FortranForm,
    file: usize,
    done: Vec<Statement>,
    current: Statement,
    context: Context,
    /// Whether the last line of free form ended in `&`.
    awaits_more: bool,
    /// Where in `done` the statements of the current group of continued lines start.
    group: usize,
    group_end: usize,
}

impl<'a> Normaliser<'a> {
    pub fn new(text: &'a [u8], form: FortranForm, file: usize) -> Self {
        Self {
            text,
            form,
            file,
            done: Vec::new(),
            current: Statement::default(),
            context: Context::Code,
            awaits_more: false,
            group: 0,
            group_end: 0,
        }
    }

    /// Whether this line carries on the previous one.
    pub fn is_continued_by(&self, fields: &Fields) -> bool {
        let continues = if fields.form.fixed {
            fields.continues
        } else {
            self.awaits_more
        };
        continues && fields.sentinel == self.current.sentinel
    }

    /// Takes the line that occupies `line`, its line feed included.
    pub fn push_line(&mut self, line: Range<usize>, fields: &Fields) {
        let continues = self.is_continued_by(fields);
        self.form = fields.form;
        if !continues && fields.continues && !self.form.fixed {
            return;
        }
        if !continues {
            self.end_group();
            self.current.sentinel = fields.sentinel;
            self.current.lines.start = line.start;
            for at in fields.label.clone().map(|at| line.start + at) {
                if self.text[at].is_ascii_digit() {
                    self.current.push_label(self.text[at], at);
                }
            }
        }
        self.group_end = line.end;
        let body = line.start + fields.body.start..line.start + fields.body.end;
        if self.form.fixed {
            self.scan(body.clone());
            self.pad(body);
        } else {
            let start = if continues {
                self.resume(&body)
            } else {
                body.start
            };
            self.awaits_more = false;
            self.scan(start..body.end);
        }
    }

    pub fn finish(mut self) -> Vec<Statement> {
        self.end_group();
        self.done
    }

    /// Where a continuation line of free form takes up the statement.
    fn resume(&mut self, body: &Range<usize>) -> usize {
        match body.clone().find(|&at| !is_blank(self.text[at])) {
            Some(at) if self.text[at] == b'&' => at + 1,
            _ => {
                self.current.spelled.push(b' ');
                body.start
            }
        }
    }

    /// A short line of fixed form lends its missing columns to an open literal.
    fn pad(&mut self, body: Range<usize>) {
        let width = self.form.line_length.unwrap_or(0).saturating_sub(MARGIN);
        let missing = width.saturating_sub(body.len());
        if let Context::Hollerith(left) = self.context {
            self.context = match left.saturating_sub(missing) {
                0 => Context::Code,
                left => Context::Hollerith(left),
            };
        }
    }

    fn scan(&mut self, body: Range<usize>) {
        let last_mark = body.clone().rfind(|&at| !is_blank(self.text[at]));
        for at in body {
            let byte = self.text[at];
            let in_code = self.context == Context::Code;
            if byte == b'&' && !self.form.fixed && (in_code || Some(at) == last_mark) {
                self.awaits_more = true;
                return;
            }
            match byte {
                b'!' if in_code => return,
                // Flang's preprocessor ends continued lines of fixed form with `&`.
                b'&' if in_code && Some(at) == last_mark => return,
                b';' if in_code && self.current.sentinel.is_none() => self.end_statement(),
                _ if in_code => self.scan_code(byte, at),
                _ => self.scan_literal(byte, at),
            }
        }
    }

    fn scan_code(&mut self, byte: u8, at: usize) {
        let statement = &mut self.current;
        if is_blank(byte) {
            statement.spelled.push(b' ');
            return;
        }
        let is_code = statement.sentinel.is_none();
        if byte.is_ascii_digit() && statement.text.is_empty() && is_code {
            statement.push_label(byte, at);
            return;
        }
        statement.spelled.push(byte);
        if matches!(byte, b'\'' | b'"') {
            self.context = Context::Quoted(byte);
        } else if matches!(byte, b'h' | b'H')
            && is_code
            && let Some(length) = statement.hollerith_length()
        {
            self.context = Context::Hollerith(length);
            let digits = statement
                .text
                .trim_end_matches(|c: char| c.is_ascii_digit());
            statement.offsets.truncate(digits.len());
            statement.text.truncate(digits.len());
        } else {
            statement.push(byte, at);
            return;
        }
        statement.push(b'\'', at);
        statement.push(b'\'', at);
    }

    fn scan_literal(&mut self, byte: u8, at: usize) {
        self.current.spelled.push(byte);
        if let Some(closing_quote) = self.current.offsets.last_mut() {
            *closing_quote = at as u32;
        }
        self.context = match self.context {
            Context::Quoted(quote) if byte == quote => Context::Code,
            Context::Quoted(quote) if byte == b'\\' && self.form.backslash => {
                Context::Escaped(quote)
            }
            Context::Quoted(quote) | Context::Escaped(quote) => Context::Quoted(quote),
            Context::Hollerith(left) if left > 1 => Context::Hollerith(left - 1),
            Context::Hollerith(_) | Context::Code => Context::Code,
        };
    }

    fn end_statement(&mut self) {
        let mut statement = mem::take(&mut self.current);
        self.current.lines.start = statement.lines.start;
        if !statement.text.is_empty() {
            statement.file = self.file;
            statement.joined = self.done.len() > self.group;
            self.done.push(statement);
        }
    }

    fn end_group(&mut self) {
        self.end_statement();
        for statement in &mut self.done[self.group..] {
            statement.lines.end = self.group_end;
        }
        self.group = self.done.len();
        self.context = Context::Code;
        self.awaits_more = false;
    }
}
