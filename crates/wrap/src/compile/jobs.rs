//! The compiler's commands for one source, each made from the user's by the roles of its flags.

use std::ffi::OsString;
use std::path::Path;

use rsinst_rewrite::Language;

use super::Unit;
use super::fortran::search::Search;
use crate::compiler::Family;
use crate::line::{self, Argument, Role};
use crate::plan::Goal;
use crate::process::Job;
use crate::session::Session;

#[derive(Clone, Copy)]
pub struct Jobs<'a> {
    pub session: &'a Session<'a>,
    pub unit: &'a Unit,
}

impl Jobs<'_> {
    /// Writes the preprocessed text. `extra` flags change what it holds.
    pub fn preprocess(&self, extra: &[OsString]) -> Job {
        let mut words = self.with_source(|role| {
            !matches!(
                role,
                Role::Output
                    | Role::CompileOnly
                    | Role::Dependencies
                    | Role::PreprocessedShape
                    | Role::WarningsAreErrors
                    | Role::WarningIsError
                    | Role::Report
                    | Role::PairedFile
            )
        });
        if self.unit.is_fortran() {
            words.extend(Search::of(self.session, self.unit).preprocessing_flags());
        }
        words.extend(extra.iter().cloned().chain(["-E".into()]));
        if self.session.compiler.has_syntax_check() {
            words.extend(["-o".into(), self.unit.preprocessed_path().into()]);
        }
        Job {
            input: self.unit.piped_copy.clone(),
            ..self.session.job(words)
        }
    }

    /// Puts a question to the driver about compiling the original.
    pub fn question(&self, flag: &str) -> Job {
        let mut words = self.with_source(|role| !matches!(role, Role::Output | Role::Report));
        words.extend([flag.into(), "-c".into()]);
        self.session.job(words)
    }

    /// Makes the compiler list the folders of its system headers, and no others.
    pub fn list_system_folders(&self) -> Job {
        let keeps = |flag: &&Argument| {
            let names = ["-isystem", "-idirafter", "-cxx-isystem", "-nostdinc++"];
            names.iter().any(|name| flag.is_preprocessor_flag(name))
                || matches!(
                    flag.role,
                    Role::Target | Role::NoStandardFolders | Role::Other
                )
        };
        let mut words = line::render(self.session.line.arguments.iter().filter(keeps));
        let language = if self.unit.language == Language::C {
            "c"
        } else {
            "c++"
        };
        words.extend(["-E", "-v", "-x", language, "/dev/null"].map(Into::into));
        self.session.job(words)
    }

    /// Checks the original: it gives the user's diagnostics, dependency file and module files.
    pub fn check(&self) -> Job {
        let mut words = self.with_source(|role| match role {
            Role::CompileOnly => self.family() == Family::Gnu,
            Role::Report | Role::PairedFile => false,
            _ => true,
        });
        words.push("-fsyntax-only".into());
        Job {
            input: self.unit.piped_copy.clone(),
            is_original: true,
            ..self.session.job(words)
        }
    }

    /// Compiles the original in full.
    pub fn original(&self) -> Job {
        let Self { session, unit } = *self;
        let is_whole_command =
            session.line.with_role(Role::Operand).count() == 1 && !unit.is_piped();
        let to_object = |dropped| {
            let keep =
                |role| !matches!(role, Role::Output | Role::CompileOnly) && Some(role) != dropped;
            self.ending_in_object(self.with_source(keep), &unit.object)
        };
        let words = match session.plan.goal {
            Goal::Objects if is_whole_command => session.invocation.words.clone(),
            Goal::Objects => to_object(None),
            // The check has written the dependency file, which is named after the program.
            _ => [to_object(Some(Role::Dependencies)), self.stack_usage_file()].concat(),
        };
        Job {
            input: unit.piped_copy.clone(),
            ..session.users_job(words)
        }
    }

    /// In a command that also links, clang names this file after the program, or else the source.
    fn stack_usage_file(&self) -> Vec<OsString> {
        let line = &self.session.line;
        let mut reports = line.with_role(Role::Report);
        if self.family() != Family::Clang || !reports.any(|flag| flag.words == ["-fstack-usage"]) {
            return Vec::new();
        }
        let source = Path::new(&self.unit.source.value).file_name();
        let namesake = line.value(Role::Output).or(source).unwrap_or_default();
        let file = Path::new(namesake).with_extension("su");
        let flags = ["-Xclang", "-stack-usage-file", "-Xclang"].map(Into::into);
        flags.into_iter().chain([file.into()]).collect()
    }

    pub(super) fn concerns_compiling(&self, role: Role) -> bool {
        let is_for_linking = matches!(
            role,
            Role::Library
                | Role::LibraryFolder
                | Role::Linker
                | Role::LinkOnly
                | Role::Static
                | Role::Shared
                | Role::Relocatable
                | Role::NoDefaultLibraries
        );
        self.session.plan.goal == Goal::Objects || !is_for_linking
    }

    /// The user's command with this source as its only operand, and the flags that `keep` takes.
    fn with_source(&self, keep: impl Fn(Role) -> bool) -> Vec<OsString> {
        let arguments = self.session.line.arguments.iter().enumerate();
        let kept = arguments.filter_map(|(index, argument)| match argument.role {
            Role::Operand => (index == self.unit.index).then_some(&self.unit.source),
            role => (self.concerns_compiling(role) && keep(role)).then_some(argument),
        });
        let mut words = line::render(kept);
        // In a command that also links, a flag that compiling does not use is no fault.
        if self.family() == Family::Clang && self.session.plan.goal != Goal::Objects {
            words.push("-Qunused-arguments".into());
        }
        words
    }

    pub(super) fn ending_in_object(
        &self,
        mut words: Vec<OsString>,
        object: &Path,
    ) -> Vec<OsString> {
        words.extend(["-c".into(), "-o".into(), object.into()]);
        words
    }

    pub(super) fn family(&self) -> Family {
        self.session.compiler.family
    }
}
