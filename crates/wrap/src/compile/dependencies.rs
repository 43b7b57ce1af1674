//! The dependency file of a C or C++ source whose original is not checked.
//!
//! The preprocessor then writes it. With `-E` a driver chooses another name and another target
//! than with `-c`, so both are spelled out.

use std::ffi::OsString;
use std::path::PathBuf;
use std::{env, fs, io};

use super::jobs::Jobs;
use crate::line::{self, Argument, Role};
use crate::plan::{Goal, is_special_file};
use crate::process::DEPENDENCY_VARIABLES;

pub enum Dependencies {
    Unwanted,
    /// With these flags the preprocessor writes a draft, which is the content of `file`.
    Drafted {
        flags: Vec<OsString>,
        file: PathBuf,
    },
    /// They are asked for in a rarer way, which only the user's own command is sure to match.
    LeftToCheck,
}

impl Dependencies {
    pub fn of(jobs: Jobs) -> Self {
        let Jobs { session, unit } = jobs;
        let is_set = |name: &&str| env::var_os(name).is_some();
        if DEPENDENCY_VARIABLES.iter().any(is_set) || session.compiler.added.has(Role::Dependencies)
        {
            return Self::LeftToCheck;
        }
        let given = Vec::from_iter(session.line.with_role(Role::Dependencies));
        if given.is_empty() {
            return Self::Unwanted;
        }
        let has = |starts: &[&str]| given.iter().any(|flag| starts_with(flag, starts));
        let named = given.iter().rfind(|flag| starts_with(flag, &["-MF"]));
        let file = named.map_or(unit.object.with_extension("d"), |flag| (&flag.value).into());
        let is_usual =
            |flag: &&Argument| starts_with(flag, &["-MD", "-MMD", "-MP", "-MF", "-MT", "-MQ"]);
        let mut arguments = session.line.arguments.iter();
        let is_plain = session.plan.goal == Goal::Objects
            && unit.needs_preprocessing
            && !unit.is_fortran()
            && !unit.is_piped()
            && unit.object.extension().is_some()
            && !is_special_file(file.as_ref())
            && has(&["-MD", "-MMD"])
            && given.iter().all(is_usual)
            && !arguments.any(|flag| starts_with(flag, &["-dump", "--dump"]));
        if !is_plain {
            return Self::LeftToCheck;
        }
        let kept = given.iter().filter(|flag| !starts_with(flag, &["-MF"]));
        let mut flags = line::render(kept.copied());
        flags.extend(["-MF".into(), draft(jobs).into()]);
        if !has(&["-MT", "-MQ"]) {
            flags.extend(["-MQ".into(), unit.object.clone().into()]);
        }
        Self::Drafted { flags, file }
    }

    /// What to add to the preprocessor's command.
    pub fn flags(self) -> Vec<OsString> {
        match self {
            Self::Drafted { flags, .. } => flags,
            _ => Vec::new(),
        }
    }

    /// Writes the file, in place as the compiler would. Fails where only the check can.
    pub fn publish(self, jobs: Jobs) -> io::Result<()> {
        match self {
            Self::Unwanted => Ok(()),
            Self::Drafted { file, .. } => fs::write(file, fs::read(draft(jobs))?),
            Self::LeftToCheck => Err(io::ErrorKind::Unsupported.into()),
        }
    }
}

fn draft(jobs: Jobs) -> PathBuf {
    jobs.unit.folder.join("dependencies")
}

fn starts_with(flag: &Argument, starts: &[&str]) -> bool {
    let word = flag.words.first().map(|word| word.as_encoded_bytes());
    word.is_some_and(|word| {
        starts
            .iter()
            .any(|start| word.starts_with(start.as_bytes()))
    })
}
