//! Reads the symbols of a module, and names the calls at its addresses.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use rsinst_model::{Address, Module};

use super::call::{Call, Purpose};
use super::dwarf::DebugInfo;
use super::elf::{Elf, Unusable, by_build_id, by_debug_link, is_as_measured, with_elf};
use super::names;

struct Symbol {
    code: Range<u64>,
    name: String,
}

#[derive(Default)]
pub struct Binary {
    /// By address, one for each.
    symbols: Vec<Symbol>,
    entry_point: u64,
    stubs: Vec<Range<u64>>,
    has_fortran: bool,
    has_runtime: bool,
    debug_file: Option<PathBuf>,
    debug_info: OnceCell<Option<DebugInfo>>,
}

impl Binary {
    pub fn open(module: &Module) -> Result<Self, Unusable> {
        if !module.path.starts_with('/') {
            return Err(Unusable::Virtual);
        }
        let path = Path::new(&module.path);
        let mut binary = Self::default();
        let loaded = with_elf(path, |elf| {
            is_as_measured(elf, module).then(|| {
                binary.take_in(elf, path);
                binary
                    .debug_file
                    .is_none()
                    .then(|| by_debug_link(elf, path))?
            })
        });
        let loaded = loaded.and_then(|linked| linked.ok_or(Unusable::Changed));
        if binary.debug_file.is_none() {
            let separate = match (by_build_id(&module.build_id), loaded) {
                (Some(file), _) => Some(file),
                (None, linked) => linked?,
            };
            if let Some(file) = separate {
                with_elf(&file, |elf| binary.take_in(elf, &file))?;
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
                "rsinst_builds" => self.has_runtime = true,
                ".plt" | ".plt.got" | ".plt.sec" | ".iplt" => {
                    let start = section.address();
                    self.stubs.push(start..start.saturating_add(section.size()));
                }
                _ => {}
            }
        }
        for symbol in elf.symbols().chain(elf.dynamic_symbols()) {
            let name = symbol.name().unwrap_or_default();
            self.has_fortran |= names::shows_fortran(name);
            if symbol.kind() == SymbolKind::Text && !symbol.is_undefined() && !name.is_empty() {
                let start = symbol.address();
                self.symbols.push(Symbol {
                    code: start..start.saturating_add(symbol.size()),
                    name: name.split('@').next().unwrap_or(name).into(),
                });
            }
        }
    }

    fn symbol_at(&self, place: Address) -> Option<&str> {
        let after = self
            .symbols
            .partition_point(|symbol| symbol.code.start <= place.address);
        let Symbol { code, name } = self.symbols[..after].last()?;
        (code.contains(&place.address) || code.start == place.function).then_some(name)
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
                purpose: names::purpose(symbol, self.has_runtime),
                ..names::of_symbol(symbol, self.has_fortran)
            },
            None => names::unnamed(module, place.function),
        };
        if place.function == self.entry_point {
            outermost.purpose = Purpose::StartUp;
        }
        // Nearly every stack has these, and the C library's debug information is large.
        if matches!(outermost.purpose, Purpose::StartUp | Purpose::Own) {
            return vec![outermost];
        }
        let load = || DebugInfo::load(self.debug_file.as_deref()?);
        match self.debug_info.get_or_init(load) {
            Some(debug_info) => debug_info.calls_at(place.address, outermost),
            None => vec![outermost],
        }
    }
}
