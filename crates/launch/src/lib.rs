//! Measures a program without rebuilding it: options become libraries and variables, and then the
//! program takes this process's place.

mod events;
mod flags;
mod handout;
mod heap;
mod help;
mod launchers;
mod message;
mod plan;
mod preload;
mod request;
mod row;
mod run;
mod sampling;
mod selection;
mod start;
mod store;
mod tau;
#[cfg(test)]
mod tests;

pub use help::{PRELOAD_USAGE, RUN_USAGE, lists_events, preload_options, run_options};
pub use preload::preload;
pub use run::run;
