//! Replays a trace: aligns its clocks, and finds who waited for whom.

pub mod clocks;
pub mod waits;
