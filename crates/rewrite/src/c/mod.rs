//! The rewriter for preprocessed C and C++.
//!
//! The text is cut into tokens (`lex`, `code`). The grammar reads a short `view` of them and gives
//! the definitions (`outline`). Whatever decides if the result compiles, such as where a block ends,
//! comes from the tokens, so that an error in the syntax tree cannot misplace a probe.

mod aliasing;
mod annotations;
mod callees;
mod calls;
mod classes;
mod code;
mod constructs;
mod declarations;
mod directives;
mod exclusions;
mod facts;
mod functions;
mod heads;
mod keywords;
mod layout;
mod leniency;
pub mod lex;
mod missed;
mod names;
mod nvcc;
mod outline;
mod output;
mod recursion;
mod tail_calls;
#[cfg(test)]
mod tests;
mod unwinding;
mod view;

use std::borrow::Cow;
use std::ops::Range;

use rsinst_model::Record;

use crate::openmp::is_lock_routine;
use crate::pomp::NOT_INSTRUMENTED;
use crate::{Functions, Host, Language, Options, Refusal, Rewritten, Source, selection};
use annotations::Annotations;
use callees::Callees;
use code::Code;
use declarations::Declarations;
use directives::Written;
use exclusions::Exclusion;
use functions::Function;
use output::Output;

/// All that is known about a translation unit.
struct Unit<'a> {
    code: &'a Code<'a>,
    options: &'a Options,
    functions: &'a [Function],
    /// For each token, the innermost function whose body holds it.
    owners: Vec<Option<usize>>,
    declarations: Declarations<'a>,
    directives: &'a [Written],
    /// For each function, whether it holds a construct or a lock call.
    has_openmp: Vec<bool>,
}

impl<'a> Unit<'a> {
    fn new(
        code: &'a Code,
        options: &'a Options,
        functions: &'a [Function],
        directives: &'a [Written],
    ) -> Self {
        let owners = functions::owners(code, functions);
        let executed = directives
            .iter()
            .filter(|written| !written.directives[0].is_declarative());
        let locks =
            (0..code.tokens.len()).filter(|&at| options.openmp && is_lock_routine(code.text(at)));
        let mut has_openmp = vec![false; functions.len()];
        for owner in executed
            .map(|written| written.block.start)
            .chain(locks)
            .filter_map(|at| owners[at])
        {
            has_openmp[owner] = true;
        }
        Self {
            declarations: Declarations::of(code, &owners),
            code,
            options,
            functions,
            owners,
            directives,
            has_openmp,
        }
    }

    /// For each token and for the end of the text, whether one of `ranges` holds it.
    fn covered_by(&self, mut ranges: Vec<Range<usize>>) -> Vec<bool> {
        let mut covered = vec![false; self.code.tokens.len() + 1];
        ranges.sort_by_key(|range| range.start);
        let mut done = 0;
        for range in ranges {
            let start = range.start.max(done);
            done = range.end.max(start);
            covered[start..done].fill(true);
        }
        covered
    }

    fn record(&self, function: &Function, output: &mut Output) -> Record {
        let position = |at: usize| self.code.tokens[at].position;
        let place = output.place(
            position(function.definition.name.start),
            position(function.body.end - 1),
        );
        Record {
            kind: "function".into(),
            role: "function".into(),
            short_name: names::readable(&function.short_name),
            name: names::readable(&function.name),
            file: place.file,
            line: place.line,
            end_line: place.end_line,
            omitted: String::new(),
        }
    }

