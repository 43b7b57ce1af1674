//! Findings: the places at which time could be won, each with its evidence. Reports give the words.
//!
//! Each rule estimates a gain in thread time, idle threads included. Time is blamed once: waiting
//! that imbalance or tiny tasks explain is not blamed on the call or barrier too.

mod cause;
mod finding;
mod rules;
mod search;

pub use cause::{Cause, Misplacement, Obstacle, Parallelism, Shortcoming, Slowness};
pub use finding::{Busiest, Calls, DeviceLoss, Evidence, Finding, Holder, Place, Trend};
pub use rules::obstacle;

use crate::{Places, Spread, Summary};

/// At most five findings, ranked by the time that could be won. `spreads` are those of the regions.
pub fn find(summary: &Summary, places: &Places, spreads: &[Spread]) -> Vec<Finding> {
    let mut search = search::Search::new(summary, places, spreads);
    rules::ALL.iter().for_each(|rule| rule(&mut search));
    search.found.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    search.found.truncate(search::MOST_FINDINGS);
    search.found
}
