//! The MPI adapter: wrappers for the functions that the user's library has, generated from
//! `spec/mpi-functions.txt` and compiled on first use.
//!
//! The wrappers are weak definitions in archives that stand just before the MPI library. So the
//! linker takes those of a binding only if something uses it, and a program's own definitions win.

mod binding;
mod compile;
mod generate;
mod installation;
mod line;
mod symbols;
mod table;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::{Cache, Toolchain};
use binding::{Binding, profiling_name};
use compile::{Compiler, Part};
use generate::{Route, Wrapper};
use line::Line;
use symbols::{Kind, Symbols};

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
    #[error("found no mpi.h that belongs to {}; add its folder to the link line with -I", .0.display())]
    NoHeader(PathBuf),
    #[error(transparent)]
    Build(#[from] crate::Error),
}

/// An input of the link.
struct File {
    path: PathBuf,
    /// Where it stands among the user's arguments; past their end if the driver adds it.
    position: usize,
    symbols: Symbols,
}

/// The arguments that make a link measure MPI. They are empty if it has nothing to do with MPI.
pub fn adapter(link: &Link, cache: &Cache) -> Result<Insertion, Error> {
    let given = Line::parse(link.arguments);
    let added = installation::driver_line(link.driver, cache)?;
    let files = read_inputs(link, &given, &added);
    let (libraries, program): (Vec<_>, Vec<_>) = files.iter().partition(|f| f.symbols.is_mpi());
    let inputs = Inputs { libraries, program };
    let Some(main_library) = inputs.library_with("PMPI_Finalize") else {
        return match Binding::ALL.iter().any(|binding| inputs.misses(*binding)) {
            true => Err(Error::NoLibrary),
            false => Ok(Insertion::default()),
        };
    };

    let mut arguments = Vec::new();
    let mut parts = Vec::new();
    for binding in Binding::ALL.into_iter().rev() {
        let wrappers = inputs.wrappers(binding);
        let is_used = |wrapper: &Wrapper| {
            inputs
                .program
                .iter()
                .any(|f| f.symbols.used.contains(&wrapper.symbol))
        };
        if !wrappers.is_empty() && (binding.is_usual() || wrappers.iter().any(is_used)) {
            arguments.extend(inputs.linker_options(binding, &wrappers));
            parts.push(Part::Wrappers(binding, wrappers));
        }
    }
    parts.push(Part::Support {
        with_fortran: parts.len() > 1,
    });
    let compiler = Compiler {
        toolchain: link.compiler,
        cache,
        header: &installation::find_header(link, [&added, &given], main_library)?,
        definitions: &added.definitions,
    };
    arguments.extend(compiler.archives(&parts)?.into_iter().map(OsString::from));
    Ok(Insertion {
        position: inputs.libraries[0].position,
        arguments,
    })
}

/// The user's objects and libraries, then those libraries of the driver that may be MPI's.
fn read_inputs(link: &Link, given: &Line, added: &Line) -> Vec<File> {
    let folders = given.library_folders.iter().chain(&added.library_folders);
    let folders = Vec::from_iter(folders.map(PathBuf::as_path));
    let locate = |input: &line::Input| input.locate(&folders, given.is_static || added.is_static);
    let may_be_mpi = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("lib") && name.contains("mpi")
    };
    let users = given
        .inputs
        .iter()
        .filter_map(|input| Some((locate(input)?, input.position)));
    let drivers = added.inputs.iter().filter_map(locate).filter(may_be_mpi);
    let mut seen = BTreeSet::new();
    users
        .chain(drivers.map(|path| (path, link.arguments.len())))
        .filter(|(path, _)| seen.insert(path.clone()))
        .filter_map(|(path, position)| {
            let symbols = Symbols::read(&path)?;
            Some(File {
                path,
                position,
                symbols,
            })
        })
        .collect()
}

/// The inputs of a link, in their order.
struct Inputs<'a> {
    /// The parts of the MPI implementation.
    libraries: Vec<&'a File>,
    program: Vec<&'a File>,
}

impl Inputs<'_> {
    fn library_with(&self, symbol: &str) -> Option<&File> {
        self.libraries
            .iter()
            .copied()
            .find(|file| file.symbols.defined.contains(symbol))
    }

    /// Whether an object calls `symbol`. An archive's members may never be linked, and do not count.
    fn calls(&self, symbol: &str) -> bool {
        let mut files = self.program.iter().map(|file| &file.symbols);
        files.any(|file| file.kind == Kind::Object && file.used.contains(symbol))
    }

    /// Whether an object calls a function of `binding` that no input defines. Codes that bring
    /// stubs for running without MPI define them all.
    fn misses(&self, binding: Binding) -> bool {
        let is_defined = |symbol| {
            self.program
                .iter()
                .any(|f| f.symbols.defined.contains(symbol))
        };
        let symbols = Vec::from_iter(table::FUNCTIONS.iter().flat_map(|f| binding.symbols(f)));
        binding.is_usual()
            && symbols
                .iter()
                .any(|symbol| self.calls(symbol) && !is_defined(symbol))
    }

    /// A wrapper for each function that the libraries have in this binding.
    fn wrappers(&self, binding: Binding) -> Vec<Wrapper> {
        let wrapper = |function, symbol: String| {
            let library = &self.library_with(&symbol)?.symbols;
            let profiling = profiling_name(&symbol, &library.defined)?;
            let overrides = |file: &&File| {
                let Symbols {
                    kind,
                    defined,
                    used,
                } = &file.symbols;
                *kind != Kind::Shared && defined.contains(&symbol) && used.contains(&profiling)
            };
            let route = match library.kind {
                _ if self.program.iter().any(overrides) => Route::Beneath,
                Kind::Shared => Route::Dynamic,
                _ => Route::Static,
            };
            Some(Wrapper {
                function,
                symbol,
                profiling,
                route,
            })
        };
        let mut wrappers = Vec::new();
        for function in table::FUNCTIONS.iter() {
            let symbols = binding.symbols(function).into_iter();
            wrappers.extend(symbols.filter_map(|symbol| wrapper(function, symbol)));
        }
        wrappers
    }

    /// What the linker must be told besides the archive of these wrappers.
    fn linker_options(&self, binding: Binding, wrappers: &[Wrapper]) -> Vec<OsString> {
        let beneath = wrappers
            .iter()
            .filter(|wrapper| wrapper.route == Route::Beneath);
        let mut options =
            Vec::from_iter(beneath.map(|w| format!("-Wl,--wrap={}", w.profiling).into()));
        let called = Vec::from_iter(wrappers.iter().filter(|w| self.calls(&w.symbol)));
        // An earlier shared library may define all that is called, which leaves the archive unread.
        if !called.is_empty() || !options.is_empty() {
            options.push(format!("-Wl,-u,{}", binding.anchor()).into());
        }
        options
    }
}
