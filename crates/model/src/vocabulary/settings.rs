//! The variables that choose what a run measures, as `spec/settings.txt` defines them.

#[cfg_attr(not(test), expect(dead_code, reason = "tests make C and the manual"))]
pub(super) struct Row {
    name: &'static str,
    other_names: &'static [&'static str],
    pub(super) values: &'static [&'static str],
    pub(super) usage: &'static str,
    pub(super) meaning: &'static str,
}

macro_rules! settings {
    ($($variant:ident = $row:expr,)*) => {
        /// A variable of the environment that a measured program reads or records.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Setting {
            $($variant,)*
        }

        impl Setting {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub(super) const fn row(self) -> &'static Row {
                match self {
                    $(Self::$variant => &$row,)*
                }
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/settings.rs"));

impl Setting {
    /// The variable's name.
    pub const fn name(self) -> &'static str {
        self.row().name
    }

    /// Other tools' variables, which are read in this order if this one is unset.
    pub const fn other_names(self) -> &'static [&'static str] {
        self.row().other_names
    }

    /// Its value in an entry `NAME=VALUE` of an environment, if the entry is its own.
    pub fn value_in(self, entry: &str) -> Option<&str> {
        entry.strip_prefix(self.name())?.strip_prefix('=')
    }
}
