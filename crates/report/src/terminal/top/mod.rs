//! `rsinst top`.

mod live;
mod monitor;

pub use live::watch;
pub use monitor::Monitor;
