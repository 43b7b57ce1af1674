//! Readers and writers around the model.
//!
//! [`open`] reads whatever a user may name as an experiment.

pub mod cube;
mod error;
mod experiment;
pub mod export;
mod labels;
pub mod loops;
pub mod native;
pub mod otf2;
mod symbols;

use rsinst_model::Profile;
use rsinst_model::trace::Trace;

pub use error::ReadError;
pub use experiment::{is_cube, named_or_newest, open, open_with_trace, run_path, run_paths};

/// A run's profile, and its trace if it has one.
pub type Traced = (Profile, Option<Box<dyn Trace>>);
