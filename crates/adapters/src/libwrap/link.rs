//! Adds wrappers to a link, by the linker's `--wrap`. They are compiled for just the functions that
//! the program calls, so that a static library gives no more of its members than before.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::mpi::{Line, driver_line, folders_beside};
use anyhow::Result;
use rsinst_filter::Subject;
use rsinst_toolchain::{Cache, Toolchain};

use crate::libwrap::adapters::{self, Adapter};
use crate::libwrap::executable::is_kokkos;
use crate::libwrap::folder::{Folder, subject};
use crate::libwrap::generate::Route;
use crate::libwrap::recipe::{Selection, Workshop};
use crate::libwrap::symbols::{Kind, Symbols, read_through_script};

/// `Kokkos::initialize` in its three forms, which the runtime wraps (`src/adapters/kokkos/linked.c`).
const KOKKOS_STARTS: &[&str] = &[
    "_ZN6Kokkos10initializeERiPPc",
    "_ZN6Kokkos10initializeENS_13InitArgumentsE",
    "_ZN6Kokkos10initializeERKNS_22InitializationSettingsE",
];

/// A setter that came with Kokkos 3.4. Before that, `InitArguments` was passed in another way.
const KOKKOS_WITNESS: &str = "_ZN6Kokkos5Tools12Experimental23set_print_help_callbackEPFvPcE";

/// A link of an executable or a shared library.
pub struct Link<'a> {
    /// The command that links, with the flags that choose its target.
    pub driver: &'a Toolchain,
    /// A compiler of C for the same target.
    pub compiler: &'a Toolchain,
    pub targets_host: bool,
    /// The driver's arguments, with response files expanded and objects in place of sources.
    pub arguments: &'a [OsString],
    /// The user's own wrappers, and which of their functions are wanted.
    pub folders: &'a [Folder],
    pub is_wanted: &'a dyn Fn(Subject) -> bool,
    /// The adapters that the user has chosen. Without a choice, the libraries on the line decide.
    pub adapters: Option<&'a [&'static Adapter]>,
    /// Where the objects go.
    pub scratch: &'a Path,
    pub cache: &'a Cache,
}

#[derive(Debug, Default)]
pub struct Addition {
    /// They must precede the libraries.
    pub arguments: Vec<OsString>,
    /// A sentence for each thing that will not be measured.
    pub shortfalls: Vec<String>,
    pub notes: Vec<String>,
    wrapped: Vec<String>,
}

impl Addition {
    fn wrap(&mut self, symbol: &str) {
        self.arguments.push(format!("-Wl,--wrap={symbol}").into());
        self.wrapped.push(symbol.to_owned());
    }

    fn conclude(&mut self, title: &str, outcome: Result<()>) {
        if let Err(cause) = outcome {
            let shortfall = format!("the calls of {title} will not be measured: {cause:#}");
            self.shortfalls.push(shortfall);
        }
    }
}

/// The inputs of a link, in their order.
struct Inputs(Vec<(PathBuf, Symbols)>);

impl Inputs {
    fn library_with(&self, symbol: &str) -> Option<&(PathBuf, Symbols)> {
        let mut files = self.0.iter();
        files.find(|(_, file)| file.kind != Kind::Object && file.defines(symbol))
    }

    fn any(&self, kind: Kind, test: impl Fn(&Symbols) -> bool) -> bool {
        self.0
            .iter()
            .any(|(_, file)| file.kind == kind && test(file))
    }

    /// Whether the program calls a library's function, and the linker can safely divert that.
    fn may_wrap(&self, symbol: &str) -> bool {
        let library = self.library_with(symbol).map(|(_, file)| file.kind);
        let uses = |file: &Symbols| file.may_use(symbol) && !file.defines(symbol);
        let is_called = self.any(Kind::Object, |file| file.used.contains(symbol))
            || library.is_some() && (self.any(Kind::Object, uses) || self.any(Kind::Archive, uses));
        let own_wrapper = format!("__wrap_{symbol}");
        let has_own = self.any(Kind::Object, |file| file.defines(symbol))
            || self
                .0
                .iter()
                .any(|(_, file)| file.kind != Kind::Shared && file.defines(&own_wrapper));
        // GNU ld would no longer export the function to the shared library.
        let serves_shared = library == Some(Kind::Archive) && self.any(Kind::Shared, uses);
        is_called && !has_own && !serves_shared
    }
}

