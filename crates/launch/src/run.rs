//! `rsinst run`: the program takes this process's place.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use rsinst_adapters::program::Program;
use rsinst_model::Setting;
use rsinst_toolchain::launchers::{is_launcher, own_rank};
use rsinst_toolchain::{Cache, find_program};

use crate::handout::{Handout, Prepared};
use crate::message::{note, say};
use crate::row::{Plan, Request};
use crate::start::{self, Start};
use crate::{flags, help, launchers, store};

/// Runs the command line that follows `rsinst run`. It returns only if no program was started.
pub fn run(words: Vec<OsString>) -> Result<ExitCode> {
    let mut request = Request::parse(words.clone(), flags::OF_RUN)?;
    if help::answer(&request, help::RUN_USAGE, flags::OF_RUN)? {
        return Ok(ExitCode::SUCCESS);
    }
    request.complete()?;
    let first = request.command.first();
    let first = first.with_context(|| {
        format!(
            "no program to measure; name it last, as in: {}",
            help::RUN_USAGE
        )
    })?;
    let handout = Handout::of_rank();
    let start = if request.has("-qsub") {
        through_queue(&request)?
    } else if is_launcher(first) {
        through_launcher(&request, &words[..words.len() - request.command.len()])?
    } else {
        directly(&request, handout.as_ref())?
    };
    if request.has("-v") {
        start
            .script()
            .iter()
            .for_each(|line| note(String::from_utf8_lossy(line)));
    }
    if request.has("-s") {
        start.print()?;
        return Ok(ExitCode::SUCCESS);
    }
    if request.has("-d") && !is_launcher(first) {
        start::wait_for_debugger();
    }
    match start.exec()? {}
}

fn directly(request: &Request, handout: Option<&Handout>) -> Result<Start> {
    let mut command = request.command.clone();
    // Open MPI and Slurm look in the working folder too, and `rsinst run` stands in for them here.
    let here = Path::new(".").join(&command[0]).into_os_string();
    if own_rank().is_some()
        && !command[0].as_bytes().contains(&b'/')
        && find_program(&command[0]).is_none()
        && find_program(&here).is_some()
    {
        command[0] = here;
    }
    let name = &command[0];
    let prepared = match handout {
        Some(handout) => handout.take_or(name, || prepare(request, name)),
        None => prepare(request, name),
    };
    Ok(measured(request, prepared?, command))
}

/// Finds the environment that measures the program `name`.
fn prepare(request: &Request, name: &OsStr) -> Result<Prepared> {
    let program = Program::inspect(name)?;
    let mut plan = Plan::of(request, Some(&program))?;
    plan.set(Setting::Out.name(), experiment(request, name)?);
    Ok(Prepared {
        variables: plan.environment(),
        warnings: plan.warnings,
    })
}

/// Starts `command` in that environment.
fn measured(request: &Request, prepared: Prepared, command: Vec<OsString>) -> Start {
    let Prepared {
        variables,
        warnings,
    } = prepared;
    request.notes.iter().chain(&warnings).for_each(note);
    let start = Start { variables, command };
    if request.has("-gdb") {
        start.in_debugger()
    } else {
        start
    }
}

/// Repeats `rsinst run OPTIONS` before each program of the launcher.
fn through_launcher(request: &Request, options: &[OsString]) -> Result<Start> {
    let programs = launchers::programs(&request.command)?;
    if let [only] = &programs[..]
        && launchers::copies_program(&request.command[..only.position])
    {
        // The copy must be the program's, so the libraries travel in the environment.
        let name = only
            .file
            .as_deref()
            .map_or(&*request.command[only.position], Path::as_os_str);
        let prepared = prepare(request, name)?;
        return Ok(measured(request, prepared, request.command.clone()));
    }
    // What is wrong is said once, and the cache is filled while a compiler is at hand.
    for file in programs.iter().filter_map(|program| program.file.as_ref()) {
        Plan::of(request, Some(&Program::inspect(file.as_os_str())?))?;
    }
    let mut command = request.command.clone();
    let folder = experiment(request, &command[programs[0].position])?;
    // Not every launcher passes the environment on to other nodes.
    let is_left_to_launcher = |name: &str| {
        let mut words = command.iter().map(|word| word.to_string_lossy());
        words.any(|word| word.contains(name))
    };
    let cache = env::var_os("XDG_CACHE_HOME").and(Cache::users_folder());
    let cache = cache.map(|folder| ("RSINST_CACHE".to_owned(), folder.into_os_string()));
    let settings = BTreeMap::from_iter(start::own_settings().chain(cache));
    let settings = settings
        .into_iter()
        .filter(|(name, _)| !is_left_to_launcher(name));
    let settings = Vec::from_iter(settings.map(|setting| start::assignment(&setting)));
    let mut prefix = Vec::from_iter((!settings.is_empty()).then(|| "/usr/bin/env".into()));
    prefix.extend(settings);
    prefix.extend([env::current_exe()?.into(), "run".into()]);
    prefix.extend(
        options
            .iter()
            .filter(|word| *word != "--" && *word != "-s")
            .cloned(),
    );
    prefix.extend(["-o".into(), folder.into(), "--".into()]);
    for program in programs.iter().rev() {
        command.splice(program.position..program.position, prefix.iter().cloned());
    }
    Ok(Start {
        variables: Vec::new(),
        command,
    })
}

/// The program is somewhere in `qsub`'s arguments, and may not exist on this node.
fn through_queue(request: &Request) -> Result<Start> {
    let mut plan = Plan::of(request, None)?;
    if let Some(folder) = chosen_experiment(request)? {
        plan.set(Setting::Out.name(), folder);
    }
    request.notes.iter().chain(&plan.warnings).for_each(say);
    for (name, value) in start::own_settings() {
        plan.variables.entry(name).or_insert(value);
    }
    let start = Start {
        variables: plan.environment(),
        command: request.command.clone(),
    };
    Ok(start.through_queue())
}

/// The folder of the experiment. It is always passed on, so that the program's children join it.
fn experiment(request: &Request, program: &OsStr) -> Result<PathBuf> {
    let name = Path::new(program).file_name().unwrap_or(program);
    let default = [name.as_bytes(), b".rsinst"].concat();
    let default = || Ok(path::absolute(OsStr::from_bytes(&default))?);
    chosen_experiment(request)?.map_or_else(default, Ok)
}

/// The folder that the user has named, if it can be written.
pub fn chosen_experiment(request: &Request) -> Result<Option<PathBuf>> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let Some(folder) = request.value_of("-o") else {
        let mut others = Setting::Out.other_names().iter().copied();
        let folder = variable(Setting::Out.name()).or_else(|| others.find_map(variable));
        return Ok(folder.map(path::absolute).transpose()?);
    };
    let folder = path::absolute(folder)?;
    let existing = folder
        .ancestors()
        .find(|path| path.exists())
        .unwrap_or(&folder);
    ensure!(
        existing.is_dir() && store::is_writable(existing),
        "cannot write the experiment to {}: {} is not a writable folder. Name another with -o",
        folder.display(),
        existing.display()
    );
    Ok(Some(folder))
}
