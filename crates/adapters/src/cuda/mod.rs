//! The CUDA adapter, which is compiled on first use against the user's toolkit.

mod toolkit;

use std::env;
use std::ffi::OsString;
use std::hash::Hash;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rsinst_runtime::{Flavour, Library, compile, sources};
use rsinst_toolchain::link::name_starts_with;
use rsinst_toolchain::{Cache, Error, Toolchain, stamp};

use crate::building::link_module;
use crate::method::{Insertion, Launch, Link, Method, Preload};
use toolkit::Toolkit;

const ARCHIVE: &str = "librsinst-cuda.a";
const MODULE: &str = "librsinst-cuda.so";

/// The variable that makes NVIDIA's driver start a preloaded adapter.
const INJECTION_VARIABLE: &str = "CUDA_INJECTION64_PATH";

/// NVIDIA's kernel module makes the first. Under WSL there is only the second.
const DEVICES: [&str; 2] = ["/dev/nvidiactl", "/dev/dxg"];

pub struct Cuda;

impl Method for Cuda {
    fn link(&self, link: &Link, is_named: bool) -> Result<Insertion> {
        if !is_named {
            return Ok(Insertion::default());
        }
        let mut files = link.inputs.files.iter().map(|file| &*file.path);
        let library = files.find(|file| is_library(file));
        let arguments = Toolkit::find(library)?.link_arguments(link.compiler, link.cache)?;
        Ok(Insertion {
            arguments: arguments.into(),
            ..Insertion::default()
        })
    }

    /// Whatever is missing costs a warning, and the program runs on.
    fn preload(&self, launch: &Launch, is_named: bool) -> Result<Preload> {
        if !is_named {
            return Ok(Preload::default());
        }
        let library = launch.libraries().iter().find(|file| is_library(file));
        // `preload` may prepare on a login node for the nodes with GPUs.
        let is_here = launch.program.is_some() && !launch.is_for_later;
        let driver = if is_here { check_driver() } else { Ok(()) };
        let warning = |cause| format!("CUDA is not measured: {cause:#}");
        Ok(match injection(library.map(AsRef::as_ref), launch.cache) {
            Ok(module) => Preload {
                variables: vec![(INJECTION_VARIABLE, module.clone().into())],
                warning: driver.err().map(warning),
                ..Preload::of(module)
            },
            Err(cause) => Preload::warning(warning(cause)),
        })
    }

    fn check(&self, _: &Cache) -> Result<String> {
        Toolkit::find(None)?;
        check_driver().map(|()| String::new())
    }
}

/// The module for the driver to start.
fn injection(library: Option<&Path>, cache: &Cache) -> Result<PathBuf> {
    let module = Toolkit::find(library)?.module(cache)?;
    let tool = env::var_os(INJECTION_VARIABLE).unwrap_or_default();
    ensure!(
        tool.is_empty() || Path::new(&tool).file_name() == module.file_name(),
        "another tool, {}, goes first, and CUDA serves only one; unset CUDA_INJECTION64_PATH to \
         measure with rsinst",
        tool.display()
    );
    Ok(module)
}

fn check_driver() -> Result<()> {
    ensure!(
        DEVICES.iter().any(|device| Path::new(device).exists()),
        "this machine has no NVIDIA driver; run on a node with a GPU"
    );
    Ok(())
}

/// Whether a file's name is that of CUDA's runtime or driver.
fn is_library(file: &Path) -> bool {
    name_starts_with(file, &["libcudart.", "libcudart_static.", "libcuda."])
}

impl Toolkit {
    /// The arguments that add the adapter to a link. They precede the runtime.
    fn link_arguments(&self, compiler: &Toolchain, cache: &Cache) -> Result<[OsString; 2]> {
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
        Ok(["-Wl,-u,rsinst_cuda_linked".into(), archive])
    }

    /// The adapter as a library to preload. Only its first use needs a compiler.
    fn module(&self, cache: &Cache) -> Result<PathBuf> {
        let folder = cache.entry_in_turn("cuda-preload", &self.fingerprint(), |folder| {
            let compiler = Toolchain::of_host().context(
                "its adapter must be compiled once, and no C compiler was found; load one",
            )?;
            let scratch = tempfile::tempdir_in(folder).map_err(Error::at(folder))?;
            let archive = scratch.path().join(ARCHIVE);
            self.compile(&compiler, cache, "src/adapters/cuda/linked.c", &archive)?;
            let runtime = Library::precompiled(Flavour::SharedLibrary, scratch.path())?;
            let inputs = ["-Wl,-u,InitializeInjection".into(), archive.into()];
            anyhow::Ok(link_module(
                &compiler,
                &runtime,
                &inputs,
                &folder.join(MODULE),
            )?)
        })?;
        Ok(folder.join(MODULE))
    }

    fn compile(
        &self,
        compiler: &Toolchain,
        cache: &Cache,
        left_out: &str,
        archive: &Path,
    ) -> Result<()> {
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
        (self.clone(), stamp(&self.library))
    }
}
