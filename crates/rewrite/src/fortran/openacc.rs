//! The probes of OpenACC constructs.

use super::analysis::Analysis;
use super::classify::Kind;
use super::lines::Sentinel;
use super::rewriter::Rewriter;
use crate::openacc::{Construct, Extent, ON_DEVICE, omission};
use crate::pomp::NOT_INSTRUMENTED;

/// Where a construct ends.
#[derive(Clone, Copy)]
enum End {
    Statement(usize),
    /// With the loop that this statement starts.
    Loop(usize),
}

impl Analysis<'_> {
    fn accelerating(&self, index: usize) -> Option<&str> {
        let statement = self.unit.statements.get(index)?;
        (statement.sentinel == Some(Sentinel::OpenAcc)).then_some(&statement.text)
    }

    /// The end of the construct at `at`, which `rest` follows in its procedure.
    fn end_of(&self, construct: Construct, at: usize, rest: &[usize]) -> Option<End> {
        let ends_it =
            |index| (self.accelerating(index)).is_some_and(|it| construct.is_ended_by(it));
        let kinds = &self.outline.kinds;
        let mut rest = rest.iter().copied();
        match construct.extent {
            Extent::Nothing => Some(End::Statement(at)),
            Extent::Loop => {
                let next = rest.find(|&index| kinds[index] != Kind::Directive);
                let start = next.filter(|&next| matches!(kinds[next], Kind::Do { .. }))?;
                let last = *self.outline.ends.get(&start)?;
                // Its END directive is optional.
                let following = rest.find(|&index| index > last && !self.is_comment(index));
                let end = following.filter(|&index| ends_it(index));
                Some(end.map_or(End::Loop(start), End::Statement))
            }
            Extent::Block => {
                let mut depth = 1;
                let end = rest.find(|&index| {
                    let begun = self.accelerating(index).and_then(Construct::parse);
                    depth += i32::from(begun == Some(construct)) - i32::from(ends_it(index));
                    depth == 0
                });
                end.map(End::Statement)
            }
        }
    }
}

impl Rewriter<'_> {
    pub fn probe_openacc(&mut self) {
        let analysis = self.analysis;
        let body = &analysis.outline.scopes[self.scope].body;
        let mut on_device_until = 0;
        for (position, &at) in body.iter().enumerate() {
            let Some(construct) = analysis.accelerating(at).and_then(Construct::parse) else {
                continue;
            };
            let end = analysis.end_of(construct, at, &body[position + 1..]);
            let last = match end {
                Some(End::Statement(last)) => last,
                Some(End::Loop(start)) => analysis.outline.ends[&start],
                None => at,
            };
            let record = construct.record(&analysis.place(at, last));
            let is_off = analysis.annotations.switches.is_off(at);
            let reason = omission(analysis.options)
                .or(is_off.then_some(NOT_INSTRUMENTED))
                .or((at < on_device_until).then_some(ON_DEVICE));
            if construct.computes() {
                on_device_until = on_device_until.max(last);
            }
            match (reason, end) {
                (Some(reason), _) => self.probes.omit(record, reason),
                (None, None) => self.probes.fall_short(record, "its end was not found"),
                (None, Some(end)) => {
                    self.splicer.before(at, [self.probes.enter(&record)]);
                    let exit = vec![self.probes.exit(&record)];
                    match end {
                        End::Statement(last) => self.splicer.after(last, exit),
                        End::Loop(start) => self.splicer.after_construct(start, exit),
                    }
                }
            }
        }
    }
}
