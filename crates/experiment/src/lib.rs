//! Opens, aligns, analyses and stores the runs of an experiment.
//!
//! Everything starts from a [`Run`]. This crate prints nothing: a [`Listener`] hears its news.

pub mod analyze;
mod budget;
pub mod compare;
pub mod export;
pub mod files;
pub mod focus;
mod run;
pub mod runs;
pub mod square;
mod stored;

pub use run::{Listener, Observed, Run};
