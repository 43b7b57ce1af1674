//! Reports for a terminal.
//!
//! Text from a profile passes through [`Page`], which disarms control characters.

mod labels;
mod notes;
mod overview;
mod page;
mod standing;
mod table;
mod tree;
mod views;

pub use overview::overview;
use page::Page;
pub use page::Screen;
pub use views::{Selection, View, ViewError, view};
