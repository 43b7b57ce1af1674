//! A program of `tests/programs/cases`, which break source instrumenters. It is built plainly and
//! through rsinst, must behave the same, and must show the counts that its leading comments give:
//! `build:`, `ranks:`, `exit:`, `visits: SHORT_NAME = N` and `path: a > b = N`.

use std::fs;
use std::path::PathBuf;

use crate::support::{Scratch, repository, text};

const WRAPPER: &str = "rsinst -strict -functions=all";

pub struct Case {
    path: PathBuf,
    headers: Vec<(String, String)>,
}

impl Case {
    pub fn read(file: &str) -> Self {
        let path = repository("tests/programs/cases").join(file);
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

    /// The compiler and its flags.
    pub fn build(&self) -> &str {
        self.value("build").unwrap()
    }

    /// What the program prints, or else how its build or its run failed.
    pub fn build_and_run(&self, build: &str, scratch: &Scratch) -> Result<String, String> {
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
        step(format!("{build} {file} -o app"), 0)?;
        let launcher = self
            .value("ranks")
            .map_or(String::new(), |ranks| format!("mpirun -np {ranks} "));
        let status = self.value("exit").map_or(0, |code| code.parse().unwrap());
        step(format!("RSINST_ADAPT=count {launcher}./app"), status)
    }

    pub fn check(&self, build: &str, new_scratch: &dyn Fn() -> Scratch) {
        let output = |build: &str, scratch: &Scratch| {
            let output = self.build_and_run(build, scratch);
            output.unwrap_or_else(|failure| panic!("{failure}"))
        };
        let plain = output(build, &new_scratch());
        let scratch = new_scratch();
        assert_eq!(output(&format!("{WRAPPER} {build}"), &scratch), plain);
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
