//! Reads a source or a preprocessed text.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// A longer text is compiled as it is.
const LARGEST_TEXT_MIB: u64 = 256;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    const UNREADABLE: &str = "its text cannot be read";
    let size = fs::metadata(path).context(UNREADABLE)?.len();
    ensure!(
        size <= LARGEST_TEXT_MIB << 20,
        "its text is over {LARGEST_TEXT_MIB} MiB"
    );
    fs::read(path).context(UNREADABLE)
}
