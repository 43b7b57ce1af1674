//! The source lines at which samples found the program.

use rsinst_analysis::ratio;
use rsinst_model::Fidelity;
use schemars::JsonSchema;
use serde::Serialize;

use super::regions::LEAST_SHARE;
use crate::document::context::{Context, RegionRef};
use crate::document::labels;
use crate::document::section::{Link, Row, Section};

/// A source line at which samples found the program.
#[derive(Serialize, JsonSchema)]
pub struct Line<'a> {
    file: &'a str,
    line: u32,
    pub region: RegionRef,
    /// An estimate.
    time: f64,
    /// The number of samples.
    hits: u64,
}

impl<'a> Line<'a> {
    /// The hottest first.
    pub fn all(context: &Context<'a>) -> impl Iterator<Item = Self> {
        context.profile.lines.iter().map(|line| Self {
            file: &line.file,
            line: line.line,
            region: context.region(line.region),
            time: line.time,
            hits: line.hits,
        })
    }
}

/// Those of the `lines` that have at least this share of the time.
pub fn section<'a>(
    context: &Context,
    lines: impl Iterator<Item = Line<'a>>,
    least_share: f64,
) -> Section {
    let measured = context.summary.overall.measured();
    let rows = lines
        .filter(|line| line.time >= least_share * measured)
        .map(|line| {
            let file = line.file.rsplit('/').next().unwrap_or_default();
            Row::about(Link::Region(line.region.id))
                .path("Hottest lines", format!("{file}:{}", line.line))
                .figure("self", line.time, |time| {
                    labels::marked(Fidelity::Sampled, time, "sec", false)
                })
                .share(ratio(line.time, measured))
                .count("samples", line.hits)
                .name(
                    "function",
                    labels::name(context.profile.region(line.region.id)),
                )
        });
    Section::new("Hottest lines").table(rows)
}

pub fn hottest(context: &Context, most: usize) -> Section {
    section(context, Line::all(context).take(most), LEAST_SHARE)
}
