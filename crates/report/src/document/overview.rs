//! The first screen, of the terminal and of the page alike.

use rsinst_analysis::resources::times_only_library_calls;

use super::context::Context;
use super::section::Section;
use super::topics::findings::Finding;
use super::topics::notes::{self, Note};
use super::topics::run::Heading;
use super::topics::time::TimeSplit;
use super::topics::{
    calls, devices, files, heap, intervals, lines, locks, loops, memory, overruns, waits,
};

/// How much space there is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Room {
    Screen,
    /// Lists are whole, since the page folds them.
    Page,
}

/// In the order of reading. The hottest regions come between `work` and `resources`, in as many rows
/// as are left.
pub struct Overview<'a> {
    pub heading: Heading<'a>,
    /// Faults of the program.
    pub alarms: Vec<Section>,
    pub findings: Vec<Finding<'a>>,
    /// `None` if nothing was timed but library calls.
    pub time: Option<TimeSplit>,
    /// What else than threads worked, and who waited.
    pub work: Vec<Section>,
    pub resources: Vec<Section>,
    pub notes: Vec<Note>,
}

impl<'a> Overview<'a> {
    pub fn new(context: &Context<'a>, room: Room) -> Self {
        let (rows, waits) = match room {
            Room::Screen => (5, vec![waits::brief(context)]),
            Room::Page => (usize::MAX, waits::whole_sections(context)),
        };
        let details = match room {
            Room::Screen => Vec::new(),
            Room::Page => {
                let calls = calls::sections(context, |_, _| true).into_iter();
                calls.chain(intervals::sections(context, None)).collect()
            }
        };
        let findings = Finding::all(context);
        let verdict = findings.is_empty().then(|| loops::verdict(context));
        let work = verdict
            .into_iter()
            .chain([devices::section(context, rows)])
            .chain(waits);
        let resources = [files::section(context, rows)]
            .into_iter()
            .chain(heap::sections(context, rows))
            .chain(locks::sections(context, rows))
            .chain([loops::hottest(context, room), lines::hottest(context, rows)])
            .chain(details)
            .chain([memory::section(context.profile)]);
        let summary = context.summary;
        let is_timed =
            summary.used_regions().next().is_some() && !times_only_library_calls(summary);
        Self {
            heading: Heading::new(context),
            alarms: overruns::sections(context, rows.div_ceil(2)),
            findings,
            time: is_timed.then(|| TimeSplit::new(context)),
            work: work.filter(|section| !section.is_empty()).collect(),
            resources: resources.filter(|section| !section.is_empty()).collect(),
            notes: notes::all(context),
        }
    }
}
