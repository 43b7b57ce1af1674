//! Decides what a command line asks for, before anything is run.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::Path;

use crate::feature_probe::is_feature_probe;
use crate::line::{Argument, CommandLine, Dialect, Kind, Role};

/// Where the command stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Objects,
    Link,
    /// A build system's test link, which gets no probes and no runtime.
    TestLink,
}

#[derive(Debug)]
pub struct Plan {
    pub goal: Goal,
    /// The indexes of the arguments that are sources to instrument.
    pub sources: Vec<usize>,
    /// Why the command's sources are left to the compiler, as they stand on the line.
    pub doubt: Option<String>,
}

impl Plan {
    /// The plan, or the reason to run the command as it is.
    pub fn of(line: &CommandLine, folder: &Path) -> Result<Self, &'static str> {
        let kinds: Vec<Kind> = line.arguments.iter().filter_map(Argument::kind).collect();
        let has_libraries =
            line.has(Role::Library) || line.has(Role::Linker) && line.has(Role::Output);
        let only_headers = kinds.iter().all(|kind| *kind == Kind::Header);
        if line.has(Role::NoBuild) || only_headers && !(kinds.is_empty() && has_libraries) {
            return Err("it makes no object and no program");
        }
        let compiles_only = line.has(Role::CompileOnly);
        let compiled = kinds.iter().filter(|kind| **kind != Kind::LinkerInput);
        let has_clash = compiles_only && line.has(Role::Output) && compiled.count() > 1;
        if line.is_cut_short || has_clash || has_bad_source(line) {
            return Err("the compiler will refuse it");
        }
        if is_feature_probe(line, folder) {
            let plan = Self {
                goal: Goal::TestLink,
                sources: Vec::new(),
                doubt: None,
            };
            return (!compiles_only)
                .then_some(plan)
                .ok_or("it is a build system's test");
        }
        if compiles_only && line.value(Role::Output).is_some_and(is_special_file) {
            return Err("its object is not kept in a file");
        }
        let is_wanted = |index: &usize| {
            let argument = &line.arguments[*index];
            is_source(argument) && argument.value != "/dev/null"
        };
        Ok(Self {
            goal: if compiles_only {
                Goal::Objects
            } else {
                Goal::Link
            },
            sources: (0..line.arguments.len()).filter(is_wanted).collect(),
            doubt: None,
        })
    }

    /// Compiling a source apart from the others needs each word's meaning; a link does not.
    pub fn leave_sources_if_in_doubt(&mut self, line: &CommandLine, dialect: Dialect) {
        if !self.sources.is_empty() {
            self.doubt = line.doubt(dialect);
        }
        if self.doubt.is_some() {
            self.sources.clear();
        }
    }
}

fn is_source(argument: &Argument) -> bool {
    matches!(argument.kind(), Some(Kind::Source(_)))
}

/// Whether a source is missing, or would be overwritten.
fn has_bad_source(line: &CommandLine) -> bool {
    let output = line
        .value(Role::Output)
        .and_then(|path| fs::canonicalize(path).ok());
    let mut sources = line.arguments.iter().filter(|argument| is_source(argument));
    sources.any(|source| match fs::metadata(&source.value) {
        _ if source.value == "-" => false,
        Ok(file) if file.is_file() => {
            File::open(&source.value).is_err()
                || output.is_some() && fs::canonicalize(&source.value).ok() == output
        }
        Ok(file) => file.is_dir(),
        Err(_) => true,
    })
}

/// Whether this is a standard stream, a device or a pipe.
pub fn is_special_file(path: &OsStr) -> bool {
    let is_stream = ["/dev/stdin", "/dev/stdout", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|stream| Path::new(path).starts_with(stream));
    path == "-" || is_stream || fs::metadata(path).is_ok_and(|file| !file.is_file())
}
