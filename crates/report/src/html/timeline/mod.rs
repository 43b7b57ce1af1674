//! The timeline of a trace, reduced to a size that does not grow with the trace's.

mod marks;
mod plan;
mod scan;
#[cfg(test)]
mod tests;
mod track;

use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;
use rsinst_analysis::Summary;
use rsinst_analysis::waits::State;
use rsinst_model::trace::{ArrowEnd, Time, Trace, locations_by_process};
use rsinst_model::{Process, StandardMetric};
use serde::Serialize;

use self::marks::Listed;
pub use self::marks::Marks;
use self::plan::blocks_per_row;
use self::scan::{Scanned, Scanner};
use self::track::{Blocks, Doing};
use super::grid::thread_numbers;
use super::numbering::Numbering;

/// Of a run with more messages, none is shown.
const MOST_MESSAGES: u64 = 50_000;

/// A trace whose clocks agree, and what its analysis has marked.
pub struct Traced {
    pub trace: Box<dyn Trace>,
    pub marks: Marks,
}

#[derive(Serialize)]
struct Row {
    process: String,
    name: String,
    blocks: Blocks,
    waits: Listed,
    critical: Listed,
}

/// The sender's row and time, the receiver's, and the bytes.
type Arrow = (usize, Time, usize, Time, u64);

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
            hits: profile.metric_named(StandardMetric::Hits),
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
        let scan = |(process, locations): (_, Range<usize>)| {
            let numbers = thread_numbers(process, &summary.idle.seats[locations.clone()]);
            let scanned = scanner.process(process, locations.clone(), &numbers);
            Part {
                process,
                locations,
                numbers,
                scanned,
            }
        };
        let parts: Vec<_> = Vec::from_iter(shown).into_par_iter().map(scan).collect();

        let (mut row_of, mut count) = (vec![None; plan.is_shown.len()], 0);
        for part in &parts {
            for (location, number) in part.locations.clone().zip(&part.numbers) {
                row_of[location] = Some(count + number);
            }
            count += part.scanned.threads.len() + part.scanned.queues.len();
        }
        let messages = arrows(&parts, &row_of);
        let rows = parts
            .into_iter()
            .flat_map(|part| part.rows(marks, &row_of, blocks_per_row(count)))
            .collect();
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

/// One process that is shown.
struct Part<'a> {
    process: &'a Process,
    locations: Range<usize>,
    /// The number under which each thread is shown.
    numbers: Vec<usize>,
    scanned: Scanned,
}

impl Part<'_> {
    fn rows(self, marks: &Marks, row_of: &[Option<usize>], most_blocks: usize) -> Vec<Row> {
        let mut members = vec![Vec::new(); self.scanned.threads.len()];
        for (location, &number) in self.locations.zip(&self.numbers) {
            members[number].push(location);
        }
        let threads = self.scanned.threads.into_iter().zip(members).enumerate();
        let threads =
            threads.map(|(number, (track, members))| (format!("thread {number}"), track, members));
        let queues = self.scanned.queues.into_iter();
        let queues = queues.map(|(number, track)| (format!("queue {number}"), track, Vec::new()));
        Vec::from_iter(threads.chain(queues).map(|(name, track, members)| {
            let (waits, critical) = marks.of(&members, row_of);
            Row {
                process: process_name(self.process),
                name,
                blocks: track.finish(most_blocks),
                waits,
                critical,
            }
        }))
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
    Vec::from_iter(paths.map(|(id, _)| Doing {
        path: numbering.path(Some(id)),
        manages: false,
        activity: summary.activities[id.index()] as u8,
    }))
}

/// The messages of which both ends are shown.
fn arrows(parts: &[Part], row_of: &[Option<usize>]) -> Vec<Arrow> {
    let ends = || parts.iter().flat_map(|part| &part.scanned.ends);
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
            send.bytes,
        ))
    }));
    arrows.sort_by_key(|arrow| arrow.1);
    arrows
}
