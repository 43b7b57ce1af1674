//! Lists the loops of C and C++ functions, with the array accesses in them, from the tokens alone.

mod arithmetic;
mod variables;

use std::cell::OnceCell;
use std::ops::Range;

use rsinst_model::loops::LoopKind;

use self::arithmetic::{
    LONGEST_EXPRESSION, after_postfixes, is_doubled, spell, starts_variable, variables,
};
use self::variables::Variables;
use super::code::Code;
use super::names::readable;
use super::output::Output;
use super::unit::Unit;
use crate::loops::{Change, Dimension, Head, Nests, Polynomial, Reference};

pub fn list(unit: &Unit, output: &mut Output) {
    let variables = OnceCell::new();
    let outside = (0..unit.code.tokens.len()).filter(|&at| unit.owners[at].is_none());
    let outside = Vec::from_iter(outside);
    let functions = unit.functions.iter().map(|one| (&*one.name, &one.own));
    for (name, tokens) in functions.chain([("", &outside)]) {
        let is_loop = |&at: &usize| matches!(unit.code.text(at), "for" | "while");
        if !tokens.iter().any(is_loop) {
            continue;
        }
        let mut scanner = Scanner {
            code: unit.code,
            variables: variables.get_or_init(|| Variables::of(unit)),
            nests: Nests::default(),
            open: Vec::new(),
            waiting: Vec::new(),
            closing_whiles: Vec::new(),
        };
        for &at in tokens {
            scanner.take(at, output);
        }
        let loops = scanner.nests.finish(&readable(name));
        output.result.loops.extend(loops);
    }
}

/// A loop, or an arm of a condition, whose end has not been reached.
struct OpenStatement {
    end: usize,
    /// That of a loop.
    body: Option<Range<usize>>,
}

/// A loop that starts once its first clause has run.
struct WaitingLoop {
    start: usize,
    head: Head,
    statement: OpenStatement,
}

struct Scanner<'a> {
    code: &'a Code<'a>,
    variables: &'a Variables<'a>,
    nests: Nests,
    open: Vec<OpenStatement>,
    waiting: Vec<WaitingLoop>,
    /// The `while` of each open `do`.
    closing_whiles: Vec<usize>,
}

