//! Reads which symbols an object, an archive or a shared library defines and uses.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem;
use memmap2::Mmap;
use object::read::archive::ArchiveFile;
use object::read::elf::{Dyn, ElfFile, FileHeader, Sym};
use object::{Endianness, FileKind, Object, ObjectSection, ReadRef, elf};

/// What a file of LLVM's bitcode starts with.
pub const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
const LTO_TABLE: &str = ".gnu.lto_.symtab";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Object,
    Archive,
    /// A shared library, or a program.
    Shared,
}

#[derive(Debug, Default)]
pub struct Symbols {
    pub kind: Kind,
    /// The functions, each with its default version if it has other versions too.
    pub defined: BTreeMap<String, Option<String>>,
    pub variables: BTreeSet<String>,
    /// Without weak references, whose being null may mean something.
    pub used: BTreeSet<String>,
    pub weakly_used: BTreeSet<String>,
    pub soname: Option<String>,
    /// LLVM's bitcode, of which only the names that occur in it are known.
    bitcode: Vec<u8>,
    /// If given, only names with one of these in them are kept.
    words: Option<&'static [&'static str]>,
}

/// The bytes of an object, a library or a program. Every rank of a job reads these on a shared file
/// system, and a mapping spares it a call for each header and name.
pub fn map_file(path: &Path) -> io::Result<Mmap> {
    // SAFETY: linkers replace their output rather than write into it, and map their inputs just so.
    unsafe { Mmap::map(&File::open(path)?) }
}

/// Calls `visit` with a file or, if it is an archive, with each member and `true`.
/// Returns whether it is an archive, if it can be opened.
pub fn for_each_object(path: &Path, mut visit: impl FnMut(&[u8], bool)) -> Option<bool> {
    let data = &*map_file(path).ok()?;
    let Ok(archive) = ArchiveFile::parse(data) else {
        visit(data, false);
        return Some(false);
    };
    for member in archive.members().map_while(Result::ok) {
        if !member.is_thin() {
            visit(member.data(data).unwrap_or_default(), true);
        } else if let Ok(file) = map_file(&thin_member_path(path, member.name())) {
            visit(&file, true);
        }
    }
    Some(true)
}

/// A thin archive names its members relative to itself.
pub fn thin_member_path(archive: &Path, member: &[u8]) -> PathBuf {
    archive.with_file_name("").join(OsStr::from_bytes(member))
}

impl Symbols {
    /// `None` for a file of no known kind.
    pub fn read(path: &Path) -> Option<Self> {
        Self::default().fill(path)
    }

