//! Reads the list of loops that the wrapper has put into a binary (`spec/loops.md`).

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ReadCache, ReadRef};
use rsinst_model::loops::{Loop, SECTION};

/// The loops of an executable, library, object or archive, each once and in the order of their
/// files and lines. One that was built without rsinst has none.
pub fn read(path: &Path) -> io::Result<Vec<Loop>> {
    let mut loops = BTreeSet::new();
    let file = open(path)?;
    let Ok(archive) = ArchiveFile::parse(&file) else {
        return add(&file, &mut loops).map(|()| Vec::from_iter(loops));
    };
    for member in archive.members() {
        let member = member.map_err(io::Error::other)?;
        if archive.is_thin() {
            let name = OsStr::from_bytes(member.name());
            add(&open(&path.with_file_name("").join(name))?, &mut loops)?;
        } else {
            let (offset, size) = member.file_range();
            add(file.range(offset, size), &mut loops)?;
        }
    }
    Ok(Vec::from_iter(loops))
}

fn open(path: &Path) -> io::Result<ReadCache<File>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    Ok(ReadCache::new(File::open(path)?))
}

fn add<'a>(data: impl ReadRef<'a>, loops: &mut BTreeSet<Loop>) -> io::Result<()> {
    if data.read_bytes_at(0, 4) != Ok(&object::elf::ELFMAG) {
        return Ok(());
    }
    let object = object::File::parse(data).map_err(io::Error::other)?;
    for section in object.sections().filter(|one| one.name() == Ok(SECTION)) {
        let text = MultiGzDecoder::new(section.data().map_err(io::Error::other)?);
        for found in serde_json::Deserializer::from_reader(BufReader::new(text)).into_iter() {
            loops.insert(found?);
        }
    }
    Ok(())
}
