//! Lists the loops and array statements of a unit's procedures, with the array accesses in them.

mod arithmetic;
mod expression;
mod names;
mod uses;

use std::collections::HashMap;

use rsinst_model::loops::{Loop, LoopKind, Temporary};

use self::arithmetic::{Arithmetic, variables};
use self::expression::{Designator, argument, group, is_unwieldy, triplet};
use self::names::{Entity, Names, Rank, UnitNames};
use self::uses::{ArrayUse, Uses, Within};
use super::analysis::Analysis;
use super::classify::{Action, Kind, is_name, leading_name, outer_items};
use crate::loops::{Change, Dimension, Head, Nests, Origin, Polynomial, Reference};

/// The index that runs along the first range of each array in an array statement.
const ELEMENTS: &str = ":";

pub fn list(analysis: &Analysis) -> Vec<Loop> {
    let of_unit = &UnitNames::of(analysis);
    let outline = analysis.outline;
    let mut loops = Vec::new();
    for (scope, procedure) in outline.scopes.iter().enumerate() {
        if procedure.is_executable() {
            let mut scanner = Scanner {
                names: Names {
                    analysis,
                    of_unit,
                    scope,
                },
                nests: Nests::default(),
                ends: masked_construct_ends(analysis, &procedure.body),
                open: Vec::new(),
                statement: 0,
            };
            procedure.body.iter().for_each(|&index| scanner.take(index));
            let name = outline.qualified(procedure.host, &procedure.name);
            loops.extend(scanner.nests.finish(&name));
        }
    }
    loops
}

fn without_construct_name(text: &str) -> &str {
    text[leading_name(text).len()..]
        .strip_prefix(':')
        .unwrap_or(text)
}

/// The keyword that a statement starts with, the list after it, and the rest.
fn keyword_and_list(text: &str) -> Option<(&str, &str, &str)> {
    let text = without_construct_name(text);
    let keyword = leading_name(text);
    let (list, rest) = group(&text[keyword.len()..])?;
    Some((keyword, list, rest))
}

/// The last statement of each FORALL and WHERE construct, by its first.
fn masked_construct_ends(analysis: &Analysis, body: &[usize]) -> HashMap<usize, usize> {
    let (mut ends, mut open) = (HashMap::new(), Vec::new());
    for &index in body {
        let text = &analysis.unit.statements[index].text;
        if let Kind::Action {
            action: Action::Other,
            ..
        } = analysis.outline.kinds[index]
        {
            if let Some(("forall" | "where", _, "")) = keyword_and_list(text) {
                open.push(index);
            } else if text.starts_with("endforall") || text.starts_with("endwhere") {
                ends.extend(open.pop().map(|first| (first, index)));
            }
        }
    }
    ends
}

/// A loop whose end has not been reached, by its statements.
struct OpenLoop {
    kind: LoopKind,
    first: usize,
    last: usize,
    indices: Vec<String>,
}

struct Scanner<'a> {
    names: Names<'a>,
    nests: Nests,
    ends: HashMap<usize, usize>,
    open: Vec<OpenLoop>,
    statement: usize,
}

impl<'a> Scanner<'a> {
    fn take(&mut self, index: usize) {
        let analysis = self.names.analysis;
        let text = analysis.unit.statements[index].text.as_str();
        self.statement = index;
        match analysis.outline.kinds[index] {
            Kind::Do { control, .. } => {
                let control = Some(&text[control..]).filter(|text| !is_unwieldy(text));
                self.do_statement(control.unwrap_or_default());
            }
            Kind::Action { action, at } if is_unwieldy(text) => {
                let target = leading_name(&text[at..]);
                if let Some(target) =
                    Designator::whole(target).filter(|_| action == Action::Assignment)
                {
                    self.assignment(target, "0");
                }
            }
            Kind::Action { action, at: 0 } => self.action(action, text),
            Kind::Action { action, at } => {
                self.condition(keyword_and_list(text).map_or("", |(_, list, _)| list));
                self.nests.open_branch();
                if text[at..] != *"then" {
                    self.action(action, &text[at..]);
                    self.nests.close_branch();
                }
            }
            _ => {}
        }
        while self.open.last().is_some_and(|open| open.last <= index) {
            self.close_loop();
        }
    }

