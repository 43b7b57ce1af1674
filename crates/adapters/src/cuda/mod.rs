//! The CUDA adapter, which is compiled on first use against the user's toolkit.

mod toolkit;

use std::ffi::OsString;
use std::fs;
use std::hash::Hash;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rsinst_runtime::{Flavour, Library, MODULE_LINK_FLAGS, compile, sources};
use rsinst_toolchain::{Cache, Toolchain, find_program, output_of};

pub use toolkit::Toolkit;

const ARCHIVE: &str = "librsinst-cuda.a";
const MODULE: &str = "librsinst-cuda.so";

/// The variable that makes NVIDIA's driver start a preloaded adapter.
pub const INJECTION_VARIABLE: &str = "CUDA_INJECTION64_PATH";

/// Why CUDA cannot be measured.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "no CUDA toolkit with CUPTI (cupti.h and libcupti.so) was found; load your site's module \
         for CUDA, or set CUDA_HOME"
    )]
    NoToolkit,
    #[error("{} lacks a record that rsinst needs; use CUDA 11 or later", .0.display())]
    UnknownHeader(PathBuf),
    #[error("its adapter must be compiled once, and no C compiler was found; load one")]
    NoCompiler,
    #[error(transparent)]
    Runtime(#[from] rsinst_toolchain::Error),
}

/// Whether a file's name is that of CUDA's runtime or driver.
pub fn is_library(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().as_bytes();
    let starts: [&[u8]; 3] = [b"libcudart.", b"libcudart_static.", b"libcuda."];
    starts.iter().any(|start| name.starts_with(start))
}

impl Toolkit {
    /// The arguments that add the adapter to a link. They precede the runtime.
    pub fn link_arguments(
        &self,
        compiler: &Toolchain,
        cache: &Cache,
    ) -> Result<[OsString; 3], Error> {
        let key = (self.fingerprint(), compiler.fingerprint());
        let folder = cache.entry("cuda", &key, |folder| {
            self.compile(
                compiler,
                cache,
                "src/adapters/cuda/preloaded.c",
                &folder.join(ARCHIVE),
            )
        })?;
        let archive = folder.join(ARCHIVE).into();
        Ok([
            "-Wl,-u,rsinst_cuda_linked".into(),
            "-Xlinker".into(),
            archive,
        ])
    }

    /// The adapter as a library to preload. Only its first use needs a compiler.
    pub fn module(&self, cache: &Cache) -> Result<PathBuf, Error> {
        let folder = cache.entry_in_turn("cuda-preload", &self.fingerprint(), |folder| {
            let found = ["cc", "gcc", "clang"]
                .iter()
                .find_map(|name| find_program(name.as_ref()));
            let compiler = Toolchain {
                compiler: found.ok_or(Error::NoCompiler)?.into(),
                flags: Vec::new(),
            };
            let scratch =
                tempfile::tempdir_in(folder).map_err(rsinst_toolchain::Error::at(folder))?;
            let archive = scratch.path().join(ARCHIVE);
            self.compile(&compiler, cache, "src/adapters/cuda/linked.c", &archive)?;
            let runtime = Library::precompiled(Flavour::SharedLibrary, scratch.path())?;
            let mut link = compiler.command();
            link.arg("-Wl,-u,InitializeInjection");
            link.args([runtime.start, archive, runtime.archive])
                .args(MODULE_LINK_FLAGS);
            output_of(link.arg("-o").arg(folder.join(MODULE)))?;
            Ok::<_, Error>(())
        })?;
        Ok(folder.join(MODULE))
    }

    fn compile(
        &self,
        compiler: &Toolchain,
        cache: &Cache,
        left_out: &str,
        archive: &Path,
    ) -> Result<(), Error> {
        let is_wanted = |path: &&str| {
            path.starts_with("src/adapters/cuda/") && path.ends_with(".c") && *path != left_out
        };
        let files = sources::paths().filter(is_wanted);
        Ok(compile::archive(
            compiler,
            cache,
            files,
            Flavour::SharedLibrary,
            &self.flags()?,
            archive,
        )?)
    }

    /// What changes when the toolkit is replaced.
    fn fingerprint(&self) -> impl Hash + use<> {
        let file = fs::metadata(&self.library).ok();
        (self.clone(), file.map(|file| (file.size(), file.mtime())))
    }
}
