//! The user's precompiled header, whose functions get probes like those of any other header.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use memchr::memmem;
use rsinst_rewrite::marker::{self, Marker};

use super::directives::lines;
use super::jobs::Jobs;
use crate::line::Role;

/// The precompiled file that GCC's `-fpch-preprocess` has put in the place of a header's text.
pub fn loaded_by(text: &[u8]) -> Option<PathBuf> {
    const PRAGMA: &[u8] = b"\n#pragma GCC pch_preprocess \"";
    let rest = &text[memmem::find(text, PRAGMA)? + PRAGMA.len()..];
    Some(OsStr::from_bytes(&rest[..memmem::find(rest, b"\"\n")?]).into())
}

/// Whether the command makes Clang load one, whose text its `-E` writes out all the same.
pub fn is_given_to_clang(jobs: Jobs) -> bool {
    let mut flags = jobs.session.line.with_role(Role::Preprocessor);
    flags.any(|flag| {
        flag.words.iter().any(|word| word == "-include-pch") || is_precompiled(flag.value.as_ref())
    })
}

fn is_precompiled(header: &Path) -> bool {
    let has_sibling = |suffix: &&str| header.with_added_extension(suffix).exists();
    header.file_stem() == Some("cmake_pch".as_ref()) || ["gch", "pch"].iter().any(has_sibling)
}

/// A text that spells the precompiled header out.
pub struct Unfolded {
    pub text: Vec<u8>,
    /// Whether that header has any code but the libraries'.
    pub has_users_code: bool,
}

/// CMake's header calls itself a system header, and so all that it includes seem to be. The
/// rewriter goes by the marker that enters a file, and the compiler by the latest. So the user's
/// headers are entered as such, and a second marker keeps the compiler's view.
pub fn unfold(jobs: Jobs, text: &[u8]) -> Result<Unfolded> {
    let folders = system_folders(jobs)?;
    let is_librarys = |header: &Path| {
        fs::canonicalize(header).is_ok_and(|file| folders.iter().any(|root| file.starts_with(root)))
    };
    Ok(unfold_with(text, is_precompiled, is_librarys))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Outside,
    Precompiled,
    Library,
}

fn unfold_with(
    text: &[u8],
    is_precompiled: impl Fn(&Path) -> bool,
    is_librarys: impl Fn(&Path) -> bool,
) -> Unfolded {
    let mut unfolded = Unfolded {
        text: Vec::with_capacity(text.len()),
        has_users_code: false,
    };
    let mut open = Vec::new();
    for (line, is_directive) in lines(text) {
        let place = open.last().copied().unwrap_or(Place::Outside);
        match is_directive.then(|| Marker::parse(line)).flatten() {
            Some(marker) if marker.has_flag(b'1') => {
                let name = marker.name.unwrap_or_default();
                let header = Path::new(OsStr::from_bytes(name));
                let is_quiet = marker.has_flag(b'3');
                let inner = match place {
                    Place::Outside if is_quiet => Place::Library,
                    Place::Outside if is_precompiled(header) => Place::Precompiled,
                    Place::Precompiled if is_quiet && is_librarys(header) => Place::Library,
                    same => same,
                };
                open.push(inner);
                if is_quiet && inner == Place::Precompiled {
                    unfolded.text.extend(marker::line(marker.line, name, "1"));
                    unfolded.text.extend(marker.moved_to(marker.line));
                    continue;
                }
            }
            Some(marker) if marker.has_flag(b'2') => drop(open.pop()),
            _ if is_directive || line.trim_ascii().is_empty() => {}
            _ => unfolded.has_users_code |= place == Place::Precompiled,
        }
        unfolded.text.extend(line);
    }
    unfolded
}

/// The compiler lists its folders on lines of their own, after a blank.
fn system_folders(jobs: Jobs) -> Result<Vec<PathBuf>> {
    let listing = jobs.session.runner.capture(&jobs.list_system_folders())?;
    let lines = listing.stderr.split(|&byte| byte == b'\n');
    let names = lines.filter_map(|line| line.strip_prefix(b" "));
    Ok(names
        .filter_map(|name| fs::canonicalize(OsStr::from_bytes(name)).ok())
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_users_headers_are_entered_as_such() {
        let unfold = |text: &str| {
            let is_librarys = |header: &Path| header.starts_with("/usr");
            let unfolded = unfold_with(text.as_bytes(), is_precompiled, is_librarys);
            let text = String::from_utf8(unfolded.text).unwrap();
            (text, unfolded.has_users_code)
        };
        let start = "# 1 \"cmake_pch.h\" 1\n# 1 \"/usr/a.h\" 1 3\n# 1 \"b.h\" 1 3\nint b;\n\
            # 2 \"/usr/a.h\" 2 3\n# 2 \"cmake_pch.h\" 2 3\n";
        assert_eq!(unfold(start), (start.into(), false));
        assert_eq!(
            unfold(&format!("{start}# 1 \"own.h\" 1 3\nint c;\n")),
            (
                format!("{start}# 1 \"own.h\" 1\n# 1 \"own.h\" 3\nint c;\n"),
                true
            )
        );
    }
}
