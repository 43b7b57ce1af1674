//! A nameless temporary file that many threads append to and read.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};

/// So much stays in memory, so that a short trace needs no file.
const HEAD: u64 = 64 << 10;

/// After a failure nothing can be read any more. The stages then run dry, and [`Self::check`]
/// gives the cause.
#[derive(Default)]
pub struct Scratch {
    head: Mutex<Vec<u8>>,
    file: OnceLock<Option<File>>,
    length: AtomicU64,
    failure: OnceLock<io::Error>,
}

impl Scratch {
    /// Returns the place of the bytes, which can be read back whole or in parts.
    pub fn append(&self, bytes: &[u8]) -> u64 {
        let mut head = self.head.lock().expect("no holder panics");
        let place = head.len();
        if (place + bytes.len()) as u64 <= HEAD {
            head.extend_from_slice(bytes);
            return place as u64;
        }
        drop(head);
        let offset = self.length.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        if let Some(file) = self.file() {
            self.note(file.write_all_at(bytes, offset));
        }
        HEAD + offset
    }

    /// Returns whether `bytes` could be filled.
    pub fn read(&self, place: u64, bytes: &mut [u8]) -> bool {
        match place.checked_sub(HEAD) {
            Some(offset) => {
                let read = |file: &File| self.note(file.read_exact_at(bytes, offset));
                self.file().and_then(read).is_some()
            }
            None => {
                let head = self.head.lock().expect("no holder panics");
                bytes.copy_from_slice(&head[place as usize..][..bytes.len()]);
                true
            }
        }
    }

    pub fn check(&self) -> io::Result<()> {
        let Some(error) = self.failure.get() else {
            return Ok(());
        };
        let message = format!(
            "cannot keep the temporary files of the trace analysis in {}: {error}. Set TMPDIR to \
             a folder with more room",
            std::env::temp_dir().display()
        );
        Err(io::Error::new(error.kind(), message))
    }

    fn file(&self) -> Option<&File> {
        let file = self.file.get_or_init(|| self.note(tempfile::tempfile()));
        file.as_ref().filter(|_| self.failure.get().is_none())
    }

    fn note<T>(&self, outcome: io::Result<T>) -> Option<T> {
        outcome
            .map_err(|error| self.failure.get_or_init(|| error))
            .ok()
    }
}
