//! Finds and opens the file that a run had loaded, and files with its debug information.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use object::read::elf::Sym;
use object::{Object, ObjectSection, ObjectSymbol, ReadCache, StringTable};
use rsinst_model::Module;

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

/// The static symbols and then the dynamic ones. Their names are read at once, since asking a
/// symbol for its own takes two system calls.
pub fn named_symbols<'a>(elf: &Elf<'a>) -> impl Iterator<Item = (impl ObjectSymbol<'a>, &'a str)> {
    let tables = [
        (elf.elf_symbol_table(), elf.symbols()),
        (elf.elf_dynamic_symbol_table(), elf.dynamic_symbols()),
    ];
    tables.into_iter().flat_map(|(table, symbols)| {
        let section = elf.section_by_index(table.string_section());
        let text = section.and_then(|it| it.data()).unwrap_or_default();
        let names = StringTable::new(text, 0, text.len() as u64);
        symbols.map(move |symbol| {
            let name = symbol.elf_symbol().name(symbol.endian(), names);
            (
                symbol,
                str::from_utf8(name.unwrap_or_default()).unwrap_or_default(),
            )
        })
    })
}

pub fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// An empty id stands for none.
pub fn is_build(elf: &Elf, id: &str) -> bool {
    hexadecimal(elf.build_id().ok().flatten().unwrap_or_default()).eq_ignore_ascii_case(id)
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
    places.find(|place| with_elf(place, |elf| is_build(elf, id)).unwrap_or(false))
}

fn checksum(path: &Path) -> io::Result<u32> {
    let mut reader = flate2::CrcReader::new(BufReader::new(File::open(path)?));
    io::copy(&mut reader, &mut io::sink())?;
    Ok(reader.crc().sum())
}

/// The file that `.gnu_debuglink` names, in the places where gdb looks for it.
pub fn by_debug_link(elf: &Elf, path: &Path) -> Option<PathBuf> {
    let (name, expected) = elf.gnu_debuglink().ok()??;
    let (name, folder) = (str::from_utf8(name).ok()?, path.parent()?);
    let below = folder.strip_prefix("/").unwrap_or(folder);
    let global = debug_folders().into_iter();
    let global = global.flat_map(|top| [top.join(below), top]);
    let folders = [folder.into(), folder.join(".debug")].into_iter();
    let mut places = folders.chain(global).map(|folder| folder.join(name));
    places.find(|place| place.is_file() && checksum(place).is_ok_and(|sum| sum == expected))
}

pub fn is_as_measured(elf: &Elf, module: &Module) -> bool {
    if !module.build_id.is_empty() {
        return is_build(elf, &module.build_id);
    }
    fs::metadata(&module.path).is_ok_and(|file| {
        module.stamp == format!("{}:{}:{}", file.size(), file.mtime(), file.mtime_nsec())
    })
}
