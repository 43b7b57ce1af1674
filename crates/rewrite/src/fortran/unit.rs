//! A translation unit: its files, the statements of all of them in order, and their places.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use super::lines::{self, Fields, Line, MARGIN};
use super::normalise::{Normaliser, Statement};
use crate::marker;
use crate::{FortranForm, Refusal, Source};

/// The most text that a unit may have, counting a file each time it is included.
const MOST_BYTES: usize = 64 << 20;
const DEEPEST_INCLUDE: usize = 32;
const BYTE_ORDER_MARKS: &[&[u8]] = &[b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];

/// Gives the path and text of the file that an INCLUDE line names, from that name and the path of
/// the file that has the line.
pub type Finder<'a> = &'a mut dyn FnMut(&[u8], &[u8]) -> Option<(Vec<u8>, Vec<u8>)>;

/// A line as the compiler names and reads it.
#[derive(Clone, Debug)]
pub struct Place {
    /// The file's name as a line marker spells it.
    name: Rc<[u8]>,
    pub line: u32,
    pub form: FortranForm,
}

impl Place {
    fn first_line(path: &[u8], form: FortranForm) -> Self {
        Self {
            name: marker::escape(path).into(),
            line: 1,
            form,
        }
    }

    pub fn path(&self) -> Vec<u8> {
        marker::unescape(&self.name)
    }

    pub fn is_in_file_of(&self, other: &Self) -> bool {
        self.name == other.name
    }

    /// The line that makes the next one this place.
    pub fn marker(&self) -> Vec<u8> {
        marker::line(self.line, &self.name, "")
    }
}

struct LineStart {
    offset: usize,
    /// The columns that a tab in the margin of fixed form stands for, beyond its own.
    tab_width: usize,
    place: Place,
}

/// The source, or one inclusion of a file.
pub struct File<'a> {
    pub text: Cow<'a, [u8]>,
    /// The including file, and the lines of its INCLUDE.
    pub parent: Option<(usize, Range<usize>)>,
    /// Every line, and the end of the text.
    lines: Vec<LineStart>,
}

impl File<'_> {
    fn line(&self, offset: usize) -> &LineStart {
        &self.lines[self.lines.partition_point(|line| line.offset <= offset) - 1]
    }

    pub fn place(&self, offset: usize) -> &Place {
        &self.line(offset).place
    }

    /// The number of columns before an offset.
    pub fn column(&self, offset: usize) -> usize {
        let line = self.line(offset);
        offset - line.offset + line.tab_width
    }
}

pub struct Unit<'a> {
    /// The source first; an included file comes after the file that includes it.
    pub files: Vec<File<'a>>,
    /// An INCLUDE line is among them only if the host could not find its file.
    pub statements: Vec<Statement>,
    conditional: bool,
    bytes: usize,
}

impl<'a> Unit<'a> {
    /// `openmp` says whether OpenMP is on.
    pub fn read(
        source: Source<'a>,
        form: FortranForm,
        openmp: bool,
        find: Finder,
    ) -> Result<Self, Refusal> {
        let mut unit = Self {
            files: Vec::new(),
            statements: Vec::new(),
            conditional: form.conditional_lines.unwrap_or(openmp),
            bytes: 0,
        };
        let mut open = vec![unit.add_file(source.name, source.text.into(), form, None)?];
        while let Some(statements) = open.last_mut() {
            let Some(statement) = statements.next() else {
                open.pop();
                continue;
            };
            let includer = &unit.files[statement.file];
            let found =
                included_name(&statement).and_then(|name| find(name, &includer.place(0).path()));
            let Some((path, text)) = found else {
                unit.statements.push(statement);
                continue;
            };
            if open.len() > DEEPEST_INCLUDE {
                let reason = format!("INCLUDE lines are nested more than {DEEPEST_INCLUDE} deep");
                return Err(Refusal(reason));
            }
            let form = includer.place(statement.start()).form;
            let parent = Some((statement.file, statement.lines));
            open.push(unit.add_file(&path, text.into(), form, parent)?);
        }
        Ok(unit)
    }

