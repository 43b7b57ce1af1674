//! What an adapter is asked in a link, before a launch and by `rsinst doctor`, and what it answers.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rsinst_toolchain::link::Inputs;
use rsinst_toolchain::{Cache, Toolchain};

use crate::program::Program;

/// Unless `is_named` says that the user has asked for it, an adapter looks for its library itself,
/// and adds nothing where that is absent.
pub trait Method: Sync {
    fn link(&self, _link: &Link, _is_named: bool) -> Result<Insertion> {
        Ok(Insertion::default())
    }

    /// An error refuses the launch if the adapter is named, and is a warning otherwise.
    fn preload(&self, launch: &Launch, is_named: bool) -> Result<Preload>;

    /// What the user must know of it on this machine, if anything. An error says what to install.
    fn check(&self, _cache: &Cache) -> Result<String> {
        Ok(String::new())
    }
}

/// A link of an executable or a shared library.
pub struct Link<'a> {
    pub inputs: &'a Inputs,
    /// A compiler of C for the link's target.
    pub compiler: &'a Toolchain,
    pub is_gcc: bool,
    pub targets_host: bool,
    pub is_shared: bool,
    /// The folder of the `mpi.h` that the program was compiled with, if that is known.
    pub mpi_header_folder: Option<&'a Path>,
    /// Where objects for this link alone go.
    pub scratch: &'a Path,
    pub cache: &'a Cache,
    /// Starts empty. The adapters of directives keep in it which of their functions the inputs call.
    pub device_calls: OnceCell<Vec<String>>,
}

/// What to add to a link. The runtime's core follows it.
#[derive(Clone, Debug, Default)]
pub struct Insertion {
    /// The index of the user's argument to insert before. Beyond the last, it means the end.
    pub position: usize,
    pub arguments: Vec<OsString>,
    /// What the user should know.
    pub notes: Vec<String>,
}

impl Insertion {
    pub(crate) fn note(text: String) -> Self {
        Self {
            notes: vec![text],
            ..Self::default()
        }
    }
}

/// A start of a program by `rsinst run`, or with the value that `rsinst preload` gives.
pub struct Launch<'a> {
    /// Unknown where the program is not named, or not on this node.
    pub program: Option<&'a Program>,
    pub command: &'a [OsString],
    /// Whether the program is started later, perhaps on another node.
    pub is_for_later: bool,
    pub cache: &'a Cache,
}

impl Launch<'_> {
    /// The shared libraries that the program starts with.
    pub(crate) fn libraries(&self) -> &[PathBuf] {
        self.program.map_or(&[], |program| &program.libraries)
    }

    pub(crate) fn executable(&self) -> Option<&PathBuf> {
        self.program.map(|program| &program.executable)
    }
}

/// What to add to a launch.
#[derive(Debug, Default)]
pub struct Preload {
    pub library: Option<PathBuf>,
    /// What that library opens later, from its own folder.
    pub companion: Option<PathBuf>,
    pub variables: Vec<(&'static str, OsString)>,
    /// What will not be measured, and why.
    pub warning: Option<String>,
}

impl Preload {
    pub(crate) fn of(library: PathBuf) -> Self {
        Self {
            library: Some(library),
            ..Self::default()
        }
    }

    pub(crate) fn warning(text: String) -> Self {
        Self {
            warning: Some(text),
            ..Self::default()
        }
    }
}
