//! The loops in which samples found the program.

use std::collections::BTreeMap;

use rsinst_analysis::findings::obstacle;
use rsinst_analysis::loops::{LoopTotals, totals};
use rsinst_analysis::units::{percent, whole_percent};
use rsinst_analysis::{file_and_line, ratio};
use rsinst_model::code::Mix;
use rsinst_model::loops::{self, Remark};
use rsinst_model::{Fidelity, RegionId};
use schemars::JsonSchema;
use serde::Serialize;

use super::causes::{counter_facts, reason};
use super::regions::LEAST_SHARE;
use crate::document::context::{Context, RegionRef};
use crate::document::labels::estimate;
use crate::document::section::{Link, Row, Section, SourceSpot, SpotKind, Tone};
use crate::document::{Room, labels};

const LOOPS_ON_SCREEN: usize = 3;
/// A table has the text of so many.
const QUOTED_LOOPS: usize = 50;
/// So many loops are shown with their source, each with at most so many of its hottest lines.
const LISTED_LOOPS: usize = 5;
const LISTED_LINES: usize = 12;
/// Vector shares that contradict the compiler's remark.
const FEW_VECTORS: f64 = 0.2;
const MOSTLY_VECTORS: f64 = 0.8;

/// A loop or Fortran array statement in which samples found the program.
#[derive(Serialize, JsonSchema)]
pub struct Loop<'a> {
    file: &'a str,
    line: u32,
    end_line: u32,
    region: RegionRef,
    /// An estimate, with inner loops, and with calls of functions that have no probe and no loop.
    time: f64,
    /// The same without inner loops.
    time_exclusive: f64,
    /// The number of samples, with those of inner loops.
    hits: u64,
    /// Of its sampled floating-point instructions, the part that works on vectors.
    vector_share: Option<f64>,
    /// The width of those vectors.
    vector_bits: Option<u32>,
    /// Null if none could be decoded.
    instructions: Option<Instructions>,
    /// What the compiler has said about vectorising it, made precise by the loop's text and
    /// instructions.
    remark: Option<String>,
    /// Only where `cycles` and `instructions` were sampled.
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions_per_cycle: Option<f64>,
    /// For each 1,000 instructions; only where `cache-misses` and `instructions` were sampled.
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_misses: Option<f64>,
}

/// Shares of the sampled instructions. One instruction may count for several.
#[derive(Serialize, JsonSchema)]
struct Instructions {
    floating_point: f64,
    loads: f64,
    stores: f64,
    divisions: f64,
    square_roots: f64,
    calls: f64,
}

impl Instructions {
    fn of(mix: &Mix) -> Option<Self> {
        (mix.all > 0.0).then(|| Self {
            floating_point: mix.arithmetic() / mix.all,
            loads: mix.loads / mix.all,
            stores: mix.stores / mix.all,
            divisions: mix.divisions / mix.all,
            square_roots: mix.roots / mix.all,
            calls: mix.calls / mix.all,
        })
    }

    fn sentence(&self) -> String {
        let parts = [
            (self.floating_point, "floating-point arithmetic"),
            (self.loads, "loads"),
            (self.stores, "stores"),
            (self.divisions, "divisions"),
            (self.square_roots, "square roots"),
            (self.calls, "calls"),
        ];
        let notable = parts.iter().filter(|(share, _)| *share >= 0.005);
        let parts = Vec::from_iter(
            notable.map(|(share, what)| format!("{} {what}", whole_percent(*share))),
        );
        match parts.is_empty() {
            true => String::new(),
            false => format!("Its instructions: {}.", parts.join(", ")),
        }
    }
}

impl<'a> Loop<'a> {
    /// The hottest first.
    pub fn all(context: &Context<'a>) -> Vec<Self> {
        let all = totals(&context.profile.code).into_iter();
        Vec::from_iter(all.map(|it| Self {
            file: &it.sampled.source.file,
            line: it.sampled.source.line,
            end_line: it.sampled.source.end_line,
            region: context.region(region(context, &it)),
            time: it.usage.time(),
            time_exclusive: it.own.time(),
            hits: it.usage.samples,
            vector_share: it.mix.vector_share(),
            vector_bits: it.mix.vector_bits(),
            instructions: Instructions::of(&it.mix),
            remark: remark(context, &it),
            instructions_per_cycle: it.usage.counts.instructions_per_cycle(),
            cache_misses: it.usage.counts.cache_misses(),
        }))
    }
}

