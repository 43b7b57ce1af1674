//! Who kept other threads waiting for locks and conditions.

use rsinst_analysis::resources;
use rsinst_analysis::units::seconds;
use rsinst_model::StandardMetric::WaitingCaused;
use schemars::JsonSchema;
use serde::Serialize;

use super::site::Site;
use crate::document::context::Context;
use crate::document::section::Section;

/// A place that held a lock, or gave a signal, that other threads waited for.
#[derive(Serialize, JsonSchema)]
pub struct LockHolder<'a> {
    #[serde(flatten)]
    site: Site<'a>,
    kind: Awaited,
    /// The waits that it ended, and their thread time.
    waits: u64,
    time: f64,
}

#[derive(PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Awaited {
    Lock,
    Signal,
}

impl<'a> LockHolder<'a> {
    pub fn all(context: &Context<'a>) -> Vec<Self> {
        Vec::from_iter(
            resources::blames(context.profile)
                .into_iter()
                .map(|blame| Self {
                    site: Site::new(context, blame.site),
                    kind: match blame.is_for_lock(context.profile) {
                        true => Awaited::Lock,
                        false => Awaited::Signal,
                    },
                    waits: blame.waits,
                    time: blame.time,
                }),
        )
    }
}

pub fn sections(context: &Context, most: usize) -> Vec<Section> {
    let holders = LockHolder::all(context);
    let section = |kind, title, heading| {
        let rows = holders
            .iter()
            .filter(|holder| holder.kind == kind)
            .map(|holder| {
                (holder
                    .site
                    .row(context.profile, heading, WaitingCaused, holder.time))
                .figure("waiting", holder.time, seconds)
                .count("waits", holder.waits)
                .source(holder.site.source())
            });
        Section::new(title).first_rows(most, "--locks", rows)
    };
    vec![
        section(Awaited::Lock, "Locks", "Held a lock that others waited for"),
        section(
            Awaited::Signal,
            "Conditions",
            "Gave a signal that others waited for",
        ),
    ]
}
