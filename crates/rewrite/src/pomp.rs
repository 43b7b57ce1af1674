//! The POMP directives with which programs mark regions, whatever the language.

/// What follows `#pragma pomp` or `!$POMP`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pomp {
    Begin(String),
    /// Also `altend`, which stands before an early exit.
    End(String),
    Pause,
    Resume,
    /// `init` and `finalize`: the measurement starts and ends by itself.
    Nothing,
    /// Whether the OpenMP constructs from here on get probes.
    Instrument(bool),
}

/// Why a construct after `noinstrument` has no probe.
pub const NOT_INSTRUMENTED: &str = "after pomp noinstrument";

impl Pomp {
    /// Reads a directive in any letter case, with any blanks. A region's name keeps its case.
    pub fn parse(text: &str) -> Option<Self> {
        let (words, name) = match text.split_once('(') {
            Some((words, rest)) => (words, Some(rest.trim_end().strip_suffix(')')?.trim())),
            None => (text, None),
        };
        let is_plain = |name: &str| {
            let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-.: ".contains(c);
            !name.is_empty() && name.chars().all(is_allowed)
        };
        let words = words.to_ascii_lowercase().replace([' ', '\t', '\r'], "");
        Some(match (words.as_str(), name) {
            ("instbegin", Some(name)) if is_plain(name) => Self::Begin(name.into()),
            ("instend" | "instaltend", Some(name)) if is_plain(name) => Self::End(name.into()),
            ("instoff", None) => Self::Pause,
            ("inston", None) => Self::Resume,
            ("instinit" | "instfinalize", None) => Self::Nothing,
            ("instrument", None) => Self::Instrument(true),
            ("noinstrument", None) => Self::Instrument(false),
            _ => return None,
        })
    }
}

/// The phrase for a directive that has no effect.
pub fn shortfall(line: u32, reason: &str) -> String {
    format!("the pomp directive on line {line} {reason}")
}

/// Where `noinstrument` holds. Places are numbers that rise through the text.
#[derive(Debug, Default)]
pub struct Switches(Vec<(usize, bool)>);

impl Switches {
    pub fn of<'a>(directives: impl Iterator<Item = (usize, &'a Option<Pomp>)>) -> Self {
        let switch = |(at, pomp): (usize, &Option<Pomp>)| match pomp {
            Some(Pomp::Instrument(is_on)) => Some((at, *is_on)),
            _ => None,
        };
        Self(directives.filter_map(switch).collect())
    }

    pub fn is_off(&self, place: usize) -> bool {
        let passed = &self.0[..self.0.partition_point(|switch| switch.0 <= place)];
        passed.last().is_some_and(|switch| !switch.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_blanks_do_not_matter_outside_the_name() {
        assert_eq!(
            Pomp::parse(" INST\tBegin ( Solve_1 ) "),
            Some(Pomp::Begin("Solve_1".into()))
        );
        assert_eq!(Pomp::parse("inst altend(a)"), Some(Pomp::End("a".into())));
    }

    #[test]
    fn a_name_cannot_leave_its_quotes() {
        for text in [
            "inst begin(a\"b)",
            "inst begin(it's)",
            "inst begin()",
            "inst begin(a",
            "inst on(a)",
        ] {
            assert_eq!(Pomp::parse(text), None, "{text}");
        }
    }
}