fn region(context: &Context, totals: &LoopTotals) -> RegionId {
    context.profile.tree[totals.sampled.path].region
}

fn place_of(source: &loops::Loop) -> String {
    file_and_line(&source.file, source.line)
}

/// Where a finding could be about the loop, this gives the same reason.
fn remark(context: &Context, totals: &LoopTotals) -> Option<String> {
    let said = totals.remark()?;
    let is_vectorised = said == Remark::Vectorised;
    let found = obstacle(&context.profile.code, totals);
    Some(match (found, totals.own_mix.vector_share()) {
        (Some(found), _) if is_vectorised => format!("vectorised, but {}", reason(&found)),
        (Some(found), _) => format!("not vectorised: {}", reason(&found)),
        (None, Some(..FEW_VECTORS)) if is_vectorised => {
            "vectorised, but most samples found it running on scalars".into()
        }
        (None, Some(MOSTLY_VECTORS..)) if !is_vectorised => {
            "not vectorised as a loop, but its statements or an outer loop are".into()
        }
        (None, _) => in_words(said).into(),
    })
}

fn in_words(remark: Remark) -> &'static str {
    match remark {
        Remark::Vectorised => "vectorised",
        Remark::Errno => "not vectorised: a mathematical function may have to set errno",
        Remark::Call => "not vectorised: it calls a function",
        Remark::UnknownCount => "not vectorised: the number of steps is not known at its start",
        Remark::Branch => "not vectorised: it has a branch, an early exit or a call that may throw",
        Remark::IrregularAccess => "not vectorised: its addresses do not change evenly",
        Remark::Dependence => "not vectorised: a step may depend on an earlier one",
        Remark::Sum => "not vectorised: that would change the order of a floating-point sum",
        Remark::Overlap => "not vectorised: its arrays may overlap",
        Remark::Level => "not vectorised: that needs extra code, which only -O3 allows",
        Remark::Cost => "not vectorised: the compiler expects no gain",
        Remark::Other => "not vectorised",
    }
}

/// `none`, or `92%, 256 bits`; empty without floating-point instructions.
fn vectors(mix: &Mix) -> String {
    match (mix.vector_share(), mix.vector_bits()) {
        (None, _) => String::new(),
        (Some(..0.005), _) => "none".into(),
        (Some(share), Some(bits)) => format!("{}, {bits} bits", whole_percent(share)),
        (Some(share), None) => whole_percent(share),
    }
}

/// A loop's vectors, the compiler's remark and the counters, as far as they are known.
fn vectorisation(context: &Context, totals: &LoopTotals) -> Vec<String> {
    let found = totals.mix.vector_share();
    let found = found.map(|_| format!("in vectors: {}", vectors(&totals.mix)));
    let facts = found.into_iter().chain(remark(context, totals));
    facts.chain(counter_facts(&totals.usage.counts)).collect()
}

/// Those with at least this share of the time outside their inner loops, the most first.
fn by_own_time<'a>(context: &Context<'a>, least_share: f64) -> Vec<LoopTotals<'a>> {
    let mut all = totals(&context.profile.code);
    all.retain(|it| it.own.time() >= least_share * context.summary.overall.measured());
    all.sort_by(|a, b| b.own.time().total_cmp(&a.own.time()));
    all
}

fn text(context: &Context, file: &str, line: u32) -> String {
    context.source_line(file, line).unwrap_or_default()
}

pub fn hottest(context: &Context, room: Room) -> Section {
    let (most, least_share) = match room {
        Room::Screen => (LOOPS_ON_SCREEN, LEAST_SHARE),
        Room::Page => (usize::MAX, f64::EPSILON),
    };
    let measured = context.summary.overall.measured();
    let hottest = by_own_time(context, least_share).into_iter().take(most);
    let rows = hottest.enumerate().map(|(rank, it)| {
        let source = &it.sampled.source;
        let quoted = (rank < QUOTED_LOOPS).then(|| text(context, &source.file, source.line));
        let mut row = Row::about(Link::Region(region(context, &it))).at(SourceSpot {
            kind: SpotKind::Loop,
            file: source.file.clone(),
            line: source.line,
            end_line: source.end_line,
            value: it.own.time(),
            fidelity: Fidelity::Sampled,
        });
        row.aside = vectorisation(context, &it).join(" · ");
        row.path("Hottest loops", place_of(source))
            .figure("self", it.own.time(), estimate)
            .share(ratio(it.own.time(), measured))
            .word("in vectors", vectors(&it.mix))
            .name("text", quoted.unwrap_or_default())
    });
    Section::new("Hottest loops").table(rows)
}

