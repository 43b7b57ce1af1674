//! Intel's `!DIR$ IF`, which the compiler itself obeys, after any preprocessor.
//!
//! A condition may name macros, the compiler's own among them, and Fortran's constants. So the
//! compiler is asked: it checks a copy of the text that has a message at the start of each branch.

use std::collections::HashSet;
use std::fs;

use anyhow::{Context, Result, anyhow};

use crate::compile::compilation::Compilation;
use crate::compile::jobs::Jobs;
use crate::process::unwritable;

const MESSAGE: &str = "rsinst branch ";

/// The text with empty lines in place of its conditions and of the branches that are not taken.
pub fn resolved(jobs: Jobs, text: Vec<u8>) -> Result<Vec<u8>> {
    if !lines(&text).any(is_conditional) {
        return Ok(text);
    }
    let Jobs { session, unit } = jobs;
    let path = unit.rewritten_path(session.compiler.family);
    fs::write(&path, with_messages(&text)).with_context(|| unwritable(&path))?;
    let object = unit.folder.join("branches.obj");
    let check = jobs.check_rewritten(Compilation::usual(&object));
    let ran = session.runner.capture(&check)?;
    let said = [&*ran.stdout, &ran.stderr].map(String::from_utf8_lossy);
    let taken: HashSet<usize> = (said.iter().flat_map(|said| said.lines()))
        .filter_map(|line| line.trim().strip_prefix(MESSAGE)?.parse().ok())
        .collect();
    if !ran.status.success() || !taken.contains(&0) {
        let what = "the compiler did not say which branches of `!DIR$ IF` it takes";
        return Err(anyhow!(ran.first_error()).context(what));
    }
    Ok(only_branches(&text, &taken))
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

/// Whether this is `IF`, `ELSEIF`, `ELSE` or `ENDIF`. A comment that looks like one does no harm.
fn is_conditional(line: &[u8]) -> bool {
    let rest = match (line, line.trim_ascii_start()) {
        ([b'c' | b'C' | b'*', rest @ ..], _) | (_, [b'!', rest @ ..]) => rest,
        _ => return false,
    };
    let mut rest = rest.to_ascii_lowercase();
    let Some(sentinel) = ["dir$", "dec$", "ms$"]
        .iter()
        .find(|sentinel| rest.starts_with(sentinel.as_bytes()))
    else {
        return false;
    };
    rest.retain(|byte| !byte.is_ascii_whitespace());
    let opens = |word: &&str| rest[sentinel.len()..].starts_with(word.as_bytes());
    ["if", "else", "endif"].iter().any(opens)
}

/// Branch 0 is the text's start, and each conditional line starts the next.
fn with_messages(text: &[u8]) -> Vec<u8> {
    let message = |branch: usize| format!("!DIR$ MESSAGE:'{MESSAGE}{branch}'\n").into_bytes();
    let mut marked = message(0);
    let mut branch = 0;
    for line in lines(text) {
        marked.extend(line);
        if is_conditional(line) && line.ends_with(b"\n") {
            branch += 1;
            marked.extend(message(branch));
        }
    }
    // A message after the last END would start a program that never ends.
    marked.extend(b"\n      BLOCK DATA RSINST_LAST\n      END\n");
    marked
}

fn only_branches(text: &[u8], taken: &HashSet<usize>) -> Vec<u8> {
    let mut kept = Vec::with_capacity(text.len());
    let mut branch = 0;
    for line in lines(text) {
        let is_conditional = is_conditional(line);
        let stays = line.starts_with(b"#") || !is_conditional && taken.contains(&branch);
        kept.extend(if stays { line } else { b"\n" });
        branch += usize::from(is_conditional);
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_keep_their_numbers_and_markers() {
        let text =
            b"a\nCDEC$ IF DEFINED(X)\r\nb\n# 9 \"f\"\n  !dir$ else\nc\n!MS$END IF\n!DIR$ IVDEP\n";
        assert_eq!(
            only_branches(text, &HashSet::from([0, 2, 3])),
            b"a\n\n\n# 9 \"f\"\n\nc\n\n!DIR$ IVDEP\n"
        );
    }
}
