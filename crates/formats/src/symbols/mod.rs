//! Turns the addresses that a run recorded into functions, inlined calls and lines.
//!
//! What has been found is stored beside the run, and so outlasts the binaries.

mod binary;
mod call;
mod dwarf;
mod elf;
mod names;
mod store;

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rsinst_model::{Address, Module};

use binary::Binary;
use call::Table;
pub use call::{Call, Purpose};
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
        let binary = known
            .binary
            .get_or_insert_with(|| Binary::open(&known.module));
        // Debug information may have been installed since.
        let has_lines = |calls: &&Vec<Call>| calls.iter().any(|call| call.at_line > 0);
        match (binary, earlier) {
            (Ok(binary), _) if earlier.filter(has_lines).is_none() => {
                let calls = binary.calls_at(&known.module, place);
                let is_named = |calls: &[Call]| calls.iter().all(|c| c.purpose != Purpose::Unnamed);
                match earlier {
                    Some(earlier)
                        if *earlier == calls || is_named(earlier) && !is_named(&calls) =>
                    {
                        return earlier.clone();
                    }
                    _ => stored.insert(place, calls.clone()),
                };
                self.has_news = true;
                calls
            }
            (_, Some(earlier)) => earlier.clone(),
            _ => {
                known.lacks_names = true;
                vec![names::unnamed(&known.module, place.function)]
            }
        }
    }

    /// Stores what is new, if the folder allows it. Returns what the reader must know of the binaries.
    pub fn finish(self) -> Vec<String> {
        if let (Some(folder), Some(table), true) = (&self.folder, &self.stored, self.has_news) {
            // Without the file, the next reader does the same work again.
            let _ = store::write(folder, table);
        }
        self.modules
            .values()
            .filter_map(LoadedModule::warning)
            .collect()
    }
}

impl LoadedModule {
    fn warning(&self) -> Option<String> {
        let path = &self.module.path;
        match (self.binary.as_ref()?.as_ref().err()?, self.lacks_names) {
            (Unusable::Virtual, _) => None,
            (Unusable::Changed, false) => Some(format!(
                "{path} has changed since the run; names and lines are those of the earlier build"
            )),
            (_, false) => None,
            (cause, true) => Some(format!(
                "{path} {cause}, so its functions are shown as addresses; put the measured build \
                 back there, or run again"
            )),
        }
    }
}
