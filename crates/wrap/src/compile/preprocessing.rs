//! Runs the preprocessor on a source.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use rsinst_rewrite::Language;

use super::dependencies::Dependencies;
use super::jobs::Jobs;
use super::source_file::read;
use super::{directives, precompiled};
use crate::compiler::Family;

/// What preprocessing has shown.
#[derive(Default)]
pub struct Notes {
    /// Whether the original may draw a message that the text does not.
    pub needs_check: bool,
    /// A precompiled header whose text could not be had.
    pub unread_header: Option<PathBuf>,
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
        jobs.unit.loads_precompiled.set(true);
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
