//! Finishes a compiled object: no private path in it, its region table added, whole or absent.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};

use super::unit::Unit;
use crate::bitcode;
use crate::process::unwritable;
use crate::table::Table;

/// Makes the unit's object from the file `compiled`, which may be that object already.
pub fn publish(unit: &Unit, compiled: &Path, table: &Table) -> Result<()> {
    let mut bytes = fs::read(compiled).context("the compiler wrote no object")?;
    if bytes.starts_with(&object::elf::ELFMAG) {
        scrub(
            &mut bytes,
            unit.folder.as_os_str().as_bytes(),
            unit.home.as_bytes(),
        );
    }
    super::personality::redirect(&mut bytes);
    let in_bitcode = || {
        unit.is_fortran()
            .then(|| bitcode::with_block(&bytes, &table.loops))?
    };
    let bytes = table.added_to(&bytes).or_else(in_bitcode).unwrap_or(bytes);
    replace(&unit.destination, &bytes).with_context(|| unwritable(&unit.object))
}

/// Adds a table to an object that the user's own command has made, and changes nothing else.
pub fn add_table(object: &Path, table: &Table) -> Result<()> {
    let file = fs::canonicalize(object)?;
    match table.added_to(&fs::read(&file)?) {
        Some(bytes) => replace(&file, &bytes),
        None => Ok(()),
    }
}

/// Flang records the folder of its input, and has no flag against it. The source's folder takes
/// its place, with slashes to keep every offset as it is.
fn scrub(bytes: &mut [u8], private: &[u8], home: &[u8]) {
    let mut replacement = home.to_vec();
    replacement.resize(private.len(), b'/');
    for start in Vec::from_iter(memchr::memmem::find_iter(bytes, private)) {
        bytes[start..start + private.len()].copy_from_slice(&replacement);
    }
}

/// Renames a new file into place, which also spares a compiler cache's hard link to the old one.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut builder = tempfile::Builder::new();
    builder
        .prefix(".rsinst-")
        .permissions(Permissions::from_mode(0o666));
    let Ok(mut draft) = builder.tempfile_in(Path::new(".").join(path).with_file_name("")) else {
        return Ok(fs::write(path, bytes)?);
    };
    draft.write_all(bytes)?;
    draft.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}
