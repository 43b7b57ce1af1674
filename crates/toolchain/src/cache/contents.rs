//! Seals an entry with a checksum, checks it, and mends it.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use crc32fast::Hasher;

use super::trust;

const SEAL: &str = ".checksum";

/// Closes a filled folder to other users, and notes what it holds.
pub fn seal(folder: &Path) -> io::Result<()> {
    close(folder)?;
    fs::write(folder.join(SEAL), checksum(folder)?)?;
    close(&folder.join(SEAL))
}

/// Whether the folder holds just what was sealed, and no other user can change that.
pub fn is_sound(folder: &Path) -> bool {
    let mut options = File::options();
    let options = options.custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    let mut noted = [0; 16];
    let seal = options.read(true).open(folder.join(SEAL));
    seal.and_then(|mut file| file.read(&mut noted))
        .is_ok_and(|size| checksum(folder).is_ok_and(|sum| sum == noted[..size]))
}

/// Makes `entry` hold what `draft` does. Files are replaced one by one, and only if they differ, so
/// a running job keeps what it has mapped, and its next process finds every file under its name.
pub fn mend(draft: &Path, entry: &Path) -> io::Result<()> {
    let fresh = fs::symlink_metadata(draft)?;
    let Ok(found) = fs::symlink_metadata(entry) else {
        return match fs::rename(draft, entry) {
            // Another process that mends the entry has been first.
            Err(_) if entry.is_dir() => mend(draft, entry),
            outcome => outcome,
        };
    };
    if !(fresh.is_dir() && found.is_dir() && found.uid() == trust::user()) {
        if fresh.is_dir() || found.is_dir() {
            remove(entry)?;
        } else if trust::is_closed(&found)
            && found.mode() == fresh.mode()
            && fs::read(entry).ok() == Some(fs::read(draft)?)
        {
            return Ok(());
        }
        return fs::rename(draft, entry);
    }
    fs::set_permissions(entry, fresh.permissions())?;
    let wanted = names(draft)?;
    for stray in names(entry)?.iter().filter(|name| !wanted.contains(name)) {
        remove(&entry.join(stray))?;
    }
    let mut files = wanted
        .into_iter()
        .chain(draft.join(SEAL).exists().then(|| SEAL.into()));
    files.try_for_each(|name| mend(&draft.join(&name), &entry.join(&name)))
}

/// Another process that mends the entry may have been first.
fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

/// NFS keeps a replaced file that is still in use under a name of its own.
fn names(folder: &Path) -> io::Result<Vec<OsString>> {
    let names = fs::read_dir(folder)?.map(|file| Ok(file?.file_name()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| name != SEAL && !name.as_bytes().starts_with(b".nfs"));
    names.sort();
    Ok(names)
}

fn close(path: &Path) -> io::Result<()> {
    let facts = fs::symlink_metadata(path)?;
    if !trust::is_closed(&facts) {
        fs::set_permissions(path, Permissions::from_mode(facts.mode() & 0o755))?;
    }
    let inside = facts.is_dir().then(|| names(path)).transpose()?;
    let mut inside = inside.into_iter().flatten();
    inside.try_for_each(|name| close(&path.join(name)))
}

fn checksum(folder: &Path) -> io::Result<Vec<u8>> {
    let mut sum = Hasher::new();
    add(folder, &mut sum, &mut vec![0; 64 << 10])?;
    Ok(format!("{:08x}\n", sum.finalize()).into_bytes())
}

fn add(path: &Path, sum: &mut Hasher, buffer: &mut [u8]) -> io::Result<()> {
    let facts = fs::symlink_metadata(path)?;
    if !trust::is_closed(&facts) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    sum.update(&(facts.mode() & (libc::S_IFMT | libc::S_IXUSR)).to_le_bytes());
    if facts.is_dir() {
        for name in names(path)? {
            sum.update(name.as_bytes());
            add(&path.join(name), sum, buffer)?;
        }
    } else if facts.is_symlink() {
        sum.update(fs::read_link(path)?.as_os_str().as_bytes());
    } else if facts.is_file() {
        sum.update(&facts.len().to_le_bytes());
        let mut file = File::open(path)?.take(facts.len());
        while let size @ 1.. = file.read(buffer)? {
            sum.update(&buffer[..size]);
        }
    }
    Ok(())
}
