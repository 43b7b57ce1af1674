//! A program of `tests/programs/cases`, which break source instrumenters. It is built plainly and
//! through rsinst, must behave the same, and must show the counts that its leading comments give:
//! `build:`, `ranks:`, `exit:`, `visits: SHORT_NAME = N` and `path: a > b = N`. Rarer ones are
//! `more flags:`, which follow the file; `launch:`, which precedes the program; and `fails: TEXT`,
//! if the plain build or run ends with that.

use std::fs;
use std::path::PathBuf;

use crate::support::{Scratch, repository, text};

const WRAPPER: &str = "rsinst -strict -functions=all";

pub struct Case {
    path: PathBuf,
    headers: Vec<(String, String)>,
}

impl Case {
    /// Each of `overrides` is a comment's text, and takes the place of one about the same thing.
    pub fn read(file: &str, overrides: &[&str]) -> Self {
        let path = repository("tests/programs/cases").join(file);
        let source = text(&fs::read(&path).unwrap());
        let comments = source.lines().filter_map(|line| {
            let marks = ["//", "/*", "!"];
            let comment = marks.iter().find_map(|mark| line.strip_prefix(mark))?;
            Some(comment.trim().trim_end_matches("*/"))
        });
        let subject = |comment: &str| Some(comment.rsplit_once('=')?.0.to_owned());
        let replaced = Vec::from_iter(overrides.iter().filter_map(|comment| subject(comment)));
        let kept = comments
            .filter(|comment| subject(comment).is_none_or(|subject| !replaced.contains(&subject)));
        let headers = (overrides.iter().copied().chain(kept))
            .filter_map(|comment| comment.split_once(':'))
            .map(|(key, value)| (key.to_owned(), value.trim().to_owned()))
            .collect();
        Self { path, headers }
    }

    fn value(&self, key: &str) -> Option<&str> {
        let header = self.headers.iter().find(|header| header.0 == key);
        header.map(|header| header.1.as_str())
    }

    /// The compiler and its flags.
    pub fn build(&self) -> &str {
        self.value("build").unwrap()
    }

    /// What the program prints, or else how its build or its run failed.
    fn build_and_run(&self, build: &str, scratch: &Scratch) -> Result<String, String> {
        for entry in fs::read_dir(self.path.parent().unwrap()).unwrap() {
            let sibling = entry.unwrap().path();
            if sibling.file_stem() == self.path.file_stem() {
                scratch.write(sibling.file_name().unwrap(), fs::read(&sibling).unwrap());
            }
        }
        let step = |line: String, status: i32| {
            let output = scratch.attempt(&line);
            let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
            if output.status.code() == Some(status) {
                Ok(stdout)
            } else {
                Err(format!("`{line}`: {}\n{stdout}{stderr}", output.status))
            }
        };
        let file = self.path.file_name().unwrap().display();
        let flags = self.value("more flags").unwrap_or_default();
        step(format!("{build} {file} {flags} -o app"), 0)?;
        let launcher = match self.value("ranks") {
            Some(ranks) => &format!("mpirun -np {ranks}"),
            None => self.value("launch").unwrap_or_default(),
        };
        let status = self.value("exit").map_or(0, |code| code.parse().unwrap());
        step(format!("RSINST_ADAPT=count {launcher} ./app"), status)
    }

    pub fn check(&self, build: &str, new_scratch: fn() -> Scratch) {
        let plain = self.build_and_run(build, &new_scratch());
        if let Some(known) = self.value("fails") {
            let failure = plain.expect_err("it is said to fail");
            return assert!(failure.contains(known), "{failure}");
        }
        let plain = plain.unwrap_or_else(|failure| panic!("{failure}"));
        let scratch = new_scratch();
        let measured = self.build_and_run(&format!("{WRAPPER} {build}"), &scratch);
        let printed = measured.unwrap_or_else(|failure| panic!("{failure}"));
        assert_eq!(printed, plain);
        let report = scratch.report();
        let wrong = Vec::from_iter(self.headers.iter().filter_map(|(key, value)| {
            let (name, expected) = value.rsplit_once('=')?;
            let found = match key.as_str() {
                "visits" => report.visits(name.trim()),
                "path" => report.path_visits(name.trim()),
                _ => return None,
            };
            (found.to_string() != expected.trim()).then(|| format!("{value}, but is {found}"))
        }));
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}
