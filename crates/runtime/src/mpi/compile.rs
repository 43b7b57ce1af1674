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
    Wrappers(Binding, Vec<Wrapper>),
    /// What the wrappers call.
    Support {
        with_fortran: bool,
    },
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
        let texts = part.sources();
        let flags = self.flags(part);
        let key = (self.toolchain.fingerprint(), &flags, header_text, &texts);
        let folder = self.cache.entry("mpi", &key, |folder| {
            let mut files = Vec::new();
            for (number, text) in texts.iter().enumerate() {
                let file = folder.join(format!("mpi{number}.c"));
                fs::write(&file, text).map_err(Error::at(&file))?;
                files.push(file);
            }
            // The adapter has no thread-local storage, so one flavour serves both.
            let (flavour, archive) = (Flavour::SharedLibrary, folder.join(ARCHIVE));
            self.toolchain
                .compile_archive(self.cache, files, flavour, &flags, &archive)
        })?;
        Ok(folder.join(ARCHIVE))
    }

    fn flags(&self, part: &Part) -> Vec<OsString> {
        let mut flags = vec!["-I".into(), self.header.with_file_name("").into()];
        for definition in self.definitions {
            flags.extend(["-D".into(), definition.clone()]);
        }
        // The wrappers only pass arguments on, and a user's first link waits for hundreds of them.
        if matches!(part, Part::Wrappers(..)) {
            flags.push("-O0".into());
        }
        flags
    }
}

impl Part {
    /// The text of each object. The support files are compiled as one, so that they inline.
    fn sources(&self) -> Vec<String> {
        let include = |path: &str| format!("#include \"{}\"\n", path.trim_start_matches("src/"));
        match self {
            Self::Wrappers(binding, wrappers) => vec![generate::source(*binding, wrappers)],
            Self::Support { with_fortran } => {
                let is_common = |path: &&str| {
                    path.starts_with("src/mpi/") && path.ends_with(".c") && *path != FORTRAN_SUPPORT
                };
                let common = sources::paths().filter(is_common).map(include).collect();
                let fortran = with_fortran.then(|| include(FORTRAN_SUPPORT));
                [common].into_iter().chain(fortran).collect()
            }
        }
    }
}
