//! The linker's `--dependency-file`, which CMake asks for since version 3.27.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use memchr::memmem;

use crate::line::{Argument, CommandLine};

const FLAG: &str = "--dependency-file";

/// Drops the files in `folder` from it. They are gone after the link, so every build would link again.
pub fn forget(line: &CommandLine, folder: &Path) {
    let Some(path) = named_in(line) else { return };
    let Ok(text) = fs::read(path) else { return };
    let is_lasting = |line: &&[u8]| memmem::find(line, folder.as_os_str().as_bytes()).is_none();
    let lines = text
        .split_inclusive(|&byte| byte == b'\n')
        .filter(is_lasting);
    let _ = fs::write(path, Vec::from_iter(lines).concat());
}

fn named_in(line: &CommandLine) -> Option<&Path> {
    let mut words = line.arguments.iter().flat_map(Argument::linker_words);
    let rest = words.find_map(|word| word.as_bytes().strip_prefix(FLAG.as_bytes()))?;
    let name = rest
        .strip_prefix(b"=")
        .map(OsStr::from_bytes)
        .or_else(|| words.next())?;
    Some(Path::new(name)).filter(|path| path.is_file())
}
