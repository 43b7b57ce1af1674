//! Stops the compilers when the wrapper is told to stop, and lets it tidy up before it ends.

use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use std::{fs, io, mem, ptr, thread};

use libc::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, c_int, pid_t};

/// How long a compiler may take to remove its own temporary files.
const GRACE: Duration = Duration::from_secs(2);
pub const POLL: Duration = Duration::from_millis(10);

static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// The signal that told the wrapper to stop.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted(pub c_int);

/// From now on a signal ends the child processes, and makes `check` fail.
pub fn watch() -> io::Result<()> {
    // What `nohup` ignores must stay ignored, in the compilers too.
    let wanted: Vec<c_int> = [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
        .into_iter()
        .filter(|&signal| !is_ignored(signal))
        .collect();
    for &signal in &wanted {
        signal_hook::flag::register_usize(signal, RECEIVED.clone(), signal as usize)?;
    }
    let mut signals = signal_hook::iterator::Signals::new(wanted)?;
    let watcher = move || signals.forever().next().map(|_| end_children());
    thread::Builder::new().spawn(watcher).map(drop)
}

/// Fails after a signal, as soon as no child is left to write a file.
pub fn check() -> Result<(), Interrupted> {
    let signal = RECEIVED.load(Ordering::SeqCst);
    if signal == 0 {
        return Ok(());
    }
    let start = Instant::now();
    while !children().is_empty() && start.elapsed() < 2 * GRACE {
        thread::sleep(POLL);
    }
    Err(Interrupted(signal as c_int))
}

/// Ends this process by a signal, so that `make` and the shell see what happened.
pub fn die_by(signal: c_int) -> ExitCode {
    let no_core = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: these calls only read their arguments. Our core would replace the compiler's.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &no_core);
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    ExitCode::from(128 + signal as u8)
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeroes are a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Keeps ending children until this process is gone. A driver does not pass a signal on, so its
/// orphans are adopted and ended in turn.
fn end_children() {
    // SAFETY: this request takes a number and touches no memory.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) };
    let start = Instant::now();
    loop {
        let signal = if start.elapsed() < GRACE {
            SIGTERM
        } else {
            SIGKILL
        };
        for child in children() {
            // SAFETY: sending a signal touches no memory.
            unsafe { libc::kill(child, signal) };
        }
        thread::sleep(POLL);
    }
}

/// The children of this process that still run.
fn children() -> Vec<pid_t> {
    let own_id = std::process::id().to_string();
    let if_child = |entry: io::Result<fs::DirEntry>| {
        let entry = entry.ok()?;
        let id = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        (fields.next()? != "Z" && fields.next()? == own_id).then_some(id)
    };
    fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .filter_map(if_child)
        .collect()
}
