//! Puts new statements between those of the source, in its own form and without moving a line
//! number or a column.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::classify::Kind;
use super::includes;
use super::lines::MARGIN;
use super::outline::Outline;
use super::unit::{Place, Unit};
use crate::{Edits, FortranForm};

const FREE_LINE_LENGTH: usize = 132;
/// Beyond this line length nobody keeps text in the ignored columns, so columns need not be kept.
const WIDEST_CARD: usize = 264;

/// A line to insert, of any length.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Inserted {
    Code(String),
    Labelled(u32, String),
    /// The rest of the statement on the line before.
    Continued(String),
    /// What follows `!$omp`.
    Directive(String),
}

/// The changes around one statement.
#[derive(Default)]
struct Change {
    before: Vec<Inserted>,
    /// For a logical IF: where its action starts, and what goes before that.
    before_action: Option<(usize, Vec<Inserted>)>,
    after: Vec<Inserted>,
    /// For a DO statement: what follows the loop.
    after_loop: Vec<Inserted>,
    /// Where the statement's text is cut off; `after` then starts with its new end.
    cut: Option<usize>,
    removed: bool,
    label_removed: bool,
}

/// Lines that go to one place keep the order in which they were given.
pub struct Splicer<'a> {
    unit: &'a Unit<'a>,
    outline: &'a Outline,
    changes: BTreeMap<usize, Change>,
}

impl<'a> Splicer<'a> {
    pub fn new(unit: &'a Unit<'a>, outline: &'a Outline) -> Self {
        Self {
            unit,
            outline,
            changes: BTreeMap::new(),
        }
    }

    fn change(&mut self, statement: usize) -> &mut Change {
        self.changes.entry(statement).or_default()
    }

    /// Inserts lines that a branch to the statement skips.
    pub fn before(&mut self, statement: usize, lines: impl IntoIterator<Item = Inserted>) {
        self.change(statement).before.extend(lines);
    }

    /// Inserts lines ahead of all that were given for this place.
    pub fn first_before(&mut self, statement: usize, lines: Vec<Inserted>) {
        self.change(statement).before.splice(..0, lines);
    }

    pub fn after(&mut self, statement: usize, lines: impl IntoIterator<Item = Inserted>) {
        self.change(statement).after.extend(lines);
    }

    /// Inserts lines after the DO or BLOCK construct that starts with this statement.
    pub fn after_construct(&mut self, start: usize, lines: Vec<Inserted>) {
        match self.outline.kinds[start] {
            Kind::Do { .. } => self.change(start).after_loop.extend(lines),
            _ => self.after(self.outline.ends[&start], lines),
        }
    }

    /// Replaces a statement that has its lines to itself.
    pub fn replace(&mut self, statement: usize, lines: Vec<Inserted>) {
        let change = self.change(statement);
        change.removed = true;
        change.after.splice(..0, lines);
    }

    /// Replaces the text from `at` on, in a statement that is the last on its line.
    pub fn replace_tail(&mut self, statement: usize, at: usize, text: String) {
        let change = self.change(statement);
        change.cut = Some(at);
        change.after.insert(0, Inserted::Continued(text));
    }

    /// Makes branches to one statement go to the place before another.
    pub fn move_label(&mut self, from: usize, to: usize) {
        if let Some(label) = self.unit.statements[from].label {
            self.change(from).label_removed = true;
            self.before(to, [Inserted::Labelled(label, "continue".into())]);
        }
    }

    /// Whether a statement or a label has left its place, where it may have been an error.
    pub fn has_moved_any(&self) -> bool {
        self.changes.iter().any(|(&statement, change)| {
            let is_labelled = self.unit.statements[statement].label.is_some();
            change.removed
                || change.label_removed
                || change.cut.is_some()
                || change.before_action.is_some() && is_labelled
        })
    }

    /// Inserts lines that run exactly when the statement does, or the action of a logical IF.
    pub fn around(&mut self, statement: usize, before: Vec<Inserted>, after: Vec<Inserted>) {
        self.after(statement, after);
        match self.outline.kinds[statement] {
            Kind::Action { at, .. } if at > 0 => {
                self.change(statement).before_action = Some((at, before));
                self.after(statement, [Inserted::Code("end if".into())]);
            }
            _ => {
                self.move_label(statement, statement);
                self.before(statement, before);
            }
        }
    }

    /// The text to compile. An included file that has changed takes the place of its INCLUDE line.
    pub fn finish(mut self) -> Option<Vec<u8>> {
        let mut edits = vec![Edits::default(); self.unit.files.len()];
        self.close_loops(&mut edits);
        for (&index, change) in &self.changes {
            self.edit(index, change, &mut edits[self.unit.statements[index].file]);
        }
        includes::assembled(self.unit, edits, false)
    }

    /// Moves what follows each loop to its last statement. A loop that ends on a label gets an
    /// END DO instead where something must come between that statement and the loop's end.
    fn close_loops(&mut self, edits: &mut [Edits]) {
        let outline = self.outline;
        let touched: HashSet<usize> = (self.changes.keys())
            .map(|index| *outline.ends.get(index).unwrap_or(index))
            .collect();
        for last in touched {
            let Some(loops) = outline.loops_ending.get(&last) else {
                continue;
            };
            let own = self.change(last);
            let mut parted = own.label_removed || !own.after.is_empty();
            for &start in loops {
                if parted
                    && let Kind::Do {
                        label: Some((_, digits)),
                        ..
                    } = &outline.kinds[start]
                {
                    let statement = &self.unit.statements[start];
                    for offset in digits.clone().map(|at| statement.offset(at)) {
                        edits[statement.file].replace(offset..offset + 1, " ");
                    }
                    self.after(last, [Inserted::Code("end do".into())]);
                }
                let lines = std::mem::take(&mut self.change(start).after_loop);
                parted |= !lines.is_empty();
                self.after(last, lines);
            }
        }
    }

