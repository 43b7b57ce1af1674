//! The whole command, split into the wrapper's options, the compiler and the compiler's words.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, iter};

use rsinst_toolchain::find_program;

use crate::links::linked_compiler;
use crate::message::{printable, quoted, say};
use crate::options::{Mode, Options, UsageError};
use crate::process::NESTED_VARIABLE;

/// Programs that take a compiler's command as their arguments.
const LAUNCHERS: &[&str] = &["ccache", "sccache", "buildcache", "distcc", "icecc"];

#[derive(Debug)]
pub struct Invocation {
    pub options: Options,
    pub launchers: Vec<OsString>,
    pub compiler: OsString,
    pub words: Vec<OsString>,
}

impl Invocation {
    pub fn read(words: &[OsString]) -> Result<Self, UsageError> {
        let mut options = Options::from_environment(|name| env::var_os(name))?;
        let mut launchers = Vec::new();
        let mut rest = words;
        loop {
            rest = options.read(rest).map_err(|error| diagnose(error, rest))?;
            let (program, after) = rest.split_first().ok_or(UsageError::NoCompiler)?;
            let name = Path::new(program).file_name().unwrap_or_default();
            let names_program = after.first().is_some_and(|word| !is_flag(word));
            rest = after;
            if program.is_empty() {
                return Err(UsageError::NoCompiler);
            } else if names_program && LAUNCHERS.iter().any(|launcher| name == *launcher) {
                launchers.push(program.clone());
            } else if name != "rsinst" {
                // A build that has rsinst both as launcher and in the compiler wants it once.
                let compiler = linked_compiler(program).unwrap_or_else(|| program.clone());
                return Self::found(options, launchers, compiler, rest);
            }
        }
    }

    fn found(
        options: Options,
        launchers: Vec<OsString>,
        compiler: OsString,
        words: &[OsString],
    ) -> Result<Self, UsageError> {
        let is_missing = |program: &&OsString| find_program(program).is_none();
        if let Some(missing) = launchers.iter().chain([&compiler]).find(is_missing) {
            let name = missing.display().to_string();
            let is_there = name.contains('/') && Path::new(missing).exists();
            return Err(if is_there {
                UsageError::NotExecutable(name)
            } else {
                UsageError::NotFound(name)
            });
        }
        Ok(Self {
            options,
            launchers,
            compiler,
            words: words.to_vec(),
        })
    }

    /// The compiler after its launchers.
    pub fn program(&self) -> Vec<OsString> {
        let program = self.launchers.iter().chain(iter::once(&self.compiler));
        program.cloned().collect()
    }

    /// The user's command without rsinst.
    pub fn plain_command(&self) -> Command {
        let program = self.program();
        let mut command = Command::new(&program[0]);
        command.args(&program[1..]).args(&self.words);
        // Any other reason holds for an inner rsinst too, and `rsinst make` must not silence one.
        if self.options.mode == Mode::None {
            command.env(NESTED_VARIABLE, "1");
        }
        command
    }

    /// Becomes the user's command. Returns only if that cannot start, or on a dry run.
    pub fn pass_through(&self, reason: &str) -> ExitCode {
        let program = self.program();
        let line = printable(&quoted(program.iter().chain(&self.words)));
        if self.options.dry_run {
            let _ = writeln!(io::stdout(), "{line}");
            return ExitCode::SUCCESS;
        }
        if self.options.verbose {
            say(format_args!("passed through, because {reason}"));
            say(format_args!("+ {line}"));
        }
        let cause = self.plain_command().exec();
        say(format_args!("cannot run {}: {cause}", program[0].display()));
        ExitCode::from(if cause.kind() == io::ErrorKind::NotFound {
            127
        } else {
            126
        })
    }
}

/// `rsinst -O2 -c a.c`, from an empty `$(CC)`, lacks a compiler rather than has a wrong option.
fn diagnose(error: UsageError, words: &[OsString]) -> UsageError {
    let is_program = |word: &OsString| !is_flag(word) && find_program(word).is_some();
    let has_operand = words.iter().any(|word| !is_flag(word));
    match error {
        UsageError::Option(_) if has_operand && !words.iter().any(is_program) => {
            UsageError::NoCompiler
        }
        error => error,
    }
}

fn is_flag(word: &OsStr) -> bool {
    word.as_encoded_bytes().starts_with(b"-")
}
