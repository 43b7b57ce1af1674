//! The adapter as a shared library, to be preloaded into a program that was linked without it.
//!
//! That library needs the MPI that it was built for. A process that may load an MPI later gets a
//! *gate* instead, which needs nothing, defines none of its names, and opens the adapter once it
//! sees that MPI arrive.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::fs;
use std::hash::Hash;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::compile::{Compiler, Part};
use super::inputs::{File, Inputs};
use super::line::Line;
use super::symbols::{Kind, OPEN_MPI_MARK};
use super::{Error, installation, parts_for};
use rsinst_runtime::compile;
use rsinst_runtime::{Flavour, HOST_TARGET, Library, MODULE_LINK_FLAGS};
use rsinst_toolchain::{Cache, Toolchain};
use rsinst_toolchain::{find_program, output_of};

const ADAPTER: &str = "librsinst-mpi.so";
const GATE: &str = "librsinst-mpi-gate.so";

/// Elsewhere the gate is an empty library.
const HAS_GATES: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));

/// What the wrappers call in place of the core's functions: see `src/adapters/mpi_preload/stack.c`.
const REDIRECTIONS: [&str; 2] = [
    "rsinst_enter_mpi=rsinst_enter_preloaded_mpi",
    "link_with_rsinst_exit=rsinst_exit_preloaded_mpi",
];

/// The shared libraries of one MPI.
pub struct Installation {
    inputs: Inputs,
    /// What its compiler driver adds to a line, if that is how it was found.
    driver_line: Option<Line>,
}

/// The built libraries. They lie in one folder, and must stay together.
#[derive(Clone, Debug)]
pub struct Libraries {
    pub adapter: PathBuf,
    pub gate: PathBuf,
}

impl Installation {
    /// The MPI among the libraries that a program loads at its start.
    pub fn among(program: &Path, libraries: &[PathBuf]) -> Option<Self> {
        Self::new(Inputs::of_process(Some(program), libraries), None)
    }

    /// The MPI that a driver such as `mpif90` links with.
    pub fn of_driver(driver: &Path, cache: &Cache) -> Option<Self> {
        let line = installation::driver_line(&toolchain(driver), cache).ok()?;
        Self::new(Inputs::read(&Line::default(), &line, 0), Some(line))
    }

    fn new(inputs: Inputs, driver_line: Option<Line>) -> Option<Self> {
        let is_shared = inputs.library_with("PMPI_Finalize")?.symbols.kind == Kind::Shared;
        is_shared.then_some(Self {
            inputs,
            driver_line,
        })
    }

    pub fn is_open_mpi(&self) -> bool {
        self.inputs.library_with(OPEN_MPI_MARK).is_some()
    }

    /// The libraries for this MPI. Only their first use needs a compiler.
    pub fn libraries(&self, cache: &Cache) -> Result<Libraries, Error> {
        let parts = parts_for(&self.inputs);
        let stamps = Vec::from_iter(self.inputs.library_paths().map(stamp));
        let key = (HOST_TARGET, stamps, Vec::from_iter(symbols(&parts)));
        let folder = cache.entry_in_turn("mpi-preload", &key, |folder| {
            self.build(&parts, cache, folder)
        })?;
        Ok(Libraries {
            adapter: folder.join(ADAPTER),
            gate: folder.join(GATE),
        })
    }

