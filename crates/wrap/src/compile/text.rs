//! A source's text on its way to the rewriter, and the rewriter kept within bounds.

use std::os::unix::ffi::OsStrExt;
use std::sync::{Arc, Once, mpsc};
use std::time::{Duration, Instant};
use std::{panic, thread};

use anyhow::{Context, Result, anyhow, bail};
use rsinst_rewrite::{Language, Options, Rewritten, Source};

use super::file_names::{FileNames, Files};
use super::jobs::Jobs;
use super::preprocessing::{Notes, preprocessed};
use super::source_file::read;
use super::{directives, fortran, line_tables};
use crate::interrupt;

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
        line_tables::forgo_if_precompiled(jobs, &bytes);
        let include_folders = fortran::search::Search::of(jobs.session, jobs.unit)
            .include_folders(unit.source.value.as_ref());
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
