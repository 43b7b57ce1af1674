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
mod function_probes;
mod functions;
mod heads;
mod keywords;
mod layout;
mod leniency;
pub mod lex;
mod loops;
mod missed;
mod names;
mod nvcc;
mod nvcc_origins;
mod openacc;
mod outline;
mod output;
mod recursion;
mod tail_calls;
#[cfg(test)]
mod tests;
mod unit;
mod unwinding;
mod view;

use crate::pomp::NOT_INSTRUMENTED;
use crate::{Functions, Host, Language, Options, Refusal, Rewritten, Source};
use annotations::Annotations;
use code::Code;
use output::Output;
use unit::Unit;

pub fn rewrite(source: Source, options: &Options, host: &dyn Host) -> Result<Rewritten, Refusal> {
    let restored = layout::restored(source, options, host);
    let source = Source {
        text: restored.as_deref().unwrap_or(source.text),
        ..source
    };
    let text = lex::as_text(source.text);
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
    function_probes::list_unread(&unit, &mut output);
    loops::list(&unit, &mut output);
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
    let may_hide_errors = options.openacc && openacc::probe(&unit, &left_alone, &mut output);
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
    output.result.may_hide_errors = may_hide_errors || leniency::may_hide_errors(&unit, &output);
    output.finish(source.text)
}
