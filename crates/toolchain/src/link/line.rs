//! Reads a line as the linker would, with the words that a driver passes on to it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// The options whose value is the next word, as far as that could be taken for an input.
const TAKE_A_VALUE: &[&str] = &[
    "-o",
    "-L",
    "-l",
    "-I",
    "-isystem",
    "-D",
    "-T",
    "-MF",
    "-MT",
    "-Map",
    "-rpath",
    "-rpath-link",
    "-soname",
    "-plugin",
    "-dynamic-linker",
    "--version-script",
    "--dynamic-list",
    "-include",
];

/// What matters here of a compiler's or a linker's arguments.
#[derive(Debug, Default)]
pub struct Line {
    pub library_folders: Vec<PathBuf>,
    pub include_folders: Vec<PathBuf>,
    pub definitions: Vec<OsString>,
    pub inputs: Vec<Input>,
    /// Whether it has `-static`, which holds wherever it stands.
    pub is_static: bool,
    /// Each `--as-needed` and `--no-as-needed` outside a pushed state, with its argument's index.
    pub as_needed: Vec<(usize, bool)>,
}

#[derive(Clone, Debug)]
pub struct Input {
    /// The index of the argument at which it starts.
    pub position: usize,
    name: Name,
}

#[derive(Clone, Debug)]
enum Name {
    File(PathBuf),
    Library { name: OsString, archive_only: bool },
}

impl Line {
    pub fn parse(arguments: &[OsString]) -> Self {
        let mut line = Self::default();
        let mut archive_only = false;
        let mut saved_states = Vec::new();
        let mut words = linker_words(arguments).into_iter();
        while let Some((position, word)) = words.next() {
            let (option, value) = if TAKE_A_VALUE.iter().any(|option| option.as_bytes() == word) {
                (word, words.next().map_or(&[][..], |(_, value)| value))
            } else if matches!(word, [b'-', b'L' | b'l' | b'I' | b'D', ..]) {
                word.split_at(2)
            } else {
                (word, &[][..])
            };
            let value = OsStr::from_bytes(value).to_owned();
            let mut add_input = |name| line.inputs.push(Input { position, name });
            match option {
                b"-L" => line.library_folders.push(value.into()),
                b"-I" | b"-isystem" => line.include_folders.push(value.into()),
                b"-D" => line.definitions.push(value),
                b"-l" => add_input(Name::Library {
                    name: value,
                    archive_only,
                }),
                b"-static" | b"--static" | b"-static-pie" => line.is_static = true,
                b"-Bstatic" | b"-dn" | b"-non_shared" => archive_only = true,
                b"-Bdynamic" | b"-dy" | b"-call_shared" => archive_only = false,
                b"--as-needed" | b"--no-as-needed" if saved_states.is_empty() => {
                    line.as_needed.push((position, option == b"--as-needed"));
                }
                b"--push-state" => saved_states.push(archive_only),
                b"--pop-state" => archive_only = saved_states.pop().unwrap_or(archive_only),
                [b'-', ..] => {}
                file => add_input(Name::File(OsStr::from_bytes(file).into())),
            }
        }
        line
    }
}

/// The words inside `-Wl,` and after `-Xlinker` among the others, each with its argument's index.
fn linker_words(arguments: &[OsString]) -> Vec<(usize, &[u8])> {
    let mut words = Vec::new();
    for (position, argument) in arguments.iter().enumerate() {
        if let Some(list) = argument.as_bytes().strip_prefix(b"-Wl,") {
            words.extend(
                list.split(|&byte| byte == b',')
                    .map(|word| (position, word)),
            );
        } else if argument != "-Xlinker" {
            let is_passed_on = position > 0 && arguments[position - 1] == "-Xlinker";
            words.push((position - usize::from(is_passed_on), argument.as_bytes()));
        }
    }
    words
}

impl Input {
    /// One argument that names it again. A library without a soname is recorded as it is spelled.
    pub fn spelling(&self) -> OsString {
        match &self.name {
            Name::File(path) => path.into(),
            Name::Library { name, .. } => OsString::from_iter(["-l".as_ref(), &**name]),
        }
    }

    /// The file that the linker reads for it, if there is one.
    pub fn locate(&self, folders: &[PathBuf], is_static: bool) -> Option<PathBuf> {
        let (name, archive_only) = match &self.name {
            Name::File(path) => return Some(path.clone()).filter(|path| path.is_file()),
            Name::Library { name, archive_only } => (name, *archive_only || is_static),
        };
        let with_suffix =
            |suffix: &str| OsString::from_iter(["lib".as_ref(), &**name, suffix.as_ref()]);
        let file_names = match name.as_bytes().strip_prefix(b":") {
            Some(exact) => vec![OsStr::from_bytes(exact).to_owned()],
            None if archive_only => vec![with_suffix(".a")],
            None => vec![with_suffix(".so"), with_suffix(".a")],
        };
        folders
            .iter()
            .flat_map(|folder| file_names.iter().map(|file| folder.join(file)))
            .find(|path| path.is_file())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The position and file name of each input, in a folder with `libmpi.so` and `libmpi.a`.
    fn located(text: &str) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        for file in ["libmpi.so", "libmpi.a"] {
            std::fs::write(folder.path().join(file), "").unwrap();
        }
        let text = text.replace("DIR", folder.path().to_str().unwrap());
        let line = Line::parse(&Vec::from_iter(text.split(' ').map(OsString::from)));

        let describe = |input: &Input| {
            let path = input.locate(&line.library_folders, line.is_static)?;
            Some(format!(
                "{} {}",
                input.position,
                path.file_name()?.display()
            ))
        };
        line.inputs.iter().filter_map(describe).collect()
    }

    #[test]
    fn libraries_are_found_however_they_are_spelled() {
        assert_eq!(located("-lmpi -L DIR"), ["0 libmpi.so"]);
        assert_eq!(
            located("-Wl,-LDIR,-l,mpi -l:libmpi.a"),
            ["0 libmpi.so", "1 libmpi.a"]
        );
        assert_eq!(located("-O2 -Xlinker DIR/libmpi.so"), ["1 libmpi.so"]);
    }

    #[test]
    fn static_options_choose_the_archive() {
        assert_eq!(located("-LDIR -lmpi -static"), ["1 libmpi.a"]);
        assert_eq!(
            located("-LDIR -Wl,--push-state,-Bstatic -lmpi -Wl,--pop-state -lmpi"),
            ["2 libmpi.a", "4 libmpi.so"]
        );
    }

    #[test]
    fn an_old_output_is_no_input() {
        assert!(located("-o DIR/libmpi.so").is_empty());
    }
}
