//! The layers of communication besides MPI. Each is a table for the generator of wrappers, and is
//! compiled against the user's own header.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use rsinst_runtime::sources;
use rsinst_toolchain::link::{Symbols, driver_line};
use rsinst_toolchain::{Cache, Toolchain, find_program, stamp};

use crate::libwrap::{self, Callers, Executable, Generator, Recipe, Selection, Table, module_name};
use crate::method::{Insertion, Launch, Link, Method, Preload};
use crate::mpi::folders_beside;

pub struct Layer {
    /// The kind of its regions.
    name: &'static str,
    /// What its library's file name contains, so that other links need not be searched.
    library_marks: &'static [&'static str],
    /// A function that every implementation has.
    witness: &'static str,
    header: &'static str,
    /// The compiler that knows where the header is.
    driver: &'static str,
    /// Debian's package.
    package: &'static str,
    table: &'static str,
    /// What the table's hooks call. A preloaded library must wrap these, or it would not load in a
    /// child process that lacks them.
    hooks_call: &'static [&'static str],
}

pub const SHMEM: Layer = Layer {
    name: "shmem",
    library_marks: &["shmem", "libsma"],
    witness: "shmem_barrier_all",
    header: "shmem.h",
    driver: "oshcc",
    package: "libopenmpi-dev",
    table: include_str!("../../../spec/shmem-functions.txt"),
    hooks_call: &["shmem_my_pe", "shmem_n_pes"],
};

pub const ARMCI: Layer = Layer {
    name: "armci",
    library_marks: &["armci"],
    witness: "ARMCI_Put",
    header: "armci.h",
    driver: "cc",
    package: "libarmci-mpi-dev",
    table: include_str!("../../../spec/armci-functions.txt"),
    hooks_call: &[],
};

pub const GLOBAL_ARRAYS: Layer = Layer {
    name: "ga",
    library_marks: &["libga.", "libga-", "libga_"],
    witness: "NGA_Put",
    header: "ga.h",
    driver: "cc",
    package: "libglobalarrays-dev",
    table: include_str!("../../../spec/ga-functions.txt"),
    hooks_call: &["NGA_Inquire64"],
};

impl Method for Layer {
    fn link(&self, link: &Link, is_named: bool) -> Result<Insertion> {
        let inputs = link.inputs;
        if !is_named && !inputs.files.iter().any(|file| self.may_be_in(&file.path)) {
            return Ok(Insertion::default());
        }
        let callers = Callers::of(link, |file| self.may_be_in(file));
        let Some((library, symbols)) = callers.library_with(self.witness) else {
            let note = format!(
                "no library on the link line has {}, so -mpp={} does nothing",
                self.witness, self.name
            );
            return Ok(if is_named {
                Insertion::note(note)
            } else {
                Insertion::default()
            });
        };
        let mut selection = self.select(symbols);
        selection.retain(|symbol, _| callers.may_wrap(symbol));
        if selection.is_empty() {
            return Ok(Insertion::default());
        }
        let folders = [
            &inputs.given.include_folders[..],
            &inputs.added.include_folders,
            &folders_beside(library),
        ];
        let recipe = self.recipe(&folders.concat(), library, link.cache)?;
        let generator = self.generator(&recipe, link.compiler, link.cache)?;
        libwrap::insertion(link, &generator, &selection, self.name)
    }

    fn preload(&self, launch: &Launch, is_named: bool) -> Result<Preload> {
        let Self { name, package, .. } = self;
        let (libraries, cache) = (launch.libraries(), launch.cache);
        let is_its = |file: &&PathBuf| (is_named || self.may_be_in(file)) && self.is_in(file);
        let relink = format!("`rsinst -mpp={name} COMPILER ...`");
        let library = match libraries.iter().find(is_its) {
            Some(library) => library.clone(),
            None if !is_named => return Ok(Preload::default()),
            None => match launch.executable().and_then(|file| Executable::read(file)) {
                Some(file) if file.has_regions_of(name) => return Ok(Preload::default()),
                Some(file) if file.hides([self.witness]) => bail!(
                    "it is linked into the program, out of the reach of preloaded wrappers. \
                     Link the program again with {relink}"
                ),
                _ => self
                    .installed(cache)
                    .filter(|file| !is_static(file))
                    .with_context(|| {
                        format!(
                            "the program loads no shared library of it, and none is installed \
                         (apt install {package}). With a static one, link by {relink}"
                        )
                    })?,
            },
        };
        let callers = launch.executable().into_iter().chain(libraries);
        let callers = Vec::from_iter(callers.filter(|_| !is_named).map(PathBuf::as_path));
        Ok(Preload::of(self.module(&library, &callers, cache)?))
    }

