//! The extracts of binaries that the runtime keeps in an experiment (`spec/profile-format.md`).

use std::fs;
use std::path::{Path, PathBuf};

use rsinst_model::Module;

/// Both are relative to a run's folder.
const EXTRACTS: &str = "../binaries";
const REQUESTS: &str = ".binaries";

pub fn name(key: u64, module: &Module) -> String {
    let size = module.stamp.split(':').next().unwrap_or_default();
    match module.build_id.as_str() {
        "" => format!("{key:x}-{size}"),
        id => format!("{id}-{size}"),
    }
}

/// A user's folder may be the experiment, and hold files of their own.
fn is_name(name: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_hexdigit());
    name.split_once('-')
        .is_some_and(|(id, size)| is_number(id) && is_number(size))
}

/// Where the extract with this name is, if it was made.
pub fn path(run: &Path, name: &str) -> Option<PathBuf> {
    is_name(name).then(|| run.join(EXTRACTS).join(format!("{name}.elf")))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

/// Notes that a run has its names and needs no extract any more, and removes those that no other run
/// needs. Its `own` stay, since the next run is likely to be of the same build.
pub fn release(run: &Path, own: &[String]) {
    if fs::remove_dir_all(run.join(REQUESTS)).is_err() {
        return;
    }
    let experiment = run.join("..");
    let requests = entries(&experiment).flat_map(|other| {
        let names = fs::read_dir(other.join(REQUESTS)).into_iter().flatten();
        names.filter_map(|entry| entry.ok()?.file_name().into_string().ok())
    });
    let needed = foldhash::HashSet::from_iter(requests.chain(own.iter().cloned()));
    for extract in entries(&run.join(EXTRACTS)) {
        let name = extract.file_name().and_then(|name| name.to_str());
        let name = name.and_then(|name| name.strip_suffix(".elf"));
        if name.is_some_and(|name| is_name(name) && !needed.contains(name)) {
            let _ = fs::remove_file(extract);
        }
    }
}
