//! Generates wrappers that time the functions of a C library.
//!
//! A header is preprocessed and parsed, a table chooses functions and gives them hooks, and the
//! wrappers are compiled either for the linker's `--wrap` or into a library that is preloaded.

mod executable;
mod folder;
mod generate;
mod header;
mod link;
mod recipe;
mod table;

pub(crate) use executable::{Executable, text_in};
pub use folder::{Folder, Request};
pub(crate) use link::{Callers, insertion, wrap_option};
pub use recipe::Listing;
pub(crate) use recipe::{Generator, Recipe, Selection, module_name};
pub(crate) use table::Table;
