//! Generates wrappers that time the functions of a C library, and the adapters that are made of them.
//!
//! A header is preprocessed and parsed, a table chooses functions and gives them hooks, and the
//! wrappers are compiled either for the linker's `--wrap` or into a library that is preloaded.

pub mod adapters;
mod executable;
mod folder;
mod generate;
mod header;
pub mod link;
mod recipe;
mod symbols;
mod table;

pub use executable::{Executable, is_kokkos, kokkos_variable};
pub use folder::{Folder, Order};
pub use recipe::Listing;
