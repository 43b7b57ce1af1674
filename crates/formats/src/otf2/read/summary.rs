//! The first pass: sums up each process's events, and collects the sums into a profile.

use std::collections::BTreeMap;

use rsinst_model::tally::{NANOSECOND, Quantity, Tally};
use rsinst_model::trace::Time;
use rsinst_model::{CallTree, Cell, Location, MetricId, PathId, Process, Profile, Traffic, Value};

use super::catalog::Catalog;
use super::decode::{Decoder, LocationFacts};
use super::files::{Cursor, Files, ReadablePart};
use super::layout::{ProcessLayout, Source};
use super::paths::Paths;
use super::stream::Thread;
use super::teams::Forks;
use crate::ReadError;
use crate::otf2::extras::{self, Extras};
use crate::otf2::ffi::definitions::{GlobalDefinitions, PropertyOwner};

type Amounts = BTreeMap<(Option<PathId>, Quantity), f64>;

#[derive(Default)]
struct ThreadSummary {
    sources: Vec<(Source, ReadablePart)>,
    cells: Vec<Cell>,
    amounts: Vec<Amounts>,
    first_seat: Option<(u64, u32)>,
}

/// Its call paths are numbered by `paths`.
pub struct ProcessSummary<'a> {
    paths: Paths<'a>,
    threads: Vec<ThreadSummary>,
    /// By thread, with its location.
    forks: Vec<(u64, Forks)>,
    facts: Vec<LocationFacts>,
    traffic: Vec<Traffic>,
}

pub struct Summariser<'a> {
    pub files: &'a Files,
    pub catalog: &'a Catalog,
    pub known: &'a CallTree,
    /// An export of rsinst's names its workers' call paths, so no fork need be remembered.
    pub is_own: bool,
}

impl<'a> Summariser<'a> {
    pub fn process(&self, layout: &ProcessLayout) -> ProcessSummary<'a> {
        let mut process = ProcessSummary {
            paths: Paths::new(self.known),
            threads: Vec::new(),
            forks: Vec::new(),
            facts: Vec::new(),
            traffic: Vec::new(),
        };
        for sources in &layout.threads {
            let (mut thread, mut forks) = (ThreadSummary::default(), Forks::default());
            for &source in sources {
                forks.extend(self.source(source, layout.rank, &mut process, &mut thread));
            }
            process
                .forks
                .push((sources.first().map_or(u64::MAX, |own| own.location), forks));
            process.threads.push(thread);
        }
        process
    }

    fn source(
        &self,
        source: Source,
        rank: Option<u32>,
        process: &mut ProcessSummary,
        thread: &mut ThreadSummary,
    ) -> Forks {
        let mut readable = self.files.examine(&source);
        let mut decoder = Decoder::new(self.catalog, source, rank, &process.forks);
        decoder.tally = Some(Tally::new(&self.catalog.metrics));
        decoder.teams.forks = (!self.is_own).then(Forks::default);
        let mut cursor = Cursor::new(
            self.files,
            source,
            self.catalog.attributes,
            readable.clone(),
            decoder,
        );
        while cursor.advance(&mut process.paths) {}

        let Cursor { rest, decoder, .. } = cursor;
        readable.damage = rest.damage;
        thread.sources.push((source, readable));
        thread.first_seat = thread.first_seat.or(decoder.teams.first_seat);
        if let Some(tally) = decoder.tally {
            thread.cells.extend(tally.cells());
            thread.amounts.push(tally.amounts());
            tally.add_traffic(rank, &self.catalog.communicators, &mut process.traffic);
        }
        process.facts.push(decoder.facts);
        decoder.teams.forks.unwrap_or_default()
    }
}

pub struct Collector<'a> {
    stored: &'a GlobalDefinitions,
    is_own: bool,
    origin: i64,
    undefined: u64,
    unnested: u64,
    pub profile: Profile,
    pub threads: Vec<Thread>,
    pub forks: Vec<(u64, Forks)>,
    pub end: Time,
}

impl<'a> Collector<'a> {
    pub fn new(stored: &'a GlobalDefinitions, is_own: bool, origin: i64, profile: Profile) -> Self {
        let (threads, forks) = (Vec::new(), Vec::new());
        Self {
            stored,
            is_own,
            origin,
            undefined: 0,
            unnested: 0,
            profile,
            threads,
            forks,
            end: 0,
        }
    }