    /// The place of a statement's first line.
    pub fn place(&self, index: usize) -> &Place {
        let statement = &self.statements[index];
        self.files[statement.file].place(statement.start())
    }

    /// Part of a statement's normalised text, in the source's own letter case.
    pub fn spelling(&self, index: usize, part: Range<usize>) -> String {
        let statement = &self.statements[index];
        let text = &self.files[statement.file].text;
        part.map(|at| char::from(text[statement.offset(at)]))
            .collect()
    }

    fn add_file(
        &mut self,
        path: &[u8],
        text: Cow<'a, [u8]>,
        form: FortranForm,
        parent: Option<(usize, Range<usize>)>,
    ) -> Result<std::vec::IntoIter<Statement>, Refusal> {
        self.bytes += text.len() + path.len();
        if self.bytes > MOST_BYTES {
            return Err(Refusal(format!("it is over {} MiB long", MOST_BYTES >> 20)));
        }
        // A byte-order mark is only allowed at the very start, where a line marker will stand.
        let text = match BYTE_ORDER_MARKS
            .iter()
            .find_map(|mark| text.strip_prefix(*mark))
        {
            Some(rest) => rest.to_vec().into(),
            None => text,
        };
        let (lines, fields) = self.split(&text, Place::first_line(path, form));
        let statements = self.join(&text, form, &fields);
        self.files.push(File {
            text,
            parent,
            lines,
        });
        Ok(statements.into_iter())
    }

    fn split(&self, text: &[u8], mut place: Place) -> (Vec<LineStart>, Vec<TextLine>) {
        let (mut starts, mut text_lines) = (Vec::new(), Vec::new());
        let mut offset = 0;
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            let mut start = LineStart {
                offset,
                tab_width: 0,
                place: place.clone(),
            };
            place.line = place.line.saturating_add(1);
            let content = line.strip_suffix(b"\n").unwrap_or(line);
            match lines::read(content, place.form, self.conditional) {
                Line::Comment => {}
                Line::Marker(marker) => {
                    place.line = marker.line;
                    place.name = marker.name.map_or(place.name, Rc::from);
                }
                Line::Text(fields) => {
                    place.form = lines::form_after(content, &fields);
                    if fields.form.fixed {
                        start.tab_width = MARGIN.saturating_sub(fields.body.start);
                    }
                    text_lines.push((offset..offset + line.len(), fields));
                }
            }
            starts.push(start);
            offset += line.len();
        }
        starts.push(LineStart {
            offset,
            tab_width: 0,
            place,
        });
        (starts, text_lines)
    }

    fn join(&self, text: &[u8], form: FortranForm, lines: &[TextLine]) -> Vec<Statement> {
        let mut normaliser = Normaliser::new(text, form, self.files.len());
        let is_code = |line: &TextLine| line.1.sentinel.is_none();
        let mut runs = lines.chunk_by(|a, b| is_code(a) == is_code(b)).peekable();
        while let Some(run) = runs.next() {
            // Between the lines of one statement, a directive is a comment.
            let inside_statement = !is_code(&run[0])
                && runs
                    .peek()
                    .is_some_and(|code| normaliser.is_continued_by(&code[0].1));
            if !inside_statement {
                for (range, fields) in run {
                    normaliser.push_line(range.clone(), fields);
                }
            }
        }
        normaliser.finish()
    }
}

type TextLine = (Range<usize>, Fields);

fn included_name(statement: &Statement) -> Option<&[u8]> {
    if statement.text != "include''" || statement.sentinel.is_some() || statement.joined {
        return None;
    }
    let spelled = statement.spelled.trim_ascii_end();
    let open = memchr::memchr2(b'\'', b'"', spelled)?;
    spelled.get(open + 1..spelled.len() - 1)
}
