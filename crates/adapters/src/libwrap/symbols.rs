//! Reads which symbols an object, an archive or a shared library defines and uses.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;
use object::read::elf::{Dyn, ElfFile, FileHeader, Sym};
use object::{Endianness, FileKind, Object, ObjectSection, ReadCache, ReadRef, elf};

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
/// A linker script that stands for a library, as `libm.so` does, is a few lines.
const LONGEST_SCRIPT: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Object,
    Archive,
    Shared,
}

#[derive(Debug, Default)]
pub struct Symbols {
    pub kind: Kind,
    /// The functions, each with its default version if it has other versions too.
    pub defined: BTreeMap<String, Option<String>>,
    /// Without weak references, whose being null may mean something.
    pub used: BTreeSet<String>,
    pub soname: Option<String>,
    /// LLVM's bitcode, of which only the names that occur in it are known.
    bitcode: Vec<u8>,
}

impl Symbols {
    /// `None` for a file of no known kind.
    pub fn read(path: &Path) -> Option<Self> {
        let open = |path: &Path| File::open(path).ok().map(ReadCache::new);
        let data = open(path)?;
        let mut symbols = Self::default();
        let Ok(archive) = ArchiveFile::parse(&data) else {
            return symbols.add(&data).map(|()| symbols);
        };
        // A member gets a cache of its own, so that a large archive is never in memory whole.
        for member in archive.members().flatten() {
            let (offset, size) = member.file_range();
            if member.is_thin() {
                let name = String::from_utf8_lossy(member.name());
                symbols.add(&open(&path.with_file_name(&*name))?);
            } else {
                symbols.add(open(path)?.range(offset, size));
            }
        }
        symbols.kind = Kind::Archive;
        Some(symbols)
    }

    pub fn defines(&self, symbol: &str) -> bool {
        self.defined.contains_key(symbol)
    }

    pub fn may_use(&self, symbol: &str) -> bool {
        self.used.contains(symbol)
            || memchr::memmem::find(&self.bitcode, symbol.as_bytes()).is_some()
    }

    fn add<'data>(&mut self, data: impl ReadRef<'data>) -> Option<()> {
        match FileKind::parse(data) {
            Ok(FileKind::Elf64) => self.add_elf::<elf::FileHeader64<Endianness>>(data),
            Ok(FileKind::Elf32) => self.add_elf::<elf::FileHeader32<Endianness>>(data),
            _ if data.read_bytes_at(0, 4) == Ok(BITCODE_MAGIC) => {
                let bytes = data.read_bytes_at(0, data.len().ok()?).ok()?;
                self.bitcode.extend(bytes);
                Some(())
            }
            _ => None,
        }
    }

    fn add_elf<'data, Elf: FileHeader>(&mut self, data: impl ReadRef<'data>) -> Option<()> {
        let file = ElfFile::<Elf, _>::parse(data).ok()?;
        if file.kind() == object::ObjectKind::Dynamic {
            self.kind = Kind::Shared;
            return self.add_dynamic(&file);
        }
        let (table, endian) = (file.elf_symbol_table(), file.endian());
        for symbol in table.iter().filter(|symbol| !symbol.is_local()) {
            let name = text(table.symbol_name(endian, symbol).ok()?);
            self.add_symbol(name, symbol, endian);
        }
        let is_for_lto = |name: &str| name.starts_with(".gnu.lto_.symtab");
        for section in file.sections() {
            if section.name().is_ok_and(is_for_lto) {
                self.add_lto_table(section.data().ok()?);
            }
        }
        Some(())
    }

    fn add_symbol<S: Sym>(&mut self, name: String, symbol: &S, endian: S::Endian) {
        let is_data = matches!(symbol.st_type(), elf::STT_OBJECT | elf::STT_TLS);
        if !symbol.is_undefined(endian) && !is_data {
            self.defined.insert(name, None);
        } else if symbol.is_undefined(endian) && !symbol.is_weak() {
            self.used.insert(name);
        }
    }

    fn add_dynamic<'data, Elf: FileHeader, R: ReadRef<'data>>(
        &mut self,
        file: &ElfFile<'data, Elf, R>,
    ) -> Option<()> {
        let (sections, endian) = (file.elf_section_table(), file.endian());
        let table = file.elf_dynamic_symbol_table();
        let versions = sections.versions(endian, file.data()).ok()?;
        let versions = versions.unwrap_or_default();
        let (mut defaults, mut with_old_versions) = (BTreeMap::new(), BTreeSet::new());
        for (index, symbol) in table.enumerate().filter(|(_, symbol)| !symbol.is_local()) {
            let name = text(table.symbol_name(endian, symbol).ok()?);
            let version = versions.version_index(endian, index);
            if version.is_hidden() && !symbol.is_undefined(endian) {
                with_old_versions.insert(name);
                continue;
            }
            if let Ok(Some(version)) = versions.version(version) {
                defaults.insert(name.clone(), version.name());
            }
            self.add_symbol(name, symbol, endian);
        }
        for name in with_old_versions {
            if let Some(version) = self.defined.get_mut(&name) {
                *version = defaults.get(&name).map(|default| text(default));
            }
        }
        let (entries, _) = sections.dynamic(endian, file.data()).ok()??;
        let is_soname = |entry: &&Elf::Dyn| entry.tag32(endian) == Some(elf::DT_SONAME);
        let soname = entries.iter().find(is_soname);
        let offset = soname.and_then(|entry| entry.val32(endian));
        self.soname = offset.and_then(|at| table.strings().get(at).ok().map(text));
        Some(())
    }

    /// An entry of GCC's table is a name, a group's name, the kind, and 13 further bytes.
    fn add_lto_table(&mut self, mut table: &[u8]) -> Option<()> {
        const UNDEFINED: u8 = 2;
        const WEAKLY_UNDEFINED: u8 = 3;
        while !table.is_empty() {
            let mut fields = table.splitn(3, |&byte| byte == 0);
            let (name, rest) = (text(fields.next()?), fields.nth(1)?);
            match *rest.first()? {
                UNDEFINED => _ = self.used.insert(name),
                WEAKLY_UNDEFINED => {}
                _ => _ = self.defined.insert(name, None),
            }
            table = rest.get(14..)?;
        }
        Some(())
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// The symbols of a file or, if it is a linker script, of the files that it names.
pub fn read_through_script(path: &Path) -> Vec<(PathBuf, Symbols)> {
    let read = |path: PathBuf| Symbols::read(&path).map(|symbols| (path, symbols));
    if let Some(found) = read(path.to_owned()) {
        return vec![found];
    }
    let mut script = String::new();
    let _ = File::open(path).and_then(|file| file.take(LONGEST_SCRIPT).read_to_string(&mut script));
    let folder = path.parent().unwrap_or(path);
    let words = script.split(|c: char| c.is_whitespace() || "(),".contains(c));
    let named = words.filter(|word| word.contains(".so") || word.ends_with(".a"));
    let files = named.map(|word| folder.join(word));
    let files = files.filter(|path| fs::metadata(path).is_ok_and(|file| file.is_file()));
    files.filter_map(read).collect()
}