impl Scanner<'_> {
    fn take(&mut self, at: usize, output: &mut Output) {
        let code = self.code;
        while let Some(closed) = self.open.pop_if(|open| open.end <= at) {
            match closed.body {
                Some(_) => self.nests.close_loop(),
                None => self.nests.close_branch(),
            }
        }
        if let Some(WaitingLoop {
            head, statement, ..
        }) = self.waiting.pop_if(|waiting| waiting.start <= at)
        {
            let element = (head.kind == LoopKind::RangeFor).then(|| head.indices.clone());
            self.nests.open_loop(head);
            self.open.push(statement);
            for name in element.unwrap_or_default() {
                self.nests.assign(&name, Change::Load);
            }
        }
        match code.text(at) {
            "while" if self.closing_whiles.pop_if(|next| *next == at).is_some() => {}
            "for" | "while" | "do" => {
                let found = self.read_loop(at, output);
                self.waiting.extend(found);
            }
            _ if !self.nests.is_in_loop() => {}
            "break" | "return" | "goto" | "throw" => self.nests.leave(),
            "if" | "switch" => self.open_branch(code.skip(at + 1)),
            "else" => self.open_branch(at + 1),
            "case" | "default" if self.open.last().is_some_and(|open| open.body.is_none()) => {
                self.nests.close_branch();
                self.nests.open_branch();
            }
            "(" if code.text(code.skip(at)) == "["
                && !code.is_word(at.wrapping_sub(1))
                && !matches!(code.before(at), ")" | "]") =>
            {
                self.operand(at)
            }
            _ if starts_variable(code, at) => self.operand(at),
            _ => {}
        }
    }

    fn open_branch(&mut self, statement: usize) {
        if let Some(Range { end, .. }) = self.code.statement(statement) {
            self.nests.open_branch();
            self.open.push(OpenStatement { end, body: None });
        }
    }

    fn read_loop(&mut self, at: usize, output: &mut Output) -> Option<WaitingLoop> {
        let code = self.code;
        let end = code.statement(at)?.end;
        let (open, body) = match code.text(at) {
            "do" => {
                let body = code.statement(at + 1)?;
                self.closing_whiles.push(body.end);
                (body.end + 1, body)
            }
            _ => {
                let open = at + 1 + usize::from(code.text(at + 1) == "co_await");
                (open, code.skip(open)..end)
            }
        };
        let clauses = open + 1..code.partner(open);
        // Macros write `do { … } while (0)`.
        let runs_once = clauses.len() == 1 && matches!(code.text(clauses.start), "0" | "false");
        if code.text(open) != "(" || runs_once {
            return None;
        }
        let marks =
            |mark| Vec::from_iter(code.siblings(open + 1).filter(|&at| code.text(at) == mark));
        let mut indices = Vec::new();
        let (kind, start, control) = match (code.text(at), &*marks(";"), marks(":").last()) {
            ("do", ..) => (LoopKind::DoWhile, at + 1, variables(code, clauses)),
            ("while", ..) => (LoopKind::While, open, variables(code, clauses)),
            (_, &[first, second], _) => {
                // The condition comes first, since the index is the one that it tests.
                let parts = [first..second, clauses.start..first, second..clauses.end];
                let names = parts.into_iter().flat_map(|part| variables(code, part));
                (LoopKind::For, first, names.collect())
            }
            (.., colon) => {
                let colon = *colon?;
                indices.extend(
                    code.is_name(colon - 1)
                        .then(|| spell(code, colon - 1..colon)),
                );
                let range = variables(code, colon..clauses.end);
                (LoopKind::RangeFor, clauses.end, range)
            }
        };
        let is_all = |outer: &Range<usize>| {
            *outer == (at..end) || code.text(outer.start) == "{" && *outer == (at - 1..end + 1)
        };
        let outer = self.open.last().and_then(|outer| outer.body.as_ref());
        let head = Head {
            kind,
            place: output.place(code.tokens[at].position, code.tokens[end - 1].position),
            fills_outer: outer.is_some_and(is_all),
            indices,
            control,
        };
        let body = Some(body);
        Some(WaitingLoop {
            start,
            head,
            statement: OpenStatement { end, body },
        })
    }

    /// Takes a variable with its members and subscripts.
    fn operand(&mut self, start: usize) {
        let code = self.code;
        let tokens = start..after_postfixes(code, start);
        if tokens.len() > LONGEST_EXPRESSION {
            return;
        }
        let is_declared = self.variables.declarators.contains(&start);
        let has = |bracket| {
            (code.siblings(start).take_while(|at| tokens.contains(at)))
                .any(|at| code.text(at) == bracket)
        };
        let change = self.change(&tokens, is_declared);
        if is_declared {
            let change = change.filter(|_| tokens.len() == 1);
            let name = spell(code, start..start + 1);
            self.nests.assign(&name, change.unwrap_or(Change::Other));
        } else if has("[") {
            let is_only_written = change.is_some() && code.text(tokens.end) == "=";
            if let Some(reference) = self.reference(tokens, !is_only_written, change.is_some()) {
                self.nests.access(reference);
            }
        } else if let Some(change) = change.filter(|_| !has("(")) {
            self.nests.assign(&spell(code, tokens), change);
        } else if takes_address(code, start) {
            self.nests.assign(&spell(code, tokens), Change::Other);
        }
    }

    /// What the operators around an operand do to it.
    fn change(&self, operand: &Range<usize>, is_declared: bool) -> Option<Change> {
        let (code, next) = (self.code, operand.end);
        let step = |at: usize| match code.text(at) {
            "+" if is_doubled(code, at) => Some(Change::Add(1.into())),
            "-" if is_doubled(code, at) => Some(Change::Add((-1).into())),
            _ => None,
        };
        let stepped = step(next).or_else(|| step(operand.start.wrapping_sub(2)));
        // `*p = …` leaves `p` as it is.
        if stepped.is_some() || code.before(operand.start) == "*" && !is_declared {
            return stepped;
        }
        let value = |start| {
            let end = Variables::expression_end(code, start)?;
            Some(self.variables.read(start..end))
        };
        let change = match (code.text(next), code.text(next + 1)) {
            ("=", _) => value(next + 1).map(Change::Set),
            ("+", "=") => value(next + 2).map(Change::Add),
            ("-", "=") => {
                value(next + 2).map(|by| Change::Add(Polynomial::default().plus(-1, &by)))
            }
            ("*" | "/" | "%" | "&" | "|" | "^" | "<<", "=") | (">", ">=") => None,
            _ => return None,
        };
        Some(change.unwrap_or(Change::Other))
    }

    fn reference(
        &self,
        tokens: Range<usize>,
        is_read: bool,
        is_written: bool,
    ) -> Option<Reference> {
        let (code, start) = (self.code, tokens.start);
        let is_unevaluated = code.before(start) == "sizeof"
            || code.before(start) == "(" && code.text(start.wrapping_sub(2)) == "sizeof";
        if is_unevaluated || code.before(start) == "new" || takes_address(code, start) {
            return None;
        }
        let mut parts = Vec::from_iter(code.siblings(start).take_while(|&at| at < tokens.end));
        let last_subscript = parts.iter().rposition(|&at| code.text(at) == "[")?;
        // The access ends before a call of the element or of its method.
        if let Some(call) = (last_subscript..parts.len()).find(|&at| code.text(parts[at]) == "(") {
            parts.truncate(call.saturating_sub(2).max(last_subscript + 1));
        }
        let end = code.skip(*parts.last()?);
        let is_subscript = |at: &usize| code.text(*at) == "[";
        let (mut dimensions, mut element_bytes) = (Vec::new(), None);
        for run in parts.chunk_by(|a, b| is_subscript(a) && is_subscript(b)) {
            if !is_subscript(&run[0]) {
                continue;
            }
            let of = self.variables.find(run[0] - 1);
            if of.is_some_and(|of| of.has_keys) {
                return None;
            }
            let of = of.filter(|of| of.extents.len() == run.len());
            element_bytes = of.and_then(|of| of.bytes);
            for (level, &open) in run.iter().enumerate() {
                let subscript = open + 1..code.partner(open);
                let extent = of.filter(|_| level > 0).map(|of| of.extents[level].clone());
                dimensions.push(Dimension {
                    subscript: spell(code, subscript.clone()),
                    value: self.variables.read(subscript),
                    extent: extent.flatten(),
                });
            }
        }
        dimensions.reverse();
        let path = || parts.iter().filter(|at| !is_subscript(at));
        let groups = path().filter(|&&at| code.text(at) == "(");
        let mut base = variables(code, start..*parts.iter().find(|at| is_subscript(at))?);
        base.extend(groups.flat_map(|&open| variables(code, open..code.skip(open))));
        Some(Reference {
            array: spell(code, path().flat_map(|&at| at..code.skip(at))),
            text: spell(code, start..end),
            line: code.tokens[start].position.line,
            is_read: is_read || end < tokens.end,
            is_written: is_written && end == tokens.end,
            may_be_call: false,
            base,
            dimensions,
            element_bytes,
        })
    }
}

fn takes_address(code: &Code, operand: usize) -> bool {
    code.before(operand) == "&" && matches!(code.text(operand.wrapping_sub(2)), "(" | "," | "=")
}
