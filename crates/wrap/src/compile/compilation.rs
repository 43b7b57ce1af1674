//! The commands that compile a source's rewritten text.

use std::ffi::OsString;
use std::path::Path;

use rsinst_rewrite::Language;

use super::fortran::search::{Order, Search};
use super::jobs::Jobs;
use super::line_tables;
use crate::compiler::Family;
use crate::line::{Argument, Role};
use crate::process::{Job, LENT_FOLDER};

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

impl Jobs<'_> {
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
}
