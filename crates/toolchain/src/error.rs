//! Why a file or a program could not be used.

use std::io;
use std::path::{Path, PathBuf};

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
