//! What the heap module needs beside itself.

use std::env;
use std::ffi::OsStr;

use anyhow::Result;
use rsinst_model::Setting;

use crate::row::Plan;

/// Libraries whose `operator new` does not call `malloc`, by the starts of their names.
const ALLOCATORS: &[&str] = &[
    "libjemalloc",
    "libtcmalloc",
    "libmimalloc",
    "libsnmalloc",
    "libhoard",
    "libtbbmalloc_proxy",
];

/// Beside such an allocator, sends `new` and `delete` through `malloc` and `free`.
pub fn follow_new(plan: &mut Plan, _: &OsStr) -> Result<()> {
    let loaded = plan.request.value_of("-loadlib=").map(OsStr::to_owned);
    let preloaded = Vec::from_iter(env::var_os("LD_PRELOAD").into_iter().chain(loaded));
    let is_used = |name: &&str| {
        plan.program.is_some_and(|program| program.loads(name))
            || preloaded
                .iter()
                .any(|list| list.to_string_lossy().contains(name))
    };
    if ALLOCATORS.iter().any(is_used) {
        plan.add_module("new")?;
    }
    Ok(())
}

/// Tells the module which program can name the places of an overrun.
pub fn name_reporter(plan: &mut Plan, _: &OsStr) -> Result<()> {
    plan.set(Setting::Reporter.name(), env::current_exe()?);
    // UCX, beneath many MPIs, would take the fault for itself.
    if env::var_os("UCX_ERROR_SIGNALS").is_none() && !plan.request.has("--value-only") {
        plan.set("UCX_ERROR_SIGNALS", "ILL,FPE,BUS");
    }
    Ok(())
}
