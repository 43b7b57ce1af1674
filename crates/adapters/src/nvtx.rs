//! The NVTX adapter, which becomes the tool that NVIDIA's header or library tells of each range.

use std::path::Path;

use anyhow::Result;
use rsinst_runtime::modules;
use rsinst_toolchain::link::name_starts_with;

use crate::libwrap::text_in;
use crate::method::{Insertion, Launch, Link, Method, Preload};

/// The tool's function, whose name is among the constants of every file with NVTX in it.
const TOOL_FUNCTION: &str = "InitializeInjectionNvtx2";

/// NVIDIA's shared libraries, for code that does not compile the header in, such as Fortran.
const LIBRARIES: [&str; 3] = ["libnvToolsExt.", "libnvtx3interop.", "libnvhpcwrapnvtx."];

pub struct Nvtx;

impl Method for Nvtx {
    fn link(&self, link: &Link, is_named: bool) -> Result<Insertion> {
        let mut insertion = Insertion::default();
        if is_named {
            insertion.arguments.push("-Wl,-u,rsinst_nvtx_linked".into());
            if link.inputs.files.iter().any(|file| is_nvtx(&file.path)) {
                let export = format!("--export-dynamic-symbol={TOOL_FUNCTION}");
                let request = format!("-Wl,-u,rsinst_nvtx_library,{export}");
                insertion.arguments.push(request.into());
                if !link.is_shared {
                    // `src/adapters/nvtx/library.c` says why.
                    insertion
                        .arguments
                        .push("-Wl,-soname,rsinst-nvtx-program".into());
                }
            }
        }
        Ok(insertion)
    }

    /// NVIDIA's own libraries have ranges too, which alone are no reason to measure.
    fn preload(&self, launch: &Launch, is_named: bool) -> Result<Preload> {
        let has_header = |file| text_in(file, &[TOOL_FUNCTION]).is_some();
        let is_wanted = is_named
            || launch.libraries().iter().any(|file| is_nvtx(file))
            || launch.executable().is_some_and(|file| has_header(file));
        Ok(match is_wanted {
            true => Preload::of(modules::file(launch.cache, "nvtx")?),
            false => Preload::default(),
        })
    }
}

fn is_nvtx(file: &Path) -> bool {
    name_starts_with(file, &LIBRARIES)
}
