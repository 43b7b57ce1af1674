//! The user's own source, which alone decides the diagnostics and the exit status.
//!
//! Where the preprocessor and the compiler of the rewritten text are silent, nothing more is asked.
//! Otherwise its syntax is checked, and it is compiled in full only where the check cannot settle
//! the matter.

use std::fs;
use std::process::ExitStatus;

use anyhow::Result;

use super::dependencies::Dependencies;
use super::jobs::Jobs;
use super::{device, diagnostics, line_tables, object_file};
use crate::compiler::Family;
use crate::line::Role;
use crate::plan::Goal;
use crate::process::{Captured, Running};

/// The flags that make warnings errors, and those that make Clang read comments.
const CHECKED_FLAGS: &[&str] = &[
    "-Werror",
    "-pedantic-errors",
    "-Wdocumentation",
    "-Weverything",
];

enum State {
    Unchecked,
    /// It is taken to be as silent as the rewritten text.
    Trusted,
    Checking(Running),
    /// What the check printed is not shown yet.
    Checked(Captured),
    /// It was compiled in the user's sight, to the unit's object.
    Compiled(ExitStatus),
}

pub struct Original<'a> {
    jobs: Jobs<'a>,
    state: State,
}

impl<'a> Original<'a> {
    /// Whether a check could miss something that the command asks for.
    pub fn needs_full_compilation(jobs: Jobs) -> bool {
        let session = jobs.session;
        !session.compiler.has_syntax_check()
            || session.line.has(Role::Report)
            || session.line.has(Role::CxxModules)
    }

    /// Whether the command is such that silence about the rewritten text proves nothing. That text
    /// draws no warnings about layout and macros, which matters once they are errors. A script may
    /// make them so unseen.
    pub fn needs_check(jobs: Jobs) -> bool {
        let Jobs { session, unit } = jobs;
        let compiler = &session.compiler;
        let asks_for_it = |word: &str| CHECKED_FLAGS.iter().any(|flag| word.contains(flag));
        session.words().any(|word| asks_for_it(&word))
            || !compiler.is_direct()
            || unit.is_fortran() && compiler.family != Family::Gnu
            || session.options.annotations
            || matches!(Dependencies::of(jobs), Dependencies::LeftToCheck)
    }

    /// In a command that also links, the file is named after the program, which only the check's
    /// command names.
    fn check_writes_dependencies(Jobs { session, .. }: Jobs) -> bool {
        session.plan.goal != Goal::Objects && session.line.has(Role::Dependencies)
    }

    pub fn begin(jobs: Jobs<'a>) -> Result<Self> {
        let session = jobs.session;
        if !Self::needs_full_compilation(jobs) {
            let state = State::Unchecked;
            return Ok(Self { jobs, state });
        }
        if Self::check_writes_dependencies(jobs) {
            session.runner.capture(&jobs.check())?;
        }
        let state = State::Compiled(session.runner.show(&jobs.original())?);
        Ok(Self { jobs, state })
    }

    /// Starts the check, if it is needed and has not begun.
    pub fn start_check(&mut self) -> Result<()> {
        if let State::Unchecked = self.state {
            self.state = State::Checking(self.jobs.session.runner.start(&self.jobs.check())?);
        }
        Ok(())
    }

    /// Does without the check, unless that has begun. Says whether it does.
    pub fn trust(&mut self) -> bool {
        let jobs = self.jobs;
        if matches!(self.state, State::Unchecked) && Dependencies::of(jobs).publish(jobs).is_ok() {
            self.state = State::Trusted;
        }
        matches!(self.state, State::Trusted)
    }

    pub fn is_compiled(&self) -> bool {
        matches!(self.state, State::Compiled(_))
    }

    /// The status of a full compilation that has failed.
    pub fn failure(&self) -> Option<ExitStatus> {
        match self.state {
            State::Compiled(status) if !status.success() => Some(status),
            _ => None,
        }
    }

    /// Waits for the check. Returns what it printed, unless a full compilation must or did decide.
    pub fn checked(&mut self) -> Result<Option<&Captured>> {
        self.start_check()?;
        if let State::Checking(running) = &mut self.state {
            let mut check = running.finish()?;
            let session = self.jobs.session;
            if session.compiler.family == Family::Flang && session.plan.goal != Goal::Objects {
                diagnostics::drop_unused_flag_warnings(&mut check.stderr);
            }
            self.state = State::Checked(check);
        }
        let State::Checked(check) = &self.state else {
            return Ok(None);
        };
        // A flag that the check does not use may well serve the full compilation.
        let is_reliable =
            check.status.success() && !diagnostics::mentions_unused_flag(&check.stderr);
        Ok(is_reliable.then_some(check))
    }

    /// Compiles it in full, unless that is done.
    pub fn compile(&mut self) -> Result<ExitStatus> {
        if let State::Compiled(status) = self.state {
            return Ok(status);
        }
        self.finish_check()?;
        let status = self.jobs.session.runner.show(&self.jobs.original())?;
        self.state = State::Compiled(status);
        Ok(status)
    }

    /// Whether there are line tables to add, and nothing else would show that they were.
    pub fn can_get_lines(jobs: Jobs) -> bool {
        let side_files = [
            Role::Report,
            Role::PairedFile,
            Role::SourceCoverage,
            Role::CxxModules,
        ];
        !side_files.iter().any(|&role| jobs.session.line.has(role))
            && !jobs.unit.loads_precompiled.get()
            && !line_tables::flags(jobs).is_empty()
    }

    /// Compiles it for an object that is kept. Line tables give an optimiser's messages other
    /// places, so any message must come from the user's own command.
    pub fn compile_with_lines(&mut self) -> Result<ExitStatus> {
        let jobs = self.jobs;
        if !Self::can_get_lines(jobs) {
            return self.compile();
        }
        self.finish_check()?;
        let mut job = jobs.original();
        job.arguments = [line_tables::flags(jobs), &job.arguments].concat();
        let ran = jobs.session.runner.capture(&job)?;
        let object = &jobs.unit.object;
        let is_good = ran.status.success() && device::check_object(jobs, object).is_ok();
        let status = match self.state {
            State::Compiled(status) if is_good => status,
            State::Compiled(status) => self.restore().map(|()| status)?,
            _ if is_good && ran.is_silent() => ran.show(),
            _ => {
                let with_lines = fs::read(object).ok().filter(|_| is_good);
                let status = self.compile()?;
                if let Some(bytes) = with_lines.filter(|_| status.success()) {
                    object_file::replace(&jobs.unit.destination, &bytes)?;
                }
                status
            }
        };
        self.state = State::Compiled(status);
        Ok(status)
    }

    /// Lets the check write its files before a full compilation does.
    fn finish_check(&mut self) -> Result<()> {
        if matches!(self.state, State::Checking(_)) || Self::check_writes_dependencies(self.jobs) {
            self.checked()?;
        }
        Ok(())
    }

    /// Compiles it once more, unseen, because a failed attempt may have removed its object.
    pub fn restore(&self) -> Result<()> {
        self.jobs
            .session
            .runner
            .capture(&self.jobs.original())
            .map(drop)
    }

    /// Shows the diagnostics, if the user has not seen them yet.
    pub fn show_diagnostics(&self) -> Result<()> {
        if let State::Checked(check) = &self.state {
            self.jobs.session.runner.replay(&self.jobs.check(), check)?;
        }
        Ok(())
    }
}
