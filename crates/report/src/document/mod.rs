//! What a report says: its figures, marks, warnings and words.
//!
//! Each of the [`topics`] has its figures as types, and says once how they read as a [`Section`].
//! [`Report`] holds all figures, for programs. [`Overview`] is the first screen of the terminal and
//! of the page, and the [`views`] go into detail. Each computes only the topics that it holds.

pub mod comparison;
mod context;
pub mod labels;
mod overview;
mod report;
pub mod runs;
pub mod section;
pub mod source;
pub mod topics;
pub mod views;

pub use context::Context;
pub use overview::{Overview, Room};
pub use report::Report;
pub use section::Section;
