//! The state of one thread of the analysis.

use super::tally::Tally;
use crate::store::PathTimes;

/// What one thread keeps from job to job. Its times are empty between jobs.
#[derive(Default)]
pub struct Worker {
    pub tally: Tally,
    pub times: PathTimes,
    pub spare: PathTimes,
}
