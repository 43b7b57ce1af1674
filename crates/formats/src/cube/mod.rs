//! CUBE4, the format of Score-P's and Scalasca's reports (`.cubex`), and their experiment folders.
//!
//! A report is a tar archive. Its member `anchor.xml` defines metrics, call paths (*cnodes*) and
//! threads (*locations*); for each metric, two more members hold a row of values for each cnode.
//! Members are read in place and never written out.

mod anchor;
mod archive;
mod column;
mod extras;
pub mod folder;
mod layout;
mod memory;
pub(crate) mod names;
mod quantity;
mod read;
mod rows;
mod transpose;
mod values;
mod write;
mod write_anchor;

use std::io;
use std::path::Path;

use crate::ReadError;

pub(crate) use anchor::RegionEntry;
pub use read::read;
pub use write::write;

/// Why a report cannot be read, without its name.
#[derive(Debug)]
enum Fault {
    Io(io::Error),
    Foreign(&'static str),
    /// The place and the cause.
    Damaged(String),
    BeyondLimit(String),
}

type Result<T> = std::result::Result<T, Fault>;

impl From<io::Error> for Fault {
    fn from(cause: io::Error) -> Self {
        Self::Io(cause)
    }
}

impl Fault {
    fn at(place: impl std::fmt::Display, cause: impl std::fmt::Display) -> Self {
        // A cause may quote the file, whose text can be long and must not reach a terminal raw.
        let text = format!("{place}: {cause}");
        let shown = text.chars().take(300);
        Self::Damaged(
            shown
                .map(|c| if c.is_control() { '?' } else { c })
                .collect(),
        )
    }

    fn in_file(self, file: &Path) -> ReadError {
        let path = file.to_owned();
        match self {
            Self::Io(cause) => ReadError::io(file)(cause),
            Self::Foreign(cause) => ReadError::NotCube {
                path,
                cause: cause.into(),
            },
            Self::Damaged(cause) => ReadError::Damaged { path, cause },
            Self::BeyondLimit(limit) => ReadError::BeyondLimit { path, limit },
        }
    }
}
