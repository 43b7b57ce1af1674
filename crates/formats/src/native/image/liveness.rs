//! Tells whether a process whose end was not recorded still runs.

use std::fs;
use std::time::{SystemTime, UNIX_EPOCH};

/// How old the last sign of life may be, in seconds, of a process that cannot be looked up: in
/// another container on this host, and on another host, whose cache is written back every 30 seconds.
const SILENCE_ON_THIS_HOST: f64 = 3.0;
pub const SILENCE_ON_ANOTHER_HOST: f64 = 45.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Life {
    /// It is there now.
    Seen,
    /// It cannot be looked up, and counts as gone after so many seconds without a sign.
    Unknown {
        silence: f64,
    },
    Gone,
}

/// The reader's own place.
pub struct Observer {
    boot_id: String,
    pid_namespace: String,
}

/// Seconds since 1970.
pub fn now() -> f64 {
    let age = SystemTime::now().duration_since(UNIX_EPOCH);
    age.map_or(0.0, |age| age.as_secs_f64())
}

/// A namespace may be spelt `pid:[4026531836]` or as the bare number.
fn digits(text: &str) -> &str {
    text.trim_matches(|c: char| !c.is_ascii_digit())
}

impl Observer {
    pub fn here() -> Self {
        let boot_id = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
        let namespace = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
        Self {
            boot_id: boot_id.trim().into(),
            pid_namespace: digits(&namespace.to_string_lossy()).into(),
        }
    }

    /// Whether these bytes start with this host's boot id.
    pub fn has_boot_id(&self, bytes: &[u8]) -> bool {
        !self.boot_id.is_empty() && bytes.starts_with(self.boot_id.as_bytes())
    }

    /// Goes by the `process` note.
    pub fn look_up(&self, note: &str) -> Life {
        let unknown = |silence| Life::Unknown { silence };
        match note.split_whitespace().collect::<Vec<_>>()[..] {
            [boot_id, ..] if boot_id != self.boot_id => unknown(SILENCE_ON_ANOTHER_HOST),
            [_, namespace, pid, start] if digits(namespace) == self.pid_namespace => {
                match pid.parse().ok().and_then(start_of) {
                    Some(found) if found == start => Life::Seen,
                    // `hidepid` hides other users' processes, and then the first process too.
                    None if start_of(1).is_none() => unknown(SILENCE_ON_THIS_HOST),
                    _ => Life::Gone,
                }
            }
            _ => unknown(SILENCE_ON_THIS_HOST),
        }
    }
}

/// Field 22 of a living process's `stat`, which tells it from an earlier one with the same id.
fn start_of(pid: u32) -> Option<String> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The name, field 2, may hold blanks and parentheses.
    let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    let field = |number: usize| fields.get(number - 3).copied();
    // A process whose first thread has called `pthread_exit` shows as a zombie with threads.
    let dead = matches!(field(3)?, "Z" | "X") && matches!(field(20)?, "0" | "1");
    field(22).filter(|_| !dead).map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_known_by_host_id_and_start() {
        let observer = Observer::here();
        let (boot, namespace) = (&observer.boot_id, &observer.pid_namespace);
        let pid = std::process::id();
        let start = start_of(pid).unwrap();
        let look_up = |note: String| observer.look_up(&note);
        assert_eq!(
            look_up(format!("{boot} pid:[{namespace}] {pid} {start}")),
            Life::Seen
        );
        assert_eq!(look_up(format!("{boot} {namespace} {pid} 0x")), Life::Gone);
        assert_eq!(
            look_up(format!("far 1 {pid} {start}")),
            Life::Unknown { silence: 45.0 }
        );
    }
}
