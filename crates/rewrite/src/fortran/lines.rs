//! The column rules: what one physical line of free or fixed form holds.

use std::ops::Range;

use crate::marker::Marker;
use crate::{FormDirectives, FortranForm};

/// Columns 1 to 6 of fixed form hold the label and the continuation mark.
pub const MARGIN: usize = 6;

/// Whom a directive addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sentinel {
    OpenMp,
    OpenAcc,
    Pomp,
    /// `!GCC$`, `!DIR$` and their like.
    Vendor,
}

/// A line that holds part of a statement or directive. Ranges are offsets into the line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fields {
    pub form: FortranForm,
    pub sentinel: Option<Sentinel>,
    /// The label field of fixed form.
    pub label: Range<usize>,
    /// Whether the line cannot start a statement: fixed form marks it in column 6, and in free form
    /// no blank follows its sentinel.
    pub continues: bool,
    pub body: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line<'a> {
    Comment,
    Marker(Marker<'a>),
    Text(Fields),
}

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\x0c' | b'\x1a' | 0)
}

/// Reads a line without its line feed. `conditional` says whether `!$` lines are code.
pub fn read(line: &[u8], form: FortranForm, conditional: bool) -> Line<'_> {
    if line.starts_with(b"#") {
        let is_whole = |marker: &Marker| marker.name.is_some() || marker.flags.is_empty();
        let marker = Marker::parse(line).filter(is_whole);
        return marker.map_or(Line::Comment, Line::Marker);
    }
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    let fields = if form.fixed {
        fixed(line, form, conditional).or_else(|| indented_directive(line, form))
    } else {
        free(line, form, conditional)
    };
    fields.map_or(Line::Comment, Line::Text)
}

/// The form of the line that follows this one.
pub fn form_after(line: &[u8], fields: &Fields) -> FortranForm {
    let mut form = fields.form;
    if fields.sentinel != Some(Sentinel::Vendor) {
        return form;
    }
    let marks = line[..fields.body.end]
        .iter()
        .filter(|&&byte| !is_blank(byte));
    let marks = marks.skip(1).take_while(|&&byte| byte != b'!');
    let text = String::from_iter(marks.map(|&byte| char::from(byte.to_ascii_lowercase())));
    let fixed = match (form.directives, text.split_once('$')) {
        (FormDirectives::Intel, Some(("dir" | "dec", "freeform")))
        | (FormDirectives::Cray, Some(("dir", "free"))) => false,
        (FormDirectives::Intel, Some(("dir" | "dec", "nofreeform")))
        | (FormDirectives::Cray, Some(("dir", "fixed"))) => true,
        (FormDirectives::Intel, Some(("dir" | "dec", name))) => {
            let columns = name.strip_prefix("fixedformlinesize:").map(str::parse);
            match columns {
                Some(Ok(columns @ (72 | 80 | 132))) if form.fixed => {
                    form.line_length = Some(columns)
                }
                Some(Ok(columns @ (72 | 80 | 132))) => form.other_line_length = Some(columns),
                _ => {}
            }
            form.fixed
        }
        _ => form.fixed,
    };
    if fixed != form.fixed {
        form.fixed = fixed;
        std::mem::swap(&mut form.line_length, &mut form.other_line_length);
    }
    form
}

/// The line that ends an included file's change of form, as the end of that file did. A line
/// length that it has set stays in force.
pub fn return_to(form: FortranForm, from: FortranForm) -> &'static str {
    match (form.directives, form.fixed) {
        _ if form.fixed == from.fixed => "",
        (FormDirectives::Intel, true) => "!DIR$ NOFREEFORM\n",
        (FormDirectives::Intel, false) => "!DIR$ FREEFORM\n",
        (_, true) => "!DIR$ FIXED\n",
        (_, false) => "!DIR$ FREE\n",
    }
}

/// In fixed form, Intel's own directives may start in any column.
fn indented_directive(line: &[u8], form: FortranForm) -> Option<Fields> {
    let fields = free(line, form, false)?;
    (form.directives == FormDirectives::Intel && fields.sentinel == Some(Sentinel::Vendor))
        .then_some(fields)
}

