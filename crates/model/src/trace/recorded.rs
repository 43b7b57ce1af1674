//! A trace in memory, for small and made-up ones.

use std::slice::Chunks;

use super::{Definitions, Event, Events, Trace};
use crate::Damage;

const BATCH: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RecordedTrace {
    pub definitions: Definitions,
    /// By location.
    pub events: Vec<Vec<Event>>,
}

impl Trace for RecordedTrace {
    fn definitions(&self) -> &Definitions {
        &self.definitions
    }

    fn events(&self, location: usize) -> Box<dyn Events + '_> {
        Box::new(self.events[location].chunks(BATCH))
    }
}

impl Events for Chunks<'_, Event> {
    fn read(&mut self, events: &mut Vec<Event>) {
        events.extend_from_slice(self.next().unwrap_or_default());
    }

    fn damage(&self) -> Option<Damage> {
        None
    }
}
