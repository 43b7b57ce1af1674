//! MPI's calls by call site, with the sizes of their messages.

use rsinst_analysis::call_sites::{self, CallSiteTotals};
use rsinst_analysis::ratio;
use rsinst_analysis::units::{bytes, count, seconds};
use rsinst_model::StandardMetric;
use schemars::JsonSchema;
use serde::Serialize;

use super::site::Site;
use crate::document::context::{Context, RegionRef};
use crate::document::section::{Link, Row, Section, Tone};

/// The calls of one MPI function from one line. Without a line, those of one calling function.
#[derive(Serialize, JsonSchema)]
pub struct CallSite<'a> {
    region: RegionRef,
    /// The call path is that with most of the time.
    #[serde(flatten)]
    site: Site<'a>,
    visits: u64,
    time: f64,
    bytes_sent: u64,
    bytes_received: u64,
    /// Of one-sided and file operations.
    other_bytes: u64,
    /// The processes that made the call, and the least and the most time of one.
    processes: usize,
    time_min: f64,
    time_max: f64,
    /// The rank with the most.
    slowest_rank: Option<u32>,
    /// Of one message, or of one rank's block in a collective operation; the smallest first.
    sizes: Vec<Size>,
}

#[derive(Serialize, JsonSchema)]
struct Size {
    /// In bytes, inclusive. The class begins above half of this; the first also has empty messages.
    up_to: u64,
    /// A call that starts or completes several messages counts for each.
    calls: u64,
}

impl<'a> CallSite<'a> {
    /// The longest first. `None` if the run has called MPI and does not say from where.
    pub fn all(context: &Context<'a>) -> Option<Vec<Self>> {
        let all = call_sites::all(context.summary, &context.places)?;
        Some(Vec::from_iter(all.iter().map(|it| Self::new(context, it))))
    }

    /// The same for programs, which get no empty list from an input that knows no call sites.
    pub fn recorded(context: &Context<'a>) -> Option<Vec<Self>> {
        let mut processes = context.profile.processes.iter();
        let is_recorded = processes.any(|process| process.resources.usage.is_some());
        Self::all(context).filter(|all| is_recorded || !all.is_empty())
    }

    fn new(context: &Context<'a>, totals: &CallSiteTotals<'a>) -> Self {
        let (sums, times) = (&totals.sums, totals.times.iter());
        let slowest = times.clone().max_by(|a, b| a.1.total_cmp(&b.1));
        let sizes = sums.sizes.iter().map(|(&exponent, &calls)| {
            let up_to = 1 << exponent;
            Size { up_to, calls }
        });
        Self {
            region: context.region(totals.region),
            site: Site::new(context, totals.site),
            visits: sums.visits,
            time: sums.time,
            bytes_sent: sums.bytes_sent,
            bytes_received: sums.bytes_received,
            other_bytes: sums.other_bytes,
            processes: totals.times.len(),
            time_min: times.map(|it| it.1).reduce(f64::min).unwrap_or(0.0),
            time_max: slowest.map_or(0.0, |it| it.1),
            slowest_rank: slowest.and_then(|it| context.profile.processes[it.0].rank),
            sizes: sizes.collect(),
        }
    }

    /// A row that names the function and the line.
    fn row(&self, context: &Context, heading: &'static str) -> Row {
        let profile = context.profile;
        let mut row = (self.site).row(profile, heading, StandardMetric::Execution, self.time);
        row.cells.clear();
        // Its time may lie on several call paths.
        row.link = Some(Link::Region(self.region.id));
        let caller = context.places.caller(self.site.call_path.id);
        let place = match (self.site.source(), caller) {
            (source, Some(id)) if source.is_empty() => {
                format!("in {}", profile.region(id).short_name)
            }
            (source, _) => source,
        };
        row.name(heading, &profile.region(self.region.id).short_name)
            .path("called at", place)
    }
}

/// `8 B`, `16 MiB`.
fn power_of_two(size: u64) -> String {
    bytes(size as f64).replace(".00 ", " ").replace(".0 ", " ")
}

fn times(context: &Context, sites: &[&CallSite]) -> Section {
    let whole = context.summary.overall.measured();
    let rows = sites.iter().map(|site| {
        let is_spread = site.processes > 1;
        let rank = site.slowest_rank.filter(|_| is_spread);
        (site.row(context, "MPI calls").count("calls", site.visits))
            .figure("time", site.time, seconds)
            .share(ratio(site.time, whole))
            .figure("least", is_spread.then_some(site.time_min), seconds)
            .figure("most", is_spread.then_some(site.time_max), seconds)
            .count("rank", rank.map(u64::from))
    });
    Section::new("MPI call sites").table(rows)
}

fn sizes(context: &Context, sites: &[&CallSite]) -> Section {
    let mut rows = Vec::new();
    for site in sites {
        for (at, size) in site.sizes.iter().enumerate() {
            let once = |amount: u64| (at == 0 && amount > 0).then_some(amount as f64);
            let row = (site.row(context, "Message sizes"))
                .figure("sent", once(site.bytes_sent), bytes)
                .figure("received", once(site.bytes_received), bytes)
                .figure("other", once(site.other_bytes), bytes)
                .figure("up to", size.up_to as f64, |_| power_of_two(size.up_to))
                .count("calls", size.calls);
            rows.push(row);
        }
    }
    Section::new("Message sizes").table(rows)
}

/// The sites that `is_wanted` chooses by their region and time. Without any, the sections are empty.
pub fn sections(context: &Context, is_wanted: impl Fn(RegionRef, f64) -> bool) -> Vec<Section> {
    let all = CallSite::all(context).unwrap_or_default();
    let sites = Vec::from_iter(all.iter().filter(|site| is_wanted(site.region, site.time)));
    let mut times = times(context, &sites);
    if sites.iter().any(|site| site.processes > 1) {
        let key = "Least and most are the times of one rank; the rank that is named has the most.";
        times = times.say(Tone::Faint, key);
    }
    let unplaced = sites
        .iter()
        .filter(|it| it.site.source().is_empty())
        .count();
    if unplaced > 0 {
        let number = count(unplaced as u64);
        let text = format!(
            "Rows without a line: {number}. To see their lines, compile the callers with rsinst \
             or with -g."
        );
        times = times.say(Tone::Faint, text);
    }
    vec![times, sizes(context, &sites)]
}

/// Why there is nothing to show.
pub fn absence(context: &Context) -> &'static str {
    match CallSite::all(context) {
        None => {
            "This run does not say where MPI was called: it was recorded by another tool or an \
             older rsinst. `rsinst report --callers --match MPI_` shows the calling functions."
        }
        Some(all) if all.is_empty() => "No MPI call was recorded.",
        Some(_) => "No MPI call site fits --match and --min.",
    }
}
