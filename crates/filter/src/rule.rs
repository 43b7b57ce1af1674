//! The patterns of a file, and what each matches.

use std::sync::atomic::{AtomicBool, Ordering};

use rsinst_model::Filtering;

use crate::signature::Signature;
use crate::subject::Spellings;
use crate::{glob, mangled};

/// A fault in a filter's text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct SyntaxError {
    pub line: usize,
    pub cause: String,
}

impl SyntaxError {
    pub(crate) fn at(line: usize, cause: impl Into<String>) -> Self {
        let cause = cause.into().replace(char::is_control, "?");
        Self { line, cause }
    }
}

/// A pattern or instruction as the file spells it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub line: usize,
    pub text: String,
}

/// What a file says, in either syntax.
#[derive(Debug, Default)]
pub struct RuleSet {
    /// For files and for names, the last rule that matches decides.
    pub rules: Vec<Rule>,
    /// What a function must match a rule for, because TAU's include list is not empty.
    pub required: Vec<Target>,
    pub ignored: Vec<Entry>,
}

/// What a pattern is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    File,
    Name,
}

#[derive(Debug)]
pub struct Rule {
    pub target: Target,
    pub excludes: bool,
    /// In Score-P's syntax, whether `MANGLED` holds.
    pub is_mangled: Option<bool>,
    pub entry: Entry,
    pattern: String,
    /// The function that the pattern names, in the parts that a source text shows.
    signature: Signature,
    has_matched: AtomicBool,
}

impl Rule {
    pub fn new(target: Target, excludes: bool, pattern: String, entry: Entry) -> Self {
        let signature = mangled::decode(&pattern);
        Self {
            target,
            excludes,
            is_mangled: None,
            entry,
            signature: signature.unwrap_or_else(|| Signature::of(&pattern.replace("\\ ", " "))),
            pattern,
            has_matched: AtomicBool::new(false),
        }
    }

    pub fn has_matched(&self) -> bool {
        self.has_matched.load(Ordering::Relaxed)
    }

    /// Whether the rule applies to the region, which it remembers.
    pub fn try_on(&self, region: &Spellings) -> bool {
        let matches = match self.target {
            Target::File => self.matches_file(region.subject.file),
            Target::Name => self.matches_name(region),
        };
        self.has_matched.fetch_or(matches, Ordering::Relaxed);
        matches
    }

    /// Functions' paths are absolute, so a relative pattern is compared with their ends.
    fn matches_file(&self, path: &str) -> bool {
        let pattern = self.pattern.strip_prefix("./").unwrap_or(&self.pattern);
        // An annotation has the path that the compiler was given.
        let relative = pattern
            .strip_prefix("*/")
            .filter(|_| !path.starts_with('/'));
        if !path.is_empty() && relative.is_some_and(|rest| glob::matches(rest, path)) {
            return true;
        }
        let ends = path.rmatch_indices('/').map(|(at, _)| &path[at + 1..]);
        let ends = ends.take(if pattern.contains('/') { usize::MAX } else { 1 });
        let sees_whole = pattern.contains('/') || self.is_mangled.is_some() || !path.contains('/');
        let mut texts = ends.chain(sees_whole.then_some(path));
        !path.is_empty() && texts.any(|text| glob::matches(pattern, text))
    }

    fn matches_name(&self, region: &Spellings) -> bool {
        let subject = &region.subject;
        if subject.filtering == Filtering::Mpi && !self.signature.name.starts_with("MPI_") {
            return false;
        }
        if let Some(is_mangled) = self.is_mangled
            && !subject.mangled_name.is_empty()
        {
            // Score-P gave these names, so its own reading holds.
            let name = if is_mangled {
                subject.mangled_name
            } else {
                subject.name
            };
            return glob::matches(&self.pattern, name);
        }
        let is_spelling = |name: &String| glob::matches_in_any_case(&self.pattern, name);
        glob::matches(&self.pattern, subject.name)
            || region.fortran.iter().any(is_spelling)
            || self.pattern == subject.short_name
            || subject.filtering != Filtering::Annotation
                && self.signature.covers(&region.signature)
    }
}
