//! Adds the CUDA adapter to a link that has CUDA's runtime or driver.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rsinst_adapters::cuda::{self, Toolkit};
use rsinst_adapters::libwrap::link::Addition;

use crate::line::{Argument, Role};
use crate::session::Session;

pub fn add(session: &Session, addition: &mut Addition) {
    let (wanted, library) = (session.options.cuda, library(session));
    if wanted != Some(true) {
        return;
    }
    let compiler = session.compiler.c_toolchain();
    let toolkit = Toolkit::find(library.as_deref());
    match toolkit.and_then(|toolkit| toolkit.link_arguments(&compiler, &session.cache)) {
        Ok(arguments) => addition.arguments.extend(arguments),
        Err(cause) => match wanted {
            Some(_) => &mut addition.shortfalls,
            None => &mut addition.notes,
        }
        .push(format!(
            "CUDA's calls and kernels will not be measured: {cause}"
        )),
    }
}

/// The first library of CUDA's on the line. Where its file is not found, its name must do.
fn library(session: &Session) -> Option<PathBuf> {
    let line = &session.line;
    let file_of = |library: &Argument| {
        let names = [".so", ".a"]
            .map(|suffix| OsString::from_iter(["lib".as_ref(), &*library.value, suffix.as_ref()]));
        let folders = line
            .with_role(Role::LibraryFolder)
            .map(|folder| Path::new(&folder.value));
        let mut files = folders.flat_map(|folder| names.iter().map(|name| folder.join(name)));
        files
            .find(|file| file.is_file())
            .unwrap_or_else(|| names[0].clone().into())
    };
    let named = line
        .with_role(Role::Library)
        .filter(|library| library.value.as_encoded_bytes().starts_with(b"cuda"));
    let operands = line
        .with_role(Role::Operand)
        .map(|file| PathBuf::from(&file.value));
    named
        .map(file_of)
        .chain(operands)
        .find(|file| cuda::is_library(file))
}
