//! The state of one thread of the analysis.

use super::tally::Tally;
use crate::store::PathTimes;

/// What one thread keeps from job to job. Its times are empty between jobs.
pub struct Worker {
    pub tally: Tally,
    pub times: PathTimes,
    pub spare: PathTimes,
}

impl Worker {
    pub fn new(paths: usize) -> Self {
        Self {
            tally: Tally::default(),
            times: PathTimes::new(paths),
            spare: PathTimes::new(paths),
        }
    }
}
