//! Compiles the adapter for one MPI installation, and caches it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::binding::Binding;
use super::generate::{self, Wrapper};
use crate::{Cache, Error, Flavour, Toolchain, sources};

const ARCHIVE: &str = "librsinst_mpi.a";
const FORTRAN_SUPPORT: &str = "src/mpi/binding_fortran.c";

/// One archive of the adapter.
pub enum Part {
    /// A binding's wrappers. C's come with the code that all wrappers call, and can inline it.
    Wrappers(Binding, Vec<Wrapper>),
    /// What the Fortran bindings have in common.
    FortranSupport,
}

impl Part {
    fn source(&self) -> String {
        let include = |path: &str| format!("#include \"{}\"\n", path.trim_start_matches("src/"));
        let is_common = |path: &&str| {
            path.starts_with("src/mpi/") && path.ends_with(".c") && *path != FORTRAN_SUPPORT
        };
        match self {
            Self::Wrappers(Binding::C, wrappers) => {
                let common: String = sources::paths().filter(is_common).map(include).collect();
                common + &generate::source(Binding::C, wrappers)
            }
            Self::Wrappers(binding, wrappers) => generate::source(*binding, wrappers),
            Self::FortranSupport => include(FORTRAN_SUPPORT),
        }
    }
}

pub struct Compiler<'a> {
    pub toolchain: &'a Toolchain,
    pub cache: &'a Cache,
    pub header: &'a Path,
    /// The macros that the MPI's own driver defines.
    pub definitions: &'a [OsString],
}

impl Compiler<'_> {
    /// The archive of each part. The missing ones are compiled side by side.
    pub fn archives(&self, parts: &[Part]) -> Result<Vec<PathBuf>, Error> {
        let header_text = &fs::read(self.header).map_err(Error::at(self.header))?;
        std::thread::scope(|scope| {
            let start = |part| scope.spawn(move || self.archive(part, header_text));
            let jobs = Vec::from_iter(parts.iter().map(start));
            jobs.into_iter()
                .map(|job| {
                    job.join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect()
        })
    }

    fn archive(&self, part: &Part, header_text: &[u8]) -> Result<PathBuf, Error> {
        let source = part.source();
        let mut flags = vec![
            "-fexceptions".into(),
            "-I".into(),
            self.header.with_file_name("").into(),
        ];
        for definition in self.definitions {
            flags.extend(["-D".into(), definition.clone()]);
        }
        let key = (self.toolchain.fingerprint(), &flags, header_text, &source);
        let folder = self.cache.entry("mpi", &key, |folder| {
            let files = tempfile::tempdir_in(folder).map_err(Error::at(folder))?;
            let file = files.path().join("wrappers.c");
            fs::write(&file, &source).map_err(Error::at(&file))?;
            // The adapter has no thread-local storage, so one flavour serves both.
            let (flavour, archive) = (Flavour::SharedLibrary, folder.join(ARCHIVE));
            self.toolchain
                .compile_archive(self.cache, [file], flavour, &flags, &archive)
        })?;
        Ok(folder.join(ARCHIVE))
    }
}
