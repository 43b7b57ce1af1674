//! Chooses the functions that get a probe, writes those probes, and lists the other functions.

use std::collections::HashSet;

use rsinst_model::{Kind, Record, Role};

use super::callees::Callees;
use super::exclusions::Exclusion;
use super::functions::Function;
use super::missed::follows_parameters;
use super::output::Output;
use super::unit::Unit;
use super::{aliasing, facts, names, nvcc, recursion, tail_calls};
use crate::{Functions, Host, selection};

impl Unit<'_> {
    fn record(&self, function: &Function, output: &mut Output) -> Record {
        let position = |at: usize| self.code.tokens[at].position;
        let place = output.place(
            position(function.definition.name.start),
            position(function.body.end - 1),
        );
        Record {
            kind: Kind::Function,
            role: Role::Function,
            short_name: names::readable(&function.short_name),
            name: names::readable(&function.name),
            file: place.file,
            line: place.line,
            end_line: place.end_line,
            omitted: String::new(),
        }
    }

    /// Returns for each function whether it is left out for its recursion.
    pub fn probe_functions(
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

/// Lists the bodies of functions whose heads even the tokens do not explain.
pub fn list_unread(unit: &Unit, output: &mut Output) {
    const UNREAD: &str = "its definition could not be read";
    let code = unit.code;
    let known: HashSet<usize> = unit
        .functions
        .iter()
        .map(|function| function.body.start)
        .collect();
    for brace in
        (0..code.tokens.len()).filter(|&at| follows_parameters(code, at) && !known.contains(&at))
    {
        let name = code.tokens[code.partner(brace - 1) - 1];
        let place = output.place(name.position, code.tokens[code.partner(brace)].position);
        output
            .result
            .shortfalls
            .push(format!("the function at line {}: {UNREAD}", place.line));
        let record = Record {
            kind: Kind::Function,
            role: Role::Function,
            short_name: name.text.into(),
            name: name.text.into(),
            file: place.file,
            line: place.line,
            end_line: place.end_line,
            omitted: String::new(),
        };
        output.omit(record, UNREAD);
    }
}
