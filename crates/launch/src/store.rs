//! Keeps the libraries in a place from which the loader can preload them.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use rsinst_runtime::{Cache, Error, HOST_TARGET, modules};

pub fn open() -> Result<Cache> {
    // SAFETY: the call has no precondition.
    let user = unsafe { libc::geteuid() };
    Ok(Cache::open(
        &env::temp_dir().join(format!("rsinst-cache-{user}")),
    ))
}

/// The file of a module, which is written on first use.
pub fn module(cache: &Cache, name: &str) -> Result<PathBuf> {
    let bytes = modules::library(name)
        .with_context(|| format!("this build of rsinst has no `{name}` module"))?;
    let file = modules::file_name(name);
    let folder = cache.entry(name, &(HOST_TARGET, bytes.len()), |folder| {
        fs::write(folder.join(&file), bytes).map_err(Error::at(folder))
    })?;
    Ok(folder.join(file))
}
