//! The libraries that `run` and `preload` load into a program. Each is one folder of
//! `runtime-c/src/adapters` with its own copy of the core, precompiled for the host.

include!(concat!(env!("OUT_DIR"), "/modules.rs"));

/// The shared library of a module.
pub fn library(name: &str) -> Option<&'static [u8]> {
    let found = MODULES.iter().find(|(known, _)| *known == name);
    found.map(|(_, bytes)| *bytes)
}

/// The name of a module's file.
pub fn file_name(name: &str) -> String {
    format!("librsinst-{name}.so")
}
