//! The adapters that are a table for the generator, and are compiled against the user's own header.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::mpi::{driver_line, folders_beside};
use anyhow::{Context, Result, ensure};
use rsinst_runtime::sources;
use rsinst_toolchain::{Cache, Toolchain, find_program};

use crate::libwrap::folder::toolchain;
use crate::libwrap::recipe::{Recipe, Selection, Workshop, module_name};
use crate::libwrap::symbols::Symbols;
use crate::libwrap::table::Table;

#[derive(Debug, PartialEq, Eq)]
pub struct Adapter {
    /// Also the kind of its regions.
    pub name: &'static str,
    pub title: &'static str,
    /// What its library's file name contains, so that other links need not be searched.
    pub library_marks: &'static [&'static str],
    /// A function that every implementation has.
    pub witness: &'static str,
    pub header: &'static str,
    /// The compiler that knows where the header is.
    driver: &'static str,
    /// Debian's package.
    pub package: &'static str,
    table: &'static str,
    /// What the table's hooks call. A preloaded library must wrap these, or it would not load in a
    /// child process that lacks them.
    hooks_call: &'static [&'static str],
}

pub const SHMEM: Adapter = Adapter {
    name: "shmem",
    title: "OpenSHMEM",
    library_marks: &["shmem", "libsma"],
    witness: "shmem_barrier_all",
    header: "shmem.h",
    driver: "oshcc",
    package: "libopenmpi-dev",
    table: include_str!("../../../../spec/shmem-functions.txt"),
    hooks_call: &["shmem_my_pe", "shmem_n_pes"],
};

pub const ARMCI: Adapter = Adapter {
    name: "armci",
    title: "ARMCI",
    library_marks: &["armci"],
    witness: "ARMCI_Put",
    header: "armci.h",
    driver: "cc",
    package: "libarmci-mpi-dev",
    table: include_str!("../../../../spec/armci-functions.txt"),
    hooks_call: &[],
};

pub const GLOBAL_ARRAYS: Adapter = Adapter {
    name: "ga",
    title: "Global Arrays",
    library_marks: &["libga.", "libga-", "libga_"],
    witness: "NGA_Put",
    header: "ga.h",
    driver: "cc",
    package: "libglobalarrays-dev",
    table: include_str!("../../../../spec/ga-functions.txt"),
    hooks_call: &["NGA_Inquire64"],
};

pub const ALL: [&Adapter; 3] = [&SHMEM, &ARMCI, &GLOBAL_ARRAYS];

/// The adapter of this name, in any letter case.
pub fn named(name: &str) -> Option<&'static Adapter> {
    ALL.into_iter()
        .find(|adapter| adapter.name.eq_ignore_ascii_case(name))
}

impl Adapter {
    /// Whether a file's name suggests that it is this adapter's library.
    pub fn may_be_in(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        self.library_marks.iter().any(|mark| name.contains(mark))
    }

    /// Whether a library or a program has the implementation inside.
    pub fn is_in(&self, file: &Path) -> bool {
        Symbols::read(file).is_some_and(|symbols| symbols.defines(self.witness))
    }

    /// A library of it in the folders that its compiler searches; a shared one if there is any.
    pub fn installed(&self, cache: &Cache) -> Option<PathBuf> {
        let mut folders = Vec::from_iter(env::split_paths(
            &env::var_os("LD_LIBRARY_PATH").unwrap_or_default(),
        ));
        folders.extend(
            driver_line(&toolchain(self.driver), cache)
                .ok()?
                .library_folders,
        );
        let entries = folders
            .iter()
            .filter_map(|folder| fs::read_dir(folder).ok())
            .flatten();
        let files = entries.filter_map(|entry| Some(entry.ok()?.path()));
        let files = Vec::from_iter(files.filter(|file| self.may_be_in(file)));
        let with_suffix = |suffix: &str| {
            let mut files = files
                .iter()
                .filter(|file| file.extension() == Some(suffix.as_ref()));
            files.find(|file| self.is_in(file)).cloned()
        };
        with_suffix("so").or_else(|| with_suffix("a"))
    }

