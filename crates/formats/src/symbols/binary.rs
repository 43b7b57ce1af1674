//! Reads the symbols of a module, and names the calls at its addresses.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::{Path, PathBuf};

use object::elf::STV_HIDDEN;
use object::{Object, ObjectSection, ObjectSymbol, SymbolFlags, SymbolKind};
use rsinst_model::{Address, Module};

use super::call::{Call, Purpose};
use super::code::{Insight, Insights, Listing};
use super::dwarf::DebugInfo;
use super::elf::{
    Elf, Unusable, by_build_id, by_debug_link, is_as_measured, is_build, named_symbols, with_elf,
};
use super::names;

/// The source file that the runtime's objects name (`rsinst_adapter.h`).
const RUNTIMES_FILE: &str = "rsinst runtime";

struct Symbol {
    code: Range<u64>,
    name: String,
    is_runtimes_static: bool,
}

#[derive(Default)]
pub struct Binary {
    /// By address, one for each.
    symbols: Vec<Symbol>,
    entry_point: u64,
    stubs: Vec<Range<u64>>,
    has_fortran: bool,
    has_runtime: bool,
    /// Whether it has more symbols than the loader needs.
    pub is_unstripped: bool,
    debug_file: Option<PathBuf>,
    debug_info: OnceCell<Option<DebugInfo>>,
    /// A file of debug information lacks the code.
    code_file: Option<PathBuf>,
    listing: OnceCell<Option<Listing>>,
}

impl Binary {
    /// Reads the measured build where the run found it, or else from the experiment's `extract` of it.
    pub fn open(module: &Module, extract: Option<&Path>) -> Result<Self, Unusable> {
        if !module.path.starts_with('/') {
            return Err(Unusable::Virtual);
        }
        let path = Path::new(&module.path);
        let (mut binary, mut linked) = (Self::default(), None);
        let mut read = |file: &Path, is_measured: &dyn Fn(&Elf) -> bool| {
            let mut take_in = |elf: &Elf| {
                if binary.debug_file.is_none() {
                    binary.take_in(elf, file);
                }
                if binary.debug_file.is_none() && linked.is_none() {
                    linked = by_debug_link(elf, path);
                }
            };
            with_elf(file, |elf| is_measured(elf).then(|| take_in(elf)))?.ok_or(Unusable::Changed)
        };
        let mut found = read(path, &|elf| is_as_measured(elf, module));
        // Also if the binary is there, since it may have been stripped since.
        if let Some(extract) = extract {
            found = read(extract, &|elf| is_build(elf, &module.build_id)).or(found);
        }
        if binary.debug_file.is_none() {
            match by_build_id(&module.build_id).or(linked) {
                Some(file) => with_elf(&file, |elf| binary.take_in(elf, &file))?,
                None => found?,
            }
        }
        let rank = |symbol: &Symbol| (symbol.code.start, names::obscurity(&symbol.name));
        binary.symbols.sort_by_cached_key(rank);
        binary.symbols.dedup_by_key(|symbol| symbol.code.start);
        Ok(binary)
    }

    fn take_in(&mut self, elf: &Elf, path: &Path) {
        self.entry_point = elf.entry();
        for section in elf.sections() {
            match section.name().unwrap_or_default() {
                ".debug_info" | ".zdebug_info" => self.debug_file = Some(path.into()),
                ".text" if section.file_range().is_some() => self.code_file = Some(path.into()),
                ".symtab" => self.is_unstripped = true,
                "rsinst_builds" => self.has_runtime = true,
                ".plt" | ".plt.got" | ".plt.sec" | ".iplt" => {
                    let start = section.address();
                    self.stubs.push(start..start.saturating_add(section.size()));
                }
                _ => {}
            }
        }
        let mut is_in_runtime = false;
        for (symbol, name) in named_symbols(elf) {
            // With lld, hidden symbols end an object's statics, and the next object may name no file.
            let is_hidden = matches!(symbol.flags(), SymbolFlags::Elf { st_other, .. } if st_other & 3 == STV_HIDDEN);
            if symbol.kind() == SymbolKind::File || is_hidden {
                is_in_runtime = name == RUNTIMES_FILE;
            }
            self.has_fortran |= names::shows_fortran(name);
            if symbol.kind() == SymbolKind::Text && !symbol.is_undefined() && !name.is_empty() {
                let start = symbol.address();
                self.symbols.push(Symbol {
                    code: start..start.saturating_add(symbol.size()),
                    name: name.split('@').next().unwrap_or(name).into(),
                    is_runtimes_static: is_in_runtime && symbol.is_local(),
                });
            }
        }
    }

    fn symbol_at(&self, place: Address) -> Option<&Symbol> {
        let after = self
            .symbols
            .partition_point(|symbol| symbol.code.start <= place.address);
        let mut before = self.symbols[..after].iter();
        let holds =
            |it: &&Symbol| it.code.contains(&place.address) || it.code.start == place.function;
        before.next_back().filter(holds)
    }

    /// What the code at an address does. `calls` are those there.
    pub fn examine(
        &mut self,
        place: Address,
        calls: &[Call],
        known: &mut Insights,
    ) -> Option<Insight> {
        let code = self.symbol_at(place)?.code.clone();
        self.listing()?;
        let listing = self.listing.get_mut()?.as_mut()?;
        Some(listing.examine(place.address, code, calls, known))
    }

    fn listing(&self) -> Option<&Listing> {
        let load = || Listing::load(self.code_file.as_deref()?);
        self.listing.get_or_init(load).as_ref()
    }

    /// The calls at an address, outermost first.
    pub fn calls_at(&self, module: &Module, place: Address) -> Vec<Call> {
        if self.stubs.iter().any(|code| code.contains(&place.address)) {
            return Vec::new();
        }
        let symbol = self.symbol_at(place);
        let mut outermost = match symbol {
            Some(symbol) => Call {
                file: module.path.clone(),
                purpose: match names::purpose(&symbol.name, self.has_runtime) {
                    Purpose::Program if symbol.is_runtimes_static => Purpose::OwnHelper,
                    purpose => purpose,
                },
                ..names::of_symbol(&symbol.name, self.has_fortran)
            },
            None => names::unnamed(module, place.function),
        };
        if place.function == self.entry_point {
            outermost.purpose = Purpose::StartUp;
        }
        // Nearly every stack has these, and the C library's debug information is large.
        if matches!(
            outermost.purpose,
            Purpose::StartUp | Purpose::Own | Purpose::OwnHelper
        ) {
            return vec![outermost];
        }
        let load = || DebugInfo::load(self.debug_file.as_deref()?);
        let way_out = |code| self.listing()?.way_out(code, place.address);
        let Some(debug_info) = self.debug_info.get_or_init(load) else {
            return vec![outermost];
        };
        let atomic = symbol.and_then(|Symbol { code, .. }| {
            let listing = self.listing()?;
            let atomic = listing.atomic_before(place.address, code);
            // The samples may be of a path that passes it by.
            atomic.filter(|_| !listing.jumps_to(place.address, code))
        });
        debug_info.calls_at(atomic.unwrap_or(place.address), outermost, way_out)
    }
}
