//! What the analysis tells of single moments, for a timeline.

use std::sync::Mutex;

use rsinst_analysis::waits::State;
use rsinst_model::PathId;
use rsinst_model::trace::Time;

/// One stretch of waiting. Locations are positions in [`rsinst_model::Profile::locations`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    pub location: usize,
    pub path: PathId,
    pub start: Time,
    pub end: Time,
    pub state: State,
    /// The location that was waited for.
    pub cause: usize,
}

/// Hears of each wait and each stretch of the critical path, in no particular order. It is called
/// from several threads, but by one at a time.
pub trait Observer: Send {
    fn wait(&mut self, wait: &Wait);

    /// From `start` to `end`, the critical path runs on `location`.
    fn critical(&mut self, location: usize, start: Time, end: Time);
}

pub type SharedObserver<'a, 'o> = Option<&'a Mutex<&'o mut dyn Observer>>;
