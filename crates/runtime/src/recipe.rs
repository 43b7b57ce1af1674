//! How the runtime's C sources are compiled. The build script shares this file.

/// The flags of every compilation, whatever the target.
pub const FLAGS: &[&str] = &[
    "-std=c11",
    "-O2",
    "-g0",
    "-D_GNU_SOURCE",
    "-U_FORTIFY_SOURCE",
    "-fvisibility=hidden",
    "-fno-lto",
    "-fPIC",
];

/// The header folders, below `runtime-c`.
pub const INCLUDE_FOLDERS: &[&str] = &["include", "src"];

/// The source that every link gets. The others are linked only when something refers to them.
pub const START_SOURCE: &str = "src/core/start.c";

/// The source that every program, library and sampling module gets, and other modules do not.
pub const SAMPLER_SOURCE: &str = "src/adapters/sample/start.c";

/// The adapters that stand in the archive with the core.
const ARCHIVED_ADAPTERS: &[&str] = &[
    "device",
    "interpose",
    "kokkos",
    "library",
    "nvtx",
    "offload",
    "omp",
    "openacc",
    "sample",
    "user",
];

/// Those that need the user's headers, and are compiled on first use. Any other is a module.
const LATE_ADAPTERS: &[&str] = &["cuda", "mpi", "mpi_preload"];

fn adapter_of(path: &str) -> Option<&str> {
    Some(path.strip_prefix("src/adapters/")?.split_once('/')?.0)
}

/// The module to preload that a file below `runtime-c` belongs to. That of `NAME` is in
/// `src/adapters/NAME`, or in `NAME_preload` if there is an adapter to link as well.
#[allow(dead_code, reason = "the build script uses it")]
pub fn module_of(path: &str) -> Option<&str> {
    let name = adapter_of(path)?;
    let is_module = !ARCHIVED_ADAPTERS.contains(&name) && !LATE_ADAPTERS.contains(&name);
    is_module.then(|| name.trim_end_matches("_preload"))
}

/// The flags that link a module. The loader must not stop to bind a symbol in a signal handler.
pub const MODULE_LINK_FLAGS: &[&str] = &["-shared", "-pthread", "-Wl,-z,now,-z,nodelete", "-ldl"];

/// Whether a file below `runtime-c` belongs in the archive.
pub fn is_archived(path: &str) -> bool {
    let is_core = path.starts_with("src/core/");
    let is_adapter = adapter_of(path).is_some_and(|name| ARCHIVED_ADAPTERS.contains(&name));
    path.ends_with(".c")
        && (is_core || is_adapter)
        && ![START_SOURCE, SAMPLER_SOURCE].contains(&path)
}

/// What a copy of the runtime is linked into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flavour {
    Executable,
    SharedLibrary,
}

impl Flavour {
    /// A word for file names.
    pub fn name(self) -> &'static str {
        match self {
            Self::Executable => "executable",
            Self::SharedLibrary => "shared",
        }
    }

    /// The flags beyond `FLAGS`. The fast model of thread-local storage can make `dlopen` fail,
    /// so a shared library must do without it.
    pub fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Executable => &["-ftls-model=initial-exec"],
            Self::SharedLibrary => &["-DRSINST_SHARED"],
        }
    }
}
