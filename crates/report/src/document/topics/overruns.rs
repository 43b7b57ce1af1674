//! Accesses past the end of heap blocks.

use rsinst_analysis::units::{count, counted};
use rsinst_analysis::{resources, source_of};
use rsinst_model::CallSite;
use rsinst_model::Profile;
use rsinst_model::resources::Discovery;
use schemars::JsonSchema;
use serde::Serialize;

use super::site::Site;
use crate::document::context::Context;
use crate::document::section::{Section, Tone};
use crate::words;

/// Accesses past the end of heap blocks.
#[derive(Serialize, JsonSchema)]
pub struct Overrun<'a> {
    /// An index into `process_list`.
    process: usize,
    found_by: FoundBy,
    /// The instruction, or the call of `free`.
    place: Option<Site<'a>>,
    /// Null for a block from before a fork.
    allocation: Option<Site<'a>>,
    /// Of the first such block.
    size: u64,
    /// From that block's start.
    offset: u64,
    count: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum FoundBy {
    Fault,
    Free,
    Exit,
}

impl<'a> Overrun<'a> {
    pub fn all(context: &Context<'a>) -> Vec<Self> {
        let site = |call_site: &'a Option<CallSite>| {
            Some(Site::new(context, resources::Site::of(call_site.as_ref()?)))
        };
        Vec::from_iter(
            resources::heaps(context.profile).flat_map(|(process, _, heap)| {
                heap.overruns.iter().map(move |overrun| Self {
                    process,
                    found_by: match overrun.discovery {
                        Discovery::Fault => FoundBy::Fault,
                        Discovery::Free => FoundBy::Free,
                        Discovery::Exit => FoundBy::Exit,
                    },
                    place: site(&overrun.call_site),
                    allocation: site(&overrun.allocation),
                    size: overrun.size,
                    offset: overrun.offset,
                    count: overrun.count,
                })
            }),
        )
    }

    fn section(&self, profile: &Profile) -> Section {
        let (verb, lead, advice) = match self.found_by {
            FoundBy::Fault => ("touched", "  at:        ", String::new()),
            FoundBy::Free | FoundBy::Exit => {
                let advice = format!(
                    "The write stopped short of the guard page. To catch it in the act, run again \
                     with RSINST_HEAP_TIGHT={}.",
                    self.size,
                );
                ("overwritten", "  freed:     ", advice)
            }
        };
        let mut heading = format!(
            "Heap overrun in {}: offset {} of a block of {} was {verb}",
            words::process_name(&profile.processes[self.process]),
            count(self.offset),
            counted(self.size, "byte"),
        );
        if self.count > 1 {
            heading += &format!(" ({} like it)", counted(self.count - 1, "more time"));
        }
        let [place, allocation] =
            [self.place, self.allocation].map(|site| Some(place(profile, site?)));
        Section::new("Heap overrun")
            .say(Tone::Alarm, heading)
            .say_after(Tone::Plain, lead, place.unwrap_or_default())
            .say_after(
                Tone::Plain,
                "  allocated: ",
                allocation.unwrap_or("before the fork".into()),
            )
            .say_after(Tone::Plain, "  ", advice)
    }
}

/// One for each overrun, the fatal ones first.
pub fn sections(context: &Context, most: usize) -> Vec<Section> {
    let mut all = Overrun::all(context);
    all.sort_by_key(|overrun| overrun.found_by);
    Vec::from_iter(all.iter().zip(1..=most).map(|(overrun, number)| {
        let section = overrun.section(context.profile);
        match all.len() - number {
            more @ 1.. if number == most => section.say(
                Tone::Faint,
                format!("and {more} more: rsinst report --overruns"),
            ),
            _ => section,
        }
    }))
}

/// `main > fill (app.c:12)`.
fn place(profile: &Profile, site: Site) -> String {
    let path = words::call_path(profile, site.call_path.id);
    let sources = [
        site.source(),
        source_of(profile.region_at(site.call_path.id)),
    ];
    match sources.iter().find(|source| !source.is_empty()) {
        Some(source) => format!("{path} ({source})"),
        None => path,
    }
}
