//! Compiles the adapter for one MPI installation, and caches it.

use std::ffi::OsString;
use std::fs;
use std::hash::Hash;
use std::path::{Path, PathBuf};

use rsinst_runtime::compile;
use rsinst_runtime::{Flavour, sources};
use rsinst_toolchain::{Cache, Error, Toolchain};

use super::binding::Binding;
use super::generate::{self, Wrapper};
use super::inputs::Inputs;

const ARCHIVE: &str = "librsinst_mpi.a";
const FORTRAN_SUPPORT: &str = "src/adapters/mpi/binding_fortran.c";

/// One archive of the adapter.
pub enum Part {
    /// A binding's wrappers. C's come with the code that all wrappers call, and can inline it.
    Wrappers(Binding, Vec<Wrapper>),
    /// What the Fortran bindings have in common.
    FortranSupport,
}

impl Part {
    /// The archives that these inputs need, in the order of a link line.
    pub fn all_for(inputs: &Inputs) -> Vec<Self> {
        let mut parts = Vec::new();
        for binding in Binding::ALL.into_iter().rev() {
            let wrappers = inputs.wrappers(binding);
            if !wrappers.is_empty() {
                parts.push(Self::Wrappers(binding, wrappers));
            }
        }
        if parts.len() > 1 {
            parts.insert(parts.len() - 1, Self::FortranSupport);
        }
        parts
    }

    fn source(&self) -> String {
        let include = |path: &str| format!("#include \"{}\"\n", path.trim_start_matches("src/"));
        let is_common = |path: &&str| {
            path.starts_with("src/adapters/mpi/")
                && path.ends_with(".c")
                && *path != FORTRAN_SUPPORT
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
        let header_text = fs::read(self.header).map_err(Error::at(self.header))?;
        let basis = &(compile::identity(self.toolchain, self.cache)?, header_text);
        std::thread::scope(|scope| {
            let start = |part| scope.spawn(move || self.archive(part, basis));
            let jobs = Vec::from_iter(parts.iter().map(start));
            jobs.into_iter()
                .map(|job| {
                    job.join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect()
        })
    }

    /// `basis` is what the archive depends on besides its source and flags.
    fn archive(&self, part: &Part, basis: &impl Hash) -> Result<PathBuf, Error> {
        let source = part.source();
        let mut flags = vec![
            "-fexceptions".into(),
            "-I".into(),
            self.header.with_file_name("").into(),
        ];
        for definition in self.definitions {
            flags.extend(["-D".into(), definition.clone()]);
        }
        let key = (basis, &flags, &source);
        let folder = self.cache.entry("mpi", &key, |folder| {
            let files = tempfile::tempdir_in(folder).map_err(Error::at(folder))?;
            let file = files.path().join("wrappers.c");
            fs::write(&file, &source).map_err(Error::at(&file))?;
            // The adapter has no thread-local storage, so one flavour serves both.
            let (flavour, archive) = (Flavour::SharedLibrary, folder.join(ARCHIVE));
            compile::archive(
                self.toolchain,
                self.cache,
                [file],
                flavour,
                &flags,
                &archive,
            )
        })?;
        Ok(folder.join(ARCHIVE))
    }
}
