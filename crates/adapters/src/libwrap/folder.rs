//! The folder that `rsinst libwrap` makes, and that `--libwrap` reads.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use rsinst_filter::{Filter, Subject};
use rsinst_runtime::{Flavour, Library, sources};
use rsinst_toolchain::link::{Inputs, Kind, Line, Symbols, driver_line};
use rsinst_toolchain::{Cache, Error, Toolchain, find_program};
use serde::{Deserialize, Serialize};

use crate::libwrap::executable::Executable;
use crate::libwrap::header::Function;
use crate::libwrap::link::{Callers, insertion, wrap_option};
use crate::libwrap::recipe::{Generator, Listing, Recipe, Selection, module_name};
use crate::method::{Insertion, Launch, Link, Preload};

const MANIFEST: &str = "libwrap.json";
const LIST: &str = "functions.txt";

/// The kind of the regions, and a table that takes every function.
const EVERY_FUNCTION: (&str, &str) = ("library", "* | wrapper");

/// What the loader calls while it finds a wrapper's function, or while an exception passes.
const NEEDED_BY_LOADER: &[&str] = &["malloc", "calloc", "realloc", "free", "dl_iterate_phdr"];

/// What the compiler knows to return twice without any attribute.
const RETURNING_TWICE: &[&str] = &["setjmp", "sigsetjmp", "vfork", "getcontext", "swapcontext"];

/// What the user asks `rsinst libwrap` for.
#[derive(Debug, Default)]
pub struct Request {
    pub name: String,
    /// Paths, or names that the compiler finds.
    pub headers: Vec<String>,
    /// Paths, file names, or names as for `-l`.
    pub libraries: Vec<String>,
    pub library_folders: Vec<PathBuf>,
    pub compiler: String,
    pub flags: Vec<String>,
    pub filter: Filter,
}

/// The wrappers for one library.
#[derive(Debug, Serialize, Deserialize)]
pub struct Folder {
    #[serde(skip)]
    path: PathBuf,
    /// Of the runtime that is inside the library to preload.
    runtime: String,
    compiler: String,
    #[serde(flatten)]
    recipe: Recipe,
    functions: Selection,
}

impl Folder {
    /// Makes the wrappers. A failure leaves `path` as it was.
    pub fn create(request: &Request, path: &Path, cache: &Cache) -> Result<Listing> {
        request.check()?;
        let toolchain = Toolchain::of(&request.compiler);
        let mut defined = Selection::new();
        let mut recipe = request.recipe()?;
        for (file, symbols) in request.read_libraries(&toolchain, cache)? {
            if symbols.kind == Kind::Shared {
                recipe.libraries.extend(symbols.soname);
                recipe.libraries.push(absolute(&file)?);
            }
            defined.extend(symbols.defined);
        }
        let draft = tempfile::tempdir().context("cannot make a temporary folder; set TMPDIR")?;
        let listing = request.build(&recipe, &toolchain, &defined, draft.path(), cache)?;
        let wrapped = BTreeSet::from_iter(listing.wrapped.values());
        defined.retain(|symbol, _| wrapped.contains(symbol));
        let folder = Self {
            path: path.to_owned(),
            runtime: runtime_fingerprint(),
            compiler: request.compiler.clone(),
            recipe,
            functions: defined,
        };
        folder.write(draft.path(), &listing)?;
        Ok(listing)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let read = || -> Result<Self> {
            let folder: Self = serde_json::from_slice(&fs::read(path.join(MANIFEST))?)?;
            check_name(&folder.recipe.name)?;
            let path = path::absolute(path)?;
            Ok(Self { path, ..folder })
        };
        read().with_context(|| {
            let path = path.display();
            format!("--libwrap {path}: `rsinst libwrap … -o {path}` must make this first; cannot read its {MANIFEST}")
        })
    }

    pub fn name(&self) -> &str {
        &self.recipe.name
    }

