//! The timeline of a trace, reduced to a size that does not grow with the trace's.

mod marks;
mod scan;
mod track;

use foldhash::HashMap;
use rayon::prelude::*;
use rsinst_analysis::Summary;
use rsinst_analysis::hierarchy::Activity;
use rsinst_analysis::waits::State;
use rsinst_model::trace::{ArrowEnd, Time, Trace, locations_by_process};
use rsinst_model::{Process, Profile};
use serde::Serialize;

use self::marks::Listed;
pub use self::marks::Marks;
use self::scan::{Scanned, Scanner};
use self::track::{Blocks, Doing};
use super::numbering::Numbering;

/// Of a run with more threads, only some processes are shown.
const MOST_THREADS: usize = 4096;
/// In all rows together, and in one.
const MOST_BLOCKS: usize = 240_000;
const MOST_BLOCKS_IN_A_ROW: usize = 60_000;
/// Of a run with more messages, none is shown.
const MOST_MESSAGES: u64 = 50_000;

/// A trace whose clocks agree, and what its analysis has marked.
pub struct Traced {
    pub trace: Box<dyn Trace>,
    pub marks: Marks,
}

/// What is shown, and how finely.
struct Plan {
    /// One process in so many is shown.
    step: usize,
    /// By location.
    is_shown: Vec<bool>,
    /// In a row.
    blocks: usize,
    end: Time,
}

fn blocks_per_row(rows: usize) -> usize {
    (MOST_BLOCKS / rows.max(1)).clamp(4, MOST_BLOCKS_IN_A_ROW)
}

impl Plan {
    fn new(profile: &Profile, trace: &dyn Trace) -> Self {
        let step = profile.locations().count().div_ceil(MOST_THREADS).max(1);
        let processes = profile.processes.iter().enumerate();
        let is_shown =
            processes.flat_map(|(index, process)| vec![index % step == 0; process.threads.len()]);
        let is_shown = Vec::from_iter(is_shown);
        let blocks = blocks_per_row(is_shown.iter().filter(|&&shown| shown).count());
        Self {
            step,
            is_shown,
            blocks,
            end: trace.definitions().end.max(1),
        }
    }
}

#[derive(Serialize)]
struct Row {
    process: String,
    name: String,
    blocks: Blocks,
    waits: Listed,
    critical: Listed,
}

/// The sender's row and time, and the receiver's.
type Arrow = (usize, Time, usize, Time);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    end: Time,
    process_step: usize,
    states: Vec<&'static str>,
    rows: Vec<Row>,
    /// By the time of sending.
    messages: Vec<Arrow>,
    /// How many the run has, if they are too many to show.
    omitted_messages: u64,
}

impl Timeline {
    pub fn new(summary: &Summary, numbering: &Numbering, Traced { trace, marks }: &Traced) -> Self {
        let (profile, plan) = (summary.profile, &marks.plan);
        let traffic = profile
            .processes
            .iter()
            .flat_map(|process| &process.traffic);
        let sent = traffic.fold(0_u64, |sum, traffic| sum.saturating_add(traffic.messages));
        let scanner = Scanner {
            trace: &**trace,
            doings: &doings(summary, numbering),
            hits: profile.metric_named("hits"),
            blocks: plan.blocks,
            most_ends: if sent <= MOST_MESSAGES {
                2 * sent as usize
            } else {
                0
            },
        };
        let shown = profile
            .processes
            .iter()
            .zip(locations_by_process(profile))
            .step_by(plan.step);
        let shown = Vec::from_iter(shown);
        let scanned: Vec<_> = shown
            .par_iter()
            .map(|(process, at)| scanner.process(process, at.clone()))
            .collect();

        let (mut row_of, mut count) = (vec![None; plan.is_shown.len()], 0);
        for ((_, locations), scanned) in shown.iter().zip(&scanned) {
            locations
                .clone()
                .zip(count..)
                .for_each(|(location, row)| row_of[location] = Some(row));
            count += locations.len() + scanned.queues.len();
        }
        let messages = arrows(&scanned, &row_of);
        let (mut rows, most) = (Vec::new(), blocks_per_row(count));
        for ((process, locations), scanned) in shown.into_iter().zip(scanned) {
            let threads = (0..).zip(locations).zip(scanned.threads);
            let threads = threads.map(|((number, at), track)| {
                (format!("thread {number}"), track, marks.of(at, &row_of))
            });
            let queues = scanned.queues.into_iter();
            let queues = queues
                .map(|(number, track)| (format!("queue {number}"), track, Default::default()));
            rows.extend(
                threads
                    .chain(queues)
                    .map(|(name, track, (waits, critical))| Row {
                        process: process_name(process),
                        name,
                        blocks: track.finish(most),
                        waits,
                        critical,
                    }),
            );
        }
        Self {
            end: plan.end,
            process_step: plan.step,
            states: State::ALL.iter().map(|state| state.title()).collect(),
            rows,
            messages,
            omitted_messages: if sent > MOST_MESSAGES { sent } else { 0 },
        }
    }
}

fn process_name(process: &Process) -> String {
    match (process.own_rank(), process.pid) {
        (Some(rank), _) => format!("rank {rank}"),
        (None, 0) => "process".into(),
        (None, pid) => format!("pid {pid}"),
    }
}

/// By call path.
fn doings(summary: &Summary, numbering: &Numbering) -> Vec<Doing> {
    let paths = summary.profile.tree.iter();
    Vec::from_iter(paths.map(|(id, path)| Doing {
        path: numbering.path(Some(id)),
        activity: match Activity::of(summary.categories[path.region.index()]) {
            Activity::Computation => 0,
            Activity::Mpi => 1,
            Activity::OpenMp => 2,
            Activity::Other => 3,
        },
    }))
}

/// The messages of which both ends are shown.
fn arrows(scanned: &[Scanned], row_of: &[Option<usize>]) -> Vec<Arrow> {
    let ends = || scanned.iter().flat_map(|process| &process.ends);
    let sends: HashMap<_, &ArrowEnd> = ends()
        .filter(|end| end.is_send)
        .map(|end| (end.name, end))
        .collect();
    let mut arrows = Vec::from_iter(ends().filter(|end| !end.is_send).filter_map(|receive| {
        let send = sends.get(&receive.name)?;
        Some((
            row_of[send.location]?,
            send.time,
            row_of[receive.location]?,
            receive.time,
        ))
    }));
    arrows.sort_by_key(|arrow| arrow.1);
    arrows
}
