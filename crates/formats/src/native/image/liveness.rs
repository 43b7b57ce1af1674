//! Tells whether a process whose end was not recorded still runs.

use std::fs;
use std::time::{SystemTime, UNIX_EPOCH};

/// How old the last sign of life may be, in seconds, of a process that cannot be looked up: in
/// another container on this host, and on another host, whose snapshots come every 30 seconds.
const SILENCE_ON_THIS_HOST: f64 = 3.0;
const SILENCE_ON_ANOTHER_HOST: f64 = 45.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    /// It is there now.
    Seen,
    /// It cannot be looked up, but was there a moment ago.
    Recent,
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

    /// Judges by the `process` note, and by when the process was last seen, in seconds since 1970.
    pub fn judge(&self, note: &str, last_seen: f64) -> Life {
        let recent = |silence| match (now() - last_seen).abs() < silence {
            true => Life::Recent,
            false => Life::Gone,
        };
        match note.split_whitespace().collect::<Vec<_>>()[..] {
            [boot_id, ..] if boot_id != self.boot_id => recent(SILENCE_ON_ANOTHER_HOST),
            [_, namespace, pid, start] if digits(namespace) == self.pid_namespace => {
                match pid.parse().ok().and_then(start_of) {
                    Some(found) if found == start => Life::Seen,
                    // `hidepid` hides other users' processes, and then the first process too.
                    None if start_of(1).is_none() => recent(SILENCE_ON_THIS_HOST),
                    _ => Life::Gone,
                }
            }
            _ => recent(SILENCE_ON_THIS_HOST),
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
        let judge = |note: String, age| observer.judge(&note, now() - age);
        let ours = format!("{boot} pid:[{namespace}] {pid} {start}");
        assert_eq!(judge(ours, 1e4), Life::Seen);
        assert_eq!(
            judge(format!("{boot} {namespace} {pid} 0x"), 0.0),
            Life::Gone
        );
        assert_eq!(judge(format!("far 1 {pid} {start}"), 5.0), Life::Recent);
        assert_eq!(judge(format!("far 1 {pid} {start}"), 500.0), Life::Gone);
    }
}
