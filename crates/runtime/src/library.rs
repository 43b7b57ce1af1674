//! The part of the runtime that every link gets: the core, and the adapters that need no MPI.

use std::fs;
use std::path::{Path, PathBuf};

use crate::recipe::{self, Flavour};
use crate::{compile, sources};
use rsinst_toolchain::{Cache, Error, Toolchain};

/// The target that the precompiled runtime is for, such as `x86_64-unknown-linux-gnu`.
pub const HOST_TARGET: &str = env!("HOST_TARGET");

const START: &str = "start.o";
const SAMPLER: &str = "sampler.o";
const ARCHIVE: &str = "librsinst.a";

macro_rules! precompiled {
    ($flavour:literal) => {
        [
            include_bytes!(concat!(env!("OUT_DIR"), "/", $flavour, "/start.o")),
            include_bytes!(concat!(env!("OUT_DIR"), "/", $flavour, "/sampler.o")),
            include_bytes!(concat!(env!("OUT_DIR"), "/", $flavour, "/librsinst.a")),
        ]
    };
}

/// The files of a built runtime.
#[derive(Clone, Debug)]
pub struct Library {
    /// The object that starts the measurement.
    pub start: PathBuf,
    /// The object that starts the sampling of an instrumented program.
    pub sampler: PathBuf,
    /// Everything else; it follows `start` and the MPI adapter on a link line.
    pub archive: PathBuf,
}

impl Library {
    /// The runtime for `HOST_TARGET`, written to `folder`. It needs no compiler.
    pub fn precompiled(flavour: Flavour, folder: &Path) -> Result<Self, Error> {
        let [start, sampler, archive]: [&[u8]; 3] = match flavour {
            Flavour::Executable => precompiled!("executable"),
            Flavour::SharedLibrary => precompiled!("shared"),
        };
        let library = Self::in_folder(folder);
        fs::write(&library.start, start).map_err(Error::at(&library.start))?;
        fs::write(&library.sampler, sampler).map_err(Error::at(&library.sampler))?;
        fs::write(&library.archive, archive).map_err(Error::at(&library.archive))?;
        Ok(library)
    }

    /// The runtime for the target of `toolchain`, which compiles it on first use.
    pub fn compiled(toolchain: &Toolchain, flavour: Flavour, cache: &Cache) -> Result<Self, Error> {
        let key = (compile::identity(toolchain, cache)?, flavour);
        let folder = cache.entry("runtime", &key, |folder| {
            let Self {
                start,
                sampler,
                archive,
            } = Self::in_folder(folder);
            for (source, object) in [
                (recipe::START_SOURCE, start),
                (recipe::SAMPLER_SOURCE, sampler),
            ] {
                compile::object(toolchain, cache, source.as_ref(), flavour, &[], &object)?;
            }
            let archived = sources::paths().filter(|path| recipe::is_archived(path));
            compile::archive(toolchain, cache, archived, flavour, &[], &archive)
        })?;
        Ok(Self::in_folder(&folder))
    }

    fn in_folder(folder: &Path) -> Self {
        Self {
            start: folder.join(START),
            sampler: folder.join(SAMPLER),
            archive: folder.join(ARCHIVE),
        }
    }
}
