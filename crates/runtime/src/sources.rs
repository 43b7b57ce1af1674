//! The files of `runtime-c`, as this binary carries them.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use rsinst_toolchain::{Cache, Error};

include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// The path of each file below `runtime-c`, such as `src/core/start.c`, in order.
pub fn paths() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|(path, _)| *path)
}

/// The content of one of the files.
pub fn content(path: &str) -> Option<&'static [u8]> {
    let file = FILES.iter().find(|(known, _)| *known == path)?;
    Some(file.1)
}

/// What changes whenever one of the files does.
pub fn fingerprint() -> u64 {
    let mut hasher = DefaultHasher::new();
    (env!("CARGO_PKG_VERSION"), HASH).hash(&mut hasher);
    hasher.finish()
}

/// A folder that holds the files, laid out like `runtime-c`.
pub fn unpacked(cache: &Cache) -> Result<PathBuf, Error> {
    cache.entry("sources", &(), |folder| {
        for (path, bytes) in FILES {
            let path = folder.join(path);
            let parent = path.parent().unwrap_or(folder);
            fs::create_dir_all(parent).map_err(Error::at(parent))?;
            fs::write(&path, bytes).map_err(Error::at(&path))?;
        }
        Ok(())
    })
}
