//! The compiler wrapper. Most tests run a shell line twice, with `$W` empty and with `$W` standing
//! for rsinst, and compare all that the two leave behind.

mod build_systems;
mod ccache;
mod compiling;
mod diagnostics;
mod line_tables;
mod linking;
mod omissions;
mod options;
mod regions;
mod stepping_down;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Scratch, text};

const WRAPPER: &str = "rsinst -strict -functions=all";

/// Calls `work` three times.
const MAIN_C: &str = "int work(int);\n\
    int main(void) { return work(1) + work(2) + work(3) - 12; }\n";
const WORK_C: &str = "int work(int x) { return 2 * x; }\n";

/// Files whose content must not depend on rsinst.
const COMPARED_SUFFIXES: &[&str] = &["d", "mod", "smod", "su", "txt", "h", "s"];

type Files<'a> = &'a [(&'a str, &'a str)];

const PROGRAM: Files = &[("main.c", MAIN_C), ("work.c", WORK_C)];

fn scratch_with(files: Files) -> Scratch {
    let scratch = Scratch::new();
    for (name, content) in files {
        scratch.write(name, content);
    }
    scratch
}

/// What a shell line did.
#[derive(Debug, PartialEq)]
struct Trace {
    status: Option<i32>,
    stdout: String,
    stderr: String,
    files: BTreeMap<PathBuf, String>,
}

fn trace(scratch: &Scratch, wrapper: &str, line: &str) -> Trace {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path().display();
    let output = scratch.attempt(&format!("export W='{wrapper}' TMPDIR={folder}; {line}"));
    assert_eq!(fs::read_dir(temporary.path()).unwrap().count(), 0, "{line}");
    let root = scratch.path("");
    let neutral =
        |bytes: &[u8]| text(bytes).replace(root.to_str().unwrap().trim_end_matches('/'), "");
    let mut files = BTreeMap::new();
    for path in files_below(&root) {
        let is_compared = COMPARED_SUFFIXES
            .iter()
            .any(|suffix| path.extension() == Some(suffix.as_ref()));
        let content = if is_compared {
            neutral(&fs::read(&path).unwrap())
        } else {
            String::new()
        };
        files.insert(path.strip_prefix(&root).unwrap().to_owned(), content);
    }
    Trace {
        status: output.status.code(),
        stdout: neutral(&output.stdout),
        stderr: neutral(&output.stderr),
        files,
    }
}

/// Every file but those of experiments.
fn files_below(folder: &Path) -> Vec<PathBuf> {
    let expand = |entry: std::io::Result<fs::DirEntry>| match entry.unwrap().path() {
        path if path.extension() == Some("rsinst".as_ref()) => Vec::new(),
        path if path.is_dir() => files_below(&path),
        path => vec![path],
    };
    fs::read_dir(folder).unwrap().flat_map(expand).collect()
}

/// Asserts that rsinst changes nothing, and returns its folder and the common trace.
#[track_caller]
fn compare(files: Files, line: &str) -> (Scratch, Trace) {
    let plain = trace(&scratch_with(files), "", line);
    let scratch = scratch_with(files);
    assert_eq!(trace(&scratch, WRAPPER, line), plain, "{line}");
    (scratch, plain)
}

/// As `compare`, for a line that succeeds.
#[track_caller]
fn builds_alike(files: Files, line: &str) -> Scratch {
    let (scratch, trace) = compare(files, line);
    assert_eq!(trace.status, Some(0), "{line}\n{}", trace.stderr);
    scratch
}

#[track_caller]
fn regions(scratch: &Scratch, file: &str) -> Vec<Value> {
    let listing: Value =
        serde_json::from_str(&scratch.run(&format!("rsinst regions --json {file}"))).unwrap();
    listing["regions"].as_array().unwrap().clone()
}

/// The short names of the regions that have a probe.
#[track_caller]
fn probed(scratch: &Scratch, file: &str) -> Vec<String> {
    let regions = regions(scratch, file)
        .into_iter()
        .filter(|region| region["probed"] == true);
    regions
        .map(|region| region["short_name"].as_str().unwrap().into())
        .collect()
}

/// The exit status and standard error of a line.
fn outcome(scratch: &Scratch, line: &str) -> (Option<i32>, String) {
    let output = scratch.attempt(line);
    (output.status.code(), text(&output.stderr))
}