    pub fn add(&mut self, layout: &ProcessLayout, summary: ProcessSummary) {
        let mut process = self.identity(layout, &summary.facts);
        process.traffic = summary.traffic;
        let translate = summary.paths.merge_into(&mut self.profile.tree);
        let first = self.threads.len();
        for thread in summary.threads {
            let mut location = self.location(&thread, &translate);
            if let Some((master, number)) = thread.first_seat {
                location.omp_thread = Some(number);
                location.master = summary
                    .forks
                    .iter()
                    .position(|own| own.0 == master)
                    .filter(|_| number > 0);
            }
            if let Some((own, _)) = thread.sources.first().filter(|_| self.is_own) {
                let extras = Extras::of(self.stored, PropertyOwner::Location(own.location));
                extras::restore_thread(&extras, &self.profile, layout.threads.len(), &mut location);
            }
            process.threads.push(location);
            let damage = thread
                .sources
                .iter()
                .filter_map(|(_, readable)| readable.damage.clone());
            self.profile.run.damaged.extend(damage);
            self.threads.push(Thread {
                rank: layout.rank,
                sources: thread.sources,
                earlier: first..self.threads.len(),
            });
        }
        for (location, mut forks) in summary.forks {
            forks
                .values_mut()
                .flatten()
                .for_each(|path| *path = path.map(&translate));
            self.forks.push((location, forks));
        }
        if self.is_own {
            let extras = Extras::of(self.stored, PropertyOwner::Group(layout.group));
            extras::restore_process(&extras, &mut process);
        }
        self.profile.processes.push(process);
    }

    fn identity(&mut self, layout: &ProcessLayout, facts: &[LocationFacts]) -> Process {
        self.undefined += facts.iter().map(|facts| facts.undefined).sum::<u64>();
        self.unnested += facts.iter().map(|facts| facts.unnested).sum::<u64>();
        let spans = facts.iter().filter_map(|facts| facts.span);
        let (start, end) = spans
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or_default();
        self.end = self.end.max(end);
        let words = facts.iter().flat_map(|facts| &facts.words);
        let command: Vec<_> = words
            .map(|&word| self.stored.text(word).to_owned())
            .collect();
        Process {
            rank: layout.rank,
            pid: facts.iter().find_map(|facts| facts.pid).unwrap_or(0) as u32,
            host: layout.host.clone(),
            program: command.first().cloned().unwrap_or_default(),
            command,
            start_time: if self.origin == 0 {
                0
            } else {
                self.origin + start
            },
            duration: (end - start) as f64 * NANOSECOND,
            ..Process::default()
        }
    }

    fn location(
        &mut self,
        thread: &ThreadSummary,
        translate: &impl Fn(PathId) -> PathId,
    ) -> Location {
        let cells = thread.cells.iter().map(|cell| Cell {
            path: translate(cell.path),
            ..*cell
        });
        let values = thread
            .amounts
            .iter()
            .flatten()
            .map(|(&(path, quantity), &amount)| Value {
                path: path.map(translate),
                metric: self.metric(quantity),
                amount,
            });
        Location {
            cells: cells.collect(),
            values: values.collect(),
            ..Location::default()
        }
    }

    fn metric(&mut self, quantity: Quantity) -> MetricId {
        match quantity {
            Quantity::Counter(id) => id,
            Quantity::Standard(metric) => self.profile.define_metric(metric),
        }
    }

    /// Says what was left out. An archive of which nothing could be read is refused.
    pub fn finish(mut self) -> Result<Self, ReadError> {
        let is_empty = self
            .profile
            .locations()
            .all(|thread| thread.cells.is_empty());
        let run = &mut self.profile.run;
        if let Some(damage) = run.damaged.first().filter(|_| is_empty) {
            return Err(ReadError::Damaged {
                path: damage.file.clone().into(),
                cause: damage.cause.clone(),
            });
        }
        if self.undefined > 0 {
            let count = self.undefined;
            run.warnings.insert(format!(
                "Events that refer to something undefined were left out: {count}."
            ));
        }
        if self.unnested > 0 {
            let count = self.unnested;
            run.warnings.insert(format!(
                "Visits that do not nest or do not end were cut short or left out: {count}."
            ));
        }
        Ok(self)
    }
}
