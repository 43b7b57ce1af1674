//! The adapters and what else is optional, for `doctor`, `run -L` and the table in `docs/adapters.md`.

use std::borrow::Cow;
use std::io::{self, Write};

use anyhow::{Context, Result};
use rsinst_adapters::{ADAPTERS, Adapter};
use rsinst_toolchain::{Cache, find_program};

/// What an adapter needs of the machine.
#[derive(Clone, Copy)]
enum Need {
    Nothing,
    /// Its error says what to install.
    Found(fn() -> Result<()>),
    Adapter(&'static Adapter),
    Unsupported,
}

#[derive(Clone)]
struct Feature {
    title: &'static str,
    flags: Cow<'static, str>,
    tested_on: &'static str,
    need: Need,
}

const fn feature(
    title: &'static str,
    flags: &'static str,
    tested_on: &'static str,
    need: Need,
) -> Feature {
    Feature {
        title,
        flags: Cow::Borrowed(flags),
        tested_on,
        need,
    }
}

#[rustfmt::skip]
const FEATURES: &[Feature] = &[
    feature("Sampling", "-e CPUTIME", "timers and software events; no hardware counters", Need::Nothing),
    feature("File I/O", "-e IO", "glibc 2.36", Need::Nothing),
    feature("Heap", "-e MEMLEAK", "glibc 2.36", Need::Nothing),
    feature("POSIX threads", "-e PTHREAD_WAIT", "glibc 2.36", Need::Nothing),
    feature("Python", "-a python", "CPython 3.11 and 3.13", Need::Nothing),
    feature("Any C library", "--libwrap DIR", "zlib 1.2.13, reference CBLAS 3.11", Need::Found(compiler)),
    feature("OTF2 traces", "export --format otf2", "OTF2 3.0", Need::Found(otf2)),
    feature("AMD GPUs", "-e gpu=amd", "", Need::Unsupported),
    feature("Level Zero", "-e gpu=level0", "", Need::Unsupported),
];

fn features() -> impl Iterator<Item = Feature> {
    let adapters = ADAPTERS.iter().map(|row| Feature {
        flags: format!("-e {}", row.events[0]).into(),
        ..feature(row.title, "", row.tested_on, Need::Adapter(row))
    });
    adapters.chain(FEATURES.iter().cloned())
}

fn compiler() -> Result<()> {
    let found = find_program("cc".as_ref()).map(drop);
    found.context("load a compiler module, or: apt install gcc")
}

fn otf2() -> Result<()> {
    Ok(rsinst_formats::otf2::check_library()?)
}

impl Feature {
    /// A verdict, and the details.
    fn state(&self, cache: &Cache) -> (&'static str, String) {
        let found = match self.need {
            Need::Unsupported => return ("no", "not supported yet".into()),
            Need::Nothing => Ok(String::new()),
            Need::Found(find) => find().map(|()| String::new()),
            Need::Adapter(adapter) => adapter.method.check(cache),
        };
        match found {
            Ok(remark) => ("ready", format!("{remark}tested on {}", self.tested_on)),
            Err(cure) => ("missing", cure.to_string()),
        }
    }
}

/// A line for each adapter, with its state on this machine.
pub fn describe(out: &mut dyn Write) -> io::Result<()> {
    let spare = tempfile::tempdir()?;
    let cache = rsinst_runtime::open_cache(spare.path());
    writeln!(out, "\nAdapters (ready: what it needs is here):")?;
    for feature in features() {
        let (verdict, details) = feature.state(&cache);
        let Feature { title, flags, .. } = feature;
        writeln!(out, "{verdict:8} {title:14} {flags:21} {details}")?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_the_same_table() {
        let row = |feature: Feature| {
            let Feature {
                title,
                flags,
                tested_on,
                ..
            } = &feature;
            match feature.need {
                Need::Unsupported => format!("| {title} | `{flags}` | not supported yet | |\n"),
                _ => format!("| {title} | `{flags}` | works | {tested_on} |\n"),
            }
        };
        let rows = String::from_iter(features().map(row));
        let manual = include_str!("../../../../docs/adapters.md");
        assert!(
            manual.contains(&format!("---|\n{rows}\n")),
            "expected:\n{rows}"
        );
    }
}
