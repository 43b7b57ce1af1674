//! Inserts the probes of OpenACC constructs.

use super::directives::openacc_constructs;
use super::output::Output;
use super::unit::Unit;
use crate::openacc::{Extent, ON_DEVICE, omission};

/// `closed` tells why the function at a token takes no probes. Returns whether there is one around
/// a directive without a block, which is then a statement even where it must not be one.
pub fn probe(
    unit: &Unit,
    closed: &dyn Fn(usize) -> Option<&'static str>,
    output: &mut Output,
) -> bool {
    let code = unit.code;
    let (mut on_device_until, mut may_hide_errors) = (0, false);
    for (construct, pragma, block) in openacc_constructs(code) {
        let last = block.clone().last().map(|at| code.tokens[at]);
        let end = last.map_or(pragma.range.end, |token| token.end);
        let last_position = last.map_or(pragma.position, |token| token.position);
        let record = construct.record(&output.place(pragma.position, last_position));
        let is_on_device = pragma.range.start < on_device_until;
        if construct.computes() {
            on_device_until = on_device_until.max(end);
        }
        let is_unread = block.is_empty() && construct.extent != Extent::Nothing
            || !code.is_faithful(pragma.range.clone());
        let reason = (closed(block.start).or(omission(unit.options)))
            .or(is_on_device.then_some(ON_DEVICE))
            .or(is_unread.then_some("has no block that could be read"));
        if let Some(reason) = reason {
            output.omit(record, reason);
            continue;
        }
        let marker = output.marker(pragma.position);
        let before = output.open_region(record) + &marker;
        let after = match last {
            Some(_) => " }".into(),
            None => marker + "}",
        };
        output.wrap(pragma.range.start..end, before, after);
        may_hide_errors |= last.is_none();
    }
    may_hide_errors
}
