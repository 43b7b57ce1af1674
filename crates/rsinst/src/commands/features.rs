//! The one table of adapters, behind `doctor`, `run -L` and the table in `docs/adapters.md`.

use std::io::{self, Write};

use anyhow::{Context, Result};
use rsinst_adapters::libwrap::adapters::{ARMCI, Adapter, GLOBAL_ARRAYS, SHMEM};
use rsinst_toolchain::{Cache, find_program};

/// What an adapter needs of the machine.
enum Need {
    Nothing,
    /// Its error says what to install.
    Found(fn() -> Result<()>),
    Library(&'static Adapter),
    Unsupported,
}

struct Feature {
    title: &'static str,
    flags: &'static str,
    tested_on: &'static str,
    need: Need,
}

const fn feature(
    title: &'static str,
    flags: &'static str,
    tested_on: &'static str,
    need: Need,
) -> Feature {
    Feature {
        title,
        flags,
        tested_on,
        need,
    }
}

#[rustfmt::skip]
const FEATURES: &[Feature] = &[
    feature("Sampling", "-e CPUTIME", "timers and software events; no hardware counters", Need::Nothing),
    feature("File I/O", "-e IO", "glibc 2.36", Need::Nothing),
    feature("Heap", "-e MEMLEAK", "glibc 2.36", Need::Nothing),
    feature("POSIX threads", "-e PTHREAD_WAIT", "glibc 2.36", Need::Nothing),
    feature("Python", "-a python", "CPython 3.11 and 3.13", Need::Nothing),
    feature("Any C library", "--libwrap DIR", "zlib 1.2.13, reference CBLAS 3.11", Need::Found(compiler)),
    feature("CUDA", "-e gpu=nvidia", "records made with the headers of CUDA 12.4 and 13.2; it has never run on a GPU", Need::Found(rsinst_launch::check_cuda)),
    feature("OpenCL", "-e gpu=opencl", "PoCL 3.1 on the processor; no GPU", Need::Found(opencl)),
    feature("OpenSHMEM", "--mpp=shmem", "Open MPI 4.1", Need::Library(&SHMEM)),
    feature("ARMCI", "-armci", "ARMCI-MPI 0.3.1, static", Need::Library(&ARMCI)),
    feature("Global Arrays", "-e GA", "Global Arrays 5.8, static", Need::Library(&GLOBAL_ARRAYS)),
    feature("Kokkos", "-e KOKKOS", "Kokkos 3.4, serial back end", Need::Nothing),
    feature("OTF2 traces", "export --format otf2", "OTF2 3.0", Need::Found(otf2)),
    feature("AMD GPUs", "-e gpu=amd", "", Need::Unsupported),
    feature("Level Zero", "-e gpu=level0", "", Need::Unsupported),
];

fn compiler() -> Result<()> {
    let found = find_program("cc".as_ref()).map(drop);
    found.context("load a compiler module, or: apt install gcc")
}

fn opencl() -> Result<()> {
    rsinst_launch::opencl_platforms().map(drop)
}

fn otf2() -> Result<()> {
    Ok(rsinst_formats::otf2::check_library()?)
}

/// Returns what the user must know of the library that is installed.
fn library(adapter: &Adapter, cache: &Cache) -> Result<String> {
    let Adapter { name, package, .. } = adapter;
    let file = adapter.installed(cache);
    let file =
        file.with_context(|| format!("load your site's module, or: apt install {package}"))?;
    Ok(match file.extension() == Some("a".as_ref()) {
        true => format!("static here, so link with rsinst -mpp={name}; "),
        false => String::new(),
    })
}

impl Feature {
    /// A verdict, and the details.
    fn state(&self, cache: &Cache) -> (&'static str, String) {
        let found = match self.need {
            Need::Unsupported => return ("no", "not supported yet".into()),
            Need::Nothing => Ok(String::new()),
            Need::Found(find) => find().map(|()| String::new()),
            Need::Library(adapter) => library(adapter, cache),
        };
        match found {
            Ok(remark) => ("ready", format!("{remark}tested on {}", self.tested_on)),
            Err(cure) => ("missing", cure.to_string()),
        }
    }
}

/// A line for each adapter, with its state on this machine.
pub fn describe(out: &mut dyn Write) -> io::Result<()> {
    let spare = tempfile::tempdir()?;
    let cache = rsinst_runtime::open_cache(spare.path());
    writeln!(out, "\nAdapters (ready: what it needs is here):")?;
    for feature in FEATURES {
        let (verdict, details) = feature.state(&cache);
        let Feature { title, flags, .. } = feature;
        writeln!(out, "{verdict:8} {title:14} {flags:21} {details}")?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_the_same_table() {
        let row = |feature: &Feature| {
            let Feature {
                title,
                flags,
                tested_on,
                ..
            } = feature;
            match feature.need {
                Need::Unsupported => format!("| {title} | `{flags}` | not supported yet | |\n"),
                _ => format!("| {title} | `{flags}` | works | {tested_on} |\n"),
            }
        };
        let rows = String::from_iter(FEATURES.iter().map(row));
        let manual = include_str!("../../../../docs/adapters.md");
        assert!(
            manual.contains(&format!("---|\n{rows}\n")),
            "expected:\n{rows}"
        );
    }
}
