//! Runs the compiler's commands: as argument vectors, never through a shell.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Seek, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::interrupt;
use crate::line::response_file;
use crate::message::{printable, quoted, say};

/// Set for the compiler, so that an rsinst that it calls in turn stands aside.
pub const NESTED_VARIABLE: &str = "RSINST_WRAPPED";

/// With one of these, GCC writes a dependency file.
pub const DEPENDENCY_VARIABLES: [&str; 2] = ["DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES"];

/// A name for a private folder that is the same in every run, for a compiler that records it.
pub const LENT_FOLDER: &str = "/proc/self/fd/198";
const LENT_DESCRIPTOR: RawFd = 198;

/// Arguments beyond this size go through a response file.
const LONGEST_LINE: usize = 100_000;

/// One run of the compiler.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// The compiler, after any launcher such as `ccache`.
    pub program: Vec<OsString>,
    pub arguments: Vec<OsString>,
    /// The file to give as standard input.
    pub input: Option<PathBuf>,
    /// The folder that the compiler reaches as `LENT_FOLDER`.
    pub lent_folder: Option<PathBuf>,
    /// Whether this stands for the user's command, and writes the files that it would.
    pub is_original: bool,
}

impl Job {
    /// Prints the command in place of running it.
    pub fn print(&self) {
        let _ = writeln!(io::stdout(), "{}", self.line());
    }

    fn line(&self) -> String {
        printable(&quoted(self.program.iter().chain(&self.arguments)))
    }
}

/// What a job printed, and how it ended.
#[derive(Debug)]
pub struct Captured {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Captured {
    /// Whether the job has succeeded without a word.
    pub fn is_silent(&self) -> bool {
        self.status.success() && self.stderr.is_empty()
    }

    /// Prints what the job printed, and returns its status.
    pub fn show(&self) -> ExitStatus {
        let _ = io::stdout().write_all(&self.stdout);
        let _ = io::stdout().flush();
        let _ = io::stderr().write_all(&self.stderr);
        self.status
    }

    /// The gist of a failure, for a message of one line.
    pub fn first_error(&self) -> String {
        let text = String::from_utf8_lossy(&self.stderr);
        let is_error = |line: &&str| line.to_lowercase().contains("error");
        let line = text.lines().find(is_error).or(text.lines().next());
        line.map_or_else(
            || self.status.to_string(),
            |line| line.trim().chars().take(300).collect(),
        )
    }
}

/// A job that runs beside the wrapper.
pub struct Running {
    child: Child,
    stdout: File,
    stderr: File,
}

impl Running {
    pub fn finish(&mut self) -> Result<Captured> {
        let status = self.child.wait()?;
        interrupt::check()?;
        Ok(Captured {
            status,
            stdout: read_back(&mut self.stdout)?,
            stderr: read_back(&mut self.stderr)?,
        })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}

fn read_back(file: &mut File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub struct Runner {
    /// The private folder.
    pub folder: PathBuf,
    pub verbose: bool,
}

impl Runner {
    /// Runs a job on the user's own streams.
    pub fn show(&self, job: &Job) -> Result<ExitStatus> {
        let status = self
            .spawn(job, Stdio::inherit(), Stdio::inherit())?
            .wait()?;
        interrupt::check()?;
        Ok(status)
    }

    pub fn start(&self, job: &Job) -> Result<Running> {
        let file = || tempfile::tempfile_in(&self.folder).with_context(|| unwritable(&self.folder));
        let (stdout, stderr) = (file()?, file()?);
        let child = self.spawn(job, stdout.try_clone()?.into(), stderr.try_clone()?.into())?;
        Ok(Running {
            child,
            stdout,
            stderr,
        })
    }

    pub fn capture(&self, job: &Job) -> Result<Captured> {
        self.start(job)?.finish()
    }

    /// Shows what a job printed. For a terminal a compiler picks colours, links and a line width
    /// of its own, so there the job runs again.
    pub fn replay(&self, job: &Job, captured: &Captured) -> Result<ExitStatus> {
        if !captured.stderr.is_empty() && io::stderr().is_terminal() {
            return self.show(job);
        }
        Ok(captured.show())
    }

    fn spawn(&self, job: &Job, stdout: Stdio, stderr: Stdio) -> Result<Child> {
        interrupt::check()?;
        if self.verbose {
            say(format_args!("+ {}", job.line()));
        }
        let mut command = Command::new(&job.program[0]);
        command
            .args(&job.program[1..])
            .stdout(stdout)
            .stderr(stderr);
        command.env(NESTED_VARIABLE, "1");
        if job
            .arguments
            .iter()
            .map(|word| word.len() + 1)
            .sum::<usize>()
            > LONGEST_LINE
        {
            command.args(self.through_file(&job.arguments)?);
        } else {
            command.args(&job.arguments);
        }
        if let Some(input) = &job.input {
            command.stdin(File::open(input)?);
        }
        if let Some(folder) = &job.lent_folder {
            lend(File::open(folder)?, &mut command);
        }
        if !job.is_original {
            for name in DEPENDENCY_VARIABLES {
                command.env_remove(name);
            }
        }
        let program = job.program[0].display();
        command
            .spawn()
            .with_context(|| format!("cannot run {program}"))
    }

    /// The short form of a long line. An MPI wrapper adds its libraries unless it sees `-c` or `-E`.
    fn through_file(&self, arguments: &[OsString]) -> Result<Vec<OsString>> {
        let path = tempfile::NamedTempFile::new_in(&self.folder)?.keep()?.1;
        fs::write(&path, response_file::join(arguments)).with_context(|| unwritable(&path))?;
        let mut word = OsString::from("@");
        word.push(path);
        let stage = arguments.iter().find(|word| *word == "-c" || *word == "-E");
        Ok(stage.cloned().into_iter().chain([word]).collect())
    }
}

fn lend(folder: File, command: &mut Command) {
    let duplicate = move || {
        // SAFETY: `dup2` touches no memory.
        match unsafe { libc::dup2(folder.as_raw_fd(), LENT_DESCRIPTOR) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    };
    // SAFETY: the closure makes one system call, which is allowed between `fork` and `exec`.
    unsafe { command.pre_exec(duplicate) };
}

pub fn unwritable(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// When a file was last written.
pub fn stamp(file: &Path) -> Option<SystemTime> {
    let found = fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
    found.modified().ok()
}

/// Runs a step that writes `output`. After an interruption or a step down under `-strict`, what it
/// wrote is cut short or lacks probes, and must not look up to date.
pub fn removing_on_error<T>(output: &Path, step: impl FnOnce() -> Result<T>) -> Result<T> {
    let before = stamp(output);
    let result = step();
    if result.is_err() && stamp(output) != before {
        let _ = fs::remove_file(output);
    }
    result
}
