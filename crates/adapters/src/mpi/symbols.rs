//! Reads which MPI symbols an input of a link defines and uses.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, ReadCache, ReadRef};

/// A symbol that only Open MPI has.
pub const OPEN_MPI_MARK: &str = "ompi_mpi_comm_world";

/// One that only MPICH and the libraries that derive from it have.
pub const MPICH_MARK: &str = "MPIR_Err_create_code";
/// One of Intel's layer that turns Fortran's 8-byte integers into those of the library beneath.
pub const ILP64_MARK: &str = "MPIR_FILP64_NeedInit";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Object,
    Archive,
    Shared,
}

/// The names in a file that start with `MPI` or `PMPI`, in either case, and `OPEN_MPI_MARK`.
#[derive(Debug)]
pub struct Symbols {
    pub kind: Kind,
    pub defined: BTreeSet<String>,
    pub used: BTreeSet<String>,
    /// Those of `used` whose references are not all weak.
    pub needed: BTreeSet<String>,
}

impl Symbols {
    /// `None` for what is no object or library, such as a linker script or compiler bytecode.
    pub fn read(path: &Path) -> Option<Self> {
        let data = ReadCache::new(File::open(path).ok()?);
        let mut symbols = Self {
            kind: Kind::Archive,
            defined: BTreeSet::new(),
            used: BTreeSet::new(),
            needed: BTreeSet::new(),
        };
        let Ok(archive) = ArchiveFile::parse(&data) else {
            symbols.kind = symbols.add(&data)?;
            return Some(symbols);
        };
        // A member gets a cache of its own, so that a large archive is never in memory whole.
        for member in archive.members().flatten() {
            if member.is_thin() {
                let name = String::from_utf8_lossy(member.name());
                if let Ok(file) = File::open(path.with_file_name(&*name)) {
                    symbols.add(&ReadCache::new(file));
                }
            } else {
                let (offset, size) = member.file_range();
                symbols.add(ReadCache::new(File::open(path).ok()?).range(offset, size));
            }
        }
        Some(symbols)
    }

    /// Whether the file is a part of an MPI implementation, which alone has profiling entry points.
    pub fn is_mpi(&self) -> bool {
        let marks = [
            "PMPI_Finalize",
            "pmpi_finalize_",
            "pmpi_finalize_f08_",
            "pmpir_finalize_f08_",
            ILP64_MARK,
        ];
        self.kind != Kind::Object && marks.iter().any(|mark| self.defined.contains(*mark))
    }

    fn add<'data>(&mut self, data: impl ReadRef<'data>) -> Option<Kind> {
        let file = object::File::parse(data).ok()?;
        let (kind, table, names) = match file.kind() {
            ObjectKind::Dynamic => (Kind::Shared, file.dynamic_symbols(), ".dynstr"),
            _ => (Kind::Object, file.symbols(), ".strtab"),
        };
        if !mentions_mpi(&file, names) {
            return Some(kind);
        }
        for symbol in table.filter(ObjectSymbol::is_global) {
            if let Some(name) = symbol.name().ok().filter(|name| is_mpi_name(name)) {
                let set = if symbol.is_undefined() {
                    &mut self.used
                } else {
                    &mut self.defined
                };
                set.insert(name.into());
                if symbol.is_undefined() && !symbol.is_weak() {
                    self.needed.insert(name.into());
                }
            }
        }
        Some(kind)
    }
}

/// One read of the string table spares most files a read for each symbol.
fn mentions_mpi<'data>(file: &impl Object<'data>, section: &str) -> bool {
    let names = file
        .section_by_name(section)
        .and_then(|names| names.data().ok());
    names.is_none_or(|names| {
        ["MPI", "mpi"]
            .iter()
            .any(|word| memchr::memmem::find(names, word.as_bytes()).is_some())
    })
}

fn is_mpi_name(name: &str) -> bool {
    let name = name.strip_prefix(['P', 'p']).unwrap_or(name);
    name.starts_with("MPI") || name.starts_with("mpi") || name == OPEN_MPI_MARK
}
