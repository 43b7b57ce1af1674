//! Adds the CUDA adapter where it is asked for, or where the program is built with CUDA.

use std::env;
use std::path::Path;

use anyhow::{Result, ensure};
use rsinst_adapters::cuda::{self, INJECTION_VARIABLE, Toolkit};

use crate::plan::Plan;

pub const EVENT: &str = "gpu=nvidia";

/// NVIDIA's kernel module makes the first. Under WSL there is only the second.
const DEVICES: [&str; 2] = ["/dev/nvidiactl", "/dev/dxg"];

/// Whatever is missing costs a warning, and the program runs on.
pub fn add(plan: &mut Plan) {
    if plan.request.has("--nocuda") {
        return plan.set("RSINST_CUDA", "0");
    }
    let is_asked_for = crate::adapters::names(plan, EVENT);
    let libraries = plan.program.map_or(&[][..], |program| &program.libraries);
    let library = libraries.iter().find(|file| cuda::is_library(file));
    // `preload` may prepare on a login node for the nodes with GPUs.
    let is_here = plan.program.is_some() && !plan.request.is_for_later;
    let driver = if is_here { check_cuda_driver() } else { Ok(()) };
    if !is_asked_for {
        return;
    }
    if let Err(cause) = add_module(plan, library.map(AsRef::as_ref)).and(driver) {
        plan.warnings
            .push(format!("CUDA is not measured: {cause:#}"));
    }
}

fn add_module(plan: &mut Plan, library: Option<&Path>) -> Result<()> {
    let module = Toolkit::find(library)?.module(&plan.cache)?;
    let tool = env::var_os(INJECTION_VARIABLE).unwrap_or_default();
    ensure!(
        tool.is_empty() || Path::new(&tool).file_name() == module.file_name(),
        "another tool, {}, goes first",
        tool.display()
    );
    plan.set(INJECTION_VARIABLE, &module);
    plan.add_library(module);
    Ok(())
}

fn check_cuda_driver() -> Result<()> {
    ensure!(
        DEVICES.iter().any(|device| Path::new(device).exists()),
        "this machine has no NVIDIA driver; run on a node with a GPU"
    );
    Ok(())
}

/// Whether this machine has all that measuring CUDA takes.
pub fn check_cuda() -> Result<()> {
    Toolkit::find(None)?;
    check_cuda_driver()
}
