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
        Self::at(Self::users_folder().as_deref(), private)
    }

    /// Where the environment puts the user's cache.
    pub fn users_folder() -> Option<PathBuf> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        variable("RSINST_CACHE")
            .map(PathBuf::from)
            .or_else(|| variable("XDG_CACHE_HOME").map(|home| Path::new(&home).join("rsinst")))
            .or_else(|| variable("HOME").map(|home| Path::new(&home).join(".cache/rsinst")))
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
        let name = entry_name(kind, key);
        if let Some(found) = self.find(&name) {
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

    /// As `entry`, for what many processes ask for at once: one fills it while the others wait.
    pub fn entry_in_turn<E: From<Error>>(
        &self,
        kind: &str,
        key: &impl Hash,
        fill: impl FnOnce(&Path) -> Result<(), E>,
    ) -> Result<PathBuf, E> {
        if let Some(found) = self.find(&entry_name(kind, key)) {
            return Ok(found);
        }
        let turn = self.entry("turn", &(kind, key), |folder| {
            fs::write(folder.join("lock"), "").map_err(Error::at(folder))
        })?;
        // Where the file system has no locks, each process does the work itself.
        let lock = fs::File::options().write(true).open(turn.join("lock"));
        let _held = lock.and_then(|file| file.lock().map(|()| file));
        self.entry(kind, key, fill)
    }

    fn find(&self, name: &str) -> Option<PathBuf> {
        let roots = self.shared.iter().chain([&self.private]);
        roots.map(|root| root.join(name)).find(|at| is_filled(at))
    }
}

fn entry_name(kind: &str, key: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    (sources::fingerprint(), key).hash(&mut hasher);
    format!("{kind}-{:016x}", hasher.finish())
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
    fn those_who_take_turns_fill_an_entry_once() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::at(Some(root.path()), root.path());
        let fills = std::sync::atomic::AtomicUsize::new(0);
        let fill = |folder: &Path| {
            fills.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            std::thread::sleep(std::time::Duration::from_millis(50));
            write("text")(folder)
        };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert_eq!(read(cache.entry_in_turn("x", &1, fill)), "text"));
            }
        });
        assert_eq!(fills.into_inner(), 1);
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
