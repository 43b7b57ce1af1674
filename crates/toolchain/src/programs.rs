//! Finds and runs programs, and the user's compilers among them.

use std::ffi::{OsStr, OsString};
use std::hash::Hash;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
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
    /// What changes when the compiler is replaced, or stands for another one.
    pub fn fingerprint(&self) -> impl Hash + use<> {
        let path = find_program(&self.compiler);
        let stamp = path.as_ref().and_then(|path| fs::metadata(path).ok());
        (
            self.clone(),
            stamp.map(|file| (file.size(), file.mtime(), file.mtime_nsec())),
            path.as_ref().map(|path| fs::canonicalize(path).ok()),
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
