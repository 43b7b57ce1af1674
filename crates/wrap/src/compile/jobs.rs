//! The compiler's commands for one source, each made from the user's by the roles of its flags.

use std::ffi::OsString;
use std::path::Path;

use rsinst_rewrite::Language;

use super::fortran::search::{Order, Search};
use super::{Unit, line_tables};
use crate::compiler::Family;
use crate::line::{self, Argument, Role};
use crate::plan::Goal;
use crate::process::{Job, LENT_FOLDER};
use crate::session::Session;

/// Against what clang says of the rewritten text's command and markers. The preprocessor's run
/// gets the user's flags as they are.
const CLANG_QUIETERS: &[&str] = &[
    "-Qunused-arguments",
    "-Wno-unknown-warning-option",
    "-Wno-gnu-line-marker",
    "-fno-caret-diagnostics",
];

/// The preprocessor's flags that a Fortran compiler may heed without it.
const FORTRANS_OWN: &[&str] = &["-D", "-U", "-isystem", "-idirafter"];

/// How a rewritten text is to be compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compilation<'a> {
    pub object: &'a Path,
    /// Whether the text has yet to go through the preprocessor.
    pub is_raw: bool,
    /// Whether the original is known to compile, so that no warning matters.
    pub is_lenient: bool,
    /// Whether pointers to different types may meet.
    pub relies_on_aliasing: bool,
}

impl<'a> Compilation<'a> {
    /// What the first attempt at a preprocessed text nearly always is.
    pub fn usual(object: &'a Path) -> Self {
        Self {
            object,
            is_raw: false,
            is_lenient: false,
            relies_on_aliasing: false,
        }
    }
}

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

    /// Compiles the rewritten text.
    pub fn rewritten(&self, how: Compilation) -> Job {
        self.rewritten_with(how, |_| true)
    }

    /// Checks the rewritten text, to tell which of its messages the front end gives.
    pub fn check_rewritten(&self, how: Compilation) -> Job {
        let mut job = self.rewritten_with(how, |role| role != Role::PairedFile);
        job.arguments.push("-fsyntax-only".into());
        job
    }

    fn rewritten_with(&self, how: Compilation, keep: fn(Role) -> bool) -> Job {
        let search = self
            .unit
            .is_fortran()
            .then(|| Search::of(self.session, self.unit));
        let mut words = Vec::from_iter(search.iter().flat_map(Search::leading_flags));
        // The flags of GCC and LLVM that we add must come first. With others, the source keeps its place.
        let mut source = Some(self.unit.rewritten_path(self.family()).into());
        let stays = !self.session.compiler.has_syntax_check();
        for (index, argument) in self.session.line.arguments.iter().enumerate() {
            if index == self.unit.index && stays {
                words.extend(source.take());
            } else if self.concerns_compiling(argument.role) && keep(argument.role) {
                words.extend(self.for_rewritten(argument, how));
            }
        }
        words.extend(search.iter().flat_map(Search::trailing_flags));
        words.extend(self.additions(how));
        words.extend(source);
        Job {
            is_original: false,
            lent_folder: self
                .lends_module_folder()
                .then(|| self.unit.module_folder()),
            ..self
                .session
                .users_job(self.ending_in_object(words, how.object))
        }
    }

    /// What becomes of one of the user's arguments.
    fn for_rewritten(&self, flag: &Argument, how: Compilation) -> Vec<OsString> {
        let prefixed = |prefix: &str| OsString::from_iter([prefix.as_ref(), &*flag.value]);
        let order = self
            .unit
            .is_fortran()
            .then(|| Search::of(self.session, self.unit).order);
        match flag.role {
            Role::Preprocessor | Role::Preprocess(_) if how.is_raw => flag.words.clone(),
            // ifx itself reads macros, for `!DIR$ IF`, and searches these folders for modules.
            Role::Preprocessor
                if matches!(order, Some(Order::Intel | Order::Untested))
                    && FORTRANS_OWN
                        .iter()
                        .any(|own| flag.is_preprocessor_flag(own)) =>
            {
                flag.words.clone()
            }
            // The driver would call it unused, but the assembler's `.incbin` needs it.
            Role::IncludeFolder if self.family() == Family::Clang => {
                vec!["-Xclang".into(), prefixed("-I")]
            }
            Role::ModuleFolder if order == Some(Order::Untested) => vec![prefixed("-I")],
            Role::ModuleFolder if order.is_some() => Vec::new(),
            Role::WarningIsError => vec![prefixed("-W")],
            Role::Operand
            | Role::Output
            | Role::CompileOnly
            | Role::Language
            | Role::Dependencies
            | Role::Preprocessor
            | Role::PreprocessedShape
            | Role::Preprocess(_)
            | Role::WarningsAreErrors
            | Role::Report => Vec::new(),
            _ => flag.words.clone(),
        }
    }

    fn additions(&self, how: Compilation) -> Vec<OsString> {
        let mut flags: Vec<&str> = Vec::new();
        let family = self.family();
        let has_markers = !self.session.options.no_line_markers;
        match (self.unit.language, family) {
            (Language::Fortran(_), Family::Gnu) if has_markers => flags.push("-fpreprocessed"),
            (Language::Fortran(_), Family::Flang) if !how.is_raw => flags.push("-nocpp"),
            (Language::C, Family::Gnu | Family::Clang) => flags.extend(["-x", "cpp-output"]),
            (Language::Cxx, Family::Gnu | Family::Clang) => flags.extend(["-x", "c++-cpp-output"]),
            _ => {}
        }
        if family == Family::Clang {
            // Clang expands macros in preprocessed text too, so `linux` and `unix` must go.
            flags.extend(["-Xclang", "-undef"].iter().chain(CLANG_QUIETERS));
        }
        if how.relies_on_aliasing && matches!(family, Family::Gnu | Family::Clang) {
            flags.push("-fno-strict-aliasing");
        }
        // With `-w`, gfortran would cut long lines short in silence.
        if how.is_lenient && !self.unit.is_fortran() {
            flags.push("-w");
        }
        let mut words: Vec<OsString> = flags.into_iter().map(Into::into).collect();
        words.extend_from_slice(line_tables::flags(*self));
        if self.unit.is_fortran() {
            let flag = if family == Family::Vendor {
                "-module"
            } else {
                "-J"
            };
            let folder = if self.lends_module_folder() {
                LENT_FOLDER.into()
            } else {
                self.unit.module_folder()
            };
            words.extend([flag.into(), folder.into()]);
        }
        words
    }

    /// gfortran records `-J` in the debugging information, whose whole order then depends on it.
    fn lends_module_folder(&self) -> bool {
        self.unit.is_fortran()
            && self.family() == Family::Gnu
            && Path::new("/proc/self/fd").is_dir()
    }

    fn concerns_compiling(&self, role: Role) -> bool {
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
        words.extend(self.unused_flag_quieter());
        words
    }

    /// In a command that also links, a flag that compiling does not use is no fault.
    fn unused_flag_quieter(&self) -> Option<OsString> {
        let is_needed = self.family() == Family::Clang && self.session.plan.goal != Goal::Objects;
        is_needed.then(|| "-Qunused-arguments".into())
    }

    fn ending_in_object(&self, mut words: Vec<OsString>, object: &Path) -> Vec<OsString> {
        words.extend(["-c".into(), "-o".into(), object.into()]);
        words
    }

    fn family(&self) -> Family {
        self.session.compiler.family
    }
}
