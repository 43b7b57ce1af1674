//! Opens the file that a run had loaded, or a file with its debug information, and reads its symbols.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSection, ObjectSymbol, ReadCache, SymbolKind};

use super::dwarf::DebugInfo;
use super::{Address, Call, Module, Purpose, names};

/// Only the parts that are asked for are read.
pub type Elf<'a> = object::read::elf::ElfFile64<'a, object::Endianness, &'a ReadCache<File>>;

/// Why a module's addresses cannot be looked up.
#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("has changed since the run")]
    Changed,
    #[error("is missing")]
    Missing,
    #[error("cannot be read ({0})")]
    Unreadable(io::Error),
    #[error("is no file")]
    Virtual,
}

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

/// Calls `read` with the file, if that is a regular one in the format.
pub fn with_elf<T>(path: &Path, read: impl FnOnce(&Elf) -> T) -> Result<T, Unusable> {
    let file = match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => File::open(path).map_err(Unusable::Unreadable)?,
        Ok(_) => return Err(Unusable::Changed),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(Unusable::Missing),
        Err(error) => return Err(Unusable::Unreadable(error)),
    };
    let cache = ReadCache::new(file);
    Ok(read(&Elf::parse(&cache).map_err(|_| Unusable::Changed)?))
}

pub fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn build_id(elf: &Elf) -> String {
    hexadecimal(elf.build_id().ok().flatten().unwrap_or_default())
}

fn has_build_id(path: &Path, wanted: &str) -> bool {
    with_elf(path, build_id).is_ok_and(|id| id.eq_ignore_ascii_case(wanted))
}

fn debug_folders() -> Vec<PathBuf> {
    let chosen = std::env::var_os("RSINST_DEBUG_PATH").unwrap_or_default();
    let chosen = std::env::split_paths(&chosen).filter(|path| !path.as_os_str().is_empty());
    chosen.chain(["/usr/lib/debug".into()]).collect()
}

pub fn by_build_id(id: &str) -> Option<PathBuf> {
    let (first, rest) = id.split_at_checked(2)?;
    let name = format!(".build-id/{first}/{rest}.debug").to_ascii_lowercase();
    let mut places = debug_folders().into_iter().map(|folder| folder.join(&name));
    places.find(|place| has_build_id(place, id))
}

fn checksum(path: &Path) -> io::Result<u32> {
    let mut reader = flate2::CrcReader::new(BufReader::new(File::open(path)?));
    io::copy(&mut reader, &mut io::sink())?;
    Ok(reader.crc().sum())
}

/// The file that `.gnu_debuglink` names, in the places where gdb looks for it.
fn by_debug_link(elf: &Elf, path: &Path) -> Option<PathBuf> {
    let (name, expected) = elf.gnu_debuglink().ok()??;
    let (name, folder) = (str::from_utf8(name).ok()?, path.parent()?);
    let below = folder.strip_prefix("/").unwrap_or(folder);
    let global = debug_folders().into_iter();
    let global = global.flat_map(|top| [top.join(below), top]);
    let folders = [folder.into(), folder.join(".debug")].into_iter();
    let mut places = folders.chain(global).map(|folder| folder.join(name));
    places.find(|place| place.is_file() && checksum(place).is_ok_and(|sum| sum == expected))
}

fn is_as_measured(elf: &Elf, module: &Module) -> bool {
    if !module.build_id.is_empty() {
        return build_id(elf).eq_ignore_ascii_case(&module.build_id);
    }
    fs::metadata(&module.path).is_ok_and(|file| {
        module.stamp == format!("{}:{}:{}", file.size(), file.mtime(), file.mtime_nsec())
    })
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
