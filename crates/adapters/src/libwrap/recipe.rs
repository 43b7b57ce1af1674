//! Compiles the wrappers for a header: into an object for a link, or into a library to preload.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail};
use rsinst_runtime::{Flavour, Library, modules, sources};
use rsinst_toolchain::{Cache, Error, Toolchain, output_of};
use serde::{Deserialize, Serialize};

use crate::building::link_module;
use crate::libwrap::generate::{self, FILE_PREFIX, Route, Wrapper};
use crate::libwrap::header::Header;
use crate::libwrap::table::Table;

/// A header's own variables must not clash with the program's, and exceptions must pass. A wrapper
/// has nothing that `-O2` would improve, and a large library takes half as long again with it.
const COMPILE_FLAGS: &str = "-c -w -O1 -g0 -fPIC -fexceptions -fcommon -fno-lto -x cpp-output";

/// Symbols, each with its default version if the library has other versions too.
pub type Selection = BTreeMap<String, Option<String>>;

/// How a library's declarations are found.
#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct Recipe {
    pub name: String,
    /// Each is a full path, or is looked for as the compiler would.
    pub headers: Vec<String>,
    pub flags: Vec<String>,
    /// The shared libraries, as `dlopen` takes them.
    pub libraries: Vec<String>,
}

/// The functions that got a wrapper, and those that did not, by their names in the header.
#[derive(Debug, Default)]
pub struct Listing {
    /// With the symbol of each.
    pub wrapped: BTreeMap<String, String>,
    /// With the reason for each.
    pub left_out: BTreeMap<String, String>,
}

/// A recipe with its header read by one compiler.
pub struct Generator<'a> {
    recipe: &'a Recipe,
    toolchain: &'a Toolchain,
    kind: &'a str,
    table: Table,
    pub header: Header,
    folder: tempfile::TempDir,
}

/// The file name of the library to preload. The runtime knows wrappers by its start.
pub fn module_name(name: &str) -> String {
    modules::file_name(&format!("wrap-{name}"))
}

impl<'a> Generator<'a> {
    pub fn open(
        recipe: &'a Recipe,
        (kind, table): (&'a str, &'static str),
        toolchain: &'a Toolchain,
        cache: &Cache,
    ) -> Result<Self> {
        let own = sources::unpacked(cache)?.join("src/adapters/library");
        let folder = tempfile::tempdir().context("cannot make a temporary folder; set TMPDIR")?;
        let mut text = format!("#include \"{}\"\n", own.join("wrappers.h").display());
        for header in &recipe.headers {
            text += &format!("#include \"{header}\"\n");
        }
        let source = write(folder.path().join("headers.c"), &text)?;
        let mut command = compiler(toolchain, recipe);
        let text = output_of(command.args(["-w", "-E", "-x", "c"]).arg(source))?;
        let header = Header::parse(&String::from_utf8_lossy(&text), &own.to_string_lossy());
        Ok(Self {
            recipe,
            toolchain,
            kind,
            table: Table::parse(table),
            header,
            folder,
        })
    }

    /// Compiles the selected functions' wrappers, less those that the compiler refuses.
    pub fn object(&self, selection: &Selection, route: Route, object: &Path) -> Result<Listing> {
        let mut listing = Listing::default();
        let mut wrappers = self.wrappers(selection, &mut listing);
        while let Err(complaints) = self.compile(&wrappers, route, object)? {
            let refused = refused_wrappers(&complaints);
            let before = wrappers.len();
            wrappers.retain(|wrapper| !refused.contains_key(&wrapper.function.name));
            if wrappers.len() == before {
                bail!("{}", first_error(&complaints));
            }
            listing.left_out.extend(refused);
        }
        let functions = wrappers.iter().map(|wrapper| wrapper.function);
        listing.wrapped = functions
            .map(|f| (f.name.clone(), f.symbol.clone()))
            .collect();
        Ok(listing)
    }

