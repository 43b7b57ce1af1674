//! One rank of a node prepares the launch, and hands the result to the others in a file. Preparing
//! reads the program, its libraries and the cache, which usually lie on a shared file system.
//!
//! The file is only a short cut: a rank that cannot use it prepares for itself. The runtime's
//! `core/node/handouts.c` removes it when the run ends.
//!
//! The libraries themselves stay in the cache. A path in `LD_PRELOAD` must hold for as long as the
//! program may start children, and on whichever node, which no path in `/dev/shm` does.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::{env, mem, process};

use anyhow::Result;
use rsinst_runtime::sources;
use rsinst_toolchain::launchers::{differs_by_rank, own_rank};
use rsinst_toolchain::{find_program, user};
use serde::{Deserialize, Serialize};

/// What a rank needs to start its program.
#[derive(Serialize, Deserialize)]
pub struct Prepared {
    pub variables: Vec<(String, OsString)>,
    pub warnings: Vec<String>,
}

/// What the file holds.
#[derive(Serialize, Deserialize)]
struct Contents {
    key: u64,
    /// The id and the start of the process that prepared. Once that has ended, the file is the
    /// remnant of a killed job, and the cache may have changed since.
    author: (u32, u64),
    prepared: Prepared,
}

/// The file of the ranks that are started alike. Dropping it, as a rank does that starts no
/// program, removes the file.
pub struct Handout {
    path: PathBuf,
    circumstances: u64,
}

impl Handout {
    /// None unless this process is one of several ranks.
    pub fn of_rank() -> Option<Self> {
        let rank = own_rank().filter(|rank| rank.size != Some(1))?;
        // Slurm spells out the default of TMPDIR, but only for the first rank of a node.
        let mut variables = Vec::from_iter(env::vars_os());
        variables.retain(|(name, _)| !differs_by_rank(name) && name != "TMPDIR");
        variables.sort();
        let circumstances = hash(&(
            (sources::fingerprint(), env::current_exe().ok()?),
            (rank.launch, rank.is_open_mpi),
            (Vec::from_iter(env::args_os()), variables, env::temp_dir()),
            // In a container, the same paths lead to other files.
            fs::read_link("/proc/self/ns/mnt").ok()?,
            env::current_dir().ok()?,
        ));
        // All can see the name, so it has too few bits to confirm a guess at a secret.
        let name = format!("rsinst-handout-{}-{:x}", user(), circumstances as u16);
        Some(Self {
            path: PathBuf::from("/dev/shm").join(name),
            circumstances,
        })
    }

    /// What another rank has prepared for this program, or else what `prepare` gives. The others
    /// wait meanwhile.
    pub fn take_or(
        &self,
        program: &OsStr,
        prepare: impl FnOnce() -> Result<Prepared>,
    ) -> Result<Prepared> {
        let (Some(key), Some(start), Ok(mut file)) = (
            self.key_for(program),
            start_of(process::id()),
            self.open_in_turn(),
        ) else {
            return prepare();
        };
        let mut text = Vec::new();
        let _ = file.read_to_end(&mut text);
        if let Ok(found) = serde_json::from_slice::<Contents>(&text)
            && found.key == key
            && start_of(found.author.0) == Some(found.author.1)
        {
            return Ok(found.prepared);
        }
        let contents = Contents {
            key,
            author: (process::id(), start),
            prepared: prepare()?,
        };
        let text = serde_json::to_vec(&contents)?;
        if text.len() as u64 <= largest_file() {
            // A part of the text is no JSON, and so misleads nobody.
            let _ = file.set_len(0).and_then(|()| file.write_all_at(&text, 0));
        }
        Ok(contents.prepared)
    }

    fn key_for(&self, program: &OsStr) -> Option<u64> {
        let file = fs::metadata(find_program(program)?).ok()?;
        let version = (file.size(), file.ctime(), file.ctime_nsec());
        Some(hash(&(self.circumstances, file.dev(), file.ino(), version)))
    }

    /// The folder is open to all, so someone else may have taken the name.
    fn open_in_turn(&self) -> io::Result<File> {
        let mut options = File::options();
        options.read(true).write(true).create(true).mode(0o600);
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
        let file = options.custom_flags(flags).open(&self.path)?;
        let facts = file.metadata()?;
        let is_private = facts.uid() == user() && facts.mode() & 0o077 == 0;
        if !(facts.is_file() && is_private && facts.nlink() == 1) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        file.lock().map(|()| file)
    }
}

impl Drop for Handout {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

fn hash(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// When a process started, if it still exists: the 22nd field in proc_pid_stat(5).
fn start_of(pid: u32) -> Option<u64> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let (_, after_name) = stat.rsplit_once(')')?;
    after_name.split_whitespace().nth(19)?.parse().ok()
}

/// A write beyond `ulimit -f` would end the process.
fn largest_file() -> u64 {
    // SAFETY: the call only asks, and zeros are a valid value of the structure.
    unsafe {
        let mut limit: libc::rlimit = mem::zeroed();
        libc::getrlimit(libc::RLIMIT_FSIZE, &raw mut limit);
        limit.rlim_cur
    }
}
