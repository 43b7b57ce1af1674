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

/// The module that a file below `runtime-c` belongs to: `src/preload/NAME/` holds that of `NAME`.
pub fn module_of(path: &str) -> Option<&str> {
    Some(path.strip_prefix("src/preload/")?.split_once('/')?.0)
}

/// The flags that link a module. The loader must not stop to bind a symbol in a signal handler.
pub const MODULE_LINK_FLAGS: &[&str] = &["-shared", "-pthread", "-Wl,-z,now,-z,nodelete", "-ldl"];

/// Whether a file below `runtime-c` belongs in the archive. What needs the user's
/// `mpi.h` or CUDA toolkit does not.
pub fn is_archived(path: &str) -> bool {
    path.starts_with("src/")
        && path.ends_with(".c")
        && !path.starts_with("src/mpi/")
        && !path.starts_with("src/mpi_preload/")
        && !path.starts_with("src/cuda/")
        && module_of(path).is_none()
        && path != START_SOURCE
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
            Self::SharedLibrary => &[],
        }
    }
}
