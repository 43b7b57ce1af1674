//! Finds the MPI that a program will use, and adds the wrappers for it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use rsinst_adapters::mpi::preload::Installation;
use rsinst_toolchain::find_program;

use crate::plan::Plan;
use crate::{launchers, ranks};

/// How distributions tell apart the commands of MPIs that share a folder.
const SUFFIXES: [&str; 3] = ["", ".openmpi", ".mpich"];

const CURE: &str = "`rsinst preload` on a node with a compiler and mpi.h prepares it for the others, \
                    and -T serial does without";

/// Only an MPI that was asked for by name is worth refusing the run for.
pub fn add(plan: &mut Plan) -> Result<()> {
    let wanted = plan.request.mpi;
    if wanted == Some(false) || plan.program.is_some_and(|program| program.measures_mpi) {
        return Ok(());
    }
    match add_wrappers(plan) {
        Err(cause) if wanted.is_none() => {
            plan.warnings
                .push(format!("MPI calls are not measured: {cause:#}"));
            Ok(())
        }
        outcome => outcome.context("cannot measure MPI"),
    }
}

fn add_wrappers(plan: &mut Plan) -> Result<()> {
    let build = |mpi: Installation| {
        let libraries = mpi.libraries(&plan.cache);
        libraries.map_err(|cause| anyhow::anyhow!("{cause}. {CURE}"))
    };
    let linked = plan
        .program
        .and_then(|p| Installation::among(&p.executable, &p.libraries));
    if let Some(mpi) = linked {
        let libraries = build(mpi)?;
        plan.add_library(libraries.adapter);
        plan.companions.push(libraries.gate);
        return Ok(());
    }
    let launcher = mentioned_launcher(plan);
    let is_demanded = plan.request.mpi == Some(true);
    if !is_demanded && launcher.is_none() && ranks::own().is_none() && plan.program.is_some() {
        return Ok(());
    }
    let Some(mpi) = likely_installation(plan, launcher.as_deref()) else {
        anyhow::ensure!(
            !is_demanded,
            "the program is not linked with a shared MPI library, and no mpicc on PATH names one. \
             Load your MPI's module, or set MPICC to its compiler"
        );
        return Ok(());
    };
    let libraries = build(mpi)?;
    plan.add_library(libraries.gate);
    plan.companions.push(libraries.adapter);
    Ok(())
}

/// A launcher that the command line or the script names, as in `time mpirun ./app`.
fn mentioned_launcher(plan: &Plan) -> Option<PathBuf> {
    let arguments = plan.request.command.iter().map(|word| word.as_bytes());
    let texts = arguments.chain(plan.program.map(|program| &program.script[..]));
    texts
        .flat_map(|text| text.split(|byte| b" \t\r\n;&|()`'\"=".contains(byte)))
        .map(OsStr::from_bytes)
        .filter(|word| launchers::is_launcher(word))
        .find_map(find_program)
}

/// The MPI that the user names, or else the first that suits the launcher.
fn likely_installation(plan: &Plan, launcher: Option<&Path>) -> Option<Installation> {
    let of_driver = |name: &OsStr| Installation::of_driver(&find_program(name)?, &plan.cache);
    if let Some(driver) = env::var_os("MPICC").filter(|name| !name.is_empty()) {
        return of_driver(&driver);
    }
    let is_open_mpi = match launcher {
        Some(launcher) => family_of(launcher),
        None => ranks::own().and_then(|rank| rank.is_open_mpi),
    };
    let folders = launcher
        .and_then(Path::parent)
        .into_iter()
        .chain([Path::new("")]);
    let of_suffix = |folder: &Path, suffix| {
        // Fortran's driver names the libraries of all bindings.
        let drivers = ["mpif90", "mpicc"].map(|name| folder.join(format!("{name}{suffix}")));
        drivers
            .iter()
            .find_map(|driver| of_driver(driver.as_os_str()))
    };
    folders
        .flat_map(|folder| {
            SUFFIXES
                .into_iter()
                .filter_map(|suffix| of_suffix(folder, suffix))
        })
        .find(|mpi| is_open_mpi.is_none_or(|expected| mpi.is_open_mpi() == expected))
}

/// Whether a launcher is Open MPI's, where the name of its real file tells.
fn family_of(launcher: &Path) -> Option<bool> {
    match fs::canonicalize(launcher).ok()?.file_name()?.to_str()? {
        "orterun" | "prterun" | "prte" => Some(true),
        "mpiexec.hydra" => Some(false),
        _ => None,
    }
}
