//! Which crate may use which.

use std::fs;

use crate::support::repository;

/// Each crate with those that it may use, which all stand below it.
const LAYERS: &[(&str, &str)] = &[
    (
        "rsinst",
        "wrap launch experiment report adapters replay analysis formats filter runtime toolchain model",
    ),
    ("wrap", "adapters rewrite filter runtime toolchain model"),
    ("launch", "adapters runtime toolchain model"),
    (
        "experiment",
        "adapters replay analysis formats filter runtime toolchain model",
    ),
    ("report", "replay analysis model"),
    ("adapters", "rewrite filter runtime toolchain model"),
    ("replay", "analysis model"),
    ("analysis", "model"),
    ("formats", "model"),
    ("rewrite", "model"),
    ("filter", "model"),
    ("runtime", "toolchain"),
    ("toolchain", ""),
    ("model", ""),
];

#[test]
fn a_crate_uses_only_those_that_its_row_allows() {
    for folder in fs::read_dir(repository("crates")).unwrap().flatten() {
        let name = folder.file_name();
        let row = LAYERS.iter().position(|(known, _)| name == *known);
        let row = row.unwrap_or_else(|| panic!("{name:?} needs a row"));
        let manifest = fs::read_to_string(folder.path().join("Cargo.toml")).unwrap();
        let sections = manifest
            .split("\n[")
            .filter(|section| !section.starts_with("dev-"));
        let lines = sections.flat_map(str::lines);
        for used in lines.filter_map(|line| line.strip_prefix("rsinst-")?.split(['.', ' ']).next())
        {
            let is_allowed = LAYERS[row].1.split(' ').any(|allowed| allowed == used);
            let is_below = LAYERS[row + 1..].iter().any(|(below, _)| *below == used);
            assert!(is_allowed && is_below, "{name:?} must not use {used}");
        }
    }
}
