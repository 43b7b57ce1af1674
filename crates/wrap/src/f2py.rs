//! f2py's distutils back end, its default up to Python 3.11, compiles C with `$CC` but ignores `$FC`.
//! It links with the Fortran compiler, and a module that lacks our runtime fails only when imported.

use std::os::unix::process::parent_id;
use std::path::Path;
use std::{env, fs};

use crate::driver::SourceLanguage;
use crate::line::{CommandLine, Kind, Role};

pub const OBSTACLE: &str =
    "f2py ignores FC and will link without rsinst; set F77 and F90 to rsinst-gfortran";

/// Whether this compiles C or C++ for an f2py whose Fortran compiler is not rsinst.
pub fn will_link_plainly(line: &CommandLine) -> bool {
    let is_generated = |folder: &Path| {
        let name = folder.file_name().unwrap_or_default();
        name.as_encoded_bytes().starts_with(b"src.linux-")
            && folder.join("fortranobject.h").exists()
    };
    let has_c = line.arguments.iter().any(
        |argument| matches!(argument.kind(), Some(Kind::Source(source)) if source.language != SourceLanguage::Fortran),
    );
    let mut folders = line.with_role(Role::IncludeFolder);
    has_c
        && folders.any(|folder| is_generated(folder.value.as_ref()))
        && !fortran_compiler().is_some_and(|compiler| compiler.contains("rsinst"))
}

/// The one that the user has named to f2py, which is our parent.
fn fortran_compiler() -> Option<String> {
    let words = fs::read_to_string(format!("/proc/{}/cmdline", parent_id())).unwrap_or_default();
    let flag = words
        .split('\0')
        .find_map(|word| word.strip_prefix("--f90exec="));
    flag.map(str::to_owned).or_else(|| env::var("F90").ok())
}
