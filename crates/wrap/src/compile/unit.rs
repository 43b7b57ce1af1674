//! One source of a command, with the places of its files.

use std::cell::{Cell, OnceCell};
use std::ffi::{OsStr, OsString};
use std::fs::{self};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, Result};
use rsinst_rewrite::Language;

use super::file_names::FileNames;
use super::fortran::form;
use crate::compiler::Family;
use crate::driver::SourceLanguage;
use crate::interrupt;
use crate::line::{Argument, Kind, Role};
use crate::plan::{Goal, is_special_file};
use crate::process::unwritable;
use crate::session::Session;

const MODULE_FOLDER: &str = "modules";

pub struct Unit {
    /// The source's index among the arguments.
    pub index: usize,
    /// The source, as the compiler gets it.
    pub source: Argument,
    /// The source, as the user named it.
    pub name: String,
    pub language: Language,
    pub needs_preprocessing: bool,
    /// A copy of a source that can be read only once; the compiler gets it as standard input.
    pub piped_copy: Option<PathBuf>,
    /// The unit's part of the private folder; its path is no shorter than `home`.
    pub folder: PathBuf,
    /// The source's folder, as objects should name it.
    pub home: String,
    pub object: PathBuf,
    /// The same, or where it leads if the compiler would follow it as a symbolic link.
    pub destination: PathBuf,
    /// The flags that keep line tables, once they are chosen.
    pub(super) line_flags: OnceCell<Vec<OsString>>,
    /// Whether GCC takes a precompiled header for the original, as far as is known yet.
    pub(super) loads_precompiled: Cell<bool>,
    /// Whether the object is temporary and yet outside the private folder.
    is_stray: bool,
}

impl Unit {
    pub fn new(session: &Session, index: usize) -> Result<Self> {
        let line = &session.line;
        let mut source = line.arguments[index].clone();
        let Some(Kind::Source(kind)) = source.kind() else {
            unreachable!("the plan lists sources only");
        };
        let (language, needs_preprocessing) = match kind.language {
            SourceLanguage::Fortran => (
                Language::Fortran(form::of(session, kind)),
                line.switch(Role::Preprocess).unwrap_or(kind.preprocess),
            ),
            SourceLanguage::C if source.language.is_some() || !session.compiler.is_cxx() => {
                (Language::C, kind.preprocess)
            }
            _ => (Language::Cxx, kind.preprocess),
        };
        let name = source.value.display().to_string();
        let stem = Path::new(&source.value)
            .file_stem()
            .unwrap_or_default()
            .to_owned();
        let recorded = FileNames::new(session).recorded(source.value.as_encoded_bytes());
        let home = recorded
            .rsplit_once('/')
            .map_or(".", |parts| parts.0)
            .to_owned();
        let folder = padded(
            session.runner.folder.join(format!("{index:06}")),
            home.len(),
        );
        let deepest = match language {
            Language::Fortran(_) => folder.join(MODULE_FOLDER),
            _ => folder.clone(),
        };
        fs::create_dir_all(deepest).with_context(|| unwritable(&folder))?;

        let piped_copy = is_special_file(&source.value).then(|| folder.join("input"));
        if let Some(copy) = &piped_copy {
            if !session.options.dry_run {
                let text = drain(&source.value).with_context(|| format!("cannot read {name}"))?;
                fs::write(copy, text).with_context(|| unwritable(copy))?;
            }
            let language = source.language.or_else(|| Some(kind.name().into()));
            source = Argument::operand("-", language);
        }
        let stray_object = stray_object(session, &stem);
        let object = match (&stray_object, session.plan.goal) {
            (Some(path), _) => path.clone(),
            (None, Goal::Objects) => line
                .value(Role::Output)
                .map_or(suffixed(&stem, "o"), Into::into),
            (None, _) => folder.join(suffixed(&stem, "o")),
        };
        Ok(Self {
            index,
            source,
            name,
            language,
            needs_preprocessing: needs_preprocessing && !line.has(Role::Preprocessed),
            piped_copy,
            folder,
            home,
            destination: destination(&object, session.compiler.family),
            object,
            line_flags: OnceCell::new(),
            loads_precompiled: Cell::new(false),
            is_stray: stray_object.is_some(),
        })
    }

    pub fn is_piped(&self) -> bool {
        self.piped_copy.is_some()
    }

    pub fn is_fortran(&self) -> bool {
        matches!(self.language, Language::Fortran(_))
    }

    /// A file that holds the source's text.
    pub fn readable_source(&self) -> &Path {
        self.piped_copy
            .as_deref()
            .unwrap_or(self.source.value.as_ref())
    }

    /// The folder of the source as the command line reaches it.
    pub fn source_folder(&self) -> &Path {
        let folder = Path::new(&self.source.value).parent();
        folder
            .filter(|folder| *folder != Path::new(""))
            .unwrap_or(".".as_ref())
    }

