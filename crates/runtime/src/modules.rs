//! The libraries that `run` and `preload` load into a program. Each is one folder of
//! `runtime-c/src/adapters` with its own copy of the core, precompiled for the host.

use std::fs;
use std::path::PathBuf;

use rsinst_toolchain::{Cache, Error};

use crate::library::HOST_TARGET;

include!(concat!(env!("OUT_DIR"), "/modules.rs"));

/// The shared library of a module.
pub fn library(name: &str) -> &'static [u8] {
    let found = MODULES.iter().find(|(known, _)| *known == name);
    found
        .expect("a folder of runtime-c has each module's name")
        .1
}

/// The name of a module's file.
pub fn file_name(name: &str) -> String {
    format!("librsinst-{name}.so")
}

/// The file of a module, which is written on first use.
pub fn file(cache: &Cache, name: &str) -> Result<PathBuf, Error> {
    let (bytes, file) = (library(name), file_name(name));
    let folder = cache.entry(name, &(HOST_TARGET, bytes.len()), |folder| {
        fs::write(folder.join(&file), bytes).map_err(Error::at(folder))
    })?;
    Ok(folder.join(file))
}