    fn check(&self, cache: &Cache) -> Result<String> {
        let Self { name, package, .. } = self;
        let file = self.installed(cache);
        let file =
            file.with_context(|| format!("load your site's module, or: apt install {package}"))?;
        let remark = format!("static here, so link with rsinst -mpp={name}; ");
        Ok(if is_static(&file) {
            remark
        } else {
            String::new()
        })
    }
}

fn is_static(library: &Path) -> bool {
    library.extension() == Some("a".as_ref())
}

impl Layer {
    /// Whether a file's name suggests that it is this adapter's library.
    fn may_be_in(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        self.library_marks.iter().any(|mark| name.contains(mark))
    }

    /// Whether a library or a program has the implementation inside.
    fn is_in(&self, file: &Path) -> bool {
        Symbols::read(file).is_some_and(|symbols| symbols.defines(self.witness))
    }

    /// A library of it in the folders that its compiler searches; a shared one if there is any.
    fn installed(&self, cache: &Cache) -> Option<PathBuf> {
        let mut folders = Vec::from_iter(env::split_paths(
            &env::var_os("LD_LIBRARY_PATH").unwrap_or_default(),
        ));
        folders.extend(
            driver_line(&Toolchain::of(self.driver), cache)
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
    fn module(&self, library: &Path, callers: &[&Path], cache: &Cache) -> Result<PathBuf> {
        let others = callers.iter().filter(|file| **file != library);
        let others = Vec::from_iter(others.filter_map(|file| Symbols::read(file)));
        let is_used = |symbol: &String| others.iter().any(|file| file.used.contains(symbol));
        let mut symbols = Symbols::read(library).unwrap_or_default();
        if symbols.defined.keys().any(is_used) {
            let is_needed =
                |symbol: &String| is_used(symbol) || self.hooks_call.contains(&&**symbol);
            symbols.defined.retain(|symbol, _| is_needed(symbol));
        }

        let key = (library, stamp(library), &symbols.defined, self.table);
        let build = |folder: &Path| self.build(library, &symbols, folder, cache);
        let folder = cache.entry_in_turn(self.name, &key, build)?;

        Ok(folder.join(module_name(self.name)))
    }

    fn build(&self, library: &Path, symbols: &Symbols, folder: &Path, cache: &Cache) -> Result<()> {
        let own = || find_program(self.driver.as_ref()).map(Toolchain::of);
        let compiler = Toolchain::of_host().or_else(own).context(
            "there is no C compiler here; install gcc, or run `rsinst preload` where there is one",
        )?;
        let folders = driver_line(&Toolchain::of(self.driver), cache)?.include_folders;
        let recipe = self.recipe(&[folders_beside(library), folders].concat(), library, cache)?;
        let generator = self.generator(&recipe, &compiler, cache)?;
        let listing = generator.module(&self.select(symbols), folder)?;
        ensure!(
            !listing.wrapped.is_empty(),
            "{} does not belong to {}; add the folder of that library's own header to CPATH",
            self.header,
            library.display()
        );
        Ok(())
    }

    /// Those of a library's functions that the table has.
    fn select(&self, library: &Symbols) -> Selection {
        let table = Table::parse(self.table);
        let mut functions = library.defined.clone();
        functions.retain(|symbol, _| table.mentions(symbol));
        functions
    }

    /// The header is taken from the first of `folders` that has it, or else from the compiler's own.
    fn recipe(&self, folders: &[PathBuf], library: &Path, cache: &Cache) -> Result<Recipe> {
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

    fn generator<'a>(
        &self,
        recipe: &'a Recipe,
        toolchain: &'a Toolchain,
        cache: &Cache,
    ) -> Result<Generator<'a>> {
        Generator::open(recipe, (self.name, self.table), toolchain, cache).with_context(|| {
            let Self {
                header, package, ..
            } = self;
            format!(
                "{header} is needed; install it (apt install {package}), or add its folder to CPATH"
            )
        })
    }
}
