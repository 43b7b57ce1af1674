//! Where a Fortran compiler looks for modules and included files, and how a rewritten text that
//! lies in a private folder is given the same ones.
//!
//! The orders are those that `strace` shows. "Output" is the folder of `-J` or `-module`.
//!
//! | | `USE` | `INCLUDE` |
//! |---|---|---|
//! | gfortran | `.`, the source's, `-I`, output, intrinsic | the source's, `-I`, intrinsic, output |
//! | Flang | `.`, `-I`, intrinsic, output | the including file's, `.`, `-I`, intrinsic, output |
//! | ifx | output, `.`, the source's, `-I`, `CPATH`, `-isystem` | the source's, `.`, `-I`, `CPATH`, `-isystem` |
//!
//! For an `INCLUDE` in an included file, ifx puts another folder in the place of the source's: that of
//! the file in which it has read ahead to the next statement.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};

use crate::compile::unit::Unit;
use crate::compiler::Family;
use crate::line::{Dialect, Role};
use crate::process::unwritable;
use crate::session::Session;

/// Flang's driver puts the folder of this file before those of `-I`.
const FLANGS_OWN_HEADER: &str = "omp_lib.h";

/// Whose order applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Gnu,
    Flang,
    Intel,
    /// Not known, so that no name may have two meanings.
    Untested,
}

pub struct Search<'a> {
    session: &'a Session<'a>,
    unit: &'a Unit,
    pub order: Order,
}

impl<'a> Search<'a> {
    pub fn of(session: &'a Session<'a>, unit: &'a Unit) -> Self {
        let compiler = &session.compiler;
        let order = match compiler.family {
            Family::Gnu => Order::Gnu,
            Family::Flang => Order::Flang,
            _ if compiler.dialect == Dialect::IntelFortran => Order::Intel,
            _ => Order::Untested,
        };
        Self {
            session,
            unit,
            order,
        }
    }

    /// Where `INCLUDE` looks from within a file, in order, short of the compiler's own folders.
    pub fn include_folders(&self, includer: &Path) -> Vec<PathBuf> {
        let (source, here) = (self.source(), vec![PathBuf::from(".")]);
        let given = [self.given(Role::IncludeFolder), self.added_by_wrapper()].concat();
        let last = [self.given(Role::IntrinsicFolder), self.output()].concat();
        let beside = Vec::from_iter(includer.parent().map(|folder| here[0].join(folder)));
        match self.order {
            Order::Gnu => [source, given, last].concat(),
            Order::Flang => [beside, here, given, last].concat(),
            Order::Intel => [source, here, given, self.intels_system_folders()].concat(),
            Order::Untested => [source, beside, here, given, last].concat(),
        }
    }

    /// The files that an `INCLUDE` line may mean, the one that counts first.
    pub fn included(&self, name: &OsStr, includer: &Path) -> impl Iterator<Item = PathBuf> {
        let mut folders = self.include_folders(includer);
        if self.order == Order::Flang && name == FLANGS_OWN_HEADER {
            folders.truncate(2);
        }
        let paths = folders.into_iter().map(move |folder| folder.join(name));
        paths.filter(|path| path.is_file())
    }

    /// The files that ifx may take for an `INCLUDE` line in the last of these nested included files.
    pub fn intels_choices(&self, name: &OsStr, includers: &[PathBuf]) -> Vec<PathBuf> {
        let nearby = includers.iter().rev().filter(|_| !self.source().is_empty());
        let nearby = nearby.filter_map(|includer| Some(includer.parent()?.join(name)));
        let usual = self.included(name, self.unit.source.value.as_ref()).next();
        nearby.filter(|path| path.is_file()).chain(usual).collect()
    }

    /// Whether the flags below make the compiler itself find each included file as it did.
    pub fn keeps_include_order(&self) -> bool {
        self.order == Order::Gnu && !self.session.line.has(Role::IntrinsicFolder)
    }

    /// What goes before the user's flags when the rewritten text is compiled.
    pub fn leading_flags(&self) -> Vec<OsString> {
        let folders = match self.order {
            Order::Gnu | Order::Untested => self.source(),
            Order::Flang => Vec::new(),
            Order::Intel => [self.output(), self.source()].concat(),
        };
        flags("-I", folders)
    }

    /// What goes after them. An MPI wrapper adds its folders later still, so they are repeated here.
    pub fn trailing_flags(&self) -> Vec<OsString> {
        let (added, output) = (self.added_by_wrapper(), self.output());
        let folders = match self.order {
            _ if output.is_empty() => Vec::new(),
            Order::Gnu => [added, output].concat(),
            Order::Flang => [added, self.given(Role::IntrinsicFolder), output].concat(),
            Order::Intel | Order::Untested => Vec::new(),
        };
        flags("-I", folders)
    }