/// For a run without findings: where the time is. Empty without samples.
pub fn verdict(context: &Context) -> Section {
    let section = Section::new("Findings");
    let summary = context.summary;
    let regions = summary.used_regions();
    let hottest = regions.max_by(|a, b| a.1.exclusive.total_cmp(&b.1.exclusive));
    let (Some((id, sums)), false) = (hottest, context.profile.code.spots.is_empty()) else {
        return section;
    };
    let (time, place) = match by_own_time(context, 0.0).first() {
        Some(it) if it.own.time() >= sums.exclusive / 2.0 => (
            it.own.time(),
            format!("the loop at {}", place_of(&it.sampled.source)),
        ),
        _ => (sums.exclusive, labels::name(context.profile.region(id))),
    };
    let share = whole_percent(ratio(time, summary.overall.measured()));
    let sentence =
        format!("No cause of slowness was found. The most time, {share}, is in {place}.");
    section.say(Tone::Plain, sentence)
}

/// All loops of the `matching` regions in a table, and then the hottest with their source.
pub fn sections(context: &Context, matching: &[bool], least_share: f64) -> Vec<Section> {
    let measured = context.summary.overall.measured();
    let matches = |it: &LoopTotals| matching[region(context, it).index()];
    let all = totals(&context.profile.code).into_iter();
    let rows = all.filter(|it| matches(it) && it.usage.time() >= least_share * measured);
    let rows = rows.map(|it| {
        let region = region(context, &it);
        Row::about(Link::Region(region))
            .path("Loops", place_of(&it.sampled.source))
            .figure("total", it.usage.time(), estimate)
            .share(ratio(it.usage.time(), measured))
            .figure("self", it.own.time(), estimate)
            .word("in vectors", vectors(&it.mix))
            .name("function", labels::name_in_list(context, region))
    });
    let hottest = by_own_time(context, least_share.max(LEAST_SHARE)).into_iter();
    let listed = hottest.filter(matches).take(LISTED_LOOPS);
    let listings = listed.map(|it| listing(context, &it));
    [Section::new("Loops").table(rows)]
        .into_iter()
        .chain(listings)
        .collect()
}

fn listing(context: &Context, totals: &LoopTotals) -> Section {
    let source = &totals.sampled.source;
    let mut times = BTreeMap::from([((source.file.as_str(), source.line), 0.0)]);
    let spots = context.profile.code.spots.iter();
    for spot in spots.filter(|spot| spot.in_loop == Some(totals.index)) {
        *times.entry((&spot.file, spot.line)).or_default() += spot.usage.time();
    }
    if source.end_line.saturating_sub(source.line) < LISTED_LINES as u32 {
        for line in source.line..=source.end_line {
            times.entry((&source.file, line)).or_default();
        }
    }
    let mut lines = Vec::from_iter(times);
    let is_head = |place| place == (source.file.as_str(), source.line);
    lines.sort_by(|a, b| is_head(b.0).cmp(&is_head(a.0)).then(b.1.total_cmp(&a.1)));
    lines.truncate(LISTED_LINES);
    lines.sort_by_key(|&((file, line), _)| {
        (
            file != source.file || !(source.line..=source.end_line).contains(&line),
            file,
            line,
        )
    });
    let rows = lines.into_iter().map(|((file, line), time)| {
        Row::default()
            .path("line", file_and_line(file, line))
            .figure("self", Some(time).filter(|&time| time > 0.0), estimate)
            .name("text", text(context, file, line))
    });
    let time = totals.usage.time();
    let share = percent(ratio(time, context.summary.overall.measured()));
    let facts = [
        vec![format!("{}, {share}", estimate(time))],
        vectorisation(context, totals),
    ]
    .concat();
    let heading = format!("The loop at {}: {}.", place_of(source), facts.join("; "));
    let instructions = Instructions::of(&totals.mix).map(|it| it.sentence());
    Section::new("Loop")
        .say(Tone::Strong, heading)
        .say(Tone::Plain, instructions.unwrap_or_default())
        .table(rows)
}
