//! Decides from a link's objects and libraries what to wrap, and what to tell the linker.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::binding::{Binding, profiling_name};
use super::generate::{Route, Wrapper};
use super::line::{Input, Line};
use super::symbols::{ILP64_MARK, Kind, MPICH_MARK, Symbols};
use super::table::{FUNCTIONS, Function};

pub struct File {
    pub path: PathBuf,
    pub symbols: Symbols,
    spelling: OsString,
    /// Where it stands among the user's arguments; at their end if the driver adds it.
    position: usize,
}

impl File {
    /// Whether it has the binary interface of MPI 5, whose library the standard names.
    pub fn has_standard_abi(&self) -> bool {
        let name = self.path.file_name().unwrap_or_default();
        name.as_encoded_bytes().starts_with(b"libmpi_abi")
    }

    /// The macros that wrappers for this library need. The standard's header does not tell whose it is.
    pub fn definitions(&self) -> Vec<OsString> {
        let is_mpich = self.symbols.defined.contains(MPICH_MARK);
        let macros = ["MPI_ABI"].into_iter().chain(is_mpich.then_some("MPICH"));
        Vec::from_iter(
            macros
                .filter(|_| self.has_standard_abi())
                .map(OsString::from),
        )
    }
}

/// The inputs of a link, in their order.
#[derive(Default)]
pub struct Inputs {
    /// The parts of the MPI implementation.
    libraries: Vec<File>,
    program: Vec<File>,
    /// What the program's files refer to.
    used: BTreeSet<String>,
    /// The same for objects alone. An archive's members may never be linked, and so prove nothing;
    /// nor does a weak reference, which must not be what brings MPI into a program.
    called: BTreeSet<String>,
    /// What the program's files define.
    defined: BTreeSet<String>,
}

impl Inputs {
    /// Reads the user's inputs, then those that the driver adds at `end` and that may be MPI's.
    pub fn read(given: &Line, added: &Line, end: usize) -> Self {
        let folders = given.library_folders.iter().chain(&added.library_folders);
        let folders = Vec::from_iter(folders.map(PathBuf::as_path));
        let mut seen = BTreeSet::new();
        let mut read = |input: &Input, is_given: bool| {
            let path = input.locate(&folders, given.is_static || added.is_static)?;
            if !((is_given || may_be_mpi(&path)) && seen.insert(path.clone())) {
                return None;
            }
            Some(File {
                symbols: Symbols::read(&path)?,
                path,
                spelling: input.spelling(),
                position: if is_given { input.position } else { end },
            })
        };
        let mut files = Vec::from_iter(given.inputs.iter().filter_map(|input| read(input, true)));
        files.extend(added.inputs.iter().filter_map(|input| read(input, false)));
        let mut inputs = Self::default();
        files.into_iter().for_each(|file| inputs.add(file));
        inputs
    }

    /// Reads a linked program and the shared libraries that it loads. Preloaded wrappers come after
    /// the program's own definitions and before all others, so only what it uses matters.
    pub fn of_process(program: Option<&Path>, libraries: &[PathBuf]) -> Self {
        let mut inputs = Self::default();
        for path in libraries.iter().filter(|path| may_be_mpi(path)) {
            let symbols = Symbols::read(path).filter(Symbols::is_mpi);
            inputs.libraries.extend(symbols.map(|symbols| File {
                path: path.clone(),
                symbols,
                spelling: path.into(),
                position: 0,
            }));
        }
        if let Some(program) = program.filter(|_| !inputs.libraries.is_empty()) {
            let used = Symbols::read(program).into_iter().flat_map(|s| s.used);
            inputs.used.extend(used);
        }
        inputs
    }

    /// The files of the MPI implementation.
    pub fn library_paths(&self) -> impl Iterator<Item = &Path> {
        self.libraries.iter().map(|file| file.path.as_path())
    }

    fn add(&mut self, file: File) {
        if file.symbols.is_mpi() {
            return self.libraries.push(file);
        }
        let Symbols {
            kind,
            defined,
            used,
            needed,
        } = &file.symbols;
        self.defined.extend(defined.iter().cloned());
        self.used.extend(used.iter().cloned());
        if *kind == Kind::Object {
            self.called.extend(needed.iter().cloned());
        }
        self.program.push(file);
    }

