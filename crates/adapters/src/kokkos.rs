//! The Kokkos adapter, which becomes the tool that Kokkos tells of its kernels.

use std::path::Path;

use anyhow::Result;
use rsinst_model::Setting;
use rsinst_runtime::modules;

use crate::libwrap::{Callers, text_in, wrap_option};
use crate::method::{Insertion, Launch, Link, Method, Preload};

/// `Kokkos::initialize` in its three forms, which the runtime wraps (`src/adapters/kokkos/linked.c`).
const KOKKOS_STARTS: &[&str] = &[
    "_ZN6Kokkos10initializeERiPPc",
    "_ZN6Kokkos10initializeENS_13InitArgumentsE",
    "_ZN6Kokkos10initializeERKNS_22InitializationSettingsE",
];

/// A setter that came with Kokkos 3.4. Before that, `InitArguments` was passed in another way.
const KOKKOS_WITNESS: &str = "_ZN6Kokkos5Tools12Experimental23set_print_help_callbackEPFvPcE";

/// The variables by which Kokkos finds its tool, the newer first.
const KOKKOS_VARIABLES: [&str; 2] = ["KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"];

pub struct Kokkos;

impl Method for Kokkos {
    fn link(&self, link: &Link, _: bool) -> Result<Insertion> {
        let mut insertion = Insertion::default();
        if !link.inputs.files.iter().any(|file| is_kokkos(&file.path)) {
            return Ok(insertion);
        }
        let callers = Callers::of(link, is_kokkos);
        if callers.library_with(KOKKOS_WITNESS).is_some() {
            for start in KOKKOS_STARTS.iter().filter(|start| callers.may_wrap(start)) {
                // The runtime refers to it weakly, which takes nothing from an archive.
                insertion
                    .arguments
                    .extend([wrap_option(start), format!("-Wl,-u,{start}").into()]);
            }
        }
        Ok(insertion)
    }

    /// Kokkos 3.7 renamed the variable that names its tool, and warns of the old name.
    fn preload(&self, launch: &Launch, is_named: bool) -> Result<Preload> {
        let libraries = launch.libraries().iter().filter(|file| is_kokkos(file));
        let mut files = libraries.chain(launch.executable());
        let found = files.find_map(|file| text_in(file, &KOKKOS_VARIABLES));
        let Some(variable) = found.or(is_named.then_some("both")) else {
            return Ok(Preload::default());
        };
        Ok(Preload {
            variables: vec![(Setting::KokkosVariable.name(), variable.into())],
            ..Preload::of(modules::file(launch.cache, "kokkos")?)
        })
    }
}

fn is_kokkos(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("lib") && name.contains("kokkos")
}
