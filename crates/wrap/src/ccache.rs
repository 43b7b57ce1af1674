//! ccache in front of rsinst. It tells objects apart by the command's words and the source's text,
//! but ours also depend on variables, on filters and on the working folder.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, parent_id};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, fs};

use anyhow::{Context, Result};
use rsinst_toolchain::{Toolchain, output_of};

use crate::invocation::Invocation;
use crate::line::{CommandLine, Role, response_file};
use crate::process::NESTED_VARIABLE;

/// Keeps a ccache that runs this command from serving its object to one that would make another.
/// Returns the status if the command has been run for that.
pub fn guard(invocation: &mut Invocation) -> Result<Option<ExitStatus>> {
    let words = response_file::expand(&invocation.words).unwrap_or_default();
    let line = CommandLine::parse(&words);
    let preprocesses = words.iter().any(|word| word == "-E");
    if invocation.options.dry_run || !preprocesses && !line.has(Role::Dependencies) {
        return Ok(None);
    }
    let Some(ccache) = waiting_ccache() else {
        return Ok(None);
    };
    if preprocesses {
        return preprocess_and_stamp(invocation, &line).map(Some);
    }
    // In this mode ccache does not preprocess. It reads the dependency file instead, and keeps
    // nothing that depends on a device.
    let mut question = Command::new(ccache);
    let answer = output_of(question.arg0("ccache").args(["-k", "depend_mode"]));
    if answer.is_ok_and(|answer| answer.trim_ascii() == b"true") {
        let flags = ["-include", "/dev/null"].map(OsString::from);
        invocation.words.extend(flags);
    }
    Ok(None)
}

/// The ccache among the ancestors, below any other rsinst. One that does not cache a command
/// becomes that command, and so is no ancestor.
fn waiting_ccache() -> Option<PathBuf> {
    let own = env::current_exe().ok()?;
    let parent_of = |process: &u32| {
        let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        parent.trim().parse().ok()
    };
    std::iter::successors(Some(parent_id()), parent_of)
        .map_while(|process| fs::read_link(format!("/proc/{process}/exe")).ok())
        .take_while(|program| *program != own)
        .find(|program| program.ends_with("ccache"))
}

/// Ends the preprocessed text with a line marker that names no file. ccache hashes the name. And
/// as it cannot watch that file, it gives up its direct mode, in which it would not run us at all.
fn preprocess_and_stamp(invocation: &Invocation, line: &CommandLine) -> Result<ExitStatus> {
    let status = invocation.plain_command().status();
    let status = status.with_context(|| format!("cannot run {}", invocation.compiler.display()))?;
    if status.success() {
        let marker = format!("# 1 \"/<rsinst {:016x}>\"\n", fingerprint(invocation));
        match line.value(Role::Output).filter(|path| *path != "-") {
            Some(path) => append(path.as_ref(), &marker),
            None => io::stdout().write_all(marker.as_bytes()),
        }
        .context("cannot write the preprocessed text")?;
    }
    Ok(status)
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    let mut file = fs::File::options().append(true).open(path)?;
    file.write_all(text.as_bytes())
}

/// All that decides the object, beside the compiler's flags and the source.
fn fingerprint(invocation: &Invocation) -> u64 {
    let program = |compiler: OsString| Toolchain::of(compiler).fingerprint();
    let options = &invocation.options;
    let mut hasher = DefaultHasher::new();
    (
        format!("{options:?}"),
        Vec::from_iter(options.filters.iter().map(|path| fs::read(path).ok())),
        env::var_os(NESTED_VARIABLE),
        env::current_dir().ok(),
        program(env::current_exe().unwrap_or_default().into()),
        program(invocation.compiler.clone()),
    )
        .hash(&mut hasher);
    hasher.finish()
}