    /// gfortran's `#include` searches these folders when it compiles, but not under `-E`.
    pub fn preprocessing_flags(&self) -> Vec<OsString> {
        let session = self.session;
        let mut folders = Vec::new();
        if self.order == Order::Gnu {
            let own = session.compiler.finclude.clone();
            folders = self.output();
            folders.extend(own.filter(|_| !session.line.has(Role::NoStandardFolders)));
        }
        flags("-fintrinsic-modules-path", folders)
    }

    /// Sees to what flags cannot, or fails if the rewritten `text` might get another module.
    pub fn settle_modules(&self, text: &[u8]) -> Result<()> {
        match self.order {
            Order::Gnu | Order::Flang => Ok(()),
            Order::Intel => self.copy_shadowed_modules(),
            Order::Untested => self.refuse_namesakes(text),
        }
    }

    /// Only the output folder comes before the working folder, and that is now the private one.
    fn copy_shadowed_modules(&self) -> Result<()> {
        for output in self.output() {
            for name in module_files(".".as_ref()) {
                let copy = self.unit.module_folder().join(&name);
                if output.join(&name).is_file() {
                    fs::copy(output.join(&name), &copy).with_context(|| unwritable(&copy))?;
                }
            }
        }
        Ok(())
    }

    /// Only the source's folder and the output folder change their place in the search.
    fn refuse_namesakes(&self, text: &[u8]) -> Result<()> {
        let text = String::from_utf8_lossy(text).to_lowercase();
        let is_mentioned = |name: &OsString| {
            let stem = Path::new(name).file_stem().unwrap_or_default();
            text.contains(&stem.to_string_lossy().to_lowercase())
        };
        let folders = self.include_folders(self.unit.source.value.as_ref());
        for moved in [self.source(), self.output()].concat() {
            for name in module_files(&moved).filter(is_mentioned) {
                refuse_unlike(folders.iter().map(|folder| folder.join(&name)))?;
            }
        }
        Ok(())
    }

    fn given(&self, role: Role) -> Vec<PathBuf> {
        let flags = self.session.line.with_role(role);
        flags.map(|flag| flag.value.clone().into()).collect()
    }

    fn added_by_wrapper(&self) -> Vec<PathBuf> {
        let added = &self.session.compiler.added;
        let flags = added.with_role(Role::IncludeFolder);
        flags.map(|flag| flag.value.clone().into()).collect()
    }

    /// The source's folder, if it is searched.
    fn source(&self) -> Vec<PathBuf> {
        let is_searched = self.session.line.assumes("source_include") != Some(false);
        Vec::from_iter(is_searched.then(|| self.unit.source_folder().into()))
    }

    /// The folder that the user gave for new modules, if any.
    fn output(&self) -> Vec<PathBuf> {
        Vec::from_iter(self.given(Role::ModuleFolder).pop())
    }

    fn intels_system_folders(&self) -> Vec<PathBuf> {
        let line = &self.session.line;
        let variable = env::var_os("CPATH").filter(|_| !line.has(Role::NoStandardFolders));
        let flags = line.arguments.iter();
        let system = flags.filter(|flag| flag.is_preprocessor_flag("-isystem"));
        (variable.iter().flat_map(env::split_paths))
            .chain(system.map(|flag| flag.value.clone().into()))
            .collect()
    }
}

/// Fails if two of these paths are files that differ.
pub fn refuse_unlike(paths: impl Iterator<Item = PathBuf>) -> Result<()> {
    let mut files = paths.filter_map(|path| Some((fs::read(&path).ok()?, path)));
    if let Some((content, first)) = files.next()
        && let Some((_, second)) = files.find(|other| other.0 != content)
    {
        let (first, second) = (first.display(), second.display());
        bail!(
            "it is not known whether this compiler takes {first} or {second}; remove one of them, \
             or take its folder off the search path"
        );
    }
    Ok(())
}

fn module_files(folder: &Path) -> impl Iterator<Item = OsString> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name()).filter(|name| {
        let suffix = Path::new(name).extension().unwrap_or_default();
        suffix == "mod" || suffix == "smod"
    })
}

fn flags(spelling: &str, folders: Vec<PathBuf>) -> Vec<OsString> {
    let words = |folder: PathBuf| [spelling.into(), folder.into()];
    folders.into_iter().flat_map(words).collect()
}
