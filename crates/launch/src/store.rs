//! Keeps the libraries in a place from which the loader can preload them.

use std::ffi::CString;
use std::mem;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rsinst_runtime::sources;
use rsinst_toolchain::Cache;
use rsinst_toolchain::{create_folders, is_protected, spare_folders};

/// The user's cache, or else a folder of the user's among the temporary files.
pub fn open() -> Result<Cache> {
    // The runtime needs it to tell masked commands apart.
    Cache::users_key();
    let own = Cache::users_folder().and_then(|folder| std::path::absolute(folder).ok());
    let own = own.filter(|folder| is_protected(folder) && check_folder(folder).is_ok());
    let spares = spare_folders().filter(|folder| check_folder(folder).is_ok());
    let is_usable = |folder: &PathBuf| create_folders(folder).is_ok() && is_writable(folder);
    let folder = own.clone().into_iter().chain(spares).find(is_usable);
    let folder = folder.context(
        "found no folder for the libraries to preload; set RSINST_CACHE to a writable one \
         without blanks or colons in its path",
    )?;
    // What a cache holds is of use even where it has become read-only, as on some compute nodes.
    Ok(Cache::at(
        Some(own.as_ref().unwrap_or(&folder)),
        &folder,
        sources::fingerprint(),
    ))
}

pub fn is_writable(folder: &Path) -> bool {
    CString::new(folder.as_os_str().as_bytes()).is_ok_and(|path| {
        // SAFETY: the string ends in NUL.
        unsafe { libc::access(path.as_ptr(), libc::W_OK | libc::X_OK) == 0 }
    })
}

/// Refuses a path that cannot stand in `LD_PRELOAD`, which has no way to quote.
pub fn check_path(path: &Path) -> Result<()> {
    let text = path.to_string_lossy();
    let is_expanded =
        |name| text.contains(&format!("${name}")) || text.contains(&format!("${{{name}}}"));
    ensure!(
        !text.contains([' ', ':']) && !["ORIGIN", "LIB", "PLATFORM"].into_iter().any(is_expanded),
        "{text} cannot stand in LD_PRELOAD, where a blank or a colon ends a path and $ starts a variable"
    );
    Ok(())
}

/// Refuses a folder from which nothing can be preloaded. It need not exist yet.
pub fn check_folder(folder: &Path) -> Result<()> {
    check_path(folder)?;
    let existing = folder.ancestors().find(|folder| folder.exists());
    let path = CString::new(existing.unwrap_or(folder).as_os_str().as_bytes())?;
    // SAFETY: the string ends in NUL, and zeros are a valid value of the structure.
    let flags = unsafe {
        let mut facts: libc::statvfs = mem::zeroed();
        libc::statvfs(path.as_ptr(), &raw mut facts);
        facts.f_flag
    };
    ensure!(
        flags & libc::ST_NOEXEC == 0,
        "{} is mounted noexec, so no library can be loaded from it",
        folder.display()
    );
    Ok(())
}
