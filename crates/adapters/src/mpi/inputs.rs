//! Decides from a link's objects and libraries what to wrap, and what to tell the linker.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use rsinst_toolchain::link::{self, Kind, Symbols, name_starts_with};

use super::binding::{Binding, profiling_name};
use super::generate::{Route, Wrapper};
use super::table::{FUNCTIONS, Function};

/// A symbol that only Open MPI has.
pub const OPEN_MPI_MARK: &str = "ompi_mpi_comm_world";
/// One that only MPICH and the libraries that derive from it have.
const MPICH_MARK: &str = "MPIR_Err_create_code";
/// One of Intel's layer that turns Fortran's 8-byte integers into those of the library beneath.
pub const ILP64_MARK: &str = "MPIR_FILP64_NeedInit";

pub struct File {
    pub path: PathBuf,
    pub symbols: Symbols,
    spelling: OsString,
    /// Where it stands among the user's arguments; at their end if the driver adds it.
    position: usize,
}

impl File {
    fn read(path: &Path, spelling: &OsStr, position: Option<usize>) -> Option<Self> {
        Some(Self {
            path: path.into(),
            symbols: Symbols::read_some(path, &["MPI", "mpi"])?,
            spelling: spelling.into(),
            position: position.unwrap_or(usize::MAX),
        })
    }

    /// Whether it is a part of an MPI implementation, which alone has profiling entry points.
    fn is_mpi(&self) -> bool {
        let marks = [
            "PMPI_Finalize",
            "pmpi_finalize_",
            "pmpi_finalize_f08_",
            "pmpir_finalize_f08_",
            ILP64_MARK,
        ];
        self.symbols.kind != Kind::Object && marks.iter().any(|mark| self.symbols.defines(mark))
    }

    fn references(&self) -> impl Iterator<Item = String> {
        self.symbols.used.union(&self.symbols.weakly_used).cloned()
    }

    /// Whether it has the binary interface of MPI 5, whose library the standard names.
    pub fn has_standard_abi(&self) -> bool {
        name_starts_with(&self.path, &["libmpi_abi"])
    }

    /// The macros that wrappers for this library need. The standard's header does not tell whose it is.
    pub fn definitions(&self) -> Vec<OsString> {
        let is_mpich = self.symbols.defines(MPICH_MARK);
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
    /// nor does a weak reference, unless the program gets MPI anyway.
    called: BTreeSet<String>,
    /// What the program's files define.
    defined: BTreeSet<String>,
}

impl Inputs {
    /// Reads the user's inputs, and those of the driver's that may be MPI's.
    pub fn of_link(link: &link::Inputs) -> Self {
        let mut inputs = Self::default();
        let read = |file: &link::File| File::read(&file.path, &file.spelling, file.position);
        link.given_or(may_be_mpi)
            .filter_map(read)
            .for_each(|file| inputs.add(file));
        let is_kept =
            |file: &File| file.symbols.kind == Kind::Shared && link.keeps_library_at(file.position);
        if inputs.main_library().is_some_and(is_kept) {
            let objects = inputs
                .program
                .iter()
                .filter(|file| file.symbols.kind == Kind::Object);
            inputs.called.extend(objects.flat_map(File::references));
        }
        inputs
    }

    /// Reads a linked program and the shared libraries that it loads. Preloaded wrappers come after
    /// the program's own definitions and before all others, so only what it uses matters.
    pub fn of_process(program: Option<&Path>, libraries: &[PathBuf]) -> Self {
        let read = |path: &Path| File::read(path, path.as_ref(), None);
        let named = libraries.iter().filter(|path| may_be_mpi(path));
        let libraries = Vec::from_iter(named.filter_map(|path| read(path)).filter(File::is_mpi));
        let program = program.filter(|_| !libraries.is_empty()).and_then(read);
        let used = program.iter().flat_map(File::references).collect();
        Self {
            libraries,
            used,
            ..Self::default()
        }
    }

    /// The files of the MPI implementation.
    pub fn library_paths(&self) -> impl Iterator<Item = &Path> {
        self.libraries.iter().map(|file| file.path.as_path())
    }

    fn add(&mut self, file: File) {
        if file.is_mpi() {
            return self.libraries.push(file);
        }
        self.defined.extend(file.symbols.defined.keys().cloned());
        self.used.extend(file.references());
        if file.symbols.kind == Kind::Object {
            self.called.extend(file.symbols.used.iter().cloned());
        }
        self.program.push(file);
    }

    /// The one with the C binding.
    pub fn main_library(&self) -> Option<&File> {
        self.library_with("PMPI_Finalize")
    }

    pub fn library_with(&self, symbol: &str) -> Option<&File> {
        let mut libraries = self.libraries.iter();
        libraries.find(|file| file.symbols.defines(symbol))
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
            || binding == Binding::C && self.call_unwrapped_binding()
            || wrappers
                .iter()
                .any(|wrapper| self.called.contains(&wrapper.symbol))
        {
            options.push(format!("-Wl,-u,{}", binding.anchor()).into());
        }
        options
    }

    /// Whether an object calls a binding without profiling entry points, such as Intel's for the
    /// standard ABI. That is measured by the C functions which it calls in turn.
    fn call_unwrapped_binding(&self) -> bool {
        FUNCTIONS.iter().any(|function| {
            let symbols = Binding::ALL.map(|binding| binding.symbols(function));
            symbols.into_iter().flatten().any(|symbol| {
                self.called.contains(&symbol)
                    && self.library_with(&symbol).is_some()
                    && self.wrapper(function, symbol).is_none()
            })
        })
    }

    /// Names again each shared library whose MPI functions the program calls. The wrappers take
    /// those calls over, so gold and lld would drop the library under `--as-needed`.
    pub fn options_to_keep_layers(&self) -> Vec<OsString> {
        let is_layer = |file: &&File| {
            let mut defined = file.symbols.defined.keys();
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
        let is_ilp64 = library.defines(ILP64_MARK);
        let beneath = if is_ilp64 {
            &self.library_with("pmpi_finalize_")?.symbols
        } else {
            library
        };
        let profiling = profiling_name(&symbol, beneath)?;
        let is_overridden = self.defined.contains(&symbol)
            && self.program.iter().map(|file| &file.symbols).any(|file| {
                file.kind != Kind::Shared
                    && file.defines(&symbol)
                    && (file.used.contains(&profiling) || file.weakly_used.contains(&profiling))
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