    /// The symbols that have a wrapper.
    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        self.functions.keys().map(String::as_str)
    }

    /// The library to preload. One that another version of rsinst made is built again, in the cache.
    pub fn module(&self, cache: &Cache) -> Result<PathBuf> {
        let name = module_name(&self.recipe.name);
        let file = self.path.join(&name);
        let is_current = self.runtime == runtime_fingerprint() && file.is_file();
        let stamp = fs::metadata(&file).and_then(|file| file.modified()).ok();
        // The loader splits its list at these.
        if is_current && !self.path.to_string_lossy().contains([' ', ':']) {
            return Ok(file);
        }
        let key = (&self.recipe, &self.functions, stamp);
        let folder = cache.entry_in_turn("libwrap", &key, |folder| -> Result<()> {
            if is_current {
                fs::copy(&file, folder.join(&name)).map_err(Error::at(&file))?;
            } else {
                let toolchain = self.toolchain();
                self.generator(&toolchain, cache)?
                    .module(&self.functions, folder)?;
            }
            Ok(())
        });
        let stale = || format!("{}: run `rsinst libwrap` for it again", self.path.display());
        Ok(folder.with_context(stale)?.join(name))
    }

    /// Preloads the wrappers. `spelling` is how the user has named the folder.
    pub fn preload(&self, launch: &Launch, spelling: &Path) -> Result<Preload> {
        let executable = launch.executable().and_then(|file| Executable::read(file));
        let warning = executable
            .filter(|file| file.hides(self.symbols()))
            .map(|_| {
                format!(
                    "{} is linked into the program, out of the reach of preloaded wrappers; \
             link again with `rsinst --libwrap {} COMPILER ...`",
                    self.name(),
                    spelling.display()
                )
            });
        Ok(Preload {
            warning,
            ..Preload::of(self.module(launch.cache)?)
        })
    }

    /// Wraps what the program calls, unless an `earlier` insertion does.
    pub(crate) fn link(
        &self,
        link: &Link,
        earlier: &[&Insertion],
        is_wanted: &dyn Fn(Subject) -> bool,
    ) -> Result<Insertion> {
        let callers = Callers::of(link, |_| false);
        let taken = BTreeSet::from_iter(earlier.iter().flat_map(|other| &other.arguments));
        let is_due =
            |symbol: &&str| callers.may_wrap(symbol) && !taken.contains(&wrap_option(symbol));
        let mut selection = Selection::from_iter(
            self.symbols()
                .filter(is_due)
                .map(|symbol| (symbol.to_owned(), None)),
        );
        if selection.is_empty() {
            return Ok(Insertion::default());
        }
        // The compiler that read the header before knows its includes, as `mpicc` does.
        let first = self.toolchain();
        let generator = match link
            .targets_host
            .then(|| self.generator(&first, link.cache))
        {
            Some(Ok(generator)) => generator,
            _ => self.generator(link.compiler, link.cache)?,
        };
        for function in generator.header.functions.values() {
            if selection.contains_key(&function.symbol) && !is_wanted(subject(&function.name)) {
                selection.remove(&function.symbol);
            }
        }
        insertion(link, &generator, &selection, &earlier.len().to_string())
    }

    fn toolchain(&self) -> Toolchain {
        Toolchain::of(&self.compiler)
    }

    fn generator<'a>(&'a self, toolchain: &'a Toolchain, cache: &Cache) -> Result<Generator<'a>> {
        Generator::open(&self.recipe, EVERY_FUNCTION, toolchain, cache)
    }

    /// Files are replaced rather than overwritten, since a running program may have one mapped.
    fn write(&self, draft: &Path, listing: &Listing) -> Result<()> {
        let module = module_name(&self.recipe.name);
        let wrapped = listing
            .wrapped
            .keys()
            .map(|name| format!("wrapped {name}\n"));
        let left_out = listing.left_out.iter();
        let left_out = left_out.map(|(name, reason)| format!("left out {name}: {reason}\n"));
        let files = [
            (&*module, fs::read(draft.join(&module))?),
            (LIST, String::from_iter(wrapped.chain(left_out)).into()),
            (MANIFEST, serde_json::to_vec_pretty(self)?),
        ];
        let write_all = || -> std::io::Result<()> {
            fs::create_dir_all(&self.path)?;
            for (name, bytes) in files {
                let new = self.path.join(format!(".{name}.{}", std::process::id()));
                fs::write(&new, bytes)?;
                fs::rename(new, self.path.join(name))?;
            }
            Ok(())
        };
        write_all().with_context(|| {
            format!(
                "cannot write to {}; choose another folder with -o",
                self.path.display()
            )
        })
    }
}

impl Request {
    fn check(&self) -> Result<()> {
        check_name(&self.name)?;
        ensure!(
            find_program(self.compiler.as_ref()).is_some(),
            "{}: compiler not found; install a C compiler (apt install gcc), or name one with --cc",
            self.compiler
        );
        Ok(())
    }

    /// Its paths must hold from any working folder.
    fn recipe(&self) -> Result<Recipe> {
        let header = |header: &String| match Path::new(header) {
            _ if header.contains(['"', '\n']) => bail!("{header:?} cannot be named in an #include"),
            path if path.is_file() => absolute(path),
            _ => Ok(header.clone()),
        };
        let mut flags = Vec::new();
        let mut names_folder = false;
        for flag in &self.flags {
            flags.push(match flag.strip_prefix("-I") {
                Some(folder) if !folder.is_empty() => format!("-I{}", absolute(folder.as_ref())?),
                _ if names_folder && Path::new(flag).exists() => absolute(flag.as_ref())?,
                _ => flag.clone(),
            });
            names_folder = ["-I", "-isystem", "-iquote", "-include"].contains(&flag.as_str());
        }
        Ok(Recipe {
            name: self.name.clone(),
            headers: self.headers.iter().map(header).collect::<Result<_>>()?,
            flags,
            libraries: Vec::new(),
        })
    }

