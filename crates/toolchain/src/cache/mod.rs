//! Folders that are filled once and then shared by every rsinst of this user.

mod contents;
mod trust;

use std::cmp::Reverse;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, fs};

pub use trust::{create_folders, is_protected, spare_folders, user};

use crate::error::Error;

/// A store of folders by fingerprint. An entry appears whole or not at all. It is checked at
/// each use, and made again if it is damaged or open to other users.
#[derive(Clone, Debug)]
pub struct Cache {
    shared: Option<PathBuf>,
    private: PathBuf,
    edition: u64,
}

impl Cache {
    /// The user's cache. Where that cannot be written, entries go to the folder `private`.
    /// Entries that were made under another `edition` of the runtime's sources are not found.
    pub fn open(private: &Path, edition: u64) -> Self {
        let own = Self::at(Self::users_folder().as_deref(), private, edition);
        if own.shared.is_some() || Self::users_folder().is_none() {
            return own;
        }
        // Others can write to it. A lasting folder saves filling the private one for each command.
        Self {
            shared: spare_folders().next(),
            ..own
        }
    }

    /// Where the environment puts the user's cache.
    pub fn users_folder() -> Option<PathBuf> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        variable("RSINST_CACHE")
            .map(PathBuf::from)
            .or_else(|| variable("XDG_CACHE_HOME").map(|home| Path::new(&home).join("rsinst")))
            .or_else(|| variable("HOME").map(|home| Path::new(&home).join(".cache/rsinst")))
    }

    /// Random bytes that only this user can read, made at the first call. Digests of what may be
    /// secret are keyed with them, here and in the runtime (`core/secrets.c`).
    pub fn users_key() -> Option<[u8; 16]> {
        let folder = Self::users_folder()?;
        let user = user();
        let path = folder.join(format!("key-{user}"));
        let read = || {
            let facts = fs::metadata(&path).ok()?;
            let is_private = facts.uid() == user && facts.mode() & 0o077 == 0;
            <[u8; 16]>::try_from(is_private.then(|| fs::read(&path))?.ok()?).ok()
        };
        read().or_else(|| {
            let mut key = [0; 16];
            let mut random = fs::File::open("/dev/urandom").ok()?;
            random.read_exact(&mut key).ok()?;
            create_folders(&folder).ok()?;
            let mut draft = tempfile::NamedTempFile::new_in(&folder).ok()?;
            draft.write_all(&key).ok()?;
            // Where another process was first, its key holds.
            if let Err(refused) = draft.persist_noclobber(&path)
                && read().is_none()
            {
                refused.file.persist(&path).ok()?;
            }
            read()
        })
    }

    /// A cache in the folder `shared`, unless other users can write to that.
    pub fn at(shared: Option<&Path>, private: &Path, edition: u64) -> Self {
        let shared = shared.and_then(|folder| std::path::absolute(folder).ok());
        Self {
            shared: shared.filter(|folder| is_protected(folder)),
            private: private.join("cache"),
            edition,
        }
    }

    /// The folder for `key`, which `fill` writes if it is not there yet.
    /// `fill` works in another folder, whose path it must not record.
    pub fn entry<E: From<Error>>(
        &self,
        kind: &str,
        key: &impl Hash,
        fill: impl FnOnce(&Path) -> Result<(), E>,
    ) -> Result<PathBuf, E> {
        let name = self.entry_name(kind, key);
        if let Some(found) = self.find(&name) {
            return Ok(found);
        }
        let is_ours = |root: &&Path| {
            let found = fs::symlink_metadata(root.join(&name));
            found.map_or(true, |facts| facts.uid() == user())
        };
        let (root, room) = match self.shared.as_deref().filter(is_ours).map(room_in) {
            Some(Ok(room)) => room,
            _ => room_in(&self.private)?,
        };
        let (draft, entry) = (room.path().join("entry"), root.join(&name));
        fs::create_dir(&draft).map_err(Error::at(&draft))?;
        fill(&draft)?;
        contents::seal(&draft).map_err(Error::at(&draft))?;
        // Where another process was first, its entry is as good as ours.
        if fs::rename(&draft, &entry).is_err()
            && !contents::is_sound(&entry)
            && let Err(cause) = contents::mend(&draft, &entry)
            && !contents::is_sound(&entry)
        {
            return Err(Error::at(&entry)(cause).into());
        }
        Ok(entry)
    }

    /// As `entry`, for what many processes ask for at once: one fills it while the others wait.
    pub fn entry_in_turn<E: From<Error>>(
        &self,
        kind: &str,
        key: &impl Hash,
        fill: impl FnOnce(&Path) -> Result<(), E>,
    ) -> Result<PathBuf, E> {
        if let Some(found) = self.find(&self.entry_name(kind, key)) {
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

    /// The sound entries of a kind, of any edition, the newest first.
    pub fn entries(&self, kind: &str) -> Vec<PathBuf> {
        let listed = self
            .shared
            .iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten();
        let is_wanted = |entry: &fs::DirEntry| {
            let name = entry.file_name();
            name.to_string_lossy()
                .rsplit_once('-')
                .is_some_and(|(start, _)| start == kind)
        };
        let mut entries = Vec::from_iter(listed.filter(is_wanted).map(|entry| entry.path()));
        entries.retain(|entry| contents::is_sound(entry));
        entries.sort_by_cached_key(|entry| {
            Reverse(entry.metadata().and_then(|file| file.modified()).ok())
        });
        entries
    }

    fn entry_name(&self, kind: &str, key: &impl Hash) -> String {
        let mut hasher = DefaultHasher::new();
        (self.edition, key).hash(&mut hasher);
        format!("{kind}-{:016x}", hasher.finish())
    }

    fn find(&self, name: &str) -> Option<PathBuf> {
        let roots = self.shared.iter().chain([&self.private]);
        roots
            .map(|root| root.join(name))
            .find(|at| contents::is_sound(at))
    }
}

/// A folder in `root` that no other user can enter, whatever the umask.
fn room_in(root: &Path) -> Result<(&Path, tempfile::TempDir), Error> {
    let mut builder = tempfile::Builder::new();
    let builder = builder.permissions(fs::Permissions::from_mode(0o700));
    create_folders(root)
        .and_then(|()| builder.prefix("draft-").tempdir_in(root))
        .map(|room| (root, room))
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
        let cache = Cache::at(Some(root.path()), root.path(), 0);
        assert_eq!(read(cache.entry("x", &1, write("first"))), "first");
        assert_eq!(read(cache.entry("x", &1, write("second"))), "first");
        assert_eq!(read(cache.entry("x", &2, write("third"))), "third");
    }

    #[test]
    fn the_loser_of_a_race_takes_the_winners_entry() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::at(Some(root.path()), root.path(), 0);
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
        let cache = Cache::at(Some(root.path()), root.path(), 0);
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
        let cache = Cache::at(Some(Path::new("/dev/null/cache")), private.path(), 0);
        let entry = cache.entry("x", &1, write("text")).unwrap();
        assert!(entry.starts_with(private.path()));
    }

    fn set_mode(path: &Path, mode: u32) {
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    }

    #[test]
    fn a_damaged_or_open_entry_is_made_again_by_many_at_once() {
        let harms: [fn(&Path); 9] = [
            |entry| fs::write(entry.join("file"), "").unwrap(),
            |entry| fs::write(entry.join("file"), "odd").unwrap(),
            |entry| fs::remove_file(entry.join("file")).unwrap(),
            |entry| fs::remove_dir_all(entry.join("inner")).unwrap(),
            |entry| fs::write(entry.join("inner/stray"), "").unwrap(),
            |entry| fs::write(entry.join(".checksum"), "").unwrap(),
            |entry| set_mode(&entry.join("file"), 0o664),
            |entry| set_mode(&entry.join("inner"), 0o757),
            |entry| {
                fs::rename(entry.join("file"), entry.with_file_name("moved")).unwrap();
                std::os::unix::fs::symlink("../moved", entry.join("file")).unwrap();
            },
        ];
        let fill = |text| {
            move |folder: &Path| {
                fs::create_dir(folder.join("inner")).unwrap();
                write("same")(&folder.join("inner")).and_then(|()| write(text)(folder))
            }
        };
        for harm in harms {
            let root = tempfile::tempdir().unwrap();
            let cache = Cache::at(Some(root.path()), root.path(), 0);
            let entry = cache.entry("x", &1, fill("old")).unwrap();
            harm(&entry);
            std::thread::scope(|scope| {
                for _ in 0..4 {
                    scope.spawn(|| assert_eq!(read(cache.entry("x", &1, fill("new"))), "new"));
                }
            });
            assert!(contents::is_sound(&entry));
        }
    }

    /// Closing it makes the old entry sound for a moment, which another thread could rightly take.
    #[test]
    fn an_entry_whose_own_folder_is_open_is_made_again() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::at(Some(root.path()), root.path(), 0);
        let entry = cache.entry("x", &1, write("old")).unwrap();
        set_mode(&entry, 0o1777);
        assert_eq!(read(cache.entry("x", &1, write("new"))), "new");
        assert!(contents::is_sound(&entry));
    }

    #[test]
    fn mending_leaves_a_file_that_is_in_use_as_it_was() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::at(Some(root.path()), root.path(), 0);
        let entry = cache.entry("x", &1, write("old")).unwrap();
        let in_use = fs::File::open(entry.join("file")).unwrap();
        fs::remove_file(entry.join(".checksum")).unwrap();
        assert_eq!(read(cache.entry("x", &1, write("new"))), "new");
        assert_eq!(std::io::read_to_string(in_use).unwrap(), "old");
    }

    #[test]
    fn a_cache_below_a_folder_that_others_can_change_is_not_used() {
        let root = tempfile::tempdir().unwrap();
        let (above, link) = (root.path().join("above"), root.path().join("link"));
        let shared = above.join("shared");
        std::os::unix::fs::symlink("above/shared", &link).unwrap();
        let text_at = |folder: &Path, text| {
            read(Cache::at(Some(folder), root.path(), 0).entry("x", &1, write(text)))
        };
        text_at(&shared, "shared");
        for (mode, text) in [(0o777, "own"), (0o1777, "shared"), (0o555, "shared")] {
            set_mode(&above, mode);
            assert_eq!(text_at(&shared, "own"), text);
            assert_eq!(text_at(&link, "own"), text);
        }
        set_mode(&above, 0o755);
    }
}