    pub fn preprocessed_path(&self) -> PathBuf {
        self.folder.join("preprocessed")
    }

    /// Where the rewritten text's module files go; the original's are the ones that count. The
    /// text's own folder would be searched too early.
    pub fn module_folder(&self) -> PathBuf {
        self.folder.join(MODULE_FOLDER)
    }

    /// The rewritten source. Flang records its name, so there it is the original's.
    pub fn rewritten_path(&self, family: Family) -> PathBuf {
        let source = Path::new(&self.source.value);
        let stem = source
            .file_stem()
            .filter(|_| !self.is_piped())
            .unwrap_or("stdin".as_ref());
        let suffix = match self.language {
            Language::C => "i",
            Language::Cxx => "ii",
            Language::Fortran(_) if family == Family::Flang && self.source.language.is_none() => {
                return self.folder.join(source.file_name().unwrap_or_default());
            }
            Language::Fortran(form) if form.fixed => "f",
            Language::Fortran(_) => "f90",
        };
        self.folder.join(suffixed(stem, suffix))
    }
}

/// The file that the compiler would write for `-o path`, which may be a symbolic link. Clang
/// replaces a link and Flang follows it; the GNU assembler replaces it if it leads to any content.
fn destination(path: &Path, family: Family) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let follows = match family {
        Family::Clang => false,
        Family::Flang => true,
        _ => !fs::metadata(path).is_ok_and(|file| file.len() > 0),
    };
    let next =
        |link: &PathBuf| Some(link.with_file_name(fs::read_link(link).ok().filter(|_| follows)?));
    let chain = std::iter::successors(Some(path.to_owned()), next);
    chain.take(MOST_LINKS).last().unwrap_or_default()
}

impl Drop for Unit {
    fn drop(&mut self) {
        if self.is_stray {
            let _ = fs::remove_file(&self.object);
        }
    }
}

pub fn suffixed(stem: &OsStr, suffix: &str) -> PathBuf {
    OsString::from_iter([stem, ".".as_ref(), suffix.as_ref()]).into()
}

/// Lengthens a path to at least `length` bytes.
fn padded(mut path: PathBuf, length: usize) -> PathBuf {
    while let Some(missing @ 1..) = length.checked_sub(path.as_os_str().len()) {
        path.push("_".repeat((missing - 1).clamp(1, 200)));
    }
    path
}

/// Reads a stream to its end. Its writer may never come, so a signal ends the wait.
fn drain(path: &OsStr) -> Result<Vec<u8>> {
    let path = path.to_owned();
    let reader = thread::spawn(move || {
        if path != "-" {
            return fs::read(path);
        }
        let mut text = Vec::new();
        io::stdin().read_to_end(&mut text).map(|_| text)
    });
    while !reader.is_finished() {
        interrupt::check()?;
        thread::sleep(interrupt::POLL);
    }
    Ok(reader
        .join()
        .unwrap_or_else(|_| Err(io::ErrorKind::Other.into()))?)
}

/// A compiler names side files such as `.gcno` and `.dwo` after the object. Where the command also
/// links, they get their usual names only if the object has the stem that the driver would use.
fn stray_object(session: &Session, stem: &OsStr) -> Option<PathBuf> {
    let line = &session.line;
    let has_side_files = line.has(Role::PairedFile) || line.has(Role::Report);
    if session.plan.goal == Goal::Objects || !has_side_files || session.options.dry_run {
        return None;
    }
    let names_after_program = match session.compiler.family {
        Family::Gnu => session.compiler.major_version >= 11,
        Family::Clang => session.compiler.major_version >= 17,
        _ => false,
    };
    let output = Path::new(line.value(Role::Output).unwrap_or("a.out".as_ref()));
    let is_dropped = |suffix: &OsStr| suffix == "exe" || output.ends_with("a.out");
    let program = match output.extension() {
        Some(suffix) if is_dropped(suffix) => output.with_extension(""),
        _ => output.to_owned(),
    };
    let is_only_input = line.with_role(Role::Operand).count() == 1;
    let is_namesake =
        session.compiler.family == Family::Gnu && is_only_input && program.ends_with(stem);
    let base: PathBuf = match (names_after_program, is_namesake) {
        (false, _) => stem.into(),
        (true, true) => program,
        (true, false) => OsString::from_iter([program.as_ref(), "-".as_ref(), stem]).into(),
    };
    let prefix = suffixed(base.file_name()?, "");
    let folder = Path::new(".").join(base.parent()?);
    let (_, path) = tempfile::Builder::new()
        .prefix(&prefix)
        .tempfile_in(folder)
        .ok()?
        .keep()
        .ok()?;
    // The side files' names are recorded in the object, so the path must stay as the user gave it.
    Some(base.with_file_name(path.file_name()?))
}
