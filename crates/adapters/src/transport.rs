//! The library through which the ranks of `rsinst analyze` talk, built against the user's MPI.

use std::path::{Path, PathBuf};

use rsinst_runtime::Flavour;
use rsinst_runtime::compile;
use rsinst_toolchain::{Cache, Error, Toolchain, output_of};

const SOURCE: &str = "transport/transport.c";
const LIBRARY: &str = "librsinst-transport.so";

/// The library for the MPI of a driver such as `mpicc`. One rank builds it while the others wait.
pub fn library(driver: &Path, cache: &Cache) -> Result<PathBuf, Error> {
    let toolchain = Toolchain {
        compiler: driver.into(),
        flags: Vec::new(),
    };
    let folder = cache.entry_in_turn("transport", &toolchain.fingerprint(), |folder| {
        let object = folder.join("transport.o");
        compile::object(
            &toolchain,
            cache,
            SOURCE.as_ref(),
            Flavour::SharedLibrary,
            &[],
            &object,
        )?;
        let mut link = toolchain.command();
        link.arg("-shared").arg(&object);
        output_of(link.arg("-o").arg(folder.join(LIBRARY)))?;
        std::fs::remove_file(&object).map_err(Error::at(&object))
    })?;
    Ok(folder.join(LIBRARY))
}
