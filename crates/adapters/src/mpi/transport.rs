//! The library through which the ranks of `rsinst analyze` talk, built against the user's MPI.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rsinst_runtime::{Flavour, HOST_TARGET, compile};
use rsinst_toolchain::{Cache, Toolchain, output_of, stamp};

use super::inputs::File;
use super::installation;

pub const CACHED_AS: &str = "transport";
const SOURCE: &str = "transport/transport.c";
const LIBRARY: &str = "librsinst-transport.so";

/// One rank builds it while the others wait. Only then is the header asked for.
pub fn library(
    mpi: &File,
    header: impl FnOnce() -> Result<PathBuf>,
    cache: &Cache,
) -> Result<PathBuf> {
    let folder = cache.entry_in_turn(CACHED_AS, &(HOST_TARGET, stamp(&mpi.path)), |folder| {
        let toolchain = Toolchain::of_host().context(
            "there is no C compiler here; run `rsinst preload PROGRAM` on a login node first",
        )?;
        let mut flags = vec![OsString::from("-I"), header()?.with_file_name("").into()];
        flags.extend(
            mpi.definitions()
                .into_iter()
                .flat_map(|name| ["-D".into(), name]),
        );
        let object = folder.join("transport.o");
        compile::object(
            &toolchain,
            cache,
            SOURCE.as_ref(),
            Flavour::SharedLibrary,
            &flags,
            &object,
        )?;
        let mut link = toolchain.command();
        link.arg("-shared")
            .arg(&object)
            .args(installation::dependence_on(&mpi.path)?);
        output_of(link.arg("-o").arg(folder.join(LIBRARY)))?;
        fs::remove_file(&object)?;
        anyhow::Ok(installation::record([&*mpi.path].into_iter(), folder)?)
    })?;
    Ok(folder.join(LIBRARY))
}

/// Builds it while a compiler is at hand, for nodes that have none. `analyze` reports a failure.
pub fn prepare(mpi: &File, header: &Path, cache: &Cache) {
    let _ = library(mpi, || Ok(header.into()), cache);
}
