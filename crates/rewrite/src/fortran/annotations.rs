//! Turns `!$POMP` into calls of the runtime, and tells it where other annotations stand. Their
//! macros cannot, because a file's name would push the line past its last column.

use rsinst_model::escape_field;

use super::classify::{Action, Kind, leading_name};
use super::probes::Routine;
use super::rewriter::Rewriter;
use super::splice::Inserted;
use crate::pomp::{self, Pomp};

/// The subroutines of `runtime-c/src/adapters/user` that take note of their place.
const PLACED_ROUTINES: &[&str] = &[
    "rsinst_begin",
    "rsinst_begin_phase",
    "rsinst_end",
    "rsinst_f_begin",
    "rsinst_f_end",
    "rsinst_f_init",
    "rsinst_f_named",
    "rsinst_pause",
    "tau_disable_instrumentation",
    "tau_dynamic_phase_start",
    "tau_dynamic_timer_start",
    "tau_phase_create_dynamic",
    "tau_phase_create_static",
    "tau_phase_stop",
    "tau_profile_stop",
    "tau_profile_timer",
    "tau_profile_timer_dynamic",
    "tau_start",
    "tau_static_phase_start",
    "tau_static_phase_stop",
    "tau_stop",
];

impl Rewriter<'_> {
    /// `execution` is the statement before which the procedure's first call may stand.
    pub fn probe_annotations(&mut self, execution: usize, admits_calls: bool) {
        let analysis = self.analysis;
        for &index in &analysis.outline.scopes[self.scope].body {
            if let Some(pomp) = analysis.annotations.directives.get(&index) {
                self.probe_pomp(index, pomp.as_ref(), execution, admits_calls);
            } else if let Kind::Action {
                action: Action::Call,
                at,
            } = analysis.outline.kinds[index]
                && let Some(call) = analysis.unit.statements[index].text[at..].strip_prefix("call")
                && PLACED_ROUTINES.contains(&leading_name(call))
                && admits_calls
            {
                let spot = self.spot(index);
                self.splicer.around(index, vec![spot], Vec::new());
            }
        }
    }

    fn spot(&mut self, index: usize) -> Inserted {
        let place = self.analysis.place(index, index);
        let arguments = format!("'{};', {}_8", escape_field(&place.file), place.line);
        self.probes.call(Routine::Spot, &arguments)
    }

    fn probe_pomp(
        &mut self,
        index: usize,
        pomp: Option<&Pomp>,
        execution: usize,
        admits_calls: bool,
    ) {
        let (action, name) = match pomp {
            Some(Pomp::Nothing | Pomp::Instrument(_)) => return,
            None => return self.ignore_pomp(index, "is not understood"),
            _ if !admits_calls => {
                return self.ignore_pomp(index, "stands where no CALL is allowed");
            }
            Some(Pomp::Begin(name)) => (1, name.as_str()),
            Some(Pomp::End(name)) => (2, name.as_str()),
            Some(Pomp::Pause) => (3, ""),
            Some(Pomp::Resume) => (4, ""),
        };
        let calls = [
            self.spot(index),
            self.probes
                .call(Routine::Pomp, &format!("{action}_8, '{name}'")),
        ];
        if index < execution {
            self.splicer.before(execution, calls);
        } else {
            self.splicer.after(index, calls);
        }
    }

    fn ignore_pomp(&mut self, index: usize, reason: &str) {
        let line = self.analysis.unit.place(index).line;
        self.probes.shortfalls.push(pomp::shortfall(line, reason));
    }
}
