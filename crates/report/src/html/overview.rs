//! The page's first screen: what the run was, what to look at, and how far to trust it.

use std::collections::BTreeSet;

use rsinst_analysis::{Efficiencies, FindingKind, Summary, findings};
use rsinst_model::{Fidelity, Profile};
use serde::Serialize;

use super::listings::{self, Listing};
use super::numbering::Numbering;
use crate::terminal::{notes, samples, standing};
use crate::words;

/// A list of more items than this ends in a count of the rest.
const LONGEST_LIST: usize = 12;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    program: String,
    wall_time: f64,
    /// `2 ranks x 4 threads`.
    size: String,
    /// An estimate of the thread time that the probes added.
    overhead: f64,
    incomplete: Vec<String>,
    /// Where the threads of unfinished processes stand.
    standings: Vec<String>,
    cautions: Vec<String>,
    /// Pairs of a heading and its lines.
    facts: Vec<(&'static str, Vec<String>)>,
    findings: Vec<Finding>,
    efficiencies: Vec<Efficiency>,
    listings: Vec<Listing>,
}

#[derive(Serialize)]
struct Finding {
    text: String,
    path: u32,
    /// The unique name of the metric that shows it.
    metric: &'static str,
}

/// The name of a level, and its parallel, load balance and communication efficiency.
type Efficiency = (&'static str, [f64; 3]);

impl Overview {
    pub fn new(summary: &Summary, numbering: &Numbering) -> Self {
        let profile = summary.profile;
        let program = profile.processes.first().map_or("", |p| &p.program);
        let names = [program, &profile.run.experiment].into_iter();
        let mut names = names.flat_map(|path| path.rsplit('/'));
        let findings = findings(summary).into_iter().map(|finding| Finding {
            text: finding.sentence,
            path: numbering.path(Some(finding.path)),
            metric: telling_metric(finding.kind),
        });
        Self {
            program: names.find(|name| !name.is_empty()).unwrap_or("run").into(),
            wall_time: profile.wall_time(),
            size: notes::size(summary),
            overhead: summary.overhead(),
            incomplete: words::incompleteness(profile),
            standings: standing::sentences(profile, LONGEST_LIST),
            cautions: cautions(summary),
            facts: facts(profile),
            findings: findings.collect(),
            efficiencies: efficiencies(summary),
            listings: listings::all(profile, numbering),
        }
    }
}

fn telling_metric(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::Delay => "delay_mpi",
        FindingKind::RankImbalance => "comp",
        FindingKind::SerialSection => "time",
        _ => "execution",
    }
}

/// The MPI and OpenMP levels are given apart where a run has both.
fn efficiencies(summary: &Summary) -> Vec<Efficiency> {
    let Some(all) = Efficiencies::of(summary).filter(|_| summary.shares.len() > 1) else {
        return Vec::new();
    };
    let hybrid = summary.total("mpi") > 0.0 && summary.idle.is_worker.contains(&true);
    let levels = [
        ("Overall", all.overall),
        ("MPI", all.mpi),
        ("OpenMP", all.openmp),
    ];
    let levels = levels.into_iter().take(if hybrid { 3 } else { 1 });
    levels
        .map(|(name, of)| (name, [of.parallel, of.load_balance, of.communication]))
        .collect()
}

fn shortened(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    let mut items = items.into_iter().map(Into::into).filter(|s| !s.is_empty());
    let mut list: Vec<_> = items.by_ref().take(LONGEST_LIST).collect();
    if let more @ 1.. = items.count() {
        list.push(format!("and {more} more"));
    }
    list
}

/// What the measurement left out or only estimated.
fn cautions(summary: &Summary) -> Vec<String> {
    let with = |fidelity| {
        let regions = notes::adapted(summary, fidelity).into_iter();
        shortened(regions.map(|region| &region.short_name))
    };
    let lists = [
        (
            "Times marked ~ are estimated from a sample of visits",
            with(Fidelity::Sampled),
        ),
        (
            "Figures marked ≥ are lower bounds, because recording stopped (RSINST_ADAPT=count keeps it going)",
            with(Fidelity::Stopped),
        ),
    ];
    let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
    let lists = lists.map(|(meaning, names)| format!("{meaning}: {}.", names.join(", ")));
    let stacks = notes::has_stacks(summary).then(|| format!("~ {}", samples::legend(summary)));
    let lists = stacks.into_iter().chain(lists);
    lists.chain(notes::omissions(summary)).collect()
}

fn facts(profile: &Profile) -> Vec<(&'static str, Vec<String>)> {
    let run = &profile.run;
    let first = profile.processes.first();
    let hosts: BTreeSet<_> = profile.processes.iter().map(|p| &p.host).collect();
    let start = profile.start_time();
    let start = start.and_then(|time| jiff::Timestamp::from_nanosecond(time.into()).ok());
    let start = start.map(|time| time.strftime("%F %T UTC").to_string());
    let experiment = match run.count {
        0 | 1 => run.experiment.clone(),
        count => format!("{}, run {} of {count}", run.experiment, run.number),
    };
    let builds = run.builds.iter();
    let builds = builds.map(|build| format!("{}: {} {}", build.step, build.compiler, build.flags));
    let mut facts = vec![
        (
            "Command",
            shortened(first.map(|p| shell_words::join(&p.command))),
        ),
        ("Started", shortened(start)),
        ("Folder", shortened(first.map(|p| &p.directory))),
        ("Experiment", shortened([experiment])),
        ("Hosts", shortened([shortened(hosts).join(", ")])),
        ("MPI", shortened(run.mpi_library.lines().take(1))),
        ("Settings", shortened(&run.settings)),
        ("Built with", shortened(builds)),
    ];
    facts.retain(|(_, lines)| !lines.is_empty());
    facts
}
