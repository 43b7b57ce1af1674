//! An archive as a trace: each thread's events, merged with those of its devices and counters.

use rsinst_model::trace::{Definitions, Event, Events, Trace};
use rsinst_model::{CallTree, Damage};

use super::catalog::Catalog;
use super::decode::Decoder;
use super::files::{Cursor, Files, ReadablePart};
use super::layout::Source;
use super::paths::Paths;
use super::teams::Forks;

pub struct Thread {
    pub rank: Option<u32>,
    pub sources: Vec<(Source, ReadablePart)>,
    /// The range in `Archive::forks` of its process's earlier threads.
    pub earlier: std::ops::Range<usize>,
}

pub struct Archive {
    pub files: Files,
    pub catalog: Catalog,
    pub definitions: Definitions,
    pub known: CallTree,
    pub threads: Vec<Thread>,
    /// By thread.
    pub forks: Vec<(u64, Forks)>,
}

impl Trace for Archive {
    fn definitions(&self) -> &Definitions {
        &self.definitions
    }

    fn events(&self, location: usize) -> Box<dyn Events + '_> {
        let thread = &self.threads[location];
        let cursors = thread.sources.iter().map(|(source, readable)| {
            let decoder = Decoder::new(
                &self.catalog,
                *source,
                thread.rank,
                &self.forks[thread.earlier.clone()],
            );
            Cursor::new(
                &self.files,
                *source,
                self.catalog.attributes,
                readable.clone(),
                decoder,
            )
        });
        Box::new(Stream {
            cursors: cursors.collect(),
            paths: Paths::new(&self.known),
        })
    }
}

struct Stream<'a> {
    cursors: Vec<Cursor<'a>>,
    paths: Paths<'a>,
}

impl Stream<'_> {
    /// Afterwards, only cursors that have ended have no events.
    fn refill(&mut self) {
        for cursor in &mut self.cursors {
            while !cursor.decoder.is_ready() && cursor.advance(&mut self.paths) {}
            // The profile would not know such a path.
            if self.paths.has_grown() && !cursor.decoder.events.is_empty() {
                cursor.decoder.events.clear();
                cursor.abandon("it changed while it was read".into());
            }
        }
    }
}

impl Events for Stream<'_> {
    fn read(&mut self, events: &mut Vec<Event>) {
        self.refill();
        if let [only] = &mut self.cursors[..] {
            return events.append(&mut only.decoder.events);
        }
        // No cursor has anything more to come before the earliest of their last events.
        let lasts = self
            .cursors
            .iter()
            .filter_map(|cursor| cursor.decoder.events.last());
        let Some(horizon) = lasts.map(|event| event.time).min() else {
            return;
        };
        let start = events.len();
        for cursor in &mut self.cursors {
            let ready = &mut cursor.decoder.events;
            events.extend(ready.drain(..ready.partition_point(|event| event.time <= horizon)));
        }
        events[start..].sort_by_key(|event| event.time);
    }

    fn damage(&self) -> Option<Damage> {
        self.cursors
            .iter()
            .find_map(|cursor| cursor.rest.damage.clone())
    }
}
