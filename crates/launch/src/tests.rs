//! The tables, against one another and against the manual.

use std::collections::BTreeSet;
use std::ffi::OsString;

use crate::row::Request;
use crate::{events, flags};

const MANUAL: &str = include_str!("../../../docs/run-flags.md");

/// The script, the example and the fate of each flag in the manual.
fn fates() -> Vec<(&'static str, &'static str, &'static str)> {
    let mut fates = Vec::new();
    for section in MANUAL.split("\n## ") {
        let script = section.lines().next().unwrap();
        for line in section.lines().filter(|line| line.starts_with("| `-")) {
            let cells = Vec::from_iter(line.split('|').map(str::trim));
            let examples = cells[1].split('`').skip(1).step_by(2);
            fates.extend(examples.map(|example| (script, example, cells[2])));
        }
    }
    fates
}

#[test]
fn each_flag_has_the_fate_that_the_manual_gives_it() {
    let mut scripts = BTreeSet::new();
    for (script, example, fate) in fates() {
        let tables = match script {
            "scorep-preload-init" => flags::OF_PRELOAD,
            _ => flags::OF_RUN,
        };
        let words = Vec::from_iter(example.split(' ').map(OsString::from));
        let found = match Request::parse(words, tables) {
            Ok(request) if request.command.is_empty() => "taken".into(),
            Ok(_) => "takes no value".into(),
            Err(error) if error.to_string().contains("is refused: ") => "refused".into(),
            Err(error) => error.to_string(),
        };
        let expected = fate.replace("works", "taken").replace("accepted", "taken");
        assert_eq!(found, expected, "{script} {example}");
        scripts.insert(script);
    }
    assert_eq!(scripts.len(), 3);
}

#[test]
fn what_is_refused_or_left_out_of_the_help_is_in_the_manual() {
    let rows = [flags::OF_RUN, flags::OF_PRELOAD, &[&events::EVENTS]].concat();
    let unseen = rows
        .into_iter()
        .flatten()
        .filter(|row| row.is_refused || row.help.is_empty());
    let fates = fates();
    for name in unseen.flat_map(|row| row.names) {
        let is_example =
            |(_, example, _): &(_, &str, _)| example.contains(name.trim_end_matches('*'));
        assert!(fates.iter().any(is_example), "{name}");
    }
}

#[test]
fn no_flag_is_in_two_rows() {
    for tables in [flags::OF_RUN, flags::OF_PRELOAD] {
        let mut seen = BTreeSet::new();
        for name in tables.iter().copied().flatten().flat_map(|row| row.names) {
            assert!(seen.insert(name), "{name}");
        }
    }
}
