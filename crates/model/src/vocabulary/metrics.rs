//! The metrics that rsinst knows by name. `spec/metrics.txt` is the table.

use wildmatch::WildMatch;

use super::Kind;

macro_rules! standard_metrics {
    ($($variant:ident = $name:literal,)*) => {
        /// A row of the table. A parent precedes its children, and its value contains theirs.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum StandardMetric {
            $($variant,)*
        }

        impl StandardMetric {
            /// In the table's order, so `metric as usize` is a position here.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The unique name.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/metrics.rs"));

struct Row {
    parent: Option<StandardMetric>,
    title: &'static str,
    unit: &'static str,
    formula: Formula,
    holds: &'static str,
}

/// How the values of a metric combine over call paths and threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Aggregation {
    #[default]
    Sum,
    Minimum,
    Maximum,
}

impl Aggregation {
    /// Folds a value into a total that may not have begun.
    pub fn include(self, total: Option<f64>, value: f64) -> f64 {
        total.map_or(value, |total| match self {
            Self::Sum => total + value,
            Self::Minimum => total.min(value),
            Self::Maximum => total.max(value),
        })
    }
}

/// Where the values of a metric come from. The table's head explains each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formula {
    /// With the names that it claims among the regions of one kind, or of any.
    Time(Option<Kind>, &'static [&'static str]),
    Idle,
    LeftOut,
    Visits(Scope),
    Sum(&'static [StandardMetric], Scope),
    AboveMean,
    BelowMean,
    OffMean,
    Recorded(Aggregation),
    Traced,
}

/// The regions over which a count is taken, by their time metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    All,
    Inside(&'static [StandardMetric]),
    Outside(&'static [StandardMetric]),
}

impl Scope {
    /// Whether it holds the regions of this time metric.
    pub fn holds(self, time: StandardMetric) -> bool {
        match self {
            Self::All => true,
            Self::Inside(metrics) => metrics.iter().any(|&metric| time.is_within(metric)),
            Self::Outside(metrics) => !Self::Inside(metrics).holds(time),
        }
    }
}

impl StandardMetric {
    pub fn parent(self) -> Option<Self> {
        ROWS[self as usize].parent
    }

    pub fn title(self) -> &'static str {
        ROWS[self as usize].title
    }

    /// `sec`, `bytes` or `occ`.
    pub fn unit(self) -> &'static str {
        ROWS[self as usize].unit
    }

    pub fn formula(self) -> Formula {
        ROWS[self as usize].formula
    }

    /// What the manual says beyond the title, in Markdown; often nothing.
    pub fn holds(self) -> &'static str {
        ROWS[self as usize].holds
    }

    /// Whether only the analysis of a trace gives it.
    pub fn is_traced(self) -> bool {
        self.formula() == Formula::Traced
    }

    /// All those that the analysis of a trace gives.
    pub fn traced() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|m| m.is_traced())
    }

    /// Whether it is `whole`, or lies below it.
    pub fn is_within(self, whole: Self) -> bool {
        std::iter::successors(Some(self), |metric| metric.parent()).any(|metric| metric == whole)
    }

    /// The time metric whose formula claims a region of this kind by one of its names.
    pub(crate) fn claiming(kind: Kind, names: [&str; 2]) -> Option<Self> {
        let claims = Self::ALL.iter().flat_map(|&metric| {
            let patterns = match metric.formula() {
                Formula::Time(of, patterns) if of.is_none_or(|of| of == kind) => patterns,
                _ => &[],
            };
            patterns.iter().map(move |&pattern| (pattern, metric))
        });
        let matches = |pattern: &str| match pattern.contains('*') {
            true => names.iter().any(|n| WildMatch::new(pattern).matches(n)),
            false => names.contains(&pattern),
        };
        let longest = claims.filter(|c| matches(c.0)).max_by_key(|c| c.0.len());
        longest.map(|claim| claim.1)
    }
}

/// So that what takes any metric's unique name takes these too.
impl AsRef<str> for StandardMetric {
    fn as_ref(&self) -> &str {
        self.name()
    }
}
