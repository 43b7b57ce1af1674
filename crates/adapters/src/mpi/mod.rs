//! The MPI adapter: wrappers for the functions that the user's library has, generated from
//! `spec/mpi-functions.txt` and compiled on first use.
//!
//! The wrappers are weak definitions in archives that stand just before the MPI library. So the
//! linker takes those of a binding only if something uses it, and a program's own definitions win.

mod binding;
mod compile;
mod generate;
mod inputs;
mod installation;
mod line;
pub mod preload;
mod symbols;
mod table;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use binding::Binding;
use compile::{Compiler, Part};
use inputs::Inputs;
pub use installation::{driver_line, folders_beside};
pub use line::Line;
use rsinst_toolchain::{Cache, Toolchain};
use symbols::{ILP64_MARK, Kind};

/// A link of an executable or a shared library.
#[derive(Clone, Copy, Debug)]
pub struct Link<'a> {
    /// The command that links, such as `mpif90` or `gcc`, with the flags that choose its target.
    pub driver: &'a Toolchain,
    /// A compiler of C for the same target. It need not know of MPI.
    pub compiler: &'a Toolchain,
    /// The folder of the `mpi.h` that the program was compiled with, if that is known.
    pub header_folder: Option<&'a Path>,
    /// The driver's arguments, with response files expanded and objects in place of sources.
    pub arguments: &'a [OsString],
}

/// What to add to a link. The runtime's core must follow it, there or later.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Insertion {
    /// The index in `Link::arguments` of the argument to insert before, or their number.
    pub position: usize,
    pub arguments: Vec<OsString>,
}

/// Why a program's MPI calls cannot be measured. It can still be linked without the adapter.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "no MPI library with a profiling interface is on the link line; link with mpicc, or name the library"
    )]
    NoLibrary,
    #[error("found no mpi.h that belongs to {}; add its folder to CPATH, or to the link line with -I", .0.display())]
    NoHeader(PathBuf),
    #[error(
        "the wrappers for this MPI are not in the cache yet, and there is no C compiler to make them"
    )]
    NoCompiler,
    #[error(
        "MPI with 8-byte integers is measured only as a shared library; link without -static_mpi"
    )]
    StaticIlp64,
    #[error(transparent)]
    Build(#[from] rsinst_toolchain::Error),
}

/// The arguments that make a link measure MPI. They are empty if it has nothing to do with MPI.
pub fn adapter(link: &Link, cache: &Cache) -> Result<Insertion, Error> {
    let given = Line::parse(link.arguments);
    let added = installation::driver_line(&installation::as_chosen(link), cache)?;
    let inputs = Inputs::read(&given, &added, link.arguments.len());
    let Some(main_library) = inputs.library_with("PMPI_Finalize") else {
        if inputs.call_undefined_mpi() {
            return Err(Error::NoLibrary);
        }
        return Ok(Insertion::default());
    };

    if inputs
        .library_with(ILP64_MARK)
        .is_some_and(|file| file.symbols.kind != Kind::Shared)
    {
        return Err(Error::StaticIlp64);
    }

    let mut arguments = inputs.options_to_keep_layers();
    let parts = parts_for(&inputs);
    for part in &parts {
        if let Part::Wrappers(binding, wrappers) = part {
            arguments.extend(inputs.options_for(*binding, wrappers));
        }
    }
    let compiler = Compiler {
        toolchain: link.compiler,
        cache,
        header: &installation::find_header(link.header_folder, &[&added, &given], main_library)?,
        definitions: &[added.definitions.clone(), main_library.definitions()].concat(),
    };
    arguments.extend(compiler.archives(&parts)?.into_iter().map(OsString::from));
    Ok(Insertion {
        position: inputs.position_of_mpi(),
        arguments,
    })
}

/// The archives that these inputs need, in the order of a link line.
fn parts_for(inputs: &Inputs) -> Vec<Part> {
    let mut parts = Vec::new();
    for binding in Binding::ALL.into_iter().rev() {
        let wrappers = inputs.wrappers(binding);
        if !wrappers.is_empty() {
            parts.push(Part::Wrappers(binding, wrappers));
        }
    }
    if parts.len() > 1 {
        parts.insert(parts.len() - 1, Part::FortranSupport);
    }
    parts
}
