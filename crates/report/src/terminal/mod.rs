//! Reports for a terminal.
//!
//! All text passes through a `Printout`, which disarms control characters.

mod printout;
mod report;
mod runs;
mod sections;
mod top;

pub use printout::Screen;
pub use report::{overview, view};
pub use runs::{difference, list};
pub use top::{Monitor, watch};

pub use crate::document::views::{View, ViewError, ViewOptions};
