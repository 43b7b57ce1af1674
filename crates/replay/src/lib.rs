//! Replays a trace: aligns its clocks, and finds who waited for whom.

pub mod clocks;
mod store;
mod transport;
pub mod waits;

pub use transport::{Alone, Transport};
