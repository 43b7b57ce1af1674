//! OTF2, the trace format of Score-P, Scalasca and Vampir, through its own library.
//!
//! An archive is an *anchor* `NAME.otf2`, the global definitions `NAME.def`, and for each thread or
//! device queue (a *location*) its events and own definitions in `NAME/ID.evt` and `NAME/ID.def`.

mod codes;
mod extras;
mod ffi;
mod framing;
mod read;
mod regions;
mod write;

use std::path::{Path, PathBuf};

pub use ffi::Unavailable;
pub use read::read;
pub use write::{WriteError, write};

/// What Score-P calls the anchor in an experiment folder.
pub const ANCHOR: &str = "traces.otf2";

/// Whether the OTF2 library can be loaded.
pub fn check_library() -> Result<(), Unavailable> {
    ffi::Library::get().map(drop)
}

/// Whether a path is named as an anchor is.
pub fn is_anchor_name(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("otf2"))
}

/// The path itself if it is an anchor; in a folder, Score-P's anchor or else the only one.
pub fn anchor_of(path: &Path) -> Option<PathBuf> {
    let is_anchor = |path: &PathBuf| is_anchor_name(path) && path.is_file();
    [path.to_owned(), path.join(ANCHOR)]
        .into_iter()
        .find(is_anchor)
        .or_else(|| {
            let entries = path.read_dir().ok()?.flatten().map(|entry| entry.path());
            let mut anchors = entries.filter(is_anchor);
            anchors.next().filter(|_| anchors.next().is_none())
        })
}

/// When Score-P left its trace in a folder, in nanoseconds since 1970. An export is no measurement.
pub fn measured_at(folder: &Path) -> Option<i64> {
    let written = folder.join(ANCHOR).metadata().ok()?.modified().ok()?;
    let time = written
        .duration_since(std::time::UNIX_EPOCH)
        .unwrap_or_default();
    folder
        .join("scorep.cfg")
        .is_file()
        .then_some(time.as_nanos() as i64)
}
