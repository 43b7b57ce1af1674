//! The links `rsinst-COMPILER`, through which a build reaches the wrapper with one word.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::driver::DriverName;

const PREFIX: &str = "rsinst-";

/// Makes a link in `folder` for each compiler, or for all that are on `PATH` if none is named.
pub fn make_links(folder: &Path, mut compilers: Vec<OsString>) -> Result<Vec<PathBuf>> {
    for compiler in &compilers {
        ensure!(
            compiler
                .as_bytes()
                .first()
                .is_some_and(u8::is_ascii_alphabetic)
                && !compiler.as_bytes().contains(&b'/'),
            "{compiler:?} cannot be part of a link's name; put its folder on PATH and give its name"
        );
    }
    if compilers.is_empty() {
        compilers.extend(compilers_on_path());
    }
    ensure!(
        !compilers.is_empty(),
        "no known compiler is on PATH; name yours after the folder"
    );
    let target = env::current_exe().context("cannot find rsinst's own file")?;
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let make = |compiler: &OsString| make_link(&target, folder, compiler);
    compilers.iter().map(make).collect()
}

fn compilers_on_path() -> BTreeSet<OsString> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .filter_map(|folder| fs::read_dir(folder).ok())
        .flatten()
        .filter_map(|entry| Some(entry.ok()?.file_name()))
        .filter(|name| !name.as_bytes().starts_with(PREFIX.as_bytes()))
        .filter(|name| DriverName::of(name).is_some())
        .filter(|name| rsinst_toolchain::find_program(name).is_some())
        .collect()
}

fn make_link(target: &Path, folder: &Path, compiler: &OsStr) -> Result<PathBuf> {
    let mut name = OsString::from(PREFIX);
    name.push(compiler);
    let link = folder.join(name);
    if link.is_symlink() {
        fs::remove_file(&link).with_context(|| format!("cannot replace {}", link.display()))?;
    }
    ensure!(
        !link.exists(),
        "{} exists and is not a link; move it away or choose another folder",
        link.display()
    );
    std::os::unix::fs::symlink(target, &link)
        .with_context(|| format!("cannot make the link {}", link.display()))?;
    Ok(link)
}

/// The compiler in the name of such a link.
pub fn linked_compiler(program: &OsStr) -> Option<OsString> {
    let name = Path::new(program).file_name()?;
    let compiler = name.as_bytes().strip_prefix(PREFIX.as_bytes())?;
    // A copy of rsinst that is named after its version is no link.
    let is_name = compiler.first()?.is_ascii_alphabetic();
    is_name.then(|| OsStr::from_bytes(compiler).to_owned())
}
