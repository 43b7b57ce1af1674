//! Readers and writers around the model.
//!
//! [`open`] reads whatever a user may name as an experiment.

pub mod cube;
mod error;
mod experiment;
pub mod export;
pub mod native;
pub mod otf2;
mod symbols;

pub use error::ReadError;
pub use experiment::{Traced, is_cube, newest_experiment, open, open_with_trace, run_path};
