//! Readers and writers around the model.
//!
//! [`open`] reads whatever a user may name as an experiment.

mod error;
mod experiment;
pub mod native;

pub use error::ReadError;
pub use experiment::{newest_experiment, open};
