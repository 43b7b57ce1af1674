//! The ways to start a prepared command: in this process's place, in a debugger, through a queue,
//! or only on paper.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::process::{self, Command};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, mem, ptr};

use anyhow::Result;
use rsinst_adapters::program;

use crate::message::{quoted, say};

/// A command, and what its environment gains.
#[derive(Debug, Default)]
pub struct Start {
    pub variables: Vec<(String, OsString)>,
    pub command: Vec<OsString>,
}

impl Start {
    /// The same under gdb. The variables are for the program alone, not for gdb or its shell.
    pub fn in_debugger(self) -> Self {
        let mut wrapper = b"set exec-wrapper env ".to_vec();
        wrapper.extend(quoted(self.variables.iter().map(assignment)));
        let gdb = [
            "gdb".into(),
            "-ex".into(),
            OsString::from_vec(wrapper),
            "--args".into(),
        ];
        Self {
            variables: Vec::new(),
            command: gdb.into_iter().chain(self.command).collect(),
        }
    }

    /// The same for a command of Cobalt's `qsub`, whose `--env` takes the variables to the job.
    pub fn through_queue(self) -> Self {
        let escape = |(name, value): &(String, OsString)| {
            let value = value
                .to_string_lossy()
                .replace(':', "\\:")
                .replace('=', "\\=");
            OsString::from(format!("{name}={value}"))
        };
        let mut settings = Vec::from_iter(self.variables.iter().map(escape));
        let mut words = self.command.into_iter().peekable();
        let is_qsub = |word: &OsString| word == "qsub" || word.as_bytes().ends_with(b"/qsub");
        let qsub = words.next_if(is_qsub).unwrap_or_else(|| "qsub".into());
        let mut rest = Vec::new();
        while let Some(word) = words.next() {
            match word == "--env" {
                true => settings.extend(words.next()),
                false => rest.push(word),
            }
        }
        let start = [qsub, "--env".into(), settings.join(OsStr::new(":"))];
        Self {
            variables: Vec::new(),
            command: start.into_iter().chain(rest).collect(),
        }
    }

    /// The lines of a shell script that does the same.
    pub fn script(&self) -> Vec<Vec<u8>> {
        let export = |(name, value): &(String, OsString)| {
            [b"export ", name.as_bytes(), b"=", &quoted([value])].concat()
        };
        let exports = self.variables.iter().map(export);
        exports.chain([quoted(&self.command)]).collect()
    }

    pub fn print(&self) -> io::Result<()> {
        let mut out = io::stdout().lock();
        self.script()
            .iter()
            .try_for_each(|line| out.write_all(&[line, &b"\n"[..]].concat()))
    }

    /// Returns only if the command cannot be started.
    pub fn exec(&self) -> Result<std::convert::Infallible> {
        let name = &self.command[0];
        let mut command = Command::new(name);
        command
            .args(&self.command[1..])
            .envs(self.variables.iter().cloned());
        // SAFETY: nothing is forked, so the function may do anything.
        let cause = unsafe { command.pre_exec(restore_inheritance) }.exec();
        program::locate(name)?;
        let message = format!("cannot run {}: {cause}", name.display());
        let status = if cause.kind() == io::ErrorKind::NotFound {
            127
        } else {
            126
        };
        Err(program::Unstartable { message, status }.into())
    }
}

/// `NAME=VALUE`.
pub fn assignment((name, value): &(impl AsRef<OsStr>, OsString)) -> OsString {
    [name.as_ref(), value].join(OsStr::new("="))
}

/// Stops this process, so that a debugger can attach before the program starts in it.
pub fn wait_for_debugger() {
    let pid = process::id();
    say(format!(
        "process {pid} waits: attach a debugger, or go on with `kill -CONT {pid}`"
    ));
    // SAFETY: the call has no precondition.
    unsafe { libc::raise(libc::SIGSTOP) };
}

/// The variables that configure rsinst in this process's environment.
pub fn own_settings() -> impl Iterator<Item = (String, OsString)> {
    let named = env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
    named.filter(|(name, _)| name.starts_with("RSINST_"))
}

// Before `main`, Rust ignores SIGPIPE and opens /dev/null for closed standard streams. The program
// must get both as rsinst got them.
static IGNORED_SIGPIPE: AtomicBool = AtomicBool::new(false);
static WAS_CLOSED: [AtomicBool; 3] = [const { AtomicBool::new(false) }; 3];

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = note_inheritance;

extern "C" fn note_inheritance() {
    // SAFETY: the calls only ask, and zeros are a valid value of the structure.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(libc::SIGPIPE, ptr::null(), &raw mut action);
        IGNORED_SIGPIPE.store(action.sa_sigaction == libc::SIG_IGN, Relaxed);
        for (stream, was_closed) in (0..).zip(&WAS_CLOSED) {
            was_closed.store(libc::fcntl(stream, libc::F_GETFD) < 0, Relaxed);
        }
    }
}

fn restore_inheritance() -> io::Result<()> {
    // SAFETY: the streams stay open until the program has replaced this one.
    unsafe {
        if IGNORED_SIGPIPE.load(Relaxed) {
            libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        }
        for (stream, _) in (0..).zip(&WAS_CLOSED).filter(|(_, was)| was.load(Relaxed)) {
            libc::fcntl(stream, libc::F_SETFD, libc::FD_CLOEXEC);
        }
    }
    Ok(())
}