    /// The library to preload before this shared `library`, which is compiled on first use. All of
    /// SHMEM takes seconds, so it has only what `callers` use, unless they use nothing.
    pub fn module(&self, library: &Path, callers: &[&Path], cache: &Cache) -> Result<PathBuf> {
        let others = callers.iter().filter(|file| **file != library);
        let others = Vec::from_iter(others.filter_map(|file| Symbols::read(file)));
        let is_used = |symbol: &String| others.iter().any(|file| file.used.contains(symbol));
        let mut symbols = Symbols::read(library).unwrap_or_default();
        if symbols.defined.keys().any(is_used) {
            let is_needed =
                |symbol: &String| is_used(symbol) || self.hooks_call.contains(&&**symbol);
            symbols.defined.retain(|symbol, _| is_needed(symbol));
        }
        let stamp = fs::metadata(library).and_then(|file| file.modified()).ok();
        let key = (library, stamp, &symbols.defined, self.table);
        let build = |folder: &Path| self.build(library, &symbols, folder, cache);
        let folder = cache.entry_in_turn(self.name, &key, build);
        let folder = folder.with_context(|| format!("cannot measure {}", self.title))?;
        Ok(folder.join(module_name(self.name)))
    }

    fn build(&self, library: &Path, symbols: &Symbols, folder: &Path, cache: &Cache) -> Result<()> {
        let mut compilers = ["cc", "gcc", "clang", self.driver].into_iter();
        let compiler = compilers.find(|name| find_program(name.as_ref()).is_some());
        let compiler = toolchain(compiler.context(
            "there is no C compiler here; install gcc, or run `rsinst preload` where there is one",
        )?);
        let folders = driver_line(&toolchain(self.driver), cache)?.include_folders;
        let recipe = self.recipe(&[folders_beside(library), folders].concat(), library, cache)?;
        let workshop = self.workshop(&recipe, &compiler, cache)?;
        let listing = workshop.module(&self.select(symbols), folder)?;
        ensure!(
            !listing.wrapped.is_empty(),
            "{} does not belong to {}",
            self.header,
            library.display()
        );
        Ok(())
    }

    /// Those of a library's functions that the table has.
    pub(crate) fn select(&self, library: &Symbols) -> Selection {
        let table = Table::parse(self.table);
        let mut functions = library.defined.clone();
        functions.retain(|symbol, _| table.mentions(symbol));
        functions
    }

    /// The header is taken from the first of `folders` that has it, or else from the compiler's own.
    pub(crate) fn recipe(
        &self,
        folders: &[PathBuf],
        library: &Path,
        cache: &Cache,
    ) -> Result<Recipe> {
        let own = sources::unpacked(cache)?.join("src/adapters/library");
        let mut searched = vec![own.join("stand_in")];
        searched.extend(
            folders
                .iter()
                .find(|folder| folder.join(self.header).is_file())
                .cloned(),
        );
        let hooks = own.join(format!("hooks_{}.h", self.name));
        Ok(Recipe {
            name: self.name.to_owned(),
            headers: vec![hooks.display().to_string()],
            flags: Vec::from_iter(
                searched
                    .iter()
                    .map(|folder| format!("-I{}", folder.display())),
            ),
            libraries: vec![library.display().to_string()],
        })
    }

    pub(crate) fn workshop<'a>(
        &self,
        recipe: &'a Recipe,
        toolchain: &'a Toolchain,
        cache: &Cache,
    ) -> Result<Workshop<'a>> {
        Workshop::open(recipe, (self.name, self.table), toolchain, cache).with_context(|| {
            let Self {
                header, package, ..
            } = self;
            format!(
                "{header} is needed; install it (apt install {package}), or add its folder to CPATH"
            )
        })
    }
}
