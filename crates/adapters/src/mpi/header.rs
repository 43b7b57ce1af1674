//! Finds the `mpi.h` that belongs to an MPI library.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use rsinst_toolchain::link::Line;

use super::inputs::{File, OPEN_MPI_MARK};

/// The `mpi.h` that belongs to `library`.
pub fn find(known_folder: Option<&Path>, lines: &[&Line], library: &File) -> Result<PathBuf> {
    let named = lines.iter().flat_map(|line| line.include_folders.clone());
    let variables = ["CPATH", "C_INCLUDE_PATH"]
        .into_iter()
        .filter_map(env::var_os);
    (known_folder.map(Path::to_owned).into_iter())
        .chain(named)
        .chain(folders_beside(&library.path))
        .chain(variables.flat_map(|paths| Vec::from_iter(env::split_paths(&paths))))
        .filter_map(|folder| folder.join("mpi.h").canonicalize().ok())
        .find(|header| fs::read(header).is_ok_and(|text| suits(&text, library)))
        .with_context(|| format!("found no mpi.h that belongs to {}; add its folder to CPATH, or to the link line with -I", library.path.display()))
}

/// Where installations and distributions keep the headers, seen from the library.
pub fn folders_beside(library: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for file in [Some(library.to_owned()), library.canonicalize().ok()]
        .iter()
        .flatten()
    {
        let Some(folder) = file.parent() else {
            continue;
        };
        let architecture = Path::new(folder.file_name().unwrap_or_default());
        folders.push(folder.join("openmpi/include"));
        for prefix in folder.ancestors().skip(1).take(2) {
            for include in [
                prefix.join("include"),
                prefix.join("include").join(architecture),
            ] {
                folders.extend(["", "mpich", "openmpi"].map(|name| include.join(name)));
            }
        }
    }
    folders
}

/// Open MPI's handles are pointers, unlike the others', so wrappers built with a header of the
/// wrong family would crash.
fn suits(header: &[u8], library: &File) -> bool {
    let mentions = |word: &str| memchr::memmem::find(header, word.as_bytes()).is_some();
    if library.has_standard_abi() {
        mentions("MPI_ABI") && !mentions(OPEN_MPI_MARK)
    } else {
        mentions(OPEN_MPI_MARK) == library.symbols.defines(OPEN_MPI_MARK)
    }
}
