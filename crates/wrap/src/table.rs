//! Region tables: what the wrapper adds to an object, and how to find it again (`spec/probes.md`).

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, bail, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use object::elf::{SHF_ALLOC, SHF_EXCLUDE};
use object::read::archive::ArchiveFile;
use rsinst_model::loops::{self, Loop};
use rsinst_model::{Build, Definition, RECORD_MARKER, secrets};
use rsinst_toolchain::Cache;
use rsinst_toolchain::link::{BITCODE_MAGIC, thin_member_path};

use crate::elf::{self, Section};
use crate::line::{CommandLine, Role};

pub const REGIONS_SECTION: &str = ".rsinst_regions";
pub const BUILDS_SECTION: &str = "rsinst_builds";
pub const MPI_HEADER_SECTION: &str = ".rsinst_mpi_header";

/// The content of the sections.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub regions: Vec<u8>,
    pub builds: Vec<u8>,
    pub loops: Vec<u8>,
    /// The folder of the `mpi.h` that the source was compiled with.
    pub mpi_header_folder: Option<PathBuf>,
}

impl Table {
    /// The object with this table; `None` if it is not in ELF.
    pub fn added_to(&self, object: &[u8]) -> Option<Vec<u8>> {
        let folder = self.mpi_header_folder.as_ref();
        let folder = folder.map_or(Vec::new(), |path| {
            [path.as_os_str().as_bytes(), b"\0"].concat()
        });
        let sections = [
            (REGIONS_SECTION, 0, &self.regions),
            (BUILDS_SECTION, SHF_ALLOC, &self.builds),
            (loops::SECTION, 0, &self.loops),
            (MPI_HEADER_SECTION, SHF_EXCLUDE, &folder),
        ];
        let filled = sections.into_iter().filter(|section| !section.2.is_empty());
        let filled = filled.map(|(name, flags, content)| Section {
            name,
            flags,
            content,
        });
        elf::with_sections(object, &Vec::from_iter(filled))
    }

    /// C text that puts the records into the same sections, for an object that is LLVM bitcode.
    pub fn as_assembly(&self) -> String {
        let mut text = String::from("\n__asm__(");
        for (section, flags, content) in [
            (REGIONS_SECTION, "", &self.regions),
            (BUILDS_SECTION, "a", &self.builds),
            (loops::SECTION, "", &self.loops),
        ] {
            if content.is_empty() {
                continue;
            }
            text += &format!(r#"".pushsection {section},\"{flags}\"\n""#);
            for bytes in content.chunks(64) {
                let numbers = Vec::from_iter(bytes.iter().map(u8::to_string)).join(",");
                text += &format!(r#" ".byte {numbers}\n""#);
            }
            text += r#" ".popsection\n" "#;
        }
        text + ");\n"
    }
}

/// The records, a line each.
pub fn lines(records: impl IntoIterator<Item: Display>) -> Vec<u8> {
    let lines = records.into_iter().map(|record| format!("{record}\n"));
    String::from_iter(lines).into_bytes()
}

/// The loops as their section holds them (`spec/loops.md`).
pub fn packed(loops: &[Loop]) -> io::Result<Vec<u8>> {
    if loops.is_empty() {
        return Ok(Vec::new());
    }
    let mut text = Vec::new();
    for one in loops {
        serde_json::to_writer(&mut text, one)?;
        text.push(b'\n');
    }
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(&text)?;
    packer.finish()
}

/// The record of a compilation or a link. It leaves out the flags that name files and folders, so
/// that an object does not depend on where it is built, and the values of macros, which may be secret.
pub fn build_record(step: &str, compiler: &OsStr, line: &CommandLine) -> Build {
    let flags = line.arguments.iter().filter(|argument| {
        !matches!(
            argument.role,
            Role::Operand
                | Role::Output
                | Role::CompileOnly
                | Role::Language
                | Role::Dependencies
                | Role::IncludeFolder
                | Role::ModuleFolder
                | Role::LibraryFolder
                | Role::Report
        )
    });
    let words = flags.flat_map(|argument| &argument.words);
    let words = Vec::from_iter(words.map(|word| word.to_string_lossy().into_owned()));
    let (mut flags, definitions) = secrets::speed_flags(&words);
    flags.extend(digest(definitions).map(|digest| format!(" #{digest:016x}")));
    Build {
        step: step.into(),
        compiler: compiler.to_string_lossy().into_owned(),
        flags,
    }
}

/// Tells builds apart by their macros' values, which only the holder of the user's key could guess
/// from it. A build that others must be able to reproduce goes without.
fn digest(mut definitions: Vec<String>) -> Option<u64> {
    let key = Cache::users_key()?;
    definitions.retain(|definition| !definition.contains('/'));
    let mut hasher = DefaultHasher::new();
    (key, &definitions).hash(&mut hasher);
    (!definitions.is_empty() && env::var_os("SOURCE_DATE_EPOCH").is_none()).then(|| hasher.finish())
}

/// The records in an object, an archive, a library or an executable, in order and each once.
pub fn read_records(path: &Path) -> Result<BTreeSet<Definition>> {
    let bytes = read_file(path)?;
    let mut records = BTreeSet::from_iter(scan(&bytes));
    let name = path.display();
    if bytes.starts_with(b"!<") {
        let damaged = || format!("{name} is a damaged archive; build it again");
        let archive = ArchiveFile::parse(&*bytes).with_context(damaged)?;
        for member in archive.members() {
            let member = member.with_context(damaged)?;
            if archive.is_thin() {
                let member = read_file(&thin_member_path(path, member.name()));
                records.extend(scan(
                    &member.with_context(|| format!("in the thin archive {name}"))?,
                ));
            } else {
                member.data(&*bytes).with_context(damaged)?;
            }
        }
    } else if bytes.starts_with(&object::elf::ELFMAG) {
        let damaged = || format!("{name} is damaged or cut short; build it again");
        object::File::parse(&*bytes).with_context(damaged)?;
    } else if bytes.starts_with(BITCODE_MAGIC) {
        bail!(
            "{name} is LLVM bitcode, whose regions appear once it is linked; give the program or library"
        );
    } else if records.is_empty() {
        bail!("{name} is not an object, a library or an executable");
    }
    Ok(records)
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    let unreadable = || format!("cannot read {}", path.display());
    let is_file = fs::metadata(path).with_context(unreadable)?.is_file();
    ensure!(
        is_file,
        "{} is not a file; give an object, a library or an executable",
        path.display()
    );
    fs::read(path).with_context(unreadable)
}

fn scan(bytes: &[u8]) -> impl Iterator<Item = Definition> {
    memchr::memmem::find_iter(bytes, RECORD_MARKER)
        .filter_map(|start| Definition::decode(&bytes[start..]).ok())
}
