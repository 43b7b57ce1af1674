//! Finds and runs programs, and the user's compilers among them.

use std::ffi::{OsStr, OsString};
use std::hash::Hash;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::error::Error;

/// The variables that make one command name stand for another compiler or library.
const DECIDING_VARIABLES: &[&str] = &[
    "OMPI_CC",
    "OMPI_CXX",
    "OMPI_FC",
    "MPICH_CC",
    "MPICH_CXX",
    "MPICH_FC",
    "MPICH_F77",
    "MPICH_F90",
    "I_MPI_CC",
    "I_MPI_CXX",
    "I_MPI_FC",
    "I_MPI_F90",
    "I_MPI_ROOT",
    "PE_ENV",
    "CRAY_MPICH_DIR",
    "LOADEDMODULES",
    "GCC_EXEC_PREFIX",
    "COMPILER_PATH",
    "CPATH",
    "C_INCLUDE_PATH",
];

/// A driver that can compile C, and the flags that choose its target.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Toolchain {
    /// The program, such as `aarch64-linux-gnu-gcc`, `mpicxx` or `gfortran`.
    pub compiler: OsString,
    /// Such as `-m32`, `--target=…` and `--sysroot=…`.
    pub flags: Vec<OsString>,
}

impl Toolchain {
    /// A compiler without flags.
    pub fn of(compiler: impl Into<OsString>) -> Self {
        Self {
            compiler: compiler.into(),
            flags: Vec::new(),
        }
    }

    /// The C compiler of this machine, which a compute node may lack.
    pub fn of_host() -> Option<Self> {
        let mut names = ["cc", "gcc", "clang"].into_iter();
        names
            .find_map(|name| find_program(name.as_ref()))
            .map(Self::of)
    }

    /// What changes when the compiler is replaced, or stands for another one.
    pub fn fingerprint(&self) -> impl Hash + use<> {
        let path = find_program(&self.compiler);

        (
            self.clone(),
            path.as_deref().map(stamp),
            path.as_ref()
                .and_then(|path| fs::metadata(path).ok())
                .map(|file| file.mtime_nsec()),
            path,
            Vec::from_iter(DECIDING_VARIABLES.iter().map(env::var_os)),
        )
    }

    /// The compiler with its target flags.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.compiler);
        command.args(&self.flags).stdin(Stdio::null());
        // GCC would add the runtime's headers to the user's dependency file.
        command.env_remove("DEPENDENCIES_OUTPUT");
        command.env_remove("SUNPRO_DEPENDENCIES");
        command
    }
}

/// What changes when a file is replaced. Copies on other nodes may keep only whole seconds.
pub fn stamp(path: &Path) -> impl Hash + PartialEq + use<> {
    let file = fs::metadata(path).ok();
    (
        path.canonicalize().ok(),
        file.map(|file| (file.size(), file.mtime())),
    )
}

/// The file that `exec` would run for this name.
pub fn find_program(name: &OsStr) -> Option<PathBuf> {
    let is_program = |path: &PathBuf| {
        fs::metadata(path).is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
    };
    if name.as_bytes().contains(&b'/') {
        return Some(PathBuf::from(name)).filter(is_program);
    }
    let search_path = env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    env::split_paths(&search_path)
        .map(|folder| folder.join(name))
        .find(is_program)
}

/// Runs a command that must succeed, and returns its standard output.
pub fn output_of(command: &mut Command) -> Result<Vec<u8>, Error> {
    let program = PathBuf::from(command.get_program());
    let output = command.output().map_err(Error::at(&program))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let diagnostics = String::from_utf8_lossy(&output.stderr);
    let first_error = diagnostics.lines().find(|line| line.contains("error"));
    let message = first_error.or(diagnostics
        .lines()
        .find(|line| line.contains(char::is_alphanumeric)));
    Err(Error::Tool {
        program,
        message: message.map_or_else(|| output.status.to_string(), str::to_owned),
    })
}
