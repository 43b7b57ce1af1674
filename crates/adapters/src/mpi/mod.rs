//! The MPI adapter: wrappers for the functions that the user's library has, generated from
//! `spec/mpi-functions.txt` and compiled on first use.
//!
//! The wrappers are weak definitions in archives that stand just before the MPI library. So the
//! linker takes those of a binding only if something uses it, and a program's own definitions win.

mod binding;
mod choice;
mod compile;
mod generate;
mod header;
mod inputs;
mod installation;
mod preload;
mod table;
mod transport;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rsinst_toolchain::link::Kind;
use rsinst_toolchain::{Cache, launchers};

use crate::method::{Insertion, Launch, Link, Method, Preload};
use compile::{Compiler, Part};
pub(crate) use header::folders_beside;
use inputs::{ILP64_MARK, Inputs};
use installation::Installation;

/// What helps where the MPI of a launch is not found.
pub const CURE: &str = "Load the module of the launcher's MPI, or set MPICC to its compiler";

pub(crate) struct Mpi;

impl Method for Mpi {
    fn link(&self, link: &Link, is_named: bool) -> Result<Insertion> {
        let inputs = Inputs::of_link(link.inputs);
        let Some(library) = inputs.main_library() else {
            ensure!(
                !inputs.call_undefined_mpi(),
                "no MPI library with a profiling interface is on the link line; link with mpicc, or name the library"
            );
            let note = "the mode includes MPI, but no MPI library is on the link line";
            return Ok(if is_named {
                Insertion::note(note.into())
            } else {
                Insertion::default()
            });
        };
        ensure!(
            inputs
                .library_with(ILP64_MARK)
                .is_none_or(|file| file.symbols.kind == Kind::Shared),
            "MPI with 8-byte integers is measured only as a shared library; link without -static_mpi"
        );

        let mut arguments = inputs.options_to_keep_layers();
        let parts = Part::all_for(&inputs);
        for part in &parts {
            if let Part::Wrappers(binding, wrappers) = part {
                arguments.extend(inputs.options_for(*binding, wrappers));
            }
        }
        let lines = [&link.inputs.added, &link.inputs.given];
        let compiler = Compiler {
            toolchain: link.compiler,
            cache: link.cache,
            header: &header::find(link.mpi_header_folder, &lines, library)?,
            definitions: &[lines[0].definitions.clone(), library.definitions()].concat(),
        };
        arguments.extend(compiler.archives(&parts)?.into_iter().map(OsString::from));
        if link.targets_host && library.symbols.kind == Kind::Shared {
            transport::prepare(library, compiler.header, link.cache);
        }
        Ok(Insertion {
            position: inputs.position_of_mpi(),
            arguments,
            notes: Vec::new(),
        })
    }

    fn preload(&self, launch: &Launch, is_named: bool) -> Result<Preload> {
        let program = launch.program;
        if program.is_some_and(|program| program.measures_mpi) {
            return Ok(Preload::default());
        }
        // The first is preloaded, and opens the second or hands it to its children.
        let pair = |first, second| Preload {
            companion: Some(second),
            ..Preload::of(first)
        };
        if let Some(mpi) =
            program.and_then(|p| Installation::among(Some(&p.executable), &p.libraries))
        {
            let [adapter, gate] = preload::libraries(&mpi, launch.cache)?;
            return Ok(pair(adapter, gate));
        }
        let launcher = choice::mentioned_launcher(launch);
        if !is_named && launcher.is_none() && launchers::own_rank().is_none() && program.is_some() {
            return Ok(Preload::default());
        }
        let Some(mpi) = choice::likely(launcher, preload::CACHED_AS, launch.cache) else {
            ensure!(
                !is_named,
                "the program is not linked with a shared MPI library, and no mpicc on PATH names one. \
                 Load your MPI's module, or set MPICC to its compiler"
            );
            return Ok(Preload::default());
        };
        let [adapter, gate] = preload::libraries(&mpi, launch.cache)?;
        Ok(pair(gate, adapter))
    }

    fn check(&self, cache: &Cache) -> Result<String> {
        let found = choice::likely(None, preload::CACHED_AS, cache).map(|_| String::new());
        found.context("load your site's module, or: apt install libopenmpi-dev")
    }
}

/// The library through which the ranks of this launch can talk, and the MPI library that it uses.
pub fn transport_library(cache: &Cache) -> Result<(PathBuf, PathBuf)> {
    let mpi = choice::likely(None, transport::CACHED_AS, cache).with_context(|| {
        format!(
            "found no MPI that suits the launcher. {CURE}. For nodes without a compiler, \
             first link a program with rsinst, or run `rsinst preload PROGRAM`, on a login node"
        )
    })?;
    let library = mpi.main_library();
    let transport = transport::library(library, || mpi.header(cache), cache);
    Ok((
        transport.context("cannot build the library through which the analysis uses MPI")?,
        library.path.clone(),
    ))
}
