//! Carries the C runtime, and builds and caches its variants.

mod cache;
pub mod cuda;
mod library;
pub mod message;
pub mod modules;
pub mod mpi;
mod recipe;
pub mod sources;
mod toolchain;
pub mod transport;

use std::io;
use std::path::{Path, PathBuf};

pub use cache::{Cache, create_folders, is_protected, spare_folders};
pub use library::{HOST_TARGET, Library};
pub use recipe::{Flavour, MODULE_LINK_FLAGS};
pub use toolchain::{Toolchain, find_program, output_of};

/// Why a part of the runtime could not be provided.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or a program could not be used.
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    /// A compiler or an archiver failed; `message` is its first complaint.
    #[error("{} failed: {message}", program.display())]
    Tool { program: PathBuf, message: String },
}

impl Error {
    /// Adds the path to an I/O error, for `map_err`.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self + use<> {
        let path = path.to_owned();
        |cause| Self::Io { path, cause }
    }
}
