//! Finds the MPI of a launch whose program does not show it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rsinst_toolchain::{Cache, Toolchain, find_program, launchers};

use super::installation::Installation;
use crate::method::Launch;

/// Fortran's driver names the libraries of all bindings. Distributions tell apart the MPIs that
/// share a folder by endings. On a Cray, `cc` is MPI's.
const DRIVERS: &str = "mpif90 mpicc mpif90.openmpi mpicc.openmpi mpif90.mpich mpicc.mpich cc";

/// A launcher that the command line or the script names, as in `time mpirun ./app`.
pub fn mentioned_launcher(launch: &Launch) -> Option<PathBuf> {
    let arguments = launch.command.iter().map(|word| word.as_bytes());
    let texts = arguments.chain(launch.program.map(|program| &program.script[..]));
    texts
        .flat_map(|text| text.split(|byte| b" \t\r\n;&|()`'\"=".contains(byte)))
        .map(OsStr::from_bytes)
        .filter(|word| launchers::is_launcher(word))
        .find_map(find_program)
}

/// The MPI that `MPICC` names, or else the first that suits the launcher, which is by default the
/// one that has started this process. Without a compiler it is one for which the cache has an entry
/// of this kind.
pub fn likely(launcher: Option<PathBuf>, kind: &str, cache: &Cache) -> Option<Installation> {
    let is_open_mpi = match &launcher {
        Some(launcher) => launchers::is_of_open_mpi(launcher),
        None => launchers::own_rank().and_then(|rank| rank.is_open_mpi),
    };
    let suits =
        |mpi: &Installation| is_open_mpi.is_none_or(|expected| mpi.is_open_mpi() == expected);
    let named = env::var_os("MPICC")
        .filter(|name| !name.is_empty())
        .map(PathBuf::from);
    let parent =
        || fs::read_link(format!("/proc/{}/exe", std::os::unix::process::parent_id())).ok();
    let launcher =
        launcher.or_else(|| parent().filter(|file| launchers::is_of_open_mpi(file).is_some()));
    let by_driver = |cache: &Cache| {
        if let Some(driver) = &named {
            return Installation::of_driver(driver, cache);
        }
        let folders = launcher
            .as_deref()
            .and_then(Path::parent)
            .into_iter()
            .chain([Path::new("")]);
        let drivers = folders.flat_map(|folder| DRIVERS.split(' ').map(|name| folder.join(name)));
        drivers
            .filter_map(|driver| Installation::of_driver(&driver, cache))
            .find(suits)
    };
    if Toolchain::of_host().is_some() {
        return by_driver(cache);
    }
    let entries = cache.entries(kind);
    let mut prepared = Vec::from_iter(
        entries
            .iter()
            .filter_map(|entry| Installation::of_entry(entry)),
    );
    prepared.retain(|mpi| named.is_some() || suits(mpi));
    if prepared.iter().all(|mpi| mpi.is_same(&prepared[0]))
        && !prepared.is_empty()
        && named.is_none()
    {
        return prepared.into_iter().next();
    }
    // A driver without its compiler gives half an answer, which the shared cache must not keep.
    let private = tempfile::tempdir().ok()?;
    let found = by_driver(&Cache::at(None, private.path(), 0));
    let search_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let searched =
        Vec::from_iter(env::split_paths(&search_path).filter_map(|at| at.canonicalize().ok()));
    let is_searched = |mpi: &Installation| {
        searched
            .iter()
            .any(|at| mpi.main_library().path.parent() == Some(at))
    };
    let has_pmix = env::var_os("PMIX_RANK").is_some();
    prepared.sort_by_key(|mpi| (!is_searched(mpi), mpi.is_open_mpi() != has_pmix));
    let Some(found) = found else {
        return prepared.into_iter().next();
    };
    prepared
        .into_iter()
        .find(|mpi| mpi.is_same(&found))
        .or(Some(found))
}
