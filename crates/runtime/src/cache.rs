//! Folders that are filled once and then shared by every rsinst of this user.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::{Error, sources};

/// A store of folders by fingerprint. An entry appears whole or not at all, and never changes.
#[derive(Clone, Debug)]
pub struct Cache {
    shared: Option<PathBuf>,
    private: PathBuf,
}

impl Cache {
    /// The user's cache. Where that cannot be written, entries go to the folder `private`.
    pub fn open(private: &Path) -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let shared = variable("RSINST_CACHE")
            .map(PathBuf::from)
            .or_else(|| variable("XDG_CACHE_HOME").map(|home| Path::new(&home).join("rsinst")))
            .or_else(|| variable("HOME").map(|home| Path::new(&home).join(".cache/rsinst")));
        Self::at(shared.as_deref(), private)
    }

    /// A cache in the folder `shared`.
    pub fn at(shared: Option<&Path>, private: &Path) -> Self {
        Self {
            shared: shared.and_then(|folder| std::path::absolute(folder).ok()),
            private: private.join("cache"),
        }
    }

    /// The folder for `key`, which `fill` writes if it is not there yet. The fingerprint covers the
    /// embedded sources too. `fill` works in another folder, whose path it must not record.
    pub fn entry<E: From<Error>>(
        &self,
        kind: &str,
        key: &impl Hash,
        fill: impl FnOnce(&Path) -> Result<(), E>,
    ) -> Result<PathBuf, E> {
        let mut hasher = DefaultHasher::new();
        (sources::fingerprint(), key).hash(&mut hasher);
        let name = format!("{kind}-{:016x}", hasher.finish());
        let roots = self.shared.iter().chain([&self.private]);
        if let Some(found) = roots.map(|root| root.join(&name)).find(|at| is_filled(at)) {
            return Ok(found);
        }
        let (root, draft) = match self.shared.as_deref().map(draft_in) {
            Some(Ok(draft)) => draft,
            _ => draft_in(&self.private)?,
        };
        fill(draft.path())?;
        let entry = root.join(name);
        match fs::rename(draft.path(), &entry) {
            // Where another process was first, its entry is as good as ours.
            Err(cause) if !is_filled(&entry) => Err(Error::at(&entry)(cause).into()),
            _ => Ok(entry),
        }
    }
}

/// Cleaners of scratch space delete old files and leave their folders.
fn is_filled(entry: &Path) -> bool {
    fs::read_dir(entry).is_ok_and(|mut files| files.next().is_some())
}

fn draft_in(root: &Path) -> Result<(&Path, tempfile::TempDir), Error> {
    fs::create_dir_all(root)
        .and_then(|()| tempfile::TempDir::with_prefix_in("draft-", root))
        .map(|draft| (root, draft))
        .map_err(Error::at(root))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(text: &str) -> impl FnOnce(&Path) -> Result<(), Error> {
        move |folder| fs::write(folder.join("file"), text).map_err(Error::at(folder))
    }

    fn read(entry: Result<PathBuf, Error>) -> String {
        fs::read_to_string(entry.unwrap().join("file")).unwrap()
    }

    #[test]
    fn an_entry_is_filled_once_for_each_key() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::at(Some(root.path()), root.path());
        assert_eq!(read(cache.entry("x", &1, write("first"))), "first");
        assert_eq!(read(cache.entry("x", &1, write("second"))), "first");
        assert_eq!(read(cache.entry("x", &2, write("third"))), "third");
    }

    #[test]
    fn the_loser_of_a_race_takes_the_winners_entry() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::at(Some(root.path()), root.path());
        let loser = cache.entry("x", &1, |folder| {
            cache.entry("x", &1, write("winner"))?;
            write("loser")(folder)
        });
        assert_eq!(read(loser), "winner");
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 1);
    }

    #[test]
    fn an_unwritable_cache_falls_back_to_the_private_folder() {
        let private = tempfile::tempdir().unwrap();
        let cache = Cache::at(Some(Path::new("/dev/null/cache")), private.path());
        let entry = cache.entry("x", &1, write("text")).unwrap();
        assert!(entry.starts_with(private.path()));
    }

    #[test]
    fn an_emptied_entry_is_filled_again() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::at(Some(root.path()), root.path());
        fs::remove_file(cache.entry("x", &1, write("old")).unwrap().join("file")).unwrap();
        assert_eq!(read(cache.entry("x", &1, write("new"))), "new");
    }
}
