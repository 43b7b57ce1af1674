//! Compiles the runtime's sources with one of the user's compilers.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::hash::Hash;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rsinst_toolchain::{Cache, Error, Toolchain, find_program, output_of};

use crate::recipe::{self, Flavour};
use crate::sources;

const MACROS: &str = "macros";

/// The macros of options that MPI drivers add, and that leave an object fit for any link.
const INDIFFERENT_MACROS: &[&str] = &["#define _REENTRANT ", "#define __SSP"];

/// What tells the compiler, the target and the C library: its flags and predefined macros. These are
/// the same for `gcc`, `g++`, `gfortran` and `mpicc`, which therefore share what they compile.
pub fn identity(toolchain: &Toolchain, cache: &Cache) -> Result<impl Hash + use<>, Error> {
    let folder = cache.entry("macros", &toolchain.fingerprint(), |folder| {
        let question = "-O2 -fPIC -w -E -dM -include stdint.h -x c /dev/null".split(' ');
        let answer = output_of(toolchain.command().args(question))?;
        fs::write(folder.join(MACROS), answer).map_err(Error::at(folder))
    })?;
    let text = fs::read(folder.join(MACROS)).map_err(Error::at(&folder))?;
    let matters = |line: &&str| !INDIFFERENT_MACROS.iter().any(|m| line.starts_with(m));
    let text = String::from_utf8_lossy(&text);
    let macros = BTreeSet::from_iter(text.lines().filter(matters).map(String::from));
    Ok((toolchain.flags.clone(), macros))
}

/// Compiles a C file with the runtime's flags and headers, and `extra` flags. A relative
/// `source` is an embedded file, such as `src/core/start.c`.
pub fn object(
    toolchain: &Toolchain,
    cache: &Cache,
    source: &Path,
    flavour: Flavour,
    extra: &[OsString],
    object: &Path,
) -> Result<(), Error> {
    let root = sources::unpacked(cache)?;
    let mut command = toolchain.command();
    command.args(recipe::FLAGS).args(flavour.flags());
    for folder in recipe::INCLUDE_FOLDERS {
        command.arg("-I").arg(root.join(folder));
    }
    command.args(extra).args(["-w", "-c", "-x", "c"]);
    output_of(command.arg(root.join(source)).arg("-o").arg(object)).map(drop)
}

/// Compiles each source as `object` does, into the new static library `archive`.
pub fn archive(
    toolchain: &Toolchain,
    cache: &Cache,
    sources: impl IntoIterator<Item = impl AsRef<Path>>,
    flavour: Flavour,
    extra: &[OsString],
    archive: &Path,
) -> Result<(), Error> {
    let parent = archive.parent().unwrap_or(Path::new("."));
    let folder = tempfile::tempdir_in(parent).map_err(Error::at(parent))?;
    let mut command = Command::new(archiver(toolchain));
    command.arg("rcsD").arg(archive);
    for (number, source) in sources.into_iter().enumerate() {
        let stem = source.as_ref().file_stem().unwrap_or_default();
        let member = folder.path().join(format!("{number}-{}.o", stem.display()));
        object(toolchain, cache, source.as_ref(), flavour, extra, &member)?;
        command.arg(member);
    }
    output_of(&mut command).map(drop)
}

/// The `ar` that belongs to this compiler, or the system's, which indexes any ELF object.
fn archiver(toolchain: &Toolchain) -> PathBuf {
    let answer = output_of(toolchain.command().arg("-print-prog-name=ar")).unwrap_or_default();
    find_program(OsStr::from_bytes(answer.trim_ascii())).unwrap_or_else(|| "ar".into())
}
