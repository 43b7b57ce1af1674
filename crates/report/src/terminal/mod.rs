//! Reports for a terminal.
//!
//! All text passes through a `Printout`, which disarms control characters.

mod diff;
mod printout;
mod report;
mod sections;
mod top;

pub use diff::{comparison, scaling_table};
pub use printout::Screen;
pub use report::{overview, view};
pub use top::{Monitor, watch};

pub use crate::document::views::{View, ViewError, ViewOptions};
pub use crate::words::harmless;