/// The sentinel that follows a comment character, and its length.
fn sentinel(text: &[u8]) -> Option<(Sentinel, usize)> {
    if text
        .get(..5)
        .is_some_and(|word| word.eq_ignore_ascii_case(b"$pomp"))
    {
        return Some((Sentinel::Pomp, 5));
    }
    let word = text.get(..4)?.to_ascii_lowercase();
    let sentinel = match word.as_slice() {
        b"$omp" => Sentinel::OpenMp,
        b"$acc" => Sentinel::OpenAcc,
        b"gcc$" | b"dir$" | b"dec$" | b"ibm*" | b"$cuf" | b"pgi$" => Sentinel::Vendor,
        _ => return None,
    };
    Some((sentinel, word.len()))
}

fn first_mark(text: &[u8]) -> Option<usize> {
    text.iter().position(|&byte| !is_blank(byte))
}

fn free(line: &[u8], form: FortranForm, conditional: bool) -> Option<Fields> {
    let line = &line[..line.len().min(form.line_length.unwrap_or(usize::MAX))];
    let first = first_mark(line)?;
    let (sentinel, start) = match &line[first..] {
        [b'!', rest @ ..] => match sentinel(rest) {
            Some((sentinel, length)) => (Some(sentinel), first + 1 + length),
            None if conditional && rest.starts_with(b"$") => (None, first + 2),
            None => return None,
        },
        _ => (None, first),
    };
    let body = &line[start..];
    if sentinel.is_none() && body[first_mark(body)?] == b'!' {
        return None;
    }
    let runs_on = body.first().is_some_and(|&b| !is_blank(b) && b != b'&');
    Some(Fields {
        form,
        sentinel,
        label: 0..0,
        continues: start > first && runs_on && sentinel != Some(Sentinel::Vendor),
        body: start..line.len(),
    })
}

fn fixed(line: &[u8], form: FortranForm, conditional: bool) -> Option<Fields> {
    match line.first()? {
        b'd' | b'D' if form.debug_lines => fixed_code(line, 1, form),
        b'd' | b'D' => None,
        b'c' | b'C' | b'*' | b'!' => {
            if let Some((sentinel, length)) = sentinel(&line[1..]) {
                let mut fields = fixed_fields(line, 1 + length, form);
                fields.sentinel = Some(sentinel);
                // This sentinel fills column 6 itself.
                fields.continues &= sentinel != Sentinel::Pomp;
                return Some(fields);
            }
            if !conditional || line.get(1) != Some(&b'$') {
                return None;
            }
            fixed_code(line, 2, form).filter(|fields| {
                let allowed = |&b: &u8| is_blank(b) || (b.is_ascii_digit() && !fields.continues);
                line[fields.label.clone()].iter().all(allowed)
            })
        }
        _ => fixed_code(line, 0, form),
    }
}

/// A line of fixed form whose first `skip` columns count as blanks, unless it is empty or a comment.
fn fixed_code(line: &[u8], skip: usize, form: FortranForm) -> Option<Fields> {
    let fields = fixed_fields(line, skip, form);
    let first = |range: &Range<usize>| {
        let field = &line[range.clone()];
        first_mark(field).map(|at| field[at])
    };
    match first(&fields.label) {
        Some(b'!') => None,
        Some(_) => Some(fields),
        None if fields.continues => Some(fields),
        None => (first(&fields.body)? != b'!').then_some(fields),
    }
}

/// A tab in the margin moves to column 7, or to column 6 if a digit other than 0 follows.
fn fixed_fields(line: &[u8], skip: usize, form: FortranForm) -> Fields {
    let margin = &line[..line.len().min(MARGIN)];
    let (label_end, continues, start) = match memchr::memchr(b'\t', margin) {
        Some(tab) if matches!(line.get(tab + 1), Some(b'1'..=b'9')) => (tab, true, tab + 2),
        Some(tab) => (tab, false, tab + 1),
        None => {
            let mark = line.get(MARGIN - 1);
            let continues = mark.is_some_and(|&b| !is_blank(b) && b != b'0');
            (margin.len().min(MARGIN - 1), continues, margin.len())
        }
    };
    let width = form.line_length.map_or(line.len(), |length| {
        length.saturating_sub(MARGIN).min(line.len())
    });
    Fields {
        form,
        sentinel: None,
        label: skip.min(label_end)..label_end,
        continues,
        body: start..line.len().min(start + width),
    }
}