impl Link<'_> {
    pub fn addition(&self) -> Addition {
        let mut addition = Addition::default();
        let given = Line::parse(self.arguments);
        let added = driver_line(self.driver, self.cache).unwrap_or_default();
        let files = locate(&given, &added);
        let is_on_line = |adapter: &&Adapter| files.iter().any(|file| adapter.may_be_in(file));
        let detected = || adapters::ALL.into_iter().filter(is_on_line).collect();
        let adapters = self.adapters.map_or_else(detected, <[_]>::to_vec);
        let has_kokkos = files.iter().any(|file| is_kokkos(file));
        if adapters.is_empty() && self.folders.is_empty() && !has_kokkos {
            return addition;
        }

        let inputs = Inputs(
            files
                .iter()
                .flat_map(|file| read_through_script(file))
                .collect(),
        );
        let includes = [given.include_folders, added.include_folders].concat();
        for adapter in adapters {
            let outcome = self.add_adapter(adapter, &includes, &inputs, &mut addition);
            addition.conclude(adapter.title, outcome);
        }
        for folder in self.folders {
            let outcome = self.add_folder(folder, &inputs, &mut addition);
            addition.conclude(folder.name(), outcome);
        }
        add_kokkos(&inputs, &mut addition);
        addition
    }

    fn add_adapter(
        &self,
        adapter: &Adapter,
        includes: &[PathBuf],
        inputs: &Inputs,
        addition: &mut Addition,
    ) -> Result<()> {
        let Some((library, symbols)) = inputs.library_with(adapter.witness) else {
            if self.adapters.is_some() {
                let note = format!("no library of {} is on the link line", adapter.title);
                addition.notes.push(note);
            }
            return Ok(());
        };
        let mut selection = adapter.select(symbols);
        selection.retain(|symbol, _| inputs.may_wrap(symbol));
        if selection.is_empty() {
            return Ok(());
        }
        let folders = [includes, &folders_beside(library)].concat();
        let recipe = adapter.recipe(&folders, library, self.cache)?;
        let workshop = adapter.workshop(&recipe, self.compiler, self.cache)?;
        self.add_object(&workshop, selection, addition)
    }

    fn add_folder(&self, folder: &Folder, inputs: &Inputs, addition: &mut Addition) -> Result<()> {
        let called = folder.symbols().filter(|symbol| inputs.may_wrap(symbol));
        let mut selection = Selection::from_iter(called.map(|symbol| (symbol.to_owned(), None)));
        if selection.is_empty() {
            return Ok(());
        }
        // The compiler that read the header before knows its includes, as `mpicc` does.
        let first = folder.toolchain();
        let workshop = match self
            .targets_host
            .then(|| folder.workshop(&first, self.cache))
        {
            Some(Ok(workshop)) => workshop,
            _ => folder.workshop(self.compiler, self.cache)?,
        };
        for function in workshop.header.functions.values() {
            if selection.contains_key(&function.symbol)
                && !(self.is_wanted)(subject(&function.name))
            {
                selection.remove(&function.symbol);
            }
        }
        self.add_object(&workshop, selection, addition)
    }

    fn add_object(
        &self,
        workshop: &Workshop,
        mut selection: Selection,
        addition: &mut Addition,
    ) -> Result<()> {
        // Two folders may have a function in common.
        for symbol in &addition.wrapped {
            selection.remove(symbol);
        }
        let name = format!("rsinst-wrappers-{}.o", addition.arguments.len());
        let object = self.scratch.join(name);
        let listing = workshop.object(&selection, Route::Linked, &object)?;
        for (name, reason) in &listing.left_out {
            addition
                .notes
                .push(format!("{name} is not measured: {reason}"));
        }
        addition.arguments.push(object.into());
        for symbol in listing.wrapped.values() {
            addition.wrap(symbol);
        }
        Ok(())
    }
}

/// The files that the user names, and those that the driver adds and that an adapter may be for.
fn locate(given: &Line, added: &Line) -> Vec<PathBuf> {
    let folders = given.library_folders.iter().chain(&added.library_folders);
    let folders = Vec::from_iter(folders.map(PathBuf::as_path));
    let is_static = given.is_static || added.is_static;
    let files_of = |line: &Line| {
        Vec::from_iter(
            line.inputs
                .iter()
                .filter_map(|input| input.locate(&folders, is_static)),
        )
    };
    let mut files = files_of(added);
    files.retain(|file| adapters::ALL.iter().any(|adapter| adapter.may_be_in(file)));
    [files_of(given), files].concat()
}

fn add_kokkos(inputs: &Inputs, addition: &mut Addition) {
    if inputs.library_with(KOKKOS_WITNESS).is_none() {
        return;
    }
    for start in KOKKOS_STARTS.iter().filter(|start| inputs.may_wrap(start)) {
        addition.wrap(start);
        // The runtime refers to it weakly, which takes nothing from an archive.
        addition.arguments.push(format!("-Wl,-u,{start}").into());
    }
}
