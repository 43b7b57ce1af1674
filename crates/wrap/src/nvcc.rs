//! `rsinst nvcc`. nvcc runs with its own flags unread, but with rsinst before its host compiler. That
//! probes the host's code and links the runtime. The device's code never reaches the host compiler.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use rsinst_toolchain::{Cache, Error, find_program};

use crate::invocation::Invocation;
use crate::message::{printable, quoted, say};
use crate::options::Mode;
use crate::process::NESTED_VARIABLE;
use crate::session::{Outcome, private_folder};

const HOST_FLAGS: [&str; 2] = ["-ccbin", "--compiler-bindir"];
const FLAG_VARIABLES: [&str; 2] = ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"];
const HOST_VARIABLE: &str = "NVCC_CCBIN";

/// What nvcc looks for in a folder of host compilers, and on `PATH`.
const DEFAULT_HOSTS: [&str; 2] = ["gcc", "g++"];

pub fn is_named_by(invocation: &Invocation) -> bool {
    Path::new(&invocation.compiler).file_name() == Some("nvcc".as_ref())
}

/// `options` is all that stood before nvcc. A compiler cache among it goes with the host compiler,
/// since it could not tell what nvcc makes with probes from what it makes without.
pub fn run(invocation: &Invocation, options: &[OsString]) -> Result<Outcome> {
    let is_off = invocation.options.mode == Mode::None || env::var_os(NESTED_VARIABLE).is_some();
    if is_off || invocation.options.dry_run {
        return Ok(Outcome::PassThrough("nothing is to be measured"));
    }
    let folder = private_folder().context("cannot make a temporary folder; set TMPDIR")?;
    let scripts = Scripts {
        rsinst: quoted([env::current_exe()?.into_os_string()].iter().chain(options)),
        cache: rsinst_runtime::open_cache(folder.path()),
    };
    let mut command = Command::new(&invocation.compiler);
    command.args(scripts.redirect(invocation.words.clone())?);
    for name in FLAG_VARIABLES {
        if let Ok(flags) = env::var(name) {
            let words = flags.split_whitespace().map(OsString::from);
            command.env(
                name,
                scripts.redirect(words.collect())?.join(OsStr::new(" ")),
            );
        }
    }
    if let Some(host) = env::var_os(HOST_VARIABLE) {
        command.env(HOST_VARIABLE, scripts.in_place_of(&host)?);
    }
    let mut search_path = scripts
        .folder_for(&DEFAULT_HOSTS.map(PathBuf::from))?
        .into_os_string();
    search_path.extend([":".into(), env::var_os("PATH").unwrap_or_default()]);
    if invocation.options.verbose {
        let line = quoted(
            [command.get_program()]
                .into_iter()
                .chain(command.get_args()),
        );
        say(format_args!("+ {}", printable(&line)));
    }
    let status = command.env("PATH", search_path).status();
    Ok(Outcome::Ended(
        status.map_err(Error::at(invocation.compiler.as_ref()))?,
    ))
}

/// Makes the scripts that stand in for host compilers. They stay in the cache, because build
/// systems remember the paths that nvcc prints.
struct Scripts {
    /// The command up to the compiler, quoted.
    rsinst: String,
    cache: Cache,
}

impl Scripts {
    /// Replaces the value of each flag that names the host compiler.
    fn redirect(&self, mut words: Vec<OsString>) -> Result<Vec<OsString>> {
        let mut is_value = false;
        for word in &mut words {
            let joined = word.to_str().and_then(|word| word.split_once('='));
            match joined.filter(|(flag, _)| HOST_FLAGS.contains(flag)) {
                _ if is_value => *word = self.in_place_of(word)?,
                Some((flag, host)) => {
                    *word = [flag.into(), self.in_place_of(host.as_ref())?].join(OsStr::new("="));
                }
                None => {}
            }
            is_value = HOST_FLAGS.iter().any(|flag| word == flag);
        }
        Ok(words)
    }

    /// A host compiler that does not exist is nvcc's to report.
    fn in_place_of(&self, host: &OsStr) -> Result<OsString> {
        let path = Path::new(host);
        Ok(match path.file_name() {
            _ if path.is_dir() => self
                .folder_for(&DEFAULT_HOSTS.map(|name| path.join(name)))?
                .into(),
            Some(name) if find_program(host).is_some() => {
                self.folder_for(&[path.into()])?.join(name).into()
            }
            _ => host.to_owned(),
        })
    }

    /// A folder with a script of the same name for each of these compilers.
    fn folder_for(&self, hosts: &[PathBuf]) -> Result<PathBuf> {
        let found = hosts
            .iter()
            .filter_map(|host| path::absolute(find_program(host.as_ref())?).ok());
        let scripts = Vec::from_iter(found.map(|host| {
            let (rsinst, compiler) = (&self.rsinst, quoted([&host]));
            let text = format!("#!/bin/sh\nexec {rsinst} {compiler} \"$@\"\n");
            (host.file_name().unwrap_or_default().to_owned(), text)
        }));
        let write_all = |folder: &Path| {
            scripts.iter().try_for_each(|(name, text)| {
                let file = folder.join(name);
                fs::write(&file, text)
                    .and_then(|()| fs::set_permissions(&file, fs::Permissions::from_mode(0o755)))
                    .map_err(Error::at(&file))
            })
        };
        Ok(self.cache.entry("nvcc", &scripts, write_all)?)
    }
}
