//! What the objects and archives on a link line say about the program.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, ReadCache, ReadRef};

use crate::line::{Argument, Role};
use crate::table::{self, Table};

const OPENMP_SYMBOLS: &[&str] = &["GOMP_", "__kmpc_", "omp_"];
const OPENMP_LIBRARIES: &[&str] = &["gomp", "omp", "iomp5", "nvomp", "craymp"];

#[derive(Debug, Default)]
pub struct Inputs {
    pub has_probes: bool,
    pub has_openmp: bool,
    /// The first folder of `mpi.h`, and the records that link-time optimisation would drop.
    pub table: Table,
}

impl Inputs {
    pub fn read(arguments: &[Argument]) -> Self {
        let mut inputs = Self::default();
        let values = |role| {
            arguments
                .iter()
                .filter(move |argument| argument.role == role)
        };
        let mut files: Vec<PathBuf> = values(Role::Operand)
            .map(|file| file.value.clone().into())
            .collect();
        let linker_words = arguments.iter().flat_map(Argument::linker_words);
        files.extend(
            linker_words
                .map(PathBuf::from)
                .filter(|path| path.extension() == Some("a".as_ref())),
        );
        for library in values(Role::Library) {
            let name = OsString::from_iter(["lib".as_ref(), &*library.value, ".a".as_ref()]);
            let mut paths =
                values(Role::LibraryFolder).map(|folder| Path::new(&folder.value).join(&name));
            inputs.has_openmp |= is_openmp_library(name.as_ref());
            files.extend(paths.find(|path| path.is_file()));
        }
        let mut seen = HashSet::new();
        for path in files.iter().filter(|path| seen.insert(*path)) {
            inputs.has_openmp |= is_openmp_library(path);
            inputs.read_file(path, true);
        }
        inputs
    }

    /// What cannot be read is the linker's to report.
    fn read_file(&mut self, path: &Path, is_operand: bool) -> Option<()> {
        let file = ReadCache::new(File::open(Some(path).filter(|path| path.is_file())?).ok()?);
        let Ok(archive) = ArchiveFile::parse(&file) else {
            return self.read_object(&file, is_operand);
        };
        for member in archive.members().map_while(Result::ok) {
            let (offset, size) = member.file_range();
            if !archive.is_thin() {
                self.read_object(file.range(offset, size), false);
            } else if is_operand {
                self.read_file(&table::thin_member_path(path, member.name()), false);
            }
        }
        Some(())
    }

    /// An archive's member may never be linked, so its records stay where they are.
    fn read_object<'a>(&mut self, data: impl ReadRef<'a>, is_operand: bool) -> Option<()> {
        let object = object::File::parse(data).ok()?;
        let content = |name| {
            object
                .section_by_name(name)
                .and_then(|section| section.data().ok())
        };
        if object.kind() != ObjectKind::Relocatable {
            return None;
        }
        let folder = content(table::MPI_HEADER_SECTION)
            .and_then(|list| list.split(|&byte| byte == 0).next());
        let known = self.table.mpi_header_folder.take();
        self.table.mpi_header_folder = known.or(folder.map(|name| OsStr::from_bytes(name).into()));
        let regions = content(table::REGIONS_SECTION);
        self.has_probes |= regions.is_some();
        if is_operand && content(".gnu.lto_.opts").is_some() {
            self.table.regions.extend(regions.unwrap_or_default());
            self.table
                .builds
                .extend(content(table::BUILDS_SECTION).unwrap_or_default());
        }
        if !self.has_openmp && (is_operand || regions.is_some()) {
            let undefined = object.symbols().filter(ObjectSymbol::is_undefined);
            let mut names = undefined.filter_map(|symbol| symbol.name().ok());
            self.has_openmp =
                names.any(|name| OPENMP_SYMBOLS.iter().any(|prefix| name.starts_with(prefix)));
        }
        Some(())
    }
}

fn is_openmp_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let bare = name
        .strip_prefix("lib")
        .and_then(|rest| rest.split(['.', '-']).next());
    bare.is_some_and(|bare| OPENMP_LIBRARIES.contains(&bare))
}
