//! Turns `#pragma pomp` into calls of the runtime.

use super::code::Code;
use super::directives::in_namespace;
use super::lex::Pragma;
use super::output::Output;
use super::unit::Unit;
use crate::Options;
use crate::pomp::{self, Pomp, Switches};

/// The directives of a unit; `None` stands for one that could not be read.
pub struct Annotations<'a>(Vec<(&'a Pragma<'a>, Option<Pomp>)>);

impl<'a> Annotations<'a> {
    pub fn find(code: &'a Code, options: &Options) -> Self {
        let pragmas = code.pragmas.iter().filter(|_| options.annotations);
        let read = |pragma| Some((pragma, Pomp::parse(in_namespace(pragma, "pomp")?)));
        Self(pragmas.filter_map(read).collect())
    }

    /// By token.
    pub fn switches(&self, code: &Code) -> Switches {
        Switches::of(
            self.0
                .iter()
                .map(|(pragma, pomp)| (code.token_at(pragma.range.end), pomp)),
        )
    }

    pub fn probe(&self, unit: &Unit, is_closed: &dyn Fn(usize) -> bool, output: &mut Output) {
        for (pragma, pomp) in &self.0 {
            let place = output.place(pragma.position, pragma.position);
            let file: String = place
                .file
                .bytes()
                .map(|byte| format!("\\{byte:03o}"))
                .collect();
            let here = format!("\"{file}\", {}", place.line);
            let call = match pomp {
                Some(Pomp::Begin(name)) => format!("begin_named(\"{name}\", 0, {here})"),
                Some(Pomp::End(name)) => format!("end_named(\"{name}\", {here})"),
                Some(Pomp::Pause) => format!("pause({here})"),
                Some(Pomp::Resume) => "resume()".into(),
                Some(Pomp::Nothing | Pomp::Instrument(_)) => continue,
                None => {
                    output
                        .result
                        .shortfalls
                        .push(pomp::shortfall(place.line, "is not understood"));
                    continue;
                }
            };
            let call = format!("link_with_rsinst_user_{call};");
            if insert(unit, pragma, call, is_closed, output).is_none() {
                let shortfall = pomp::shortfall(place.line, "stands where no statement is allowed");
                output.result.shortfalls.push(shortfall);
            }
        }
    }
}

/// Puts the call in the pragma's place, so that every statement keeps its meaning.
fn insert(
    unit: &Unit,
    pragma: &Pragma,
    call: String,
    is_closed: &dyn Fn(usize) -> bool,
    output: &mut Output,
) -> Option<()> {
    let (code, bytes) = (unit.code, pragma.range.clone());
    let next = code.token_at(bytes.end);
    let earlier = unit
        .directives
        .partition_point(|written| written.bytes.start < bytes.start);
    let parts_a_block = unit.directives[..earlier]
        .last()
        .is_some_and(|written| written.block.start == next && !written.block.is_empty());
    if is_closed(next) || parts_a_block {
        return None;
    }
    if matches!(code.before(next), ";" | "{" | "}" | ":") {
        output.replace_and_wrap(bytes.clone(), bytes.len(), call, String::new());
    } else {
        // The next statement is the whole body of an `if` or a loop.
        let end = code.span(&code.statement(next)?).end;
        output.replace_and_wrap(
            bytes.start..end,
            bytes.len(),
            format!("{{ {call}"),
            " }".into(),
        );
    }
    Some(())
}
