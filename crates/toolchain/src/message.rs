//! The lines that the wrapper and the launcher print of their own.

use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::time::Duration;
use std::{fs, thread};

use crate::cache::{Cache, create_folders};
use crate::launchers::own_rank;

/// How long the other ranks let the first one speak, and how long a message counts as said.
const HEAD_START: Duration = Duration::from_secs(2);
const MEMORY: Duration = Duration::from_secs(30);

/// Prints one line in one write, so that it stays whole under `make -j`.
pub fn say(message: impl Display) {
    let line = format!("rsinst: {}\n", printable(&message.to_string()));
    let _ = io::stderr().write_all(line.as_bytes());
}

/// As `say`, for what all ranks have to say: the first speaks for them.
pub fn note(message: impl Display) {
    if own_rank().is_none_or(|rank| rank.number == 0) {
        say(message);
    }
}

/// Whether this process should print an error that other ranks may have too. The first rank always
/// does. Another does if the error is news, as when only its node lacks the program. A file in the
/// cache shows what has been said.
pub fn is_speaker_of(error: &str) -> bool {
    let (Some(rank), Some(cache)) = (own_rank(), Cache::users_folder()) else {
        return true;
    };
    if rank.number > 0 {
        thread::sleep(HEAD_START);
    }
    let folder = cache.join("said");
    let _ = create_folders(&folder);
    for mark in fs::read_dir(&folder).into_iter().flatten().flatten() {
        let time = mark.metadata().and_then(|file| file.modified());
        if time.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > MEMORY)) {
            let _ = fs::remove_file(mark.path());
        }
    }
    let mut hasher = DefaultHasher::new();
    (&rank.launch, error).hash(&mut hasher);
    match fs::File::create_new(folder.join(format!("{:016x}", hasher.finish()))) {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => rank.number == 0,
        _ => true,
    }
}

/// The text with its control characters escaped, so that a name cannot steer the terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
