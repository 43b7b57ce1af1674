//! Holds the matchers of the build and of the run to `spec/filter-cases.txt`.

use std::fs;

use rsinst_filter::Filter;
use rsinst_model::Record;

use crate::support::{Scratch, repository, text};

/// Prints `-` for each record on its command line that the runtime excludes, and `+` for the others.
const DRIVER: &str = r#"
#include <stdio.h>
void *link_with_rsinst_enter(char **site);
void link_with_rsinst_exit(void *token);
int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        char *site = argv[i];
        void *token = link_with_rsinst_enter(&site);
        putchar(token ? '+' : '-');
        if (token) link_with_rsinst_exit(token);
    }
    return 0;
}"#;

#[derive(Default)]
struct Case {
    title: String,
    lines: Vec<String>,
    regions: Vec<Record>,
    verdicts: String,
    unmatched: Vec<String>,
    faulty_line: Option<usize>,
}

impl Case {
    /// The file as typed, and as an editor on Windows may save it.
    fn files(&self) -> [String; 2] {
        let untidy = self.lines.iter().map(|line| format!("\t{line} \t\r\n"));
        [
            self.lines.join("\n"),
            format!("\u{feff}{}", String::from_iter(untidy)),
        ]
    }
}

fn region(description: &str) -> Record {
    let fields: Vec<_> = description.split(" ; ").collect();
    Record {
        kind: fields[0].into(),
        role: "function".into(),
        name: fields[1].into(),
        short_name: (*fields.get(2).unwrap_or(&fields[1])).into(),
        file: (*fields.get(3).unwrap_or(&"")).into(),
        ..Record::default()
    }
}

fn cases() -> Vec<Case> {
    let table = fs::read_to_string(repository("spec/filter-cases.txt")).unwrap();
    let case = |text: &str| {
        let (title, rows) = text.split_once('\n').unwrap();
        let mut case = Case {
            title: title.into(),
            ..Case::default()
        };
        for (mark, rest) in rows.lines().filter_map(|row| row.split_once(' ')) {
            match mark {
                "|" => case.lines.push(rest.into()),
                "?" => case.unmatched.push(rest.into()),
                "!" => case.faulty_line = Some(rest.parse().unwrap()),
                _ => {
                    case.verdicts += mark;
                    case.regions.push(region(rest));
                }
            }
        }
        case
    };
    let cases: Vec<_> = table.split("\n== ").skip(1).map(case).collect();
    assert!(!cases.is_empty());
    cases
}

#[test]
fn the_build_agrees_with_the_table() {
    for case in cases() {
        for file in case.files() {
            let filter = Filter::parse(file.as_bytes());
            let faulty_line = filter.as_ref().err().map(|error| error.line);
            assert_eq!(faulty_line, case.faulty_line, "{}", case.title);
            let Ok(filter) = filter else { continue };
            let verdict = |region| if filter.excludes(region) { '-' } else { '+' };
            let verdicts: String = case.regions.iter().map(verdict).collect();
            assert_eq!(verdicts, case.verdicts, "{}", case.title);
            let unmatched =
                Vec::from_iter(filter.unmatched().iter().map(|entry| entry.text.clone()));
            assert_eq!(unmatched, case.unmatched, "{}", case.title);
        }
    }
}

#[test]
fn the_run_agrees_with_the_table() {
    let scratch = Scratch::new();
    scratch.write("driver.c", DRIVER);
    scratch.run("rsinst -functions=none gcc driver.c -o driver");
    for case in cases() {
        let records = Vec::from_iter(case.regions.iter().map(Record::encode));
        for file in case.files() {
            let mut command = scratch.write("rules", file).command("./driver");
            let output = command
                .args(&records)
                .env("RSINST_FILTER", "rules")
                .output()
                .unwrap();
            assert!(output.status.success(), "{}", case.title);
            assert_eq!(text(&output.stdout), case.verdicts, "{}", case.title);
            let warning = text(&output.stderr);
            match case.faulty_line {
                Some(line) => assert!(
                    warning.starts_with(&format!("rsinst: rules:{line}: ")),
                    "{warning}"
                ),
                None => assert_eq!(warning, "", "{}", case.title),
            }
            let report = scratch.report();
            let notes = report.0["measurement"]["unmatched_patterns"]
                .as_array()
                .unwrap();
            let patterns = notes
                .iter()
                .map(|note| note.as_str().unwrap().split_once(": ").unwrap().1);
            assert_eq!(Vec::from_iter(patterns), case.unmatched, "{}", case.title);
        }
    }
}
