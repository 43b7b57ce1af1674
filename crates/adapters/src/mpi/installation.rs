//! The shared libraries of one MPI on this machine.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};

use anyhow::Result;
use rsinst_toolchain::link::{self, Kind, Line, driver_line};
use rsinst_toolchain::{Cache, Error, Toolchain, find_program, stamp};

use super::header;
use super::inputs::{File, Inputs, OPEN_MPI_MARK};

/// The file in an entry of the cache that names the libraries for which it was built.
const RECORD: &str = "libraries";

pub struct Installation {
    pub inputs: Inputs,
    /// What its compiler driver adds to a line, if that is how it was found.
    pub driver_line: Line,
}

impl Installation {
    /// The MPI among the libraries that a program loads at its start.
    pub fn among(program: Option<&Path>, libraries: &[PathBuf]) -> Option<Self> {
        Self::new(Inputs::of_process(program, libraries), Line::default())
    }

    /// The MPI that a driver such as `mpif90` links with.
    pub fn of_driver(name: &Path, cache: &Cache) -> Option<Self> {
        let driver = Toolchain::of(find_program(name.as_ref())?);
        let link = link::Inputs::of(Line::default(), driver_line(&driver, cache).ok()?);
        Self::new(Inputs::of_link(&link), link.added)
    }

    /// The MPI that an entry of the cache was built for.
    pub fn of_entry(folder: &Path) -> Option<Self> {
        let record = fs::read(folder.join(RECORD)).ok()?;
        let paths = record
            .split(|&byte| byte == 0)
            .map(|path| OsStr::from_bytes(path).into());
        Self::among(None, &Vec::from_iter(paths))
    }

    fn new(inputs: Inputs, driver_line: Line) -> Option<Self> {
        let is_shared = inputs.main_library()?.symbols.kind == Kind::Shared;
        is_shared.then_some(Self {
            inputs,
            driver_line,
        })
    }

    pub fn main_library(&self) -> &File {
        self.inputs.main_library().expect("`new` has seen it")
    }

    pub fn is_open_mpi(&self) -> bool {
        self.inputs.library_with(OPEN_MPI_MARK).is_some()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        stamp(&self.main_library().path) == stamp(&other.main_library().path)
    }

    /// Some distributions keep the header far from the library, and then its driver must tell.
    pub fn header(&self, cache: &Cache) -> Result<PathBuf> {
        let library = self.main_library();
        header::find(None, &[&self.driver_line], library).or_else(|missing| {
            let drivers = [library.path.with_file_name("../bin/mpicc"), "mpicc".into()];
            let mut others = drivers
                .iter()
                .filter_map(|name| Self::of_driver(name, cache));
            let same = others.find(|other| self.is_same(other)).ok_or(missing)?;
            header::find(None, &[&same.driver_line], library)
        })
    }
}

/// Leaves what `Installation::of_entry` reads. A compute node may lack the links that `-l` finds.
pub fn record<'a>(libraries: impl Iterator<Item = &'a Path>, folder: &Path) -> Result<(), Error> {
    let paths = libraries.filter_map(|path| Some(path.canonicalize().ok()?.into_os_string()));
    let text = Vec::from_iter(paths).join(OsStr::new("\0"));
    fs::write(folder.join(RECORD), text.as_bytes()).map_err(Error::at(folder))
}

/// The arguments that make a shared library need this one, whatever the search path.
pub fn dependence_on(library: &Path) -> Result<[OsString; 6], Error> {
    let library = path::absolute(library).map_err(Error::at(library))?;
    let folder = library.with_file_name("");
    let words: [&OsStr; 6] = [
        "-Wl,--no-as-needed".as_ref(),
        "-Xlinker".as_ref(),
        "-rpath".as_ref(),
        "-Xlinker".as_ref(),
        folder.as_ref(),
        library.as_ref(),
    ];
    Ok(words.map(OsStr::to_owned))
}
