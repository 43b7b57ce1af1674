//! `rsinst run`: the program takes this process's place.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::flags;
use crate::plan::Plan;
use crate::request::Request;

/// Runs the command line that follows `rsinst run`. It returns only if no program was started.
pub fn run(words: Vec<OsString>) -> Result<ExitCode> {
    let mut request = Request::parse(words, &[flags::MEASURING, flags::RUNNING])?;
    request.complete()?;
    let (program, arguments) = request
        .command
        .split_first()
        .context("no program to measure: rsinst run [OPTIONS] [--] PROGRAM [ARGS]...")?;
    let plan = Plan::of(&request)?;
    let error = Command::new(program)
        .args(arguments)
        .envs(&plan.variables)
        .env("LD_PRELOAD", plan.preload_value())
        .exec();
    Err(error).with_context(|| format!("cannot run {}", program.display()))
}
