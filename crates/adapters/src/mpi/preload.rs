//! The adapter as a shared library, to be preloaded into a program that was linked without it.
//!
//! That library needs the MPI that it was built for. A process that may load an MPI later gets a
//! *gate* instead, which needs nothing, defines none of its names, and opens the adapter once it
//! sees that MPI arrive.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt::Write;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rsinst_runtime::{Flavour, HOST_TARGET, Library, compile};
use rsinst_toolchain::{Cache, Error, Toolchain, stamp};

use super::compile::{Compiler, Part};
use super::installation::{self, Installation};
use super::transport;
use crate::building::{c_literal, link_module};

pub const CACHED_AS: &str = "mpi-preload";
const ADAPTER: &str = "librsinst-mpi.so";
const GATE: &str = "librsinst-mpi-gate.so";

/// Elsewhere the gate is an empty library.
const HAS_GATES: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));

/// What the wrappers call in place of the core's functions: see `src/adapters/mpi_preload/stack.c`.
const REDIRECTIONS: [&str; 2] = [
    "rsinst_enter_mpi=rsinst_enter_preloaded_mpi",
    "link_with_rsinst_exit=rsinst_exit_preloaded_mpi",
];

/// The adapter and the gate, which must stay in one folder. Only their first use needs a compiler.
pub fn libraries(mpi: &Installation, cache: &Cache) -> Result<[PathBuf; 2]> {
    let parts = Part::all_for(&mpi.inputs);
    let stamps = Vec::from_iter(mpi.inputs.library_paths().map(stamp));
    let key = (HOST_TARGET, stamps, Vec::from_iter(symbols(&parts)));
    let folder = cache.entry_in_turn(CACHED_AS, &key, |folder| build(mpi, &parts, cache, folder));
    let folder = folder.map_err(|cause| {
        anyhow::anyhow!(
            "{cause:#}. `rsinst preload` on a node with a compiler and mpi.h prepares it for the \
             other nodes, and -T serial leaves MPI unmeasured"
        )
    })?;
    Ok([ADAPTER, GATE].map(|name| folder.join(name)))
}

fn build(mpi: &Installation, parts: &[Part], cache: &Cache, folder: &Path) -> Result<()> {
    let toolchain = &Toolchain::of_host().context(
        "the wrappers for this MPI are not in the cache yet, and there is no C compiler to make them",
    )?;
    let scratch = tempfile::tempdir_in(folder).map_err(Error::at(folder))?;
    let runtime = Library::precompiled(Flavour::SharedLibrary, scratch.path())?;
    let link = |text: String, inputs: &[OsString], name: &str| {
        let [source, object] = ["own.c", "own.o"].map(|name| scratch.path().join(name));
        fs::write(&source, text).map_err(Error::at(&source))?;
        compile::object(
            toolchain,
            cache,
            &source,
            Flavour::SharedLibrary,
            &[],
            &object,
        )?;
        let inputs = [&[object.into()], inputs].concat();
        link_module(toolchain, &runtime, &inputs, &folder.join(name))
    };
    let main = mpi.main_library();
    let redirections = REDIRECTIONS.map(OsString::from);
    let compiler = Compiler {
        toolchain,
        cache,
        header: &mpi.header(cache)?,
        definitions: &[
            &redirections[..],
            &mpi.driver_line.definitions,
            &main.definitions(),
        ]
        .concat(),
    };

    let mut inputs = vec![OsString::from("-Wl,--whole-archive")];
    inputs.extend(compiler.archives(parts)?.into_iter().map(OsString::from));
    inputs.push("-Wl,--no-whole-archive".into());
    // The program's children inherit the adapter, but not the program's search path.
    for library in mpi.inputs.library_paths() {
        inputs.extend(installation::dependence_on(library)?);
    }
    link(adapter_source(), &inputs, ADAPTER)?;
    let others = mpi.inputs.library_paths().filter(|path| *path != main.path);
    link(
        gate_source([&*main.path].into_iter().chain(others), parts),
        &[],
        GATE,
    )?;
    transport::prepare(main, compiler.header, cache);
    Ok(installation::record(mpi.inputs.library_paths(), folder)?)
}

fn symbols(parts: &[Part]) -> impl Iterator<Item = &str> {
    let wrappers = parts.iter().flat_map(|part| match part {
        Part::Wrappers(_, wrappers) => &wrappers[..],
        Part::FortranSupport => &[],
    });
    wrappers.map(|wrapper| wrapper.symbol.as_str())
}

fn adapter_source() -> String {
    let heir = if HAS_GATES { GATE } else { ADAPTER };
    format!(
        "#include \"adapters/mpi_preload/stack.c\"\n\
         #include \"adapters/mpi_preload/children.c\"\n\
         static const char *const adapter_name = \"/{ADAPTER}\", *const gate_name = \"/{heir}\";\n"
    )
}

fn gate_source<'a>(libraries: impl Iterator<Item = &'a Path>, parts: &[Part]) -> String {
    if !HAS_GATES {
        return String::new();
    }
    let mut text = format!(
        "#include \"adapters/mpi_preload/gate.c\"\n\
         #include \"adapters/mpi_preload/references.c\"\n\
         const char rsinst_gate_adapter[] = \"{ADAPTER}\";\n\
         const char *const rsinst_gate_libraries[] = {{\n"
    );
    for library in libraries.filter_map(|library| library.canonicalize().ok()) {
        let _ = writeln!(text, "{},", c_literal(library.as_os_str().as_bytes()));
    }
    text += "NULL};\nconst char *const rsinst_gate_symbols[] = {\n";
    for symbol in BTreeSet::from_iter(symbols(parts)) {
        let _ = writeln!(text, "\"{symbol}\",");
    }
    text + "};\nconst size_t rsinst_gate_symbol_count = COUNT_OF(rsinst_gate_symbols);\n"
}
