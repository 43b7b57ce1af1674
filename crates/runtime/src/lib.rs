//! Carries the C runtime, and builds and caches its variants.

pub mod compile;
mod library;
pub mod modules;
mod recipe;
pub mod sources;

pub use library::{HOST_TARGET, Library};
pub use recipe::{Flavour, MODULE_LINK_FLAGS};

/// The cache of what is built from these sources. `spare` serves where no other folder can be used.
pub fn open_cache(spare: &std::path::Path) -> rsinst_toolchain::Cache {
    rsinst_toolchain::Cache::open(spare, sources::fingerprint())
}
