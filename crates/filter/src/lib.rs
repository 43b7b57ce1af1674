//! Score-P and TAU selection rules. `docs/filters.md` defines them, `runtime-c/src/core/filter` is their
//! twin at run time, and `spec/filter-cases.txt` holds both to the same answers.

mod glob;
mod mangled;
mod rule;
mod scorep;
mod signature;
mod subject;
mod tau;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rsinst_model::Filtering;
pub use rule::{Entry, SyntaxError};
use rule::{RuleSet, Target};
use subject::Spellings;
pub use subject::Subject;

/// The size of the largest filter file, in bytes.
pub const LARGEST_FILE: usize = 4 << 20;

/// Why a filter file cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the filter {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("{}:{}: {}", path.display(), error.line, error.cause)]
    Syntax { path: PathBuf, error: SyntaxError },
}

/// The rules of one file. The default excludes nothing.
#[derive(Debug, Default)]
pub struct Filter(RuleSet);

impl Filter {
    /// Reads a file in either syntax.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let path = path.to_path_buf();
        let mut bytes = Vec::new();
        let limit = LARGEST_FILE as u64 + 1;
        match File::open(&path).and_then(|file| file.take(limit).read_to_end(&mut bytes)) {
            Ok(_) => Self::parse(&bytes).map_err(|error| Error::Syntax { path, error }),
            Err(cause) => Err(Error::Read { path, cause }),
        }
    }

    /// Reads a text in either syntax.
    pub fn parse(bytes: &[u8]) -> Result<Self, SyntaxError> {
        if bytes.len() > LARGEST_FILE {
            let cause = "a filter may hold 4 MiB at most; shorten it with wildcards";
            return Err(SyntaxError::at(1, cause));
        }
        if bytes.contains(&0) {
            let cause = "this is not plain text; save the filter as UTF-8";
            return Err(SyntaxError::at(1, cause));
        }
        let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
        let text = text.trim_start_matches('\u{feff}');
        let lines = (1..).zip(text.split(['\n', '\r']));
        let is_tau = lines.clone().find_map(|(_, line)| {
            let line = line.trim_ascii().to_ascii_uppercase();
            let is_tau = line.starts_with("BEGIN_");
            (is_tau || line.starts_with("SCOREP_")).then_some(is_tau)
        });
        match is_tau {
            Some(true) => tau::parse(lines).map(Self),
            _ => scorep::parse(lines).map(Self),
        }
    }

    /// Whether a region is left out. Notes the patterns that match it.
    pub fn excludes<'a>(&self, region: impl Into<Subject<'a>>) -> bool {
        let subject = region.into();
        if matches!(subject.filtering, Filtering::Never | Filtering::Scorep) {
            return false;
        }
        let spellings = Spellings::of(subject);
        let [by_file, by_name] = [Target::File, Target::Name].map(|target| {
            let mut excluded = subject.is_function() && self.0.required.contains(&target);
            for rule in self.0.rules.iter().filter(|rule| rule.target == target) {
                if rule.try_on(&spellings) {
                    excluded = rule.excludes;
                }
            }
            excluded
        });
        by_file || by_name
    }

    /// The patterns that have matched none of the regions given to `excludes`, by line.
    pub fn unmatched(&self) -> Vec<&Entry> {
        let unmatched = self.0.rules.iter().filter(|rule| !rule.has_matched());
        let mut entries: Vec<_> = unmatched.map(|rule| &rule.entry).collect();
        entries.sort_by_key(|entry| entry.line);
        entries
    }

    /// The names of TAU's sections that have no effect, each with the line of its first entry.
    pub fn ignored(&self) -> &[Entry] {
        &self.0.ignored
    }
}
