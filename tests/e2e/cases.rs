//! The programs in `tests/programs/cases`, which break source instrumenters. Each is built plainly
//! and through rsinst, must behave the same, and must show the counts that its leading comments
//! give: `build:`, `ranks:`, `exit:`, `visits: SHORT_NAME = N` and `path: a > b = N`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Scratch, repository, text};

struct Case {
    path: PathBuf,
    headers: Vec<(String, String)>,
}

impl Case {
    fn read(path: PathBuf) -> Self {
        let source = text(&fs::read(&path).unwrap());
        let header = |line: &str| {
            let marks = ["//", "/*", "!"];
            let comment = marks.iter().find_map(|mark| line.strip_prefix(mark))?;
            let (key, value) = comment.trim().trim_end_matches("*/").split_once(':')?;
            Some((key.to_owned(), value.trim().to_owned()))
        };
        let headers = source.lines().filter_map(header).collect();
        Self { path, headers }
    }

    fn value(&self, key: &str) -> Option<&str> {
        let header = self.headers.iter().find(|header| header.0 == key);
        header.map(|header| header.1.as_str())
    }

    fn name(&self) -> &str {
        self.path.file_name().unwrap().to_str().unwrap()
    }

    fn build_and_run(&self, wrapper: &str) -> Result<(Scratch, Option<i32>, String), String> {
        let scratch = Scratch::new();
        for sibling in files(self.path.parent().unwrap()) {
            if sibling.file_stem() == self.path.file_stem() {
                scratch.write(sibling.file_name().unwrap(), fs::read(&sibling).unwrap());
            }
        }
        let build = self.value("build").unwrap();
        let built = scratch.attempt(&format!("{wrapper} {build} {} -o app", self.name()));
        if !built.status.success() {
            return Err(format!("`{wrapper} {build}`: {}", text(&built.stderr)));
        }
        let launcher = self
            .value("ranks")
            .map(|ranks| format!("mpirun -np {ranks}"));
        let launcher = launcher.unwrap_or_default();
        let ran = scratch.attempt(&format!("RSINST_ADAPT=count {launcher} ./app"));
        Ok((scratch, ran.status.code(), text(&ran.stdout)))
    }

    fn check(&self) -> Result<(), String> {
        let (_, status, output) = self.build_and_run("")?;
        if status != Some(self.value("exit").map_or(0, |code| code.parse().unwrap())) {
            return Err(format!("the plain program exits {status:?}"));
        }
        let measured = self.build_and_run("rsinst -strict -functions=all")?;
        if (measured.1, &measured.2) != (status, &output) {
            return Err(format!(
                "{:?} and {:?}, not {output:?}",
                measured.1, measured.2
            ));
        }
        let report = measured.0.report();
        let wrong = self.headers.iter().filter_map(|(key, value)| {
            let (name, expected) = value.rsplit_once('=')?;
            let found = match key.as_str() {
                "visits" => report.visits(name.trim()),
                "path" => report.path_visits(name.trim()),
                _ => return None,
            };
            (found.to_string() != expected.trim()).then(|| format!("{value}, but is {found}"))
        });
        match wrong.collect::<Vec<_>>() {
            wrong if wrong.is_empty() => Ok(()),
            wrong => Err(wrong.join("; ")),
        }
    }
}

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

/// Checks the cases of a language: 0 for C, 1 for C++, and 2 for all others.
fn check_language(language: usize) {
    let language_of = |path: &PathBuf| {
        let suffix = path.extension().unwrap_or_default();
        ["c", "cpp"]
            .iter()
            .position(|known| suffix == *known)
            .unwrap_or(2)
    };
    let cases: Vec<_> = files(&repository("tests/programs/cases"))
        .filter(|path| language_of(path) == language)
        .map(Case::read)
        .filter(|case| case.value("build").is_some())
        .collect();
    assert!(!cases.is_empty());
    let failures: Vec<_> = cases
        .iter()
        .filter_map(|case| Some(format!("{}: {}", case.name(), case.check().err()?)))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn c_programs_behave_the_same_and_are_counted() {
    check_language(0);
}

#[test]
fn cxx_programs_behave_the_same_and_are_counted() {
    check_language(1);
}

#[test]
fn fortran_programs_behave_the_same_and_are_counted() {
    check_language(2);
}
