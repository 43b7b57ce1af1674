//! What can be wrong with the bytes of a process file.

/// Why an image cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the file is empty")]
    Empty,
    #[error("it does not start as an rsinst profile does")]
    Foreign,
    #[error("its format version {0} is newer than this rsinst reads")]
    Newer(u32),
    #[error("it is truncated to {found} of {expected} bytes")]
    Truncated { found: u64, expected: u64 },
    #[error("{what} at byte {offset}")]
    Corrupt { what: &'static str, offset: usize },
    #[error("the checksum of the process at byte {0} is wrong")]
    Changed(u64),
    #[error("it cannot be read ({0})")]
    Io(#[from] std::io::Error),
}

pub fn corrupt(what: &'static str, offset: usize) -> Fault {
    Fault::Corrupt { what, offset }
}
