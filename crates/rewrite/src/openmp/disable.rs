//! The names that `-disable` takes.

use super::directive::Directive;
use super::table::Construct::{self, *};
use crate::Disabled;

/// Each name with the constructs that it stands for; `omp` and `locks` are handled apart.
const NAMES: &[(&str, &[Construct])] = &[
    ("omp", &[]),
    (
        "sync",
        &[Atomic, Critical, Flush, Master, Masked, Ordered, Single],
    ),
    ("locks", &[]),
    ("atomic", &[Atomic]),
    ("barrier", &[Barrier]),
    ("critical", &[Critical]),
    ("do", &[For]),
    ("flush", &[Flush]),
    ("for", &[For]),
    ("loop", &[Loop]),
    ("masked", &[Master, Masked]),
    ("master", &[Master, Masked]),
    ("ordered", &[Ordered]),
    ("parallel", &[Parallel]),
    ("scope", &[Scope]),
    ("section", &[Section]),
    ("sections", &[Sections, Section]),
    ("single", &[Single]),
    (
        "target",
        &[
            Target,
            TargetData,
            TargetEnterData,
            TargetExitData,
            TargetUpdate,
        ],
    ),
    ("task", &[Task, Taskgroup, Taskloop, Taskwait, Taskyield]),
    ("taskgroup", &[Taskgroup]),
    ("taskloop", &[Taskloop]),
    ("taskwait", &[Taskwait]),
    ("taskyield", &[Taskyield]),
    ("teams", &[Teams]),
    ("workshare", &[Workshare]),
];

/// A name that `-disable` does not take.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not an OpenMP construct or group; choose from {names}", names = all_names())]
pub struct UnknownConstruct(pub String);

fn all_names() -> String {
    let names: Vec<_> = NAMES.iter().map(|(name, _)| *name).collect();
    names.join(", ")
}

impl Disabled {
    /// Adds the names in a list with commas. They may be in any letter case, and may carry
    /// OPARI2's prefix `omp:`.
    pub fn add(&mut self, list: &str) -> Result<(), UnknownConstruct> {
        for word in list.split([',', '+', ' ']).filter(|word| !word.is_empty()) {
            let lower = word.to_ascii_lowercase();
            let name = lower.strip_prefix("omp:").unwrap_or(&lower);
            if !NAMES.iter().any(|(known, _)| *known == name) {
                return Err(UnknownConstruct(word.into()));
            }
            self.0.push(name.into());
        }
        Ok(())
    }

    fn names(&self, name: &str) -> bool {
        self.0.iter().any(|word| word == name)
    }

    /// Whether the outermost leaf of `directive` is to be left alone.
    pub fn covers(&self, directive: &Directive) -> bool {
        self.names("omp")
            || NAMES
                .iter()
                .any(|(name, members)| members.contains(&directive.construct()) && self.names(name))
    }

    /// Whether lock calls are to be left alone.
    pub fn covers_locks(&self) -> bool {
        ["omp", "sync", "locks"].iter().any(|name| self.names(name))
    }
}

#[cfg(test)]
mod tests {
    use super::super::Dialect;
    use super::*;

    #[test]
    fn groups_stand_for_their_members() {
        let mut disabled = Disabled::default();
        disabled.add("omp:SYNC,taskwait").unwrap();
        let covers = |text| disabled.covers(&Directive::parse(text, Dialect::C).unwrap());
        assert!(covers("atomic") && covers("taskwait") && disabled.covers_locks());
        assert!(!covers("task") && !covers("parallel"));
    }

    #[test]
    fn an_unknown_name_is_refused_with_the_choices() {
        let message = Disabled::default()
            .add("atomic,lock")
            .unwrap_err()
            .to_string();
        assert!(message.starts_with("`lock` is not") && message.contains("locks"));
    }
}