    fn edit(&self, index: usize, change: &Change, edits: &mut Edits) {
        let statements = &self.unit.statements;
        let statement = &statements[index];
        let file = &self.unit.files[statement.file];
        let place = self.unit.place(index);
        let previous = index.checked_sub(1).and_then(|at| self.changes.get(&at));
        let written_by_previous = previous.is_some_and(|change| !change.after.is_empty());
        if !change.before.is_empty() && !statement.joined {
            let resume = file.place(statement.lines.start).marker();
            let text = [self.render(&change.before, place), resume].concat();
            edits.insert(statement.lines.start, text);
        } else if !change.before.is_empty() && !written_by_previous {
            self.part(index, &[], edits);
        }
        if change.removed {
            edits.replace(statement.lines.clone(), "");
        } else if change.label_removed {
            for offset in statement.label_range.clone() {
                if file.text[offset].is_ascii_digit() {
                    edits.replace(offset..offset + 1, " ");
                }
            }
        }
        if let Some((at, lines)) = &change.before_action {
            let then = if place.form.fixed {
                "\n     &then\n"
            } else {
                "&\n& then\n"
            };
            let gap = statement.offset(at - 1) + 1..statement.offset(*at);
            let text = [then.into(), self.render(lines, place)].concat();
            self.break_line(statement.file, gap, text, edits);
        }
        if let Some(at) = change.cut {
            let ending = if place.form.fixed { "\n" } else { "&\n" };
            edits.replace(statement.offset(at - 1) + 1..statement.lines.end, ending);
        }
        if change.after.is_empty() && !change.removed {
            return;
        }
        if statements.get(index + 1).is_some_and(|next| next.joined) {
            self.part(index + 1, &change.after, edits);
        } else {
            let end = statement.lines.end;
            let line_feed = if file.text[end - 1] == b'\n' {
                ""
            } else {
                "\n"
            };
            let lines = self.render(&change.after, place);
            edits.insert(
                end,
                [line_feed.into(), lines, file.place(end).marker()].concat(),
            );
        }
    }

    /// Breaks the line at the semicolon before a statement, for `first` and the statement's own lines.
    fn part(&self, index: usize, first: &[Inserted], edits: &mut Edits) {
        let statements = &self.unit.statements;
        let place = self.unit.place(index);
        let own = self.changes.get(&index).map_or(&[][..], |own| &own.before);
        let text = [
            vec![b'\n'],
            self.render(first, place),
            self.render(own, place),
        ];
        let gap = statements[index - 1].end()..statements[index].start();
        self.break_line(statements[index].file, gap, text.concat(), edits);
    }

    /// Replaces a gap within a line by whole lines, after which the line goes on in its old column.
    fn break_line(&self, file: usize, gap: Range<usize>, mut text: Vec<u8>, edits: &mut Edits) {
        let file = &self.unit.files[file];
        let column = match file.place(gap.end).form.line_length {
            Some(length) if length <= WIDEST_CARD => file.column(gap.end),
            _ => file.column(gap.end).min(MARGIN),
        };
        text.extend(file.place(gap.end).marker());
        text.resize(text.len() + column, b' ');
        edits.replace(gap, text);
    }

    /// To a debugger and in messages, each line counts as `place`.
    fn render(&self, lines: &[Inserted], place: &Place) -> Vec<u8> {
        let marker = place.marker();
        let mut text = Vec::new();
        for line in lines {
            text.extend(&marker);
            write_line(line, place.form, &mut text);
        }
        text
    }
}

/// Both forms allow a break anywhere, even in a literal, if a line of fixed form is then full.
fn write_line(line: &Inserted, form: FortranForm, out: &mut Vec<u8>) {
    let (mut margin, continuation, text) = match line {
        Inserted::Code(text) => (" ".repeat(MARGIN), "     &", text),
        Inserted::Labelled(label, text) => (format!("{label:<5} "), "     &", text),
        Inserted::Continued(text) => ("     &".into(), "     &", text),
        Inserted::Directive(text) => ("!$omp ".into(), "!$omp&", text),
    };
    let length = form.line_length.unwrap_or(usize::MAX);
    let (length, ending) = match form.fixed {
        true => (length, "\n"),
        false => (length.min(FREE_LINE_LENGTH).saturating_sub(1), "&\n"),
    };
    let width = length.saturating_sub(MARGIN).max(1);
    let mut rest = text.as_bytes();
    let mut quote = None;
    while rest.len() > width {
        let (part, tail) = rest.split_at(break_point(&rest[..width], &mut quote));
        out.extend([margin.as_bytes(), part, ending.as_bytes()].concat());
        (margin, rest) = (continuation.into(), tail);
    }
    out.extend([margin.as_bytes(), rest, b"\n"].concat());
}

/// After the last comma or blank outside a literal, or else at the end. `quote` is the delimiter of
/// the literal that is open at the start, and becomes that at the break.
fn break_point(text: &[u8], quote: &mut Option<u8>) -> usize {
    let mut point = None;
    for (at, &byte) in text.iter().enumerate() {
        match (*quote, byte) {
            (None, b'\'' | b'"') => *quote = Some(byte),
            (None, b',' | b' ') if at > 0 => point = Some(at + 1),
            (Some(open), _) if open == byte => *quote = None,
            _ => {}
        }
    }
    if point.is_some() {
        *quote = None;
    }
    point.unwrap_or(text.len())
}
