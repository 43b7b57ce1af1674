//! The files that a link reads, with linker scripts replaced by what they name.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::line::Line;
use super::symbols::Symbols;

/// A linker script that stands for a library, as `libm.so` does, is a few lines.
const LONGEST_SCRIPT: u64 = 1 << 16;

#[derive(Debug, Default)]
pub struct File {
    pub path: PathBuf,
    /// One argument that names it again.
    pub spelling: OsString,
    /// The index of the user's argument that names it. Those that the driver adds have none.
    pub position: Option<usize>,
    symbols: OnceCell<Option<Symbols>>,
}

impl File {
    /// All its symbols, which are read at the first call.
    pub fn symbols(&self) -> Option<&Symbols> {
        self.symbols
            .get_or_init(|| Symbols::read(&self.path))
            .as_ref()
    }
}

#[derive(Debug, Default)]
pub struct Inputs {
    /// What the user wrote.
    pub given: Line,
    /// What the driver adds.
    pub added: Line,
    /// In the linker's order, each once. What is not found is the linker's to report.
    pub files: Vec<File>,
}

impl Inputs {
    pub fn of(given: Line, added: Line) -> Self {
        let folders = [&given.library_folders[..], &added.library_folders].concat();
        let is_static = given.is_static || added.is_static;
        let (mut files, mut seen) = (Vec::new(), HashSet::new());
        for (line, is_given) in [(&given, true), (&added, false)] {
            for input in &line.inputs {
                let mut pending = Vec::from_iter(input.locate(&folders, is_static));
                while let Some(path) = pending.pop() {
                    if !seen.insert(path.clone()) {
                        continue;
                    }
                    match script_in(&path) {
                        Some(script) => {
                            let named = named_in(&script, &path, &folders, is_static);
                            pending.extend(named.into_iter().rev());
                        }
                        None => files.push(File {
                            path,
                            spelling: input.spelling(),
                            position: is_given.then_some(input.position),
                            symbols: OnceCell::new(),
                        }),
                    }
                }
            }
        }
        Self {
            given,
            added,
            files,
        }
    }

    /// Whether a shared library at this position is linked even if nothing needs it.
    pub fn keeps_library_at(&self, position: usize) -> bool {
        let given = self.given.as_needed.iter().rfind(|(at, _)| *at <= position);
        given
            .or(self.added.as_needed.first())
            .is_none_or(|(_, is_as_needed)| !is_as_needed)
    }

    /// The files that the user names, and those of the driver's for which `is_wanted` holds.
    pub fn given_or(&self, is_wanted: impl Fn(&Path) -> bool) -> impl Iterator<Item = &File> {
        let files = self.files.iter();
        files.filter(move |file| file.position.is_some() || is_wanted(&file.path))
    }
}

/// Whether a library's file name has one of these starts. Its version and its ending vary.
pub fn name_starts_with(file: &Path, starts: &[&str]) -> bool {
    let name = file.file_name().unwrap_or_default().as_encoded_bytes();
    starts.iter().any(|it| name.starts_with(it.as_bytes()))
}

/// The text of a linker script that names inputs, without its comments.
fn script_in(path: &Path) -> Option<String> {
    let file = fs::File::open(path).ok()?;
    let mut start = [0; 4];
    (&file).read_exact(&mut start).ok()?;
    if start == object::elf::ELFMAG || start.starts_with(b"!<") {
        return None;
    }
    let mut text = String::new();
    start
        .chain(file)
        .take(LONGEST_SCRIPT)
        .read_to_string(&mut text)
        .ok()?;
    let pieces = text
        .split("*/")
        .filter_map(|piece| piece.split("/*").next());
    let text = Vec::from_iter(pieces).join(" ");
    (text.contains("INPUT") || text.contains("GROUP")).then_some(text)
}

/// A bare name is looked for beside the script, then in the working folder, then like a library.
fn named_in(script: &str, path: &Path, folders: &[PathBuf], is_static: bool) -> Vec<PathBuf> {
    let locate = |word: String| {
        Line::parse(&[word.into()])
            .inputs
            .pop()?
            .locate(folders, is_static)
    };
    let words = script.split(|c: char| c.is_whitespace() || "(),\"".contains(c));
    let files = words
        .filter(|word| word.starts_with("-l") || word.contains('.'))
        .filter_map(|word| {
            Some(path.with_file_name(word))
                .filter(|beside| beside.is_file())
                .or_else(|| locate(word.into()))
                .or_else(|| locate(format!("-l:{word}")))
        });
    files.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_stands_for_the_files_that_it_names() {
        let folder = tempfile::tempdir().unwrap();
        let script = "/* not libc.a */ GROUP ( libb.so.1, AS_NEEDED ( -lloop ) missing.a )";
        for (name, text) in [
            ("liba.so", script),
            ("libb.so.1", "\x7fELF"),
            ("libloop.so", "INPUT(-la \"libd.a\")"),
            ("libc.a", "!<arch>\n"),
            ("libd.a", "!<arch>\n"),
        ] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let given = Line::parse(&["-L".into(), folder.path().into(), "-la".into()]);
        let inputs = Inputs::of(given, Line::parse(&["-lc".into(), "-ld".into()]));
        let describe =
            |file: &File| format!("{:?} {:?}", file.path.file_name().unwrap(), file.position);
        assert_eq!(
            Vec::from_iter(inputs.files.iter().map(describe)),
            [
                r#""libb.so.1" Some(2)"#,
                r#""libd.a" Some(2)"#,
                r#""libc.a" None"#
            ]
        );
    }
}