    pub fn library_with(&self, symbol: &str) -> Option<&File> {
        let mut libraries = self.libraries.iter();
        libraries.find(|file| file.symbols.defined.contains(symbol))
    }

    /// The position of the first MPI library.
    pub fn position_of_mpi(&self) -> usize {
        self.libraries.first().map_or(0, |file| file.position)
    }

    /// Whether an object calls an MPI function that no input defines. Codes that bring stubs for
    /// running without MPI define all that they call.
    pub fn call_undefined_mpi(&self) -> bool {
        let bindings = Binding::ALL
            .into_iter()
            .filter(|binding| binding.is_usual());
        bindings
            .flat_map(|binding| FUNCTIONS.iter().flat_map(move |f| binding.symbols(f)))
            .any(|symbol| self.called.contains(&symbol) && !self.defined.contains(&symbol))
    }

    /// A wrapper for each function that the libraries have in this binding, if it may be needed.
    pub fn wrappers(&self, binding: Binding) -> Vec<Wrapper> {
        let mut wrappers = Vec::new();
        for function in FUNCTIONS.iter() {
            let symbols = binding.symbols(function).into_iter();
            wrappers.extend(symbols.filter_map(|symbol| self.wrapper(function, symbol)));
        }
        if !binding.is_usual()
            && !wrappers
                .iter()
                .any(|wrapper| self.used.contains(&wrapper.symbol))
        {
            wrappers.clear();
        }
        wrappers
    }

    /// What the linker must be told besides the archive of these wrappers.
    pub fn options_for(&self, binding: Binding, wrappers: &[Wrapper]) -> Vec<OsString> {
        let beneath = wrappers
            .iter()
            .filter(|wrapper| wrapper.route == Route::Beneath);
        let mut options =
            Vec::from_iter(beneath.map(|w| format!("-Wl,--wrap={}", w.profiling).into()));
        // An earlier shared library may define all that is called, which leaves the archive unread.
        if !options.is_empty()
            || wrappers
                .iter()
                .any(|wrapper| self.called.contains(&wrapper.symbol))
        {
            options.push(format!("-Wl,-u,{}", binding.anchor()).into());
        }
        options
    }

    /// Names again each shared library whose MPI functions the program calls. The wrappers take
    /// those calls over, so gold and lld would drop the library under `--as-needed`.
    pub fn options_to_keep_layers(&self) -> Vec<OsString> {
        let is_layer = |file: &&File| {
            let mut defined = file.symbols.defined.iter();
            file.symbols.kind == Kind::Shared
                && file.position <= self.position_of_mpi()
                && defined
                    .any(|symbol| self.used.contains(symbol) && self.library_with(symbol).is_some())
        };
        let keep = |file: &File| {
            [
                "-Wl,--push-state,--no-as-needed,-Bdynamic".into(),
                file.spelling.clone(),
                "-Wl,--pop-state".into(),
            ]
        };
        self.program
            .iter()
            .filter(is_layer)
            .flat_map(keep)
            .collect()
    }

    fn wrapper(&self, function: &'static Function, symbol: String) -> Option<Wrapper> {
        let library = &self.library_with(&symbol)?.symbols;
        let is_ilp64 = library.defined.contains(ILP64_MARK);
        let beneath = if is_ilp64 {
            &self.library_with("pmpi_finalize_")?.symbols
        } else {
            library
        };
        let profiling = profiling_name(&symbol, &beneath.defined)?;
        let is_overridden = self.defined.contains(&symbol)
            && self.program.iter().map(|file| &file.symbols).any(|file| {
                file.kind != Kind::Shared
                    && file.defined.contains(&symbol)
                    && file.used.contains(&profiling)
            });
        let route = match library.kind {
            _ if is_overridden => Route::Beneath,
            Kind::Shared => Route::Dynamic,
            _ => Route::Static,
        };
        Some(Wrapper {
            function,
            symbol,
            profiling,
            route,
            is_ilp64: is_ilp64 && route == Route::Dynamic,
        })
    }
}

fn may_be_mpi(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("lib") && name.contains("mpi")
}
