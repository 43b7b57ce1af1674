//! The filters that `-filter` and `-optTauSelectFile` name.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rsinst_filter::{Filter, Subject};
use rsinst_model::{Definition, Kind};

use crate::message::say;
use crate::table::read_records;

/// More unmatched patterns than this are only counted.
const MOST_NAMED: usize = 5;

#[derive(Debug, Default)]
pub struct Filters(Vec<(PathBuf, Filter)>);

impl Filters {
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let read = |path: &PathBuf| Ok((path.clone(), Filter::read(path)?));
        paths.iter().map(read).collect::<Result<_>>().map(Self)
    }

    /// Asks every filter, so that each notes its matches.
    pub fn select<'a>(&self, function: impl Into<Subject<'a>> + Copy) -> bool {
        let excluding = self
            .0
            .iter()
            .filter(|(_, filter)| filter.excludes(function));
        excluding.count() == 0
    }

    pub fn note_ignored(&self) {
        for (path, filter) in &self.0 {
            for section in filter.ignored() {
                let (path, line, name) = (path.display(), section.line, &section.text);
                say(format_args!(
                    "note: {path}:{line}: the {name} is accepted and ignored"
                ));
            }
        }
    }

    /// Only a linked file holds all the functions that a pattern may be meant for.
    pub fn note_unmatched(&self, linked: &Path) {
        if self.0.is_empty() || !linked.is_file() {
            return;
        }
        for definition in read_records(linked).unwrap_or_default() {
            if let Definition::Region(record) = definition
                && record.kind == Kind::Function
            {
                self.select(&record);
            }
        }
        for (path, filter) in &self.0 {
            let unmatched = filter.unmatched();
            let (path, linked) = (path.display(), linked.display());
            for entry in unmatched.iter().take(MOST_NAMED) {
                let (line, pattern) = (entry.line, &entry.text);
                say(format_args!(
                    "note: {path}:{line}: `{pattern}` matches no function of {linked}"
                ));
            }
            if let more @ 1.. = unmatched.len().saturating_sub(MOST_NAMED) {
                say(format_args!(
                    "note: {path}: {more} more of its patterns match none"
                ));
            }
        }
    }
}
