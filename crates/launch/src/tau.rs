//! The flags of `tau_exec` whose values need translating.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path};

use anyhow::{Result, bail, ensure};

use crate::row::{Plan, Request};
use crate::{events, store};

/// Words that choose among builds of TAU, where rsinst has only one.
const BUILDS: &[&str] = &[
    "pdt", "papi", "profile", "callpath", "shared", "gnu", "intel", "icpc", "pgi", "cray", "clang",
    "llvm",
];

/// The event that `-ebs` and its two companions ask for.
pub fn sampling_event(request: &Request) -> Option<String> {
    let value = |flag| request.value_of(flag).map(OsStr::to_string_lossy);
    let (period, source) = (value("-ebs_period="), value("-ebs_source="));
    if !request.has("-ebs") && period.is_none() && source.is_none() {
        return None;
    }
    let is_timer = |name: &str| ["itimer", "time"].contains(&&*name.to_lowercase());
    let source = source.filter(|name| !is_timer(name));
    let source = source.unwrap_or("CPUTIME".into());
    Some(format!("{source}@{}", period.unwrap_or("1000".into())))
}

/// `-T serial,pthread`.
pub fn choose_bindings(request: &mut Request, list: &OsStr) -> Result<()> {
    let list = list.to_string_lossy().to_lowercase();
    let mut words = list.split([',', ' ']).filter(|word| !word.is_empty());
    words.try_for_each(|word| choose_binding(request, word))
}

/// `-XrunTAUsh-mpi-pdt`, which names all that the library has.
pub fn choose_library(request: &mut Request, name: &OsStr) -> Result<()> {
    request.wishes.set("mpi", Some(false));
    choose_bindings(request, name.to_string_lossy().replace('-', ",").as_ref())
}

fn choose_binding(request: &mut Request, word: &str) -> Result<()> {
    match word {
        "serial" => request.wishes.set("mpi", Some(false)),
        "mpi" => request.wishes.set("mpi", Some(true)),
        "openmp" | "omp" | "ompt" | "opari" | "gomp" => request.openmp = Some(true),
        "pthread" => request.also_measure("PTHREAD_WAIT")?,
        "shmem" => request.also_measure("SHMEM")?,
        "trace" => request.also_give("-t")?,
        "cuda" | "cupti" => request.also_measure("gpu=nvidia")?,
        "rocm" | "level_zero" => {
            bail!("-T {word} is refused: {}", events::NO_GPU)
        }
        _ if BUILDS.contains(&word) => {}
        _ => bail!(
            "-T {word}: unknown; the choices are serial, mpi, shmem, openmp, pthread, cuda and trace"
        ),
    }
    Ok(())
}

/// `-loadlib=`. A bare name that is no file here is left to the loader's search.
pub fn load_libraries(plan: &mut Plan, list: &OsStr) -> Result<()> {
    let whole = Path::new(list).exists().then_some(list.as_bytes());
    let parts = whole.map_or_else(
        || list.as_bytes().split(|&byte| byte == b':').collect(),
        |w| vec![w],
    );
    for name in parts.into_iter().filter(|name| !name.is_empty()) {
        let mut library = Path::new(OsStr::from_bytes(name)).to_owned();
        if name.contains(&b'/') || library.exists() {
            ensure!(
                library.is_file(),
                "-loadlib={}: no such file",
                library.display()
            );
            library = path::absolute(library)?;
        }
        store::check_path(&library).map_err(|cause| {
            anyhow::anyhow!("{cause}. Give -loadlib= a link with a plainer path")
        })?;
        plan.add_library(library);
    }
    Ok(())
}
