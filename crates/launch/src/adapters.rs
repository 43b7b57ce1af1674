//! Adds the wrappers of libraries: the user's own, and those of SHMEM, ARMCI, Global Arrays and Kokkos.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rsinst_adapters::libwrap::adapters::{self, Adapter};
use rsinst_adapters::libwrap::{Executable, Folder};

use crate::events;
use crate::plan::Plan;

/// Adds what the events name, or else what the program's libraries call for.
pub fn add(plan: &mut Plan) -> Result<()> {
    let is_named = |adapter: &&Adapter| names(plan, adapter.name);
    let named = Vec::from_iter(adapters::ALL.into_iter().filter(is_named));
    for adapter in &named {
        add_named(plan, adapter)?;
    }
    let mpp = plan.request.value_of("--mpp=");
    let wants_only_mpi = mpp.is_some_and(|layer| layer.eq_ignore_ascii_case("mpi"));
    if named.is_empty() && !wants_only_mpi && plan.request.mpi != Some(false) {
        for adapter in adapters::ALL {
            add_detected(plan, adapter);
        }
    }
    add_kokkos(plan)
}

/// `--libwrap DIR`. Score-P puts the way of wrapping before the name.
pub fn add_folder(plan: &mut Plan, value: &OsStr) -> Result<()> {
    let stripped = value
        .to_str()
        .and_then(|text| text.strip_prefix("runtime:"));
    let folder = Folder::open(stripped.map_or(value, OsStr::new).as_ref())?;
    let module = folder.module(&plan.cache)?;
    plan.add_library(module);
    if executable(plan).is_some_and(|file| file.hides(folder.symbols())) {
        plan.warnings.push(format!(
            "{} is linked into the program, out of the reach of preloaded wrappers; \
             link again with `rsinst --libwrap {} COMPILER ...`",
            folder.name(),
            value.display()
        ));
    }
    Ok(())
}

/// Whether the command line has this event, in whichever spelling.
pub fn names(plan: &Plan, event: &str) -> bool {
    let mut choices = plan.request.choices.iter();
    events::find(event).is_some_and(|row| choices.any(|choice| choice.row.names == row.names))
}

fn executable(plan: &Plan) -> Option<Executable> {
    Executable::read(&plan.program?.executable)
}

fn libraries<'a>(plan: &Plan<'a>) -> &'a [PathBuf] {
    plan.program.map_or(&[], |program| &program.libraries)
}

/// The executable and its libraries.
fn files<'a>(plan: &Plan<'a>) -> Vec<&'a Path> {
    let executable = plan.program.map(|program| &program.executable);
    executable
        .into_iter()
        .chain(libraries(plan))
        .map(PathBuf::as_path)
        .collect()
}

fn add_detected(plan: &mut Plan, adapter: &Adapter) {
    let callers = files(plan);
    let mut libraries = libraries(plan).iter();
    let library = libraries.find(|file| adapter.may_be_in(file) && adapter.is_in(file));
    match library.map(|library| adapter.module(library, &callers, &plan.cache)) {
        Some(Ok(module)) => plan.add_library(module),
        Some(Err(cause)) => plan.warnings.push(format!("{cause:#}")),
        None => {}
    }
}

fn add_named(plan: &mut Plan, adapter: &Adapter) -> Result<()> {
    let Adapter {
        name,
        title,
        package,
        ..
    } = adapter;
    let relink = format!("`rsinst -mpp={name} COMPILER ...`");
    let library = match libraries(plan).iter().find(|file| adapter.is_in(file)) {
        Some(library) => library.clone(),
        None => match executable(plan) {
            Some(file) if file.has_regions_of(name) => return Ok(()),
            Some(file) if file.hides([adapter.witness]) => bail!(
                "cannot measure {title}: it is linked into the program, out of the reach of \
                 preloaded wrappers. Link the program again with {relink}"
            ),
            _ => adapter.installed(&plan.cache).filter(|file| file.extension() != Some("a".as_ref())).with_context(|| {
                format!(
                    "cannot measure {title}: the program loads no shared library of it, and none is \
                     installed (apt install {package}). With a static one, link by {relink}"
                )
            })?,
        },
    };
    let module = adapter.module(&library, &[], &plan.cache)?;
    plan.add_library(module);
    Ok(())
}

/// Kokkos 3.7 renamed the variable that names its tool, and warns of the old name.
fn add_kokkos(plan: &mut Plan) -> Result<()> {
    if plan.request.has("--nokokkos") {
        return Ok(());
    }
    let is_kokkos = |file: &&PathBuf| rsinst_adapters::libwrap::is_kokkos(file);
    let files = libraries(plan).iter().filter(is_kokkos);
    let files = files.chain(plan.program.map(|program| &program.executable));
    let found = files
        .filter_map(|file| rsinst_adapters::libwrap::kokkos_variable(file))
        .next();
    if let Some(variable) = found.or(names(plan, "KOKKOS").then_some("both")) {
        plan.add_module("kokkos")?;
        plan.set("RSINST_KOKKOS_VARIABLE", variable);
    }
    Ok(())
}
