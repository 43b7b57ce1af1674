//! A source's text on its way to the rewriter, and the rewriter kept within bounds.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once, mpsc};
use std::time::{Duration, Instant};
use std::{fs, panic, thread};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rsinst_rewrite::{Language, Options, Rewritten, Source};

use super::dependencies::Dependencies;
use super::file_names::{FileNames, Files};
use super::jobs::Jobs;
use super::{directives, fortran, precompiled};
use crate::compiler::Family;
use crate::interrupt;

/// A longer text is compiled as it is.
const LARGEST_TEXT_MIB: u64 = 256;
const LONGEST_REWRITE: Duration = Duration::from_secs(120);
/// The sizes to try for the rewriter's stack; only what it touches takes memory.
const STACK_SIZES: [usize; 2] = [1 << 30, 16 << 20];
const REWRITER_THREAD: &str = "rewriter";

pub struct Text {
    pub bytes: Arc<Vec<u8>>,
    /// Whether the preprocessor applies and has not run yet.
    pub is_raw: bool,
    pub name: Vec<u8>,
    pub notes: Notes,
    files: Files,
}

/// What preprocessing has shown.
#[derive(Default)]
pub struct Notes {
    /// Whether the original may draw a message that the text does not.
    pub needs_check: bool,
    /// A precompiled header whose text could not be had.
    pub unread_header: Option<PathBuf>,
}

impl Text {
    /// Reads the source, through the preprocessor where that applies.
    pub fn of(jobs: Jobs) -> Result<Self> {
        let Jobs { session, unit } = jobs;
        let mut notes = Notes::default();
        let name = if unit.is_piped() {
            b"<stdin>"
        } else {
            unit.source.value.as_bytes()
        };
        let (bytes, is_preprocessed) = match unit.language {
            Language::Fortran(form) => fortran::text(jobs, form, name, &mut notes)?,
            _ if unit.needs_preprocessing => (preprocessed(jobs, &mut notes)?, true),
            _ => (read(unit.readable_source())?, false),
        };
        let include_folders = fortran::Search::of(jobs).include_folders(unit.source.value.as_ref());
        Ok(Self {
            bytes: Arc::new(bytes),
            is_raw: unit.needs_preprocessing && !is_preprocessed,
            name: name.to_vec(),
            notes,
            files: Files {
                names: FileNames::new(session),
                include_folders,
                filters: session.filters.clone(),
            },
        })
    }

    /// Whether the rewriter has at most put the source's name before it.
    pub fn is_same_as(&self, rewritten: &[u8]) -> bool {
        let added = rewritten.strip_suffix(&self.bytes[..]);
        added.is_some_and(|added| added.is_empty() || added == directives::marker(1, &self.name))
    }

    /// Runs the rewriter on a thread of its own, so that neither a panic nor a hang ends the build.
    pub fn rewrite(&self, options: &Options) -> Result<Rewritten> {
        silence_rewriter_panics();
        let (sender, receiver) = mpsc::channel();
        let start = |&stack_size: &usize| {
            let (text, name, files) = (self.bytes.clone(), self.name.clone(), self.files.clone());
            let (options, sender) = (options.clone(), sender.clone());
            let builder = thread::Builder::new().name(REWRITER_THREAD.into());
            let work = move || {
                let source = Source {
                    text: &text,
                    name: &name,
                };
                let _ = sender.send(rsinst_rewrite::rewrite(source, &options, &files));
            };
            builder.stack_size(stack_size).spawn(work).ok()
        };
        let worker = STACK_SIZES
            .iter()
            .find_map(start)
            .context("the rewriter cannot be started")?;
        drop(sender);
        let deadline = Instant::now() + LONGEST_REWRITE;
        while Instant::now() < deadline {
            match receiver.recv_timeout(interrupt::POLL) {
                Ok(result) => return Ok(result?),
                Err(mpsc::RecvTimeoutError::Timeout) => interrupt::check()?,
                Err(mpsc::RecvTimeoutError::Disconnected) => return Err(panic_of(worker)),
            }
        }
        bail!("rewriting it took over {} s", LONGEST_REWRITE.as_secs())
    }
}

pub fn preprocessed(jobs: Jobs, notes: &mut Notes) -> Result<Vec<u8>> {
    let family = jobs.session.compiler.family;
    let mut flags = Dependencies::of(jobs).flags();
    // As the compiler would, it then uses a header that exists in precompiled form.
    if family == Family::Gnu && !jobs.unit.is_fortran() {
        flags.push("-fpch-preprocess".into());
    }
    let mut text = preprocess(jobs, &flags, notes)?;
    if family == Family::Clang {
        // Only in the original does it see that packing reaches into another file.
        notes.needs_check |= memchr::memmem::find(&text, b"\n#pragma pack").is_some();
        if directives::has_unsettled_pragmas(&text) {
            text = directives::with_macros_at_pragmas(&preprocess(jobs, &["-dD".into()], notes)?);
        }
        if precompiled::is_given_to_clang(jobs) {
            notes.needs_check = true;
            text = precompiled::unfold(jobs, &text)?.text;
        }
    } else if let Some(header) = precompiled::loaded_by(&text) {
        match preprocess(jobs, &[], &mut Notes::default()) {
            Ok(whole) => {
                let unfolded = precompiled::unfold(jobs, &whole)?;
                if unfolded.has_users_code {
                    notes.needs_check = true;
                    text = unfolded.text;
                }
            }
            Err(_) => notes.unread_header = Some(header),
        }
    }
    ensure!(
        family != Family::Gnu || !misses_option_macros(jobs, &text),
        "it tests a macro that `#pragma GCC target` or `optimize` sets"
    );
    Ok(text)
}

fn preprocess(jobs: Jobs, flags: &[OsString], notes: &mut Notes) -> Result<Vec<u8>> {
    let ran = jobs.session.runner.capture(&jobs.preprocess(flags))?;
    notes.needs_check |= !ran.is_silent();
    if !ran.status.success() {
        Err(anyhow!(ran.first_error()).context("preprocessing it failed"))
    } else if jobs.session.compiler.has_syntax_check() {
        read(&jobs.unit.preprocessed_path())
    } else {
        Ok(ran.stdout)
    }
}

/// Before version 14, GCC defines the macros of these pragmas when it compiles C and not when it
/// only preprocesses, so the preprocessed text may be another program.
fn misses_option_macros(jobs: Jobs, text: &[u8]) -> bool {
    let tests_one =
        |file: &&Path| read(file).is_ok_and(|source| directives::tests_option_macro(&source));
    jobs.unit.language == Language::C
        && jobs.session.compiler.major_version < 14
        && directives::files_after_option_pragma(text)
            .iter()
            .any(tests_one)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    const UNREADABLE: &str = "its text cannot be read";
    let size = fs::metadata(path).context(UNREADABLE)?.len();
    ensure!(
        size <= LARGEST_TEXT_MIB << 20,
        "its text is over {LARGEST_TEXT_MIB} MiB"
    );
    fs::read(path).context(UNREADABLE)
}

fn silence_rewriter_panics() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if thread::current().name() != Some(REWRITER_THREAD) {
                usual(info);
            }
        }));
    });
}

fn panic_of(worker: thread::JoinHandle<()>) -> anyhow::Error {
    let payload = worker.join().err();
    let message = payload.as_ref().and_then(|payload| {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        formatted.or(payload.downcast_ref::<&str>().copied())
    });
    anyhow!(
        "the rewriter failed, which is a fault in rsinst ({})",
        message.unwrap_or("no message")
    )
}
