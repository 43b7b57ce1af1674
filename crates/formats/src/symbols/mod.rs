//! Turns the addresses that a run recorded into functions, inlined calls and lines.
//!
//! Names outlive the binaries: until a run is read, in the `extracts` that the runtime has made of
//! them, and from then on in a `store` in the run's folder.

mod binary;
mod call;
mod code;
mod dwarf;
mod elf;
mod extracts;
mod names;
mod store;

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rsinst_model::{Address, Build, Module};

use binary::Binary;
use call::Table;
pub use call::{Call, Purpose};
pub use code::Insight;
use code::{Insights, KnownLoop};
use elf::Unusable;
pub use names::demangled;

struct LoadedModule {
    module: Module,
    /// Opened when first needed.
    binary: Option<Result<Binary, Unusable>>,
    lacks_names: bool,
}

/// The modules of one run.
#[derive(Default)]
pub struct Symbols {
    folder: Option<PathBuf>,
    /// Read when first needed.
    stored: Option<Table>,
    has_news: bool,
    insights: Option<Insights>,
    modules: HashMap<u64, LoadedModule>,
}

impl Symbols {
    /// `run` is the run's folder, or one of its files.
    pub fn of_run(run: &Path) -> Self {
        Self {
            folder: run.is_dir().then(|| run.into()),
            ..Self::default()
        }
    }

    pub fn add_module(&mut self, key: u64, module: Module) {
        self.modules.entry(key).or_insert(LoadedModule {
            module,
            binary: None,
            lacks_names: false,
        });
    }

    pub fn module(&self, key: u64) -> Option<&Module> {
        Some(&self.modules.get(&key)?.module)
    }

    /// The calls at an address, outermost first.
    pub fn resolve(&mut self, place: Address) -> Vec<Call> {
        let stored = self
            .stored
            .get_or_insert_with(|| self.folder.as_deref().map(store::read).unwrap_or_default());
        let earlier = stored.get(&place);
        let Some(known) = self.modules.get_mut(&place.module) else {
            let nameless = || vec![names::unnamed(&Module::default(), place.function)];
            return earlier.cloned().unwrap_or_else(nameless);
        };
        let binary = known.binary.get_or_insert_with(|| {
            let name = extracts::name(place.module, &known.module);
            let extract = self
                .folder
                .as_deref()
                .and_then(|run| extracts::path(run, &name));
            Binary::open(&known.module, extract.as_deref())
        });
        let has_lines = |calls: &&Vec<Call>| calls.iter().any(|call| call.at_line > 0);
        let is_named = |calls: &[Call]| calls.iter().all(|c| c.purpose != Purpose::Unnamed);
        let calls = match (binary, earlier) {
            // Debug information may have been installed since.
            (Ok(binary), _) if earlier.filter(has_lines).is_none() => {
                let calls = binary.calls_at(&known.module, place);
                match earlier {
                    Some(earlier)
                        if *earlier == calls || is_named(earlier) && !is_named(&calls) =>
                    {
                        earlier.clone()
                    }
                    _ => {
                        stored.insert(place, calls.clone());
                        self.has_news = true;
                        calls
                    }
                }
            }
            (_, Some(earlier)) => return earlier.clone(),
            _ => vec![names::unnamed(&known.module, place.function)],
        };
        known.lacks_names |= !is_named(&calls);
        calls
    }

    /// What the code at an address does. `calls` are what [`Self::resolve`] has said of it.
    pub fn examine(&mut self, place: Address, calls: &[Call]) -> Insight {
        let read = || {
            self.folder
                .as_deref()
                .map(Insights::read)
                .unwrap_or_default()
        };
        let known = self.insights.get_or_insert_with(read);
        let module = self.modules.get_mut(&place.module);
        if known.get(place).is_none()
            && let Some(Ok(binary)) = module.and_then(|module| module.binary.as_mut())
            && let Some(insight) = binary.examine(place, calls, known)
        {
            known.insert(place, insight);
        }
        known.get(place).cloned().unwrap_or_default()
    }

    /// The loops that insights refer to.
    pub fn loops(&self) -> &[KnownLoop] {
        self.insights.as_ref().map_or(&[], |known| &known.loops)
    }

    /// Likewise the builds.
    pub fn builds(&self) -> &[Build] {
        self.insights.as_ref().map_or(&[], |known| &known.builds)
    }

    /// Stores what is new, if the folder allows it. A run that `has_ended` then needs no binary any
    /// more. Returns what the reader must know of the binaries.
    pub fn finish(self, has_ended: bool) -> Option<String> {
        if let (Some(folder), Some(table)) = (&self.folder, &self.stored) {
            // Without the file, the next reader does the same work again.
            let is_stored = (!self.has_news || store::write(folder, table).is_ok())
                && self
                    .insights
                    .iter()
                    .all(|known| known.write(folder).is_ok());
            // Another reader may be allowed to read an extract that this one is not.
            let is_lacking = |known: &LoadedModule| {
                known.lacks_names
                    && matches!(
                        known.binary,
                        Some(Err(Unusable::Missing
                            | Unusable::Changed
                            | Unusable::Unreadable(_)))
                    )
            };
            if is_stored && has_ended && !self.modules.values().any(is_lacking) {
                let names = self.modules.iter();
                let names = names.map(|(&key, known)| extracts::name(key, &known.module));
                extracts::release(folder, &Vec::from_iter(names));
            }
        }
        warning(
            self.modules
                .values()
                .filter_map(LoadedModule::shortcoming)
                .collect(),
        )
    }
}

impl LoadedModule {
    /// Why it has functions without names, if the user can change that.
    fn shortcoming(&self) -> Option<String> {
        let path = &self.module.path;
        let is_of_system = ["/usr/", "/lib", "/bin/"]
            .iter()
            .any(|top| path.starts_with(top));
        match self.binary.as_ref().filter(|_| self.lacks_names)? {
            Err(Unusable::Virtual) => None,
            Err(cause) => Some(format!("{path} {cause}")),
            Ok(binary) if binary.is_unstripped || is_of_system => None,
            Ok(_) => Some(format!("{path} is stripped")),
        }
    }
}

/// One message for all binaries.
fn warning(mut shortcomings: Vec<String>) -> Option<String> {
    const MOST_NAMED: usize = 3;
    shortcomings.sort();
    shortcomings.dedup();
    if let Some(others @ 1..) = shortcomings.len().checked_sub(MOST_NAMED) {
        shortcomings.truncate(MOST_NAMED);
        shortcomings.push(format!("and so on for {others} more"));
    }
    (!shortcomings.is_empty()).then(|| {
        format!(
            "Some functions are shown as addresses: {}. Put the measured build back with its \
             symbols, or run again with one that has them.",
            shortcomings.join("; ")
        )
    })
}
