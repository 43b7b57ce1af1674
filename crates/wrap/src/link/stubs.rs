//! Entry points that do nothing, for instrumented objects in a link that cannot have the runtime.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use object::read::archive::ArchiveFile;
use rsinst_runtime::{Flavour, Library};
use rsinst_toolchain::output_of;

use crate::process::unwritable;
use crate::session::Session;

/// What the names of all the runtime's entry points start with, in either case.
pub const ENTRY_PREFIX: &str = "link_with_rsinst_";

/// Compiles the object with the stubs.
pub fn object(session: &Session) -> Result<PathBuf> {
    let folder = session.runner.folder.join("stubs");
    fs::create_dir_all(&folder).with_context(|| unwritable(&folder))?;
    let archive = fs::read(Library::precompiled(Flavour::Executable, &folder)?.archive)?;
    let mut text = String::new();
    for symbol in ArchiveFile::parse(&*archive)?
        .symbols()?
        .into_iter()
        .flatten()
    {
        let name = String::from_utf8_lossy(symbol?.name());
        if name.to_ascii_lowercase().starts_with(ENTRY_PREFIX) {
            // Every entry point returns a pointer that may be null, or nothing.
            text += &format!("__attribute__((weak)) void *{name}(void) {{ return 0; }}\n");
        }
    }
    let (source, object) = (folder.join("stubs.c"), folder.join("stubs.o"));
    fs::write(&source, text).with_context(|| unwritable(&source))?;
    let mut command = session.compiler.c_toolchain().command();
    command.args([
        "-c",
        "-w",
        "-fPIC",
        "-fvisibility=hidden",
        "-fno-stack-protector",
        "-x",
        "c",
    ]);
    output_of(command.arg(source).arg("-o").arg(&object))?;
    Ok(object)
}
