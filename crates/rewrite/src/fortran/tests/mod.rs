//! Tests of the Fortran rewriter that need no compiler. Those with one are in `tests/`.

mod properties;
mod reading;
mod rewriting;
mod selection;

use super::unit::Unit;
use crate::{FormDirectives, FortranForm, Functions, Language, Options, Rewritten, Source};

const FREE: FortranForm = FortranForm {
    fixed: false,
    line_length: Some(132),
    debug_lines: false,
    backslash: false,
    conditional_lines: None,
    directives: FormDirectives::Ignored,
    other_line_length: None,
};
const FIXED: FortranForm = FortranForm {
    fixed: true,
    line_length: Some(72),
    ..FREE
};

fn source(text: &[u8]) -> Source<'_> {
    Source { text, name: b"a.f" }
}

/// Every probe, OpenMP included.
fn options(form: FortranForm) -> Options {
    Options {
        functions: Functions::All,
        openmp: true,
        ..Options::new(Language::Fortran(form))
    }
}

fn rewrite(text: &str, options: &Options) -> Rewritten {
    crate::rewrite(source(text.as_bytes()), options, &()).unwrap()
}

/// Each statement's line, and its label, sentinel and normalised text.
fn numbered_statements(text: &[u8], form: FortranForm) -> Vec<(u32, String)> {
    let unit = Unit::read(source(text), form, true, &mut |_, _| None).unwrap();
    let describe = |(index, statement): (usize, &super::normalise::Statement)| {
        let label = statement.label.map(|label| format!("{label} "));
        let mark = label.or(statement.sentinel.map(|_| "!".into()));
        (
            unit.place(index).line,
            mark.unwrap_or_default() + &statement.text,
        )
    };
    unit.statements.iter().enumerate().map(describe).collect()
}

fn statements(text: &str, form: FortranForm) -> String {
    let all = numbered_statements(text.as_bytes(), form);
    let texts: Vec<_> = all.into_iter().map(|(_, text)| text).collect();
    texts.join("; ")
}

/// The regions without a probe, as `name: reason`.
fn omitted(result: &Rewritten) -> Vec<String> {
    let left_out = result
        .regions
        .iter()
        .filter(|record| !record.omitted.is_empty());
    left_out
        .map(|record| format!("{}: {}", record.short_name, record.omitted))
        .collect()
}
