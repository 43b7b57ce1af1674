//! A Fortran source's text as its compiler sees it, which then means the same in another folder.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rsinst_rewrite::{FortranForm, Source, with_included_files};

use super::branches;
use super::search::{Order, Search, refuse_unlike};
use crate::compile::directives::{BYTE_ORDER_MARK, with_usual_markers};
use crate::compile::jobs::Jobs;
use crate::compile::preprocessing::{Notes, preprocessed};
use crate::compile::source_file::read;
use crate::line::Role;

/// The last version of Flang that is known to expand macros in the files of `INCLUDE` lines.
const LAST_TESTED_FLANG: u32 = 19;

/// The text, and whether it has been through the preprocessor.
pub fn text(
    jobs: Jobs,
    form: FortranForm,
    name: &[u8],
    notes: &mut Notes,
) -> Result<(Vec<u8>, bool)> {
    let Jobs { session, unit } = jobs;
    ensure!(
        session.line.switch(Role::MixedLengths) != Some(true),
        "-mixed-str-len-arg changes how the probes get their arguments"
    );
    let reader = Reader {
        jobs,
        search: Search::of(jobs.session, jobs.unit),
        form,
        name,
    };
    if reader.search.order == Order::Flang {
        return reader.for_flang(notes);
    }
    let mut text = match unit.needs_preprocessing {
        true => preprocessed(jobs, notes)?,
        false => read(unit.readable_source())?,
    };
    // Some compilers answer `-E` with a file of their own choosing.
    ensure!(
        !text.is_empty() || !unit.needs_preprocessing || reader.search.order != Order::Untested,
        "the compiler's -E printed nothing"
    );
    if !reader.search.keeps_include_order() {
        text = reader.inlined(text, |_| {})?;
    }
    reader.search.settle_modules(&text)?;
    if reader.search.order == Order::Intel {
        let text_alone = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text);
        text = branches::resolved(jobs, text_alone.to_vec())?;
    }
    Ok((text, unit.needs_preprocessing))
}

struct Reader<'a> {
    jobs: Jobs<'a>,
    search: Search<'a>,
    form: FortranForm,
    name: &'a [u8],
}

impl Reader<'_> {
    /// Flang's `-E` reshapes the text, so it is used only where there are directives; and those
    /// Flang obeys whatever the suffix. It takes in the included files too.
    fn for_flang(&self, notes: &mut Notes) -> Result<(Vec<u8>, bool)> {
        let Jobs { session, unit } = self.jobs;
        let source = read(unit.readable_source())?;
        if !has_directives(&source) {
            let has_unsure_macros =
                unit.needs_preprocessing && session.compiler.major_version > LAST_TESTED_FLANG;
            let mut is_plain = true;
            let text = self.inlined(source, |file| {
                is_plain &= !has_unsure_macros && !has_directives(file);
            })?;
            if is_plain {
                return Ok((text, false));
            }
        }
        Ok((with_usual_markers(&preprocessed(self.jobs, notes)?), true))
    }

    /// The text with each included file in the place of its line. `see` is shown those files.
    fn inlined(&self, text: Vec<u8>, mut see: impl FnMut(&[u8])) -> Result<Vec<u8>> {
        let mut certainty = Ok(());
        let mut open: Vec<PathBuf> = Vec::new();
        let mut find = |name: &[u8], includer: &[u8]| {
            let (name, includer) = (OsStr::from_bytes(name), OsStr::from_bytes(includer));
            let depth = open.iter().rposition(|path| path == includer);
            open.truncate(depth.map_or(0, |depth| depth + 1));
            let files = self.search.included(name, Path::new(includer));
            let choices = match self.search.order {
                Order::Gnu | Order::Flang => files.take(1).collect(),
                Order::Intel => self.search.intels_choices(name, &open),
                Order::Untested => files.collect(),
            };
            if choices.len() > 1 && certainty.is_ok() {
                certainty = refuse_unlike(choices.iter().cloned());
            }
            let path = choices.first()?;
            let file = read(path).ok()?;
            see(&file);
            let path = path.strip_prefix(".").unwrap_or(path);
            open.push(path.into());
            Some((path.as_os_str().as_bytes().to_vec(), file))
        };
        let source = Source {
            text: &text,
            name: self.name,
        };
        let has_openmp = self.jobs.session.has_openmp();
        let inlined = with_included_files(source, self.form, has_openmp, &mut find)?;
        certainty.map(|()| inlined.unwrap_or(text))
    }
}

fn has_directives(text: &[u8]) -> bool {
    let mut lines = text.split(|&byte| byte == b'\n');
    lines.any(|line| line.trim_ascii_start().starts_with(b"#"))
}
