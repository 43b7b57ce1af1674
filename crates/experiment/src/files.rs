//! Writes files so that no measurement is lost, and nobody ever sees half of one.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, ensure};
use rsinst_model::Profile;

/// Refuses to let text replace a measurement, which happens when an output's name is forgotten, as
/// in `rsinst report --html run.cubex`.
pub fn spare_measurement(path: &Path, option: &str) -> anyhow::Result<()> {
    let name = path.to_string_lossy().to_lowercase();
    let name = name.trim_end_matches('/').trim_end_matches(".gz");
    let endings = [".cubex", ".otf2", ".profile", ".rsinst"];
    ensure!(
        !(path.exists() && endings.iter().any(|ending| name.ends_with(ending))),
        "{} is a measurement, and the output would replace it. Give {option} another name",
        path.display()
    );
    Ok(())
}

/// Whether `path` is the report that was read, or a file that a run left. A `profile.cubex`
/// elsewhere may be an earlier export, unless Score-P's settings lie beside it.
pub fn is_measurement(path: &Path, profile: &Profile) -> bool {
    let (Ok(path), Ok(source)) = (
        fs::canonicalize(path),
        fs::canonicalize(&profile.run.experiment),
    ) else {
        return false;
    };
    let experiment = if source.is_file() {
        source.parent()
    } else {
        Some(&*source)
    };
    let is_raw = ["profile.cubex", "scout.cubex"]
        .iter()
        .any(|name| path.ends_with(name));
    let is_of_run = experiment.is_some_and(|folder| path.starts_with(folder))
        || path.with_file_name("scorep.cfg").is_file();
    path == source || is_raw && is_of_run || path.extension() == Some("profile".as_ref())
}

/// Replaces `path` once `write` has succeeded. A device or pipe is written directly.
pub fn write_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    let outcome = match fs::metadata(path) {
        Ok(existing) if !existing.is_file() || path.starts_with("/dev") => {
            File::create(path).and_then(|file| buffered(&file, write))
        }
        _ => replace(path, write),
    };
    outcome.with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let folder = Path::new(".").join(path.parent().unwrap_or(Path::new("")));
    // This says in the usual words that the folder is missing.
    fs::metadata(&folder)?;
    let mut builder = tempfile::Builder::new();
    // The user's umask narrows these, as for any new file.
    builder.permissions(Permissions::from_mode(0o666));
    // The library's own message would name the temporary file.
    let file = builder.tempfile_in(folder).map_err(|error| error.kind())?;
    buffered(file.as_file(), write)?;
    file.persist(path)?;
    Ok(())
}

fn buffered(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, file);
    write(&mut out)?;
    out.flush()
}