    /// Leaves the library to preload in `folder`.
    pub fn module(&self, selection: &Selection, folder: &Path) -> Result<Listing> {
        let object = self.folder.path().join("wrappers.o");
        let listing = self.object(selection, Route::Preloaded, &object)?;
        let runtime = Library::precompiled(Flavour::Executable, self.folder.path())?;
        let mut inputs = vec![object.into()];
        if let Some(script) = version_script(selection, &listing) {
            let script = write(self.folder.path().join("versions"), &script)?;
            inputs.extend(["-Xlinker", "--version-script", "-Xlinker"].map(Into::into));
            inputs.push(script.into());
        }
        let module = folder.join(module_name(&self.recipe.name));
        link_module(self.toolchain, &runtime, &inputs, &module)?;
        Ok(listing)
    }

    fn wrappers<'w>(&'w self, selection: &'w Selection, listing: &mut Listing) -> Vec<Wrapper<'w>> {
        let mut wrappers = Vec::new();
        let mut taken = BTreeSet::new();
        for function in self.header.functions.values() {
            let Some(version) = selection.get(&function.symbol) else {
                continue;
            };
            let signature = match &function.signature {
                Ok(_) if !taken.insert(&function.symbol) => {
                    Err("it is another name of a wrapped function")
                }
                signature => signature.as_ref().map_err(|reason| *reason),
            };
            match signature {
                Ok(signature) => {
                    let row = self.table.row(&function.name, signature);
                    wrappers.extend(row.map(|row| Wrapper {
                        function,
                        signature,
                        kind: self.kind,
                        row,
                        version: version.as_deref(),
                    }));
                }
                Err(reason) => {
                    _ = listing
                        .left_out
                        .insert(function.name.clone(), reason.into())
                }
            }
        }
        wrappers
    }

    /// The inner error is what the compiler has to say.
    fn compile(
        &self,
        wrappers: &[Wrapper],
        route: Route,
        object: &Path,
    ) -> Result<Result<(), String>> {
        let mut text = self.header.text.clone() + &generate::library_list(&self.recipe.libraries);
        text.extend(wrappers.iter().map(|wrapper| wrapper.source(route)));
        let source = write(self.folder.path().join("wrappers.i"), &text)?;
        let mut command = compiler(self.toolchain, self.recipe);
        command.args(COMPILE_FLAGS.split(' ')).arg(source);
        let output = command.arg("-o").arg(object).output();
        let output = output.map_err(|cause| anyhow!("cannot run the compiler: {cause}"))?;
        let complaints = || String::from_utf8_lossy(&output.stderr).into_owned();
        Ok(output.status.success().then_some(()).ok_or_else(complaints))
    }
}

fn write(path: PathBuf, text: &str) -> Result<PathBuf> {
    fs::write(&path, text).map_err(Error::at(&path))?;
    Ok(path)
}

/// The compiler may be a link to rsinst, which must leave the wrappers alone.
fn compiler(toolchain: &Toolchain, recipe: &Recipe) -> Command {
    let mut command = toolchain.command();
    command.args(&recipe.flags).env("LC_ALL", "C");
    command
        .env("RSINST_MODE", "none")
        .env_remove("RSINST_OPTIONS");
    command
}

fn first_error(complaints: &str) -> &str {
    let error = complaints.lines().find(|line| line.contains("error"));
    error.unwrap_or("the compiler failed without a message")
}

/// The functions in whose wrappers the compiler found an error, with the reason to list.
fn refused_wrappers(complaints: &str) -> BTreeMap<String, String> {
    let refusal = |line: &str| {
        let (name, rest) = line.strip_prefix(FILE_PREFIX)?.split_once(':')?;
        let (_, error) = rest.split_once("error: ")?;
        let reason = format!("its wrapper does not compile: {error}");
        Some((name.to_owned(), reason))
    };
    // The first error of each is the one to keep.
    complaints.lines().rev().filter_map(refusal).collect()
}

/// Gives a wrapper its function's default version. A program that is bound to an older version
/// then passes the wrapper by, and keeps the function that it had.
fn version_script(selection: &Selection, listing: &Listing) -> Option<String> {
    let mut nodes = BTreeMap::<&str, String>::new();
    for symbol in listing.wrapped.values() {
        if let Some(Some(version)) = selection.get(symbol) {
            *nodes.entry(version).or_default() += &format!("{symbol}; ");
        }
    }
    let node = |(version, symbols)| format!("{version} {{ global: {symbols}}};\n");
    (!nodes.is_empty()).then(|| nodes.into_iter().map(node).collect())
}
