//! A run's events, which are read thread by thread and never held all at once.
//!
//! A trace goes with a [`crate::Profile`]: its paths and metrics are that profile's, and its
//! locations are numbered in the order of [`crate::Profile::locations`].

mod analysed;
mod arrows;
mod event;
mod focused;
mod matcher;
mod merged;
mod quick_map;
mod recorded;
mod requests;

pub use analysed::{Analysed, Dependency};
pub use arrows::{ArrowEnd, Arrows};
pub use event::{
    Collective, CommunicatorId, Event, EventKind, Message, Operation, RequestId, TeamId, Time,
};
pub use focused::FocusedTrace;
pub use matcher::{Envelope, Matcher, MessageEnd};
pub use merged::{Merged, locations_by_process};
pub use quick_map::{Digest, QuickMap};
pub use recorded::RecordedTrace;

use crate::Damage;

/// An MPI communicator. Its members are ranks of `MPI_COMM_WORLD`, in the communicator's order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Communicator {
    pub name: String,
    pub members: Vec<u32>,
    /// The second group of an intercommunicator; otherwise empty.
    pub others: Vec<u32>,
}

/// What events refer to, besides the profile.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Definitions {
    pub communicators: Vec<Communicator>,
    /// For each location. Locations with the same number read the same clock.
    pub clocks: Vec<u32>,
    /// Time 0, in nanoseconds since 1970; 0 if unknown.
    pub origin: i64,
    /// No event is later.
    pub end: Time,
    /// Sentences for the reader: what the trace lacks, and how its clocks were corrected.
    pub notes: Vec<String>,
}

/// The events of one location. Times never decrease, and each `Enter` gets its `Leave`, even where
/// the stored events end early.
pub trait Events: Send {
    /// Appends the next events: at most a few thousand, and none only at the end.
    fn read(&mut self, events: &mut Vec<Event>);

    /// After the end: why it came early, if it did.
    fn damage(&self) -> Option<Damage>;
}

pub trait Trace: Sync {
    fn definitions(&self) -> &Definitions;

    /// Reads a location from its start. Any number of readers may be open, on any threads.
    fn events(&self, location: usize) -> Box<dyn Events + '_>;
}

/// Calls `visit` with each event of a location, and returns why they ended early, if they did.
pub fn for_each_event(
    trace: &dyn Trace,
    location: usize,
    mut visit: impl FnMut(&Event),
) -> Option<Damage> {
    let mut reader = trace.events(location);
    let mut batch = Vec::new();
    loop {
        batch.clear();
        reader.read(&mut batch);
        if batch.is_empty() {
            return reader.damage();
        }
        batch.iter().for_each(&mut visit);
    }
}
