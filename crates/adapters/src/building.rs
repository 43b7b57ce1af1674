//! What the adapters that are compiled on first use have in common.

use std::ffi::OsString;
use std::path::Path;

use rsinst_runtime::{Library, MODULE_LINK_FLAGS};
use rsinst_toolchain::{Error, Toolchain, output_of};

/// A string literal of C, in which no byte can mean anything to a compiler or its driver.
pub fn c_literal(text: &[u8]) -> String {
    let escaped = text.iter().map(|byte| format!("\\{byte:03o}"));
    format!("\"{}\"", String::from_iter(escaped))
}

/// Links a library to preload, which has its own copy of the runtime.
pub fn link_module(
    toolchain: &Toolchain,
    runtime: &Library,
    inputs: &[OsString],
    module: &Path,
) -> Result<(), Error> {
    let mut link = toolchain.command();
    link.arg(&runtime.start).args(inputs).arg(&runtime.archive);
    output_of(link.args(MODULE_LINK_FLAGS).arg("-o").arg(module)).map(drop)
}
