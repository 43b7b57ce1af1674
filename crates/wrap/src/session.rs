//! What all steps of a command share.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::{env, io};

use anyhow::{Result, bail};
use rsinst_toolchain::Cache;
use tempfile::TempDir;

use crate::compiler::Compiler;
use crate::filters::Filters;
use crate::invocation::Invocation;
use crate::line::{CommandLine, Role};
use crate::message::say;
use crate::options::Options;
use crate::plan::{Goal, Plan};
use crate::process::{Job, Runner};

pub enum Outcome {
    Ended(ExitStatus),
    /// Nothing was done, and the user's command should run as it is, for this reason.
    PassThrough(&'static str),
}

pub struct Session<'a> {
    pub invocation: &'a Invocation,
    pub options: &'a Options,
    pub line: CommandLine,
    pub plan: Plan,
    pub compiler: Compiler,
    pub cache: Cache,
    pub filters: Arc<Filters>,
    pub runner: Runner,
    pub working_folder: PathBuf,
    /// The records of the sources without probes that the link itself compiles.
    pub unprobed_records: Vec<u8>,
    /// What gives the host's side of such sources its lines, if they have a device pass.
    pub flags_for_host: Vec<OsString>,
}

/// Tries the places that GCC does.
pub fn private_folder() -> io::Result<TempDir> {
    let make = |place: &Path| TempDir::with_prefix_in("rsinst-", place);
    let fallback = || {
        ["/tmp", "/var/tmp", "."]
            .iter()
            .find_map(|place| make(place.as_ref()).ok())
    };
    make(&env::temp_dir()).or_else(|cause| fallback().ok_or(cause))
}

impl Session<'_> {
    /// A run of the compiler for the wrapper's own ends.
    pub fn job(&self, arguments: Vec<OsString>) -> Job {
        Job {
            program: vec![self.invocation.compiler.clone()],
            arguments,
            ..Job::default()
        }
    }

    /// A run of the compiler that does a part of what the user asked for.
    pub fn users_job(&self, arguments: Vec<OsString>) -> Job {
        Job {
            program: self.invocation.program(),
            arguments,
            is_original: true,
            ..Job::default()
        }
    }

    /// Runs a job in the user's sight, or prints it on a dry run.
    pub fn show_or_print(&self, job: &Job) -> Result<ExitStatus> {
        if self.options.dry_run {
            job.print();
            return Ok(ExitStatus::default());
        }
        self.runner.show(job)
    }

    /// What the compiler is told: by an MPI wrapper, and then by the user.
    pub fn words(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.compiler.added.words().chain(self.line.words())
    }

    /// Whether one of those words has one of these starts, which stand between blanks.
    pub fn has_word_starting(&self, starts: &str) -> bool {
        self.words()
            .any(|word| starts.split(' ').any(|start| word.starts_with(start)))
    }

    pub fn has_openmp(&self) -> bool {
        let added = || self.compiler.added.switch(Role::OpenMp);
        self.line
            .switch(Role::OpenMp)
            .or_else(added)
            .unwrap_or(false)
    }

    /// The file that a message about the whole command names.
    pub fn subject(&self) -> String {
        let source = self
            .plan
            .sources
            .first()
            .map(|&index| &*self.line.arguments[index].value);
        let compiles_only = self.plan.goal == Goal::Objects;
        let name = source
            .filter(|_| compiles_only)
            .or(self.line.value(Role::Output))
            .or(self.line.value(Role::Operand).filter(|_| compiles_only));
        name.unwrap_or("a.out".as_ref()).display().to_string()
    }

    /// Says that a file got less than was asked for, or fails under `-strict`.
    pub fn fall_short(&self, file: &str, what: &str) -> Result<()> {
        if self.options.strict {
            bail!("{file}: {what} (an error because of -strict)");
        }
        say(format_args!("warning: {file}: {what}"));
        Ok(())
    }
}