    fn read_libraries(
        &self,
        toolchain: &Toolchain,
        cache: &Cache,
    ) -> Result<Vec<(PathBuf, Symbols)>> {
        let mut folders = self.library_folders.clone();
        folders.extend(driver_line(toolchain, cache)?.library_folders);
        folders.extend(env::split_paths(
            &env::var_os("LD_LIBRARY_PATH").unwrap_or_default(),
        ));
        let mut found = Vec::new();
        for library in &self.libraries {
            let file = locate(library, &folders).with_context(|| {
                format!("cannot find the library {library}; install its development package, give its path, or add its folder with -L")
            })?;
            let line = Line::parse(&[file.clone().into()]);
            let searched = Line {
                library_folders: folders.clone(),
                ..Line::default()
            };
            let files = Inputs::of(line, searched).files.into_iter();
            let files = Vec::from_iter(
                files.filter_map(|file| Some((file.path.clone(), Symbols::read(&file.path)?))),
            );
            ensure!(
                !files.is_empty(),
                "{} is neither a shared nor a static library",
                file.display()
            );
            found.extend(files);
        }
        Ok(found)
    }

    fn build(
        &self,
        recipe: &Recipe,
        toolchain: &Toolchain,
        defined: &Selection,
        folder: &Path,
        cache: &Cache,
    ) -> Result<Listing> {
        let headers = self.headers.join(", ");
        let uncompilable = || {
            format!(
                "{headers} does not compile as C; install its development package, or give what it needs with -I, -D or an earlier --header"
            )
        };
        let generator =
            Generator::open(recipe, EVERY_FUNCTION, toolchain, cache).with_context(uncompilable)?;
        let runtime = Library::precompiled(Flavour::Executable, folder)?;
        let runtime = Symbols::read(&runtime.archive).unwrap_or_default();
        let (mut selection, mut left_out) = (Selection::new(), Vec::new());
        for function in generator.header.functions.values() {
            let version = defined.get(&function.symbol);
            let reason = match version {
                Some(_) => self.obstacle(function, &runtime),
                None if !recipe
                    .headers
                    .iter()
                    .any(|header| Path::new(&function.file).ends_with(header)) =>
                {
                    continue;
                }
                None => function
                    .signature
                    .as_ref()
                    .err()
                    .copied()
                    .or(Some("the library does not define it")),
            };
            match reason {
                Some(reason) => left_out.push((function.name.clone(), reason.to_owned())),
                None => _ = selection.insert(function.symbol.clone(), version.cloned().flatten()),
            }
        }
        let mut listing = generator
            .module(&selection, folder)
            .with_context(uncompilable)?;
        listing.left_out.extend(left_out);
        if listing.wrapped.is_empty() {
            let example = listing.left_out.iter().next();
            let example = example.map_or(String::new(), |(name, reason)| {
                format!(" ({name}: {reason})")
            });
            bail!(
                "{headers} declares no function of {} that can be wrapped{example}; check that header and library belong together",
                self.libraries.join(", ")
            );
        }
        Ok(listing)
    }

    fn obstacle(&self, function: &Function, runtime: &Symbols) -> Option<&'static str> {
        let (name, symbol) = (function.name.as_str(), function.symbol.as_str());
        if runtime.used.contains(symbol) || NEEDED_BY_LOADER.contains(&symbol) {
            Some("the measurement itself needs it")
        } else if RETURNING_TWICE.contains(&symbol.trim_start_matches('_')) {
            Some("it returns twice")
        } else {
            let is_excluded = self.filter.excludes(subject(name));
            is_excluded.then_some("the filter excludes it")
        }
    }
}

/// A wrapped function, as filters see it.
fn subject(name: &str) -> Subject<'_> {
    Subject {
        name,
        short_name: name,
        ..Subject::default()
    }
}

fn check_name(name: &str) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-+.".contains(c);
    ensure!(
        (1..=100).contains(&name.len()) && name.chars().all(is_allowed),
        "the name {name:?} becomes part of a file name; use up to 100 letters, digits and `_-+.`"
    );
    Ok(())
}

fn locate(library: &str, folders: &[PathBuf]) -> Option<PathBuf> {
    let name = library.strip_prefix("-l").unwrap_or(library);
    let bare = name.strip_prefix("lib").unwrap_or(name);
    let is_path = name.contains('/') || name.contains('.') && Path::new(name).is_file();
    let spellings = match is_path {
        true => vec![name.to_owned()],
        false => vec![
            format!("-l{name}"),
            format!("-l{bare}"),
            format!("-l:{name}"),
        ],
    };
    let line = Line::parse(&Vec::from_iter(spellings.into_iter().map(OsString::from)));

    line.inputs
        .iter()
        .find_map(|input| input.locate(folders, false))
}

fn absolute(path: &Path) -> Result<String> {
    let path = path::absolute(path).map_err(Error::at(path))?;
    let text = path.to_str().map(str::to_owned);
    text.with_context(|| format!("{} is not UTF-8; rename it", path.display()))
}

fn runtime_fingerprint() -> String {
    format!("{:016x}", sources::fingerprint())
}