    /// Opens a loop that ends with the statement `last`. Each index comes with its step.
    fn open_loop(&mut self, kind: LoopKind, last: usize, steps: &[(&str, &str)], control: &str) {
        let (analysis, first) = (self.names.analysis, self.statement);
        let mut place = analysis.place(first, last);
        let end = &analysis.unit.statements[last];
        if place.end_line != 0 {
            place.end_line = analysis.unit.files[end.file].place(end.end() - 1).line;
        }
        let kinds = &analysis.outline.kinds;
        let is_filler = |index: usize| {
            let text = &analysis.unit.statements[index].text;
            matches!(kinds[index], Kind::Directive | Kind::EndDo)
                || matches!(&**text, "continue" | "endforall" | "endwhere")
        };
        let fills = |outer: &OpenLoop| {
            let is_conditional = matches!(kinds[first], Kind::Action { at: 1.., .. });
            let mut others = (outer.first + 1..first).chain(last + 1..=outer.last);
            !is_conditional && others.all(is_filler)
        };
        let indices = Vec::from_iter(steps.iter().map(|(index, _)| index.to_string()));
        for index in &indices {
            self.nests.assign(index, Change::Other);
        }
        self.nests.open_loop(Head {
            kind,
            place,
            fills_outer: self.open.last().is_some_and(fills),
            indices: indices.clone(),
            control: variables(control),
        });
        for (index, step) in steps {
            let step = self.arithmetic().read_or_one(self.names.scope, step);
            self.nests.assign(index, Change::Add(step));
        }
        self.open.push(OpenLoop {
            kind,
            first,
            last,
            indices,
        });
    }

    fn close_loop(&mut self) {
        self.open.pop();
        self.nests.close_loop();
    }

