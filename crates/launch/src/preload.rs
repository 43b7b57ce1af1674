//! `rsinst preload`: a value for `LD_PRELOAD` whose libraries and settings all lie in one folder.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use rsinst_adapters::program::{self, Program};
use rsinst_model::Setting;
use rsinst_runtime::{modules, sources};
use rsinst_toolchain::{Cache, Error, create_folders, is_protected};

use crate::message::{quoted, say};
use crate::row::{Plan, Request};
use crate::{flags, help, run, start, store};

/// The folder that holds a folder and a clean-up script for each program.
const RESULTS: &str = ".rsinst_preload";

/// The module that carries settings, and the text that stands where they go.
const PRESET: &str = "preset";
const PRESET_MARK: &[u8] = b"\0rsinst presets go here";
const PRESET_ROOM: usize = 16 << 10;

/// Runs the command line that follows `rsinst preload`.
pub fn preload(words: Vec<OsString>) -> Result<ExitCode> {
    let mut request = Request::parse(words, flags::OF_PRELOAD)?;
    if help::answer(&request, help::PRELOAD_USAGE, flags::OF_PRELOAD)? {
        return Ok(ExitCode::SUCCESS);
    }
    match (request.has("--clean"), &request.command[..]) {
        (true, [path]) => clean(path.as_ref())?,
        (true, _) => {
            bail!(
                "--clean takes one argument: the clean-up script, or the value that `rsinst \
                 preload` printed"
            )
        }
        (false, [_, _, _, ..]) => bail!(
            "too many arguments; leave out those of the program, as in: {}",
            help::PRELOAD_USAGE
        ),
        (false, _) => {
            request.is_for_later = true;
            request.complete()?;
            prepare(&request)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn prepare(request: &Request) -> Result<()> {
    let file = request
        .command
        .first()
        .map(|name| locate(name))
        .transpose()?;
    let program = file
        .as_ref()
        .map(|file| Program::inspect(file.as_os_str()))
        .transpose()?;
    ensure!(
        !program.as_ref().is_some_and(|program| program.is_static),
        "the program is static and instrumented: it measures itself, and needs nothing preloaded"
    );
    let result = result_folder(file.as_deref(), request.command.get(1))?;
    let mut plan = Plan::of(request, program.as_ref())?;
    if let Some(folder) = run::chosen_experiment(request)?.filter(|_| request.has("-o")) {
        plan.set(Setting::Out.name(), folder);
    }
    request.notes.iter().chain(&plan.warnings).for_each(say);
    gather(&mut plan, &result)?;
    let script = write_clean_script(&result)?;
    if request.has("--verbose") {
        plan.libraries
            .iter()
            .for_each(|path| say(format!("preloads {}", path.display())));
        for (name, value) in &plan.variables {
            say(format!("presets {name}={}", value.display()));
        }
    }
    Ok(describe(&plan, &script)?)
}

/// A bare name may mean the file here, since nothing is started.
fn locate(name: &OsStr) -> Result<PathBuf> {
    let here = program::locate(Path::new(".").join(name).as_os_str());
    Ok(here.or_else(|_| program::locate(name))?)
}

/// `DIR/.rsinst_preload/PROGRAM`, where `DIR` is the program's folder unless it is given.
fn result_folder(program: Option<&Path>, given: Option<&OsString>) -> Result<PathBuf> {
    let folder = given.map(Path::new).or(program.and_then(Path::parent));
    let folder = path::absolute(folder.unwrap_or(Path::new(".")))?;
    let name = program.and_then(Path::file_name).unwrap_or("any".as_ref());
    let is_plain = |c: char| c.is_alphanumeric() || "+-._".contains(c);
    let name = name.to_string_lossy().replace(|c| !is_plain(c), "_");
    let result = folder.join(RESULTS).join(name);
    store::check_folder(&result)
        .and_then(|()| {
            // Whoever can replace the program gains nothing by replacing its libraries.
            let is_exposed = |path: &Path| path::absolute(path).is_ok_and(|p| !is_protected(&p));
            let is_safe = !is_exposed(&result) || program.is_some_and(is_exposed);
            ensure!(is_safe, "other users could replace them there");
            Ok(create_folders(&result)?)
        })
        .map_err(|cause| {
            anyhow::anyhow!(
                "cannot keep the libraries in {}: {cause}. Name another folder after the program",
                folder.display()
            )
        })?;
    Ok(result)
}

/// Copies the libraries that rsinst has made, and points the plan at the copies. Each set of them
/// has its own folder, so a value that a queued job holds keeps its meaning.
fn gather(plan: &mut Plan, result: &Path) -> Result<()> {
    let is_ours = |path: &&PathBuf| {
        path.file_name()
            .is_some_and(|name| name.as_bytes().starts_with(b"librsinst"))
    };
    let mut files = vec![(modules::file_name(PRESET).into(), preset_library(plan)?)];
    for path in plan
        .libraries
        .iter()
        .chain(&plan.companions)
        .filter(is_ours)
    {
        let bytes = fs::read(path).map_err(Error::at(path))?;
        files.push((path.file_name().unwrap_or_default().to_owned(), bytes));
    }
    let folder =
        Cache::at(Some(result), result, sources::fingerprint()).entry("set", &files, |folder| {
            let write = |(name, bytes): &(OsString, _)| fs::write(folder.join(name), bytes);
            files.iter().try_for_each(write).map_err(Error::at(result))
        })?;
    for path in plan.libraries.iter_mut().filter(|path| is_ours(&&**path)) {
        *path = folder.join(path.file_name().unwrap_or_default());
    }
    for value in plan.variables.values_mut() {
        let path = PathBuf::from(&value);
        if is_ours(&&path) {
            *value = folder.join(path.file_name().unwrap_or_default()).into();
        }
    }
    plan.libraries.push(folder.join(modules::file_name(PRESET)));
    Ok(())
}

/// The preset module with the plan's variables written into it.
fn preset_library(plan: &Plan) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    for (name, value) in plan.variables.iter().filter(|(name, _)| is_preset(name)) {
        text.extend(start::assignment(&(name, value.clone())).as_bytes());
        text.push(0);
    }
    text.push(0);
    ensure!(
        text.len() <= PRESET_ROOM,
        "the settings are longer than {PRESET_ROOM} bytes; use shorter paths, or set the longest \
         as RSINST_ variables in the job"
    );
    let mut library = modules::library(PRESET).to_vec();
    let at = library
        .windows(PRESET_MARK.len())
        .position(|part| part == PRESET_MARK);
    let at = at.context("the preset module has no room for settings")?;
    library[at..at + text.len()].copy_from_slice(&text);
    Ok(library)
}

/// Only rsinst's runtime reads the presets.
fn is_preset(variable: &str) -> bool {
    variable.starts_with("RSINST_")
}

fn script_of(result: &Path) -> PathBuf {
    result.with_added_extension("clean")
}

/// The script needs no rsinst, like the value.
fn write_clean_script(result: &Path) -> Result<PathBuf> {
    let script = script_of(result);
    let text = [
        &b"#!/bin/sh\nrm -rf "[..],
        &quoted([result, &script]),
        b"\nrmdir ",
        &quoted(result.parent()),
        b" 2>/dev/null || true\n",
    ];
    fs::write(&script, text.concat()).map_err(Error::at(&script))?;
    Ok(script)
}

fn describe(plan: &Plan, script: &Path) -> io::Result<()> {
    let mut out = io::stdout().lock();
    let value = plan.preload_value();
    let mut others = plan.variables.iter().filter(|(name, _)| !is_preset(name));
    if plan.request.has("--value-only") {
        others.for_each(|(name, value)| say(format!("also set {name}={}", value.display())));
        return out.write_all(&[value.as_bytes(), b"\n"].concat());
    }
    let mut print = |before: &str, words: &OsStr| {
        out.write_all(&[before.as_bytes(), &quoted([words]), b"\n"].concat())
    };
    print("Start the program with\n\n    LD_PRELOAD=", &value)?;
    others.try_for_each(|(name, value)| print(&format!("    {name}="), value))?;
    print(
        "\nEvery program that gets this value is measured, so in a job script put `env LD_PRELOAD=...`\n\
         directly before yours. To remove the libraries afterwards:\n\n    sh ",
        script.as_os_str(),
    )
}

/// Removes the result that a clean-up script, a library or a whole value belongs to.
fn clean(given: &Path) -> Result<()> {
    let first = given
        .as_os_str()
        .as_bytes()
        .split(|&byte| byte == b':')
        .next();
    let path = Path::new(OsStr::from_bytes(first.unwrap_or_default())).canonicalize();
    let path = path.with_context(|| format!("cannot clean {}", given.display()))?;
    let is_result = |path: &&Path| {
        path.parent()
            .is_some_and(|parent| parent.ends_with(RESULTS))
    };
    let found = path.ancestors().find(is_result).with_context(|| {
        format!(
            "{} is not in a {RESULTS} folder, so `rsinst preload` did not make it",
            given.display()
        )
    })?;
    let result = if found.is_dir() {
        found.to_owned()
    } else {
        found.with_extension("")
    };
    for outcome in [
        fs::remove_dir_all(&result),
        fs::remove_file(script_of(&result)),
    ] {
        if let Some(cause) = outcome
            .err()
            .filter(|cause| cause.kind() != io::ErrorKind::NotFound)
        {
            return Err(Error::at(&result)(cause).into());
        }
    }
    // It stays if it holds other programs' libraries.
    let _ = result.parent().map(fs::remove_dir);
    Ok(())
}
