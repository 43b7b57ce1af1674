//! The source lines at which samples found the program.

use rsinst_analysis::units::whole_percent;
use rsinst_analysis::{file_and_line, ratio};
use rsinst_model::Fidelity;
use schemars::JsonSchema;
use serde::Serialize;

use super::regions::LEAST_SHARE;
use crate::document::context::{Context, RegionRef};
use crate::document::labels;
use crate::document::section::{Link, Row, Section, SourceSpot, SpotKind};

/// So many rows show their source text.
const QUOTED_LINES: usize = 100;
/// In a list of at most so many, the text takes the place of the number of samples.
const BRIEF_LIST: usize = 5;
/// A smaller part of a line's time in the kernel may be that of a single sample.
const NOTABLE_KERNEL: f64 = 0.25;

/// A source line at which samples found the program.
#[derive(Serialize, JsonSchema)]
pub struct Line<'a> {
    file: &'a str,
    line: u32,
    pub region: RegionRef,
    /// An estimate, with the time of the libraries that it calls.
    time: f64,
    /// The part of `time` that is those libraries'.
    library_time: f64,
    /// The part of `time` in the kernel: on page faults, and in the system calls that it leads to.
    kernel_time: f64,
    /// It is a library's line, whose time the program's calling lines have too.
    repeated: bool,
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
            library_time: line.library_time,
            kernel_time: line.kernel_time,
            repeated: line.is_repeated,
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
    let lines = Vec::from_iter(lines.filter(|line| line.time >= least_share * measured));
    let quoted = lines.iter().take(QUOTED_LINES);
    let texts = Vec::from_iter(quoted.map(|line| context.source_line(line.file, line.line)));
    let has_room = lines.len() > BRIEF_LIST || texts.iter().all(Option::is_none);
    let rows = (lines.iter().enumerate()).map(|(rank, line)| {
        let in_libraries = Some(ratio(line.library_time, line.time)).filter(|&s| s >= 0.01);
        let in_kernel = Some(ratio(line.kernel_time, line.time)).filter(|&s| s >= NOTABLE_KERNEL);
        let text = texts.get(rank).cloned().flatten();
        Row::about(Link::Region(line.region.id))
            .at(SourceSpot {
                kind: SpotKind::Line,
                file: line.file.into(),
                line: line.line,
                end_line: line.line,
                value: line.time,
                fidelity: Fidelity::Sampled,
            })
            .path("Hottest lines", file_and_line(line.file, line.line))
            .figure("self", line.time, labels::estimate)
            .share(ratio(line.time, measured))
            .figure("in libraries", in_libraries, whole_percent)
            .figure("kernel", in_kernel, whole_percent)
            .count("samples", has_room.then_some(line.hits))
            .name(
                "function",
                labels::name(context.profile.region(line.region.id)),
            )
            .name("text", text.unwrap_or_default())
    });
    Section::new("Hottest lines").table(rows)
}

/// A list of limited length leaves out the light lines.
pub fn hottest(context: &Context, most: usize) -> Section {
    let least_share = if most == usize::MAX { 0.0 } else { LEAST_SHARE };
    let lines = Line::all(context).filter(|line| !line.repeated);
    section(context, lines.take(most), least_share)
}
