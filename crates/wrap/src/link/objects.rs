//! What the objects and archives on a link line say about the program.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::{Object, ObjectKind, ObjectSection, ReadRef};
use rsinst_model::loops;
use rsinst_toolchain::link::{BITCODE_MAGIC, Inputs, Kind, Symbols, for_each_object};

use crate::bitcode;
use crate::table::{self, Table};

const OPENMP_SYMBOLS: &[&str] = &["GOMP_", "__kmpc_", "omp_"];
const OPENMP_LIBRARIES: &[&str] = &["gomp", "omp", "iomp5", "nvomp", "craymp"];

#[derive(Debug, Default)]
pub struct Objects {
    pub has_probes: bool,
    /// The first folder of `mpi.h`, and the records that link-time optimisation would drop.
    pub table: Table,
}

impl Objects {
    pub fn read(inputs: &Inputs) -> Self {
        let mut objects = Self::default();
        for file in inputs.given_or(|_| false) {
            for_each_object(&file.path, |data, is_member| {
                _ = objects.add(data, !is_member)
            });
        }
        objects
    }

    /// An archive's member may never be linked, so its records stay where they are. Its loops
    /// have no other copy, as probes' records do, and those that never run do no harm.
    fn add<'a>(&mut self, data: impl ReadRef<'a>, is_operand: bool) -> Option<()> {
        if data.read_bytes_at(0, 4) == Ok(BITCODE_MAGIC) {
            let bytes = data.read_bytes_at(0, data.len().ok()?).ok()?;
            self.table.loops.extend(bitcode::block_content(bytes)?);
            return Some(());
        }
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
        let is_dropped = content(".gnu.lto_.opts").is_some();
        if is_dropped {
            self.table
                .loops
                .extend(content(loops::SECTION).unwrap_or_default());
        }
        if is_operand && is_dropped {
            self.table.regions.extend(regions.unwrap_or_default());
            self.table
                .builds
                .extend(content(table::BUILDS_SECTION).unwrap_or_default());
        }
        Some(())
    }
}

pub fn have_openmp(inputs: &Inputs) -> bool {
    let is_openmp = |name: &String| OPENMP_SYMBOLS.iter().any(|start| name.starts_with(start));
    let calls_it =
        |symbols: Symbols| symbols.kind != Kind::Shared && symbols.used.iter().any(is_openmp);
    inputs.given_or(|_| false).any(|file| {
        is_openmp_library(&file.path)
            || Symbols::read_some(&file.path, OPENMP_SYMBOLS).is_some_and(calls_it)
    })
}

fn is_openmp_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let bare = name
        .strip_prefix("lib")
        .and_then(|rest| rest.split(['.', '-']).next());
    bare.is_some_and(|bare| OPENMP_LIBRARIES.contains(&bare))
}