    /// Only the names that have one of these words in them, which is much faster.
    pub fn read_some(path: &Path, words: &'static [&'static str]) -> Option<Self> {
        Self {
            words: Some(words),
            ..Self::default()
        }
        .fill(path)
    }

    pub fn defines(&self, symbol: &str) -> bool {
        self.defined.contains_key(symbol) || self.variables.contains(symbol)
    }

    pub fn may_use(&self, symbol: &str) -> bool {
        self.used.contains(symbol) || memmem::find(&self.bitcode, symbol.as_bytes()).is_some()
    }

    fn fill(mut self, path: &Path) -> Option<Self> {
        let mut is_known = false;
        if for_each_object(path, |data, _| is_known |= self.add(data).is_some())? {
            (self.kind, is_known) = (Kind::Archive, true);
        }
        is_known.then_some(self)
    }

    fn wants(&self, names: &[u8]) -> bool {
        let is_in = |word: &&str| memmem::find(names, word.as_bytes()).is_some();
        self.words.is_none_or(|words| words.iter().any(is_in))
    }

    /// One read of a table of names spares most files a read for each symbol.
    fn wants_table<'data>(&self, file: &impl Object<'data>, section: &str) -> bool {
        let names = || file.section_by_name(section)?.data().ok();
        self.words.is_none() || names().is_none_or(|names| self.wants(names))
    }

    fn add<'data>(&mut self, data: impl ReadRef<'data>) -> Option<()> {
        match FileKind::parse(data) {
            Ok(FileKind::Elf64) => self.add_elf::<elf::FileHeader64<Endianness>>(data),
            Ok(FileKind::Elf32) => self.add_elf::<elf::FileHeader32<Endianness>>(data),
            _ if self.words.is_none() && data.read_bytes_at(0, 4) == Ok(BITCODE_MAGIC) => {
                let bytes = data.read_bytes_at(0, data.len().ok()?).ok()?;
                self.bitcode.extend(bytes);
                Some(())
            }
            _ => None,
        }
    }

    fn add_elf<'data, Elf: FileHeader>(&mut self, data: impl ReadRef<'data>) -> Option<()> {
        let file = ElfFile::<Elf, _>::parse(data).ok()?;
        if file.kind() != object::ObjectKind::Relocatable {
            self.kind = Kind::Shared;
            return self.add_dynamic(&file);
        }
        let (table, endian) = (file.elf_symbol_table(), file.endian());
        if self.wants_table(&file, ".strtab") {
            for symbol in table.iter().filter(|symbol| !symbol.is_local()) {
                self.add_symbol(table.symbol_name(endian, symbol).ok()?, symbol, endian);
            }
        }
        for section in file.sections() {
            if section.name().is_ok_and(|name| name.starts_with(LTO_TABLE)) {
                self.add_lto_table(section.data().ok()?);
            }
        }
        Some(())
    }

    fn add_symbol<S: Sym>(&mut self, name: &[u8], symbol: &S, endian: S::Endian) {
        let is_data = matches!(symbol.st_type(), elf::STT_OBJECT | elf::STT_TLS);
        match symbol.is_undefined(endian) {
            _ if !self.wants(name) => {}
            true if symbol.is_weak() => _ = self.weakly_used.insert(text(name)),
            true => _ = self.used.insert(text(name)),
            false if is_data => _ = self.variables.insert(text(name)),
            false => _ = self.defined.insert(text(name), None),
        }
    }

    fn add_dynamic<'data, Elf: FileHeader, R: ReadRef<'data>>(
        &mut self,
        file: &ElfFile<'data, Elf, R>,
    ) -> Option<()> {
        let (sections, endian) = (file.elf_section_table(), file.endian());
        let table = file.elf_dynamic_symbol_table();
        let (entries, _) = sections.dynamic(endian, file.data()).ok()??;
        let is_soname = |entry: &&Elf::Dyn| entry.tag32(endian) == Some(elf::DT_SONAME);
        let soname = entries.iter().find(is_soname);
        let offset = soname.and_then(|entry| entry.val32(endian));
        self.soname = offset.and_then(|at| table.strings().get(at).ok().map(text));
        if !self.wants_table(file, ".dynstr") {
            return Some(());
        }
        let versions = sections.versions(endian, file.data()).ok()?;
        let versions = versions.unwrap_or_default();
        let (mut defaults, mut with_old_versions) = (BTreeMap::new(), BTreeSet::new());
        for (index, symbol) in table.enumerate().filter(|(_, symbol)| !symbol.is_local()) {
            let name = table.symbol_name(endian, symbol).ok()?;
            let version = versions.version_index(endian, index);
            if version.is_hidden() && !symbol.is_undefined(endian) {
                with_old_versions.insert(name);
                continue;
            }
            if let Ok(Some(version)) = versions.version(version) {
                defaults.insert(name, version.name());
            }
            self.add_symbol(name, symbol, endian);
        }
        for name in with_old_versions {
            if let Some(version) = self.defined.get_mut(&text(name)) {
                *version = defaults.get(name).map(|default| text(default));
            }
        }
        Some(())
    }

    /// An entry of GCC's table is a name, a group's name, the kind, and 13 further bytes.
    fn add_lto_table(&mut self, mut table: &[u8]) -> Option<()> {
        const UNDEFINED: u8 = 2;
        const WEAKLY_UNDEFINED: u8 = 3;
        while !table.is_empty() {
            let mut fields = table.splitn(3, |&byte| byte == 0);
            let (name, rest) = (fields.next()?, fields.nth(1)?);
            match *rest.first()? {
                _ if !self.wants(name) => {}
                UNDEFINED => _ = self.used.insert(text(name)),
                WEAKLY_UNDEFINED => _ = self.weakly_used.insert(text(name)),
                _ => _ = self.defined.insert(text(name), None),
            }
            table = rest.get(14..)?;
        }
        Some(())
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