    /// Returns for each function whether it is left out for its recursion.
    fn probe_functions(
        &self,
        exclusions: &[Option<Exclusion>],
        host: &dyn Host,
        output: &mut Output,
    ) -> Vec<bool> {
        let count = self.functions.len();
        let callees = Callees::of(self);
        let is_recursive = match self.options.functions {
            Functions::Auto => recursion::find(self, &callees),
            _ => vec![false; count],
        };
        let verdicts = match self.options.functions {
            Functions::Auto => selection::select(&facts::gather(self, &is_recursive)),
            Functions::All => vec![None; count],
            Functions::None => vec![Some("-functions=none"); count],
        };
        let records = Vec::from_iter(
            self.functions
                .iter()
                .map(|function| self.record(function, output)),
        );
        let reason = |index: usize| {
            let excluded = exclusions[index].map(|exclusion| exclusion.reason);
            let filtered = (!host.selects(&records[index])).then_some("filtered");
            excluded.or(filtered).or(verdicts[index])
        };
        let reasons = Vec::from_iter((0..count).map(reason));
        let is_probed = Vec::from_iter(reasons.iter().map(Option::is_none));
        let endangers = recursion::endangering(&callees, &is_recursive, &is_probed);
        let tail_calls = tail_calls::find(self, &callees);
        let mut probed = Vec::new();
        for (index, (function, record)) in self.functions.iter().zip(records).enumerate() {
            if nvcc::is_stub(function) {
                continue;
            }
            let is_inlined =
                endangers[index] && !recursion::forbid_inlining(self, function, output);
            if let Some(reason) =
                reasons[index].or(is_inlined.then_some(recursion::INLINED_INTO_RECURSION))
            {
                output.omit(record, reason);
                continue;
            }
            probed.push(index);
            let site = output.site(record);
            if let Some(recursive) = &tail_calls[index] {
                tail_calls::probe(
                    self.code,
                    function,
                    &callees.calls[index],
                    recursive,
                    &site,
                    output,
                );
            } else {
                let guard = output.guard("leave", &format!("rsinst_enter({site})"));
                output.declare_in(&function.body, &guard);
            }
        }
        output.result.relies_on_aliasing = aliasing::is_relied_on(self, &probed);
        (0..count)
            .map(|index| is_recursive[index] && !is_probed[index])
            .collect()
    }
}

/// The text as a string of the same length; if it is not UTF-8, only its ASCII is kept.
fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    let ascii = |&byte: &u8| {
        if byte.is_ascii() {
            char::from(byte)
        } else {
            '_'
        }
    };
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().map(ascii).collect(), Cow::Borrowed)
}

pub fn rewrite(source: Source, options: &Options, host: &dyn Host) -> Result<Rewritten, Refusal> {
    let restored = layout::restored(source, options, host);
    let source = Source {
        text: restored.as_deref().unwrap_or(source.text),
        ..source
    };
    let text = as_text(source.text);
    let code = Code::read(&text, source, options.language == Language::Cxx)?;
    let functions = functions::find(&code);
    let directives = if options.openmp {
        directives::find(&code)
    } else {
        Vec::new()
    };
    let unit = Unit::new(&code, options, &functions, &directives);
    let exclusions = exclusions::find(&unit);

    let mut output = Output::new(&code, host);
    let keeps_frame = unit.probe_functions(&exclusions, host, &mut output);
    missed::list_unread(&unit, &mut output);
    let closed = |at: usize| match unit.owners[at] {
        Some(owner) => exclusions[owner]
            .filter(|exclusion| exclusion.covers_inside)
            .map(|exclusion| exclusion.reason),
        None => Some("outside any function"),
    };
    let annotations = Annotations::find(&code, options);
    let switches = annotations.switches(&code);
    let left_alone = |at: usize| closed(at).or(switches.is_off(at).then_some(NOT_INSTRUMENTED));
    constructs::probe(&unit, &left_alone, &mut output);
    let sealed = constructs::sealed_tokens(&unit);
    let is_closed = |at: usize| sealed[at] || closed(at).is_some();
    annotations.probe(&unit, &is_closed, &mut output);
    if options.openmp {
        calls::probe_locks(&unit, &is_closed, &mut output);
    }
    // A mark would not survive a suspension, and is no constant expression.
    let moves = constructs::moving_tokens(&unit);
    let takes_no_mark = |at: usize| {
        is_closed(at)
            || moves[at]
            || unit.owners[at].is_some_and(|owner| exclusions[owner].is_some())
    };
    calls::probe_landings(&unit, &takes_no_mark, &mut output);
    if options.functions != Functions::None {
        let is_left =
            |at| takes_no_mark(at) || unit.owners[at].is_none_or(|owner| keeps_frame[owner]);
        unwinding::probe_handlers(&code, &is_left, &mut output);
    }
    output.result.may_hide_errors = leniency::may_hide_errors(&unit, &output);
    output.finish(source.text)
}
