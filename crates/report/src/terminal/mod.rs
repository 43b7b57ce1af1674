//! Reports for a terminal.
//!
//! Text from a profile passes through [`Page`], which disarms control characters.

mod adapters;
mod diff;
mod heap;
mod labels;
mod live;
pub(crate) mod notes;
mod overview;
mod page;
mod resources;
pub(crate) mod samples;
pub(crate) mod standing;
mod table;
mod top;
mod tree;
mod views;
mod waiting;

pub use diff::{comparison, scaling_table};
pub use live::watch;
pub use overview::overview;
use page::Page;
pub use page::{Screen, harmless};
pub use resources::{Resource, resource_view};
pub use top::Monitor;
pub use views::{Selection, View, ViewError, view};
