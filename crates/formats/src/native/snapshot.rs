//! A node's snapshot file: the images of the processes that its keeper has not yet seen end.

use std::fs::{File, TryLockError};
use std::io::{ErrorKind, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::image::{Observer, SILENCE_ON_ANOTHER_HOST, now};
use super::layout::checksum::checksum;
use super::layout::header::{Fields, VERSION};
use super::layout::{Fault, corrupt};

const MAGIC: &[u8] = b"RSINSTSN";
const ENTRY_SIZE: usize = 64;
const HEAD_SIZE: usize = 5 * ENTRY_SIZE;

/// A keeper writes ten times a second. On another host, that may take longer to show.
const PATIENCE_HERE: Duration = Duration::from_secs(5);
const PATIENCE_ELSEWHERE: Duration = Duration::from_millis(1500);
/// How often the keeper may overwrite all slots while they are read.
const TRIES: usize = 5;

#[derive(Default)]
pub struct Snapshot {
    pub images: Vec<u8>,
    /// How much of the node's profile file goes with it.
    pub profile_length: u64,
}

struct Head([u8; HEAD_SIZE]);

impl Head {
    /// `None` if the file has yet to be written.
    fn read(file: &File) -> Result<Option<Self>, Fault> {
        let mut bytes = Vec::new();
        let found = file.take(HEAD_SIZE as u64).read_to_end(&mut bytes)? as u64;
        if found == 0 {
            return Ok(None);
        }
        let expected = HEAD_SIZE as u64;
        let head = Self(
            bytes
                .try_into()
                .or(Err(Fault::Truncated { found, expected }))?,
        );
        match Fields(&head.0).u32(8) {
            _ if !head.0.starts_with(MAGIC) => Err(Fault::Foreign),
            version if version > VERSION => Err(Fault::Newer(version)),
            _ => Ok(Some(head)),
        }
    }

    /// The entries of the slots, the latest first. One that was never used has the number 0.
    fn entries(&self) -> Vec<Fields<'_>> {
        let mut entries = Vec::from_iter(self.0[ENTRY_SIZE..].chunks(ENTRY_SIZE).map(Fields));
        entries.sort_by_key(|entry| !entry.u64(0));
        entries
    }
}

/// The slot's snapshot, unless it is being overwritten or has not wholly arrived.
fn read_slot(file: &File, entry: Fields, profile: &Path) -> Option<Snapshot> {
    let (length, profile_length) = (entry.u64(16), entry.u64(32));
    let profile_size = profile.metadata().map_or(0, |facts| facts.len());
    if length > file.metadata().ok()?.len() || profile_length > profile_size {
        return None;
    }
    let mut images = vec![0; length as usize];
    file.read_exact_at(&mut images, entry.u64(8)).ok()?;
    let mut fields = entry.0.to_vec();
    fields[48..56].fill(0);
    (checksum(checksum(0, &fields), &images) == entry.u64(48)).then_some(Snapshot {
        images,
        profile_length,
    })
}

/// The latest whole snapshot in a file. `None` if there is none yet, or none any more.
pub fn read(path: &Path) -> Result<Option<Snapshot>, Fault> {
    let profile = path.with_extension("profile");
    for _ in 0..TRIES {
        let file = match File::open(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        let Some(head) = Head::read(&file)? else {
            return Ok(None);
        };
        let mut entries = head.entries().into_iter();
        if let Some(snapshot) = entries.find_map(|entry| read_slot(&file, entry, &profile)) {
            return Ok(Some(snapshot));
        }
    }
    Err(corrupt("no snapshot with a right checksum", ENTRY_SIZE))
}

/// What shows of a snapshot file's keeper.
#[derive(Clone, Copy)]
struct Sign {
    sequence: u64,
    is_recent: bool,
    is_here: bool,
    /// `None` on a file system without locks.
    is_locked: Option<bool>,
}

impl Sign {
    fn of(path: &Path, observer: &Observer) -> Option<Self> {
        let file = File::open(path).ok()?;
        let is_locked = match file.try_lock_shared() {
            Ok(()) => Some(false),
            Err(TryLockError::WouldBlock) => Some(true),
            Err(TryLockError::Error(_)) => None,
        };
        let head = Head::read(&file).ok()??;
        let latest = head.entries()[0];
        let age = now() - latest.u64(40).cast_signed() as f64 * 1e-9;
        Some(Self {
            sequence: latest.u64(0),
            is_recent: age.abs() < SILENCE_ON_ANOTHER_HOST,
            is_here: observer.has_boot_id(&head.0[16..ENTRY_SIZE]),
            is_locked,
        })
    }

    /// Whether the keeper goes on, if that can be told yet.
    fn goes_on(self, first: Self, waited: Duration) -> Option<bool> {
        let written = self.sequence.saturating_sub(first.sequence);
        match self.is_locked {
            // The second snapshot from now is the first that is sure to hold all that has happened.
            Some(true) if self.is_here => (written >= 2 || waited > PATIENCE_HERE).then_some(true),
            Some(false) if self.is_here => Some(false),
            Some(true) if self.is_recent => Some(true),
            _ if written > 0 => Some(true),
            // A dead host's lock may linger, and a living one's may not show on other hosts.
            Some(true) => (waited > PATIENCE_ELSEWHERE).then_some(false),
            _ => (!self.is_recent || waited > PATIENCE_ELSEWHERE).then_some(false),
        }
    }
}

/// For each snapshot file, whether a keeper still writes it. Waits until those on this host are up
/// to date, and briefly for a sign of life from the others.
pub fn await_keepers(paths: &[&Path], observer: &Observer) -> Vec<bool> {
    let mut states = vec![(None, None); paths.len()];
    let mut start = None;
    loop {
        let waited = start.map_or(Duration::ZERO, |start: Instant| start.elapsed());
        let unknown = states.par_iter_mut().zip(paths);
        unknown.for_each(|((first, verdict), path)| {
            *verdict = verdict.or_else(|| match Sign::of(path, observer) {
                Some(sign) => sign.goes_on(*first.get_or_insert(sign), waited),
                None => Some(false),
            });
        });
        if let Some(verdicts) = states.iter().map(|(_, verdict)| *verdict).collect() {
            return verdicts;
        }
        start.get_or_insert_with(Instant::now);
        sleep(Duration::from_millis(20));
    }
}