    fn build(&self, parts: &[Part], cache: &Cache, folder: &Path) -> Result<(), Error> {
        let main_library = self.inputs.library_with("PMPI_Finalize");
        let main_library = main_library.ok_or(Error::NoLibrary)?;
        let found = ["cc", "gcc", "clang"].map(|name| find_program(name.as_ref()));
        let scratch = tempfile::tempdir_in(folder).map_err(rsinst_toolchain::Error::at(folder))?;
        let linker = Linker {
            toolchain: toolchain(
                &found
                    .into_iter()
                    .flatten()
                    .next()
                    .ok_or(Error::NoCompiler)?,
            ),
            cache,
            runtime: Library::precompiled(Flavour::SharedLibrary, scratch.path())?,
            scratch: scratch.path(),
        };
        let mut definitions = Vec::from(REDIRECTIONS.map(OsString::from));
        definitions.extend(self.driver_line.iter().flat_map(|l| l.definitions.clone()));
        definitions.extend(main_library.definitions());
        let compiler = Compiler {
            toolchain: &linker.toolchain,
            cache,
            header: &self.header(main_library, cache)?,
            definitions: &definitions,
        };

        let mut inputs = vec![OsString::from("-Wl,--whole-archive")];
        inputs.extend(compiler.archives(parts)?.into_iter().map(OsString::from));
        inputs.push("-Wl,--no-whole-archive,--no-as-needed".into());
        for library in self.inputs.library_paths() {
            // The program's children inherit the adapter, but not the program's search path.
            let library =
                std::path::absolute(library).map_err(rsinst_toolchain::Error::at(library))?;
            inputs.extend(["-Xlinker", "-rpath", "-Xlinker"].map(OsString::from));
            inputs.extend([library.with_file_name("").into(), library.into()]);
        }
        linker.link(&adapter_source(), &inputs, &folder.join(ADAPTER))?;
        let others = self
            .inputs
            .library_paths()
            .filter(|path| *path != main_library.path);
        let gate = gate_source([&*main_library.path].into_iter().chain(others), parts);
        Ok(linker.link(&gate, &[], &folder.join(GATE))?)
    }

    /// Some distributions keep the header far from the library, and then its driver must tell.
    fn header(&self, library: &File, cache: &Cache) -> Result<PathBuf, Error> {
        let lines = Vec::from_iter(&self.driver_line);
        installation::find_header(None, &lines, library).or_else(|missing| {
            let beside = library.path.with_file_name("../bin/mpicc");
            let drivers = [beside.as_os_str(), OsStr::new("mpicc")].map(find_program);
            let of_driver = |driver: PathBuf| Self::of_driver(&driver, cache);
            let mut others = drivers.into_iter().flatten().filter_map(of_driver);
            let has_library = |other: &Self| {
                let mut paths = other.inputs.library_paths();
                paths.any(|path| stamp(path) == stamp(&library.path))
            };
            let line = others.find(has_library).and_then(|other| other.driver_line);
            installation::find_header(None, &[&line.ok_or(missing)?], library)
        })
    }
}

struct Linker<'a> {
    toolchain: Toolchain,
    cache: &'a Cache,
    runtime: Library,
    scratch: &'a Path,
}

impl Linker<'_> {
    /// Makes a shared library of a C text, further inputs and the core.
    fn link(
        &self,
        text: &str,
        inputs: &[OsString],
        library: &Path,
    ) -> Result<(), rsinst_toolchain::Error> {
        let (source, object) = (self.scratch.join("own.c"), self.scratch.join("own.o"));
        fs::write(&source, text).map_err(rsinst_toolchain::Error::at(&source))?;
        compile::object(
            &self.toolchain,
            self.cache,
            &source,
            Flavour::SharedLibrary,
            &[],
            &object,
        )?;
        let mut command = self.toolchain.command();
        command.arg(&self.runtime.start).arg(object).args(inputs);
        command.arg(&self.runtime.archive).args(MODULE_LINK_FLAGS);
        output_of(command.arg("-o").arg(library)).map(drop)
    }
}

fn toolchain(program: &Path) -> Toolchain {
    Toolchain {
        compiler: program.into(),
        flags: Vec::new(),
    }
}

/// What changes when a library is replaced.
fn stamp(path: &Path) -> impl Hash + PartialEq + use<> {
    let file = fs::metadata(path).ok();
    (
        path.canonicalize().ok(),
        file.map(|file| (file.size(), file.mtime())),
    )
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
        let bytes = library.as_os_str().as_bytes().iter();
        let escaped = String::from_iter(bytes.map(|byte| format!("\\{byte:03o}")));
        let _ = writeln!(text, "\"{escaped}\",");
    }
    text += "NULL};\nconst char *const rsinst_gate_symbols[] = {\n";
    for symbol in BTreeSet::from_iter(symbols(parts)) {
        let _ = writeln!(text, "\"{symbol}\",");
    }
    text + "};\nconst size_t rsinst_gate_symbol_count = COUNT_OF(rsinst_gate_symbols);\n"
}
