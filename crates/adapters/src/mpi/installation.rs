//! Finds the MPI that a link uses: what its driver adds to the line, and its `mpi.h`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::inputs::File;
use super::line::Line;
use super::symbols::OPEN_MPI_MARK;
use super::{Error, Link};
use rsinst_toolchain::{Cache, Toolchain};

/// The flags by which the drivers of MPICH and Intel MPI choose other libraries.
const CHOOSING_FLAGS: &str =
    "-mpi-abi -mpi_abi -ilp64 -no_ilp64 -i8 -fdefault-integer-8 -static_mpi -static-mpi";

/// A link's driver, with those of the link's flags that choose the MPI's libraries.
pub fn as_chosen(link: &Link) -> Toolchain {
    let mut driver = link.driver.clone();
    for (at, word) in link.arguments.iter().enumerate() {
        if CHOOSING_FLAGS.split(' ').any(|flag| word == flag) {
            driver.flags.push(word.clone());
        } else if word == "-integer-size" {
            driver
                .flags
                .extend(link.arguments.iter().skip(at).take(2).cloned());
        }
    }
    driver
}

/// The arguments that the driver adds to a link. An MPI wrapper answers `-show`; any driver passes
/// `-###` on to a compiler that prints the linker's command, with the default folders.
pub fn driver_line(driver: &Toolchain, cache: &Cache) -> Result<Line, rsinst_toolchain::Error> {
    let variables = ["LIBRARY_PATH", "OMPI_LDFLAGS", "OMPI_LIBS", "OMPI_CPPFLAGS"];
    let key = (driver.fingerprint(), variables.map(env::var_os));
    let folder = cache.entry("mpi-driver", &key, |folder| {
        let mut text = Vec::new();
        for question in [&["-show"][..], &["-###", "/dev/null"]] {
            let answer = driver.command().args(question).current_dir(folder).output();
            // A driver that a signal has ended must not be remembered as one that adds nothing.
            if let Some(answer) = answer.as_ref().ok().filter(|a| a.status.code().is_none()) {
                return Err(rsinst_toolchain::Error::Tool {
                    program: driver.compiler.clone().into(),
                    message: answer.status.to_string(),
                });
            }
            if let Some(answer) = answer.ok().filter(|answer| answer.status.success()) {
                text.extend([answer.stdout, answer.stderr, b"\n".into()].concat());
            }
        }
        fs::write(folder.join("answers"), text).map_err(rsinst_toolchain::Error::at(folder))
    })?;
    let text = fs::read(folder.join("answers")).map_err(rsinst_toolchain::Error::at(&folder))?;
    let words: Vec<OsString> = String::from_utf8_lossy(&text)
        .lines()
        .filter(|line| line.contains("-l") && !line.starts_with("Configured with"))
        .flat_map(|line| shell_words::split(line).unwrap_or_default())
        .map(OsString::from)
        .collect();
    Ok(Line::parse(&words))
}

/// The `mpi.h` that belongs to `library`.
pub fn find_header(
    known_folder: Option<&Path>,
    lines: &[&Line],
    library: &File,
) -> Result<PathBuf, Error> {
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
        .ok_or_else(|| Error::NoHeader(library.path.clone()))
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
        mentions(OPEN_MPI_MARK) == library.symbols.defined.contains(OPEN_MPI_MARK)
    }
}