    fn arithmetic(&self) -> Arithmetic<'a> {
        Arithmetic::new(&self.names.analysis.symbols)
    }

    fn do_statement(&mut self, control: &'a str) {
        let Some(&last) = self.names.analysis.outline.ends.get(&self.statement) else {
            return;
        };
        match (keyword_and_list(control), argument(control)) {
            (Some(("while", condition, _)), _) => {
                self.open_loop(LoopKind::DoWhile, last, &[], condition);
                self.condition(condition);
            }
            (Some(("concurrent", header, _)), _) => {
                self.open_concurrent(LoopKind::DoConcurrent, last, header);
            }
            (_, (Some(index), bounds)) => {
                self.condition(bounds);
                let step = outer_items(bounds).nth(2).unwrap_or_default();
                self.open_loop(LoopKind::Do, last, &[(index, step)], bounds);
            }
            _ => self.open_loop(LoopKind::Do, last, &[], ""),
        }
    }

    /// `header` is like `integer::i=1:n,j=1:m:2,mask`.
    fn open_concurrent(&mut self, kind: LoopKind, last: usize, header: &'a str) {
        let header = header.split_once("::").map_or(header, |(_, rest)| rest);
        let step = |item| match argument(item) {
            (Some(index), range) => Some((index, triplet(range)?[2])),
            _ => None,
        };
        let steps = Vec::from_iter(outer_items(header).filter_map(step));
        self.open_loop(kind, last, &steps, header);
    }

    fn action(&mut self, action: Action, text: &'a str) {
        let index = self.statement;
        let starts = |words: &[&str]| words.iter().any(|word| text.starts_with(word));
        match (action, keyword_and_list(text)) {
            (Action::Assignment, _) => {
                if let Some((target, rest)) = Designator::leading(text)
                    && let Some(value) = rest.strip_prefix('=')
                {
                    match value.starts_with('>') {
                        true => self.nests.assign(&target.path(), Change::Other),
                        false => self.assignment(target, value),
                    }
                }
            }
            (Action::Call, _) => self.call(&text["call".len()..]),
            _ if starts(&["exit", "return", "goto", "stop", "errorstop"]) => self.nests.leave(),
            (_, Some((keyword @ ("forall" | "where"), list, rest))) => {
                let last = self.ends.get(&index).copied().unwrap_or(index);
                if keyword == "forall" {
                    self.open_concurrent(LoopKind::Forall, last, list);
                } else {
                    self.open_loop(LoopKind::Where, last, &[(ELEMENTS, "")], "");
                    self.condition(list);
                }
                self.action(Action::Assignment, rest);
                if last == index {
                    self.close_loop();
                }
            }
            (_, Some(("elsewhere", mask, _))) => self.condition(mask),
            (_, Some(("selectcase" | "selecttype" | "selectrank", ..))) => self.nests.open_branch(),
            (_, Some(("read", _, items))) => {
                for name in outer_items(items).filter(|item| is_name(item)) {
                    self.nests.assign(name, Change::Other);
                }
            }
            _ if starts(&["endif", "endselect"]) => self.nests.close_branch(),
            (_, parts)
                if starts(&["else", "case", "typeis", "class", "rank"])
                    && !starts(&["elsewhere"]) =>
            {
                self.nests.close_branch();
                self.nests.open_branch();
                if let Some(("elseif", condition, _)) = parts {
                    self.condition(condition);
                }
            }
            _ => {}
        }
    }

    fn condition(&mut self, text: &'a str) {
        let mut uses = Uses::new(self.names);
        uses.add_expression(text, Within::Elements);
        self.add_uses(uses, Rank::Scalar);
    }

    fn assignment(&mut self, target: Designator<'a>, value: &'a str) {
        let mut uses = Uses::new(self.names);
        // The range of an unknown name may be a substring.
        let is_text = || {
            let last = self.names.entity(&target, target.parts.len() - 1);
            !matches!(last, Entity::Array(Some(_))) && value.starts_with('\'')
        };
        let rank = match self.names.rank_of(&target) {
            Rank::Unknown if self.names.rank(value) == Rank::Array => Rank::Array,
            Rank::Unknown | Rank::Array if is_text() => Rank::Scalar,
            rank => rank,
        };
        uses.add_assignment(target.clone(), value);
        self.add_uses(uses, rank);
        if self.nests.is_in_loop() && rank != Rank::Array && !target.has_lists() {
            let symbols = &self.names.analysis.symbols;
            let declared = (symbols.find(self.names.scope, target.text))
                .and_then(|symbol| symbol.element.as_deref());
            let change = match declared.is_none_or(|text| text.starts_with("integer")) {
                true => Change::Set(self.arithmetic().read(self.names.scope, value)),
                false => Change::Other,
            };
            self.nests.assign(target.text, change);
        }
    }

    fn call(&mut self, text: &'a str) {
        let Some(called) = Designator::whole(text) else {
            return;
        };
        let last = called.parts[called.parts.len() - 1];
        let list = last.list.unwrap_or_default();
        let mut uses = Uses::new(self.names);
        uses.add_copied_arguments(&called.path(), list);
        uses.add_expression(list, Within::Arguments);
        // An element that is passed may only say where an array starts.
        uses.arrays.clear();
        self.add_uses(uses, Rank::Scalar);
        for name in outer_items(list).map(|item| argument(item).1) {
            let is_index = |open: &OpenLoop| open.indices.iter().any(|index| index == name);
            if is_name(name) && !self.open.iter().any(is_index) {
                self.nests.assign(name, Change::Other);
            }
        }
    }

    /// Gives the uses to the loop around the statement, or lists it as a loop of its own.
    fn add_uses(&mut self, uses: Uses<'a>, rank: Rank) {
        let index = self.statement;
        let is_masked = (self.open.last()).is_some_and(|open| open.kind == LoopKind::Where);
        let is_array = rank == Rank::Array || uses.sweeps || !uses.temporaries.is_empty();
        let is_own_loop = is_array && !is_masked;
        if is_own_loop {
            self.open_loop(LoopKind::ArrayStatement, index, &[(ELEMENTS, "")], "");
        } else if rank == Rank::Unknown && !is_masked {
            self.open_loop(LoopKind::PossibleArrayStatement, index, &[], "");
            self.close_loop();
        }
        if self.nests.is_in_loop() {
            for one in &uses.arrays {
                if let Some(reference) = self.reference(one) {
                    self.nests.access(reference);
                }
            }
            let temporaries = uses.temporaries.iter().map(|&(text, cause)| Temporary {
                text: text.into(),
                line: self.line_of(text),
                cause,
            });
            self.nests.add_temporaries(temporaries.collect());
        }
        if is_own_loop {
            self.close_loop();
        }
    }

    /// The line on which a part of the statement's text starts.
    fn line_of(&self, part: &str) -> u32 {
        let unit = self.names.analysis.unit;
        let statement = &unit.statements[self.statement];
        let at = part.as_ptr().addr() - statement.text.as_ptr().addr();
        unit.files[statement.file].place(statement.offset(at)).line
    }

    fn reference(&self, array: &ArrayUse) -> Option<Reference> {
        let (names, designator) = (self.names, &array.designator);
        let (mut dimensions, mut element_bytes) = (Vec::new(), None);
        let (mut may_be_call, mut has_range) = (false, false);
        for (at, part) in designator.parts.iter().enumerate().rev() {
            let symbol = match names.entity(designator, at) {
                Entity::Array(symbol) => symbol,
                Entity::Unknown if part.list.is_some() => {
                    may_be_call = true;
                    None
                }
                _ => continue,
            };
            let arithmetic = self.arithmetic();
            let declared = symbol.map_or(Vec::new(), |symbol| arithmetic.dimensions(symbol));
            if dimensions.is_empty() && names.analysis.options.has_usual_sizes {
                element_bytes = symbol.and_then(|symbol| arithmetic.element_bytes(symbol));
            }
            let subscripts = match part.list {
                Some(list) => Vec::from_iter(outer_items(list)),
                None => vec![ELEMENTS; declared.len().max(1)],
            };
            for (level, subscript) in subscripts.iter().enumerate() {
                let is_range = names.is_range(subscript);
                if is_range && array.within == Within::Arguments {
                    return None;
                }
                let is_inner = level + 1 < subscripts.len();
                let extent = declared.get(level).filter(|_| is_inner);
                dimensions.push(Dimension {
                    subscript: subscript.to_string(),
                    value: match is_range {
                        true => self.range(subscript, array.within, has_range),
                        false => self.arithmetic().read(names.scope, subscript),
                    },
                    extent: extent.and_then(|(_, extent)| extent.clone()),
                });
                has_range |= is_range;
            }
        }
        Some(Reference {
            array: designator.path(),
            text: designator.text.into(),
            line: self.line_of(designator.text),
            is_read: !array.is_written,
            is_written: array.is_written,
            may_be_call,
            base: Vec::new(),
            dimensions,
            element_bytes,
        })
    }

    /// The value of a subscript that picks several elements. Only an array's first one moves.
    fn range(&self, subscript: &str, within: Within, is_later: bool) -> Polynomial {
        let read = |text| self.arithmetic().read_or_one(self.names.scope, text);
        let irregular = |origin| {
            let mut inputs = variables(subscript);
            inputs.push(ELEMENTS.into());
            Polynomial::opaque(subscript, inputs, origin)
        };
        match triplet(subscript) {
            None => irregular(Origin::Array),
            Some(_) if within == Within::Rearrangement => irregular(Origin::Arithmetic),
            Some([first, ..]) if is_later => read(first),
            Some([first, _, step]) => match read(step).times(&Polynomial::variable(ELEMENTS)) {
                Some(steps) => steps.plus(1, &read(first)),
                None => irregular(Origin::Arithmetic),
            },
        }
    }
}
