//! Kinds and roles of regions, and what follows from them. `spec/kinds.txt` is the table.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::{cmp, fmt};

use super::StandardMetric;

/// A foreign name is stored once and for good, so that kinds and roles can be copied.
fn kept(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().expect("nothing panics under this lock");
    let name = names
        .get(name)
        .copied()
        .unwrap_or_else(|| String::from(name).leak());
    names.insert(name);
    name
}

/// An enum of names that takes unknown names too. It is ordered, shown and serialised as its name.
macro_rules! open_enum {
    (#[$doc:meta] $type:ident: $($variant:ident = $name:literal,)*) => {
        #[$doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $type {
            $($variant,)*
            /// One that the table lacks, as the input spells it. Only `from` makes these.
            #[non_exhaustive]
            Foreign(&'static str),
        }

        impl $type {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Foreign(name) => name,
                }
            }
        }

        impl From<&str> for $type {
            fn from(name: &str) -> Self {
                match name {
                    $($name => Self::$variant,)*
                    _ => Self::Foreign(kept(name)),
                }
            }
        }

        impl Default for $type {
            fn default() -> Self {
                Self::Function
            }
        }

        impl Ord for $type {
            fn cmp(&self, other: &Self) -> cmp::Ordering {
                self.name().cmp(other.name())
            }
        }

        impl PartialOrd for $type {
            fn partial_cmp(&self, other: &Self) -> Option<cmp::Ordering> {
                Some(self.cmp(other))
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.pad(self.name())
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.name())
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/kinds.rs"));

/// Whose code a region is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A function or an annotated region.
    Program,
    /// An OpenMP construct of the program.
    Construct,
    Mpi,
    /// A call of the C library.
    Libc,
    /// A call of another library, or the work that it gave to a device.
    Library,
    Other,
}

/// How filters see a region.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filtering {
    #[default]
    Function,
    /// By its name, which is no signature.
    Annotation,
    /// Only by patterns that start with `MPI_`.
    Mpi,
    /// As a function, but only when Score-P measures it.
    Scorep,
    Never,
}

/// What becomes of the sampled frames below a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FramesBelow {
    Shown,
    /// They are shown from the body of the OpenMP construct on.
    Body,
    /// They are the inside of a call whose time has its own meaning.
    Hidden,
}

/// A row of the table: what holds for some roles of one kind.
#[derive(Debug)]
pub struct Traits {
    /// `None` for foreign kinds.
    pub kind: Option<Kind>,
    pub roles: &'static [Role],
    pub origin: Origin,
    /// See [`crate::Region::time_metric`], which also goes by the name.
    pub(crate) time: StandardMetric,
    pub filtering: Filtering,
    pub frames: FramesBelow,
    /// The kind's name in CUBE4 and OTF2, if that differs.
    pub paradigm: Option<&'static str>,
    pub score_group: Option<&'static str>,
    pub tau_group: &'static str,
    /// These two are for the runtime.
    pub adapt: &'static str,
    pub node: &'static str,
    /// What the short name of such a region is.
    pub short_name: &'static str,
}

impl Traits {
    /// The rows in their order. The first is that of foreign kinds.
    pub fn all() -> &'static [Self] {
        TRAITS
    }
}

impl Kind {
    #[inline]
    pub fn traits(self, role: Role) -> &'static Traits {
        &TRAITS[row_of(self, role)]
    }

    /// The kind of the regions of one of Score-P's paradigms, such as `libwrap:fftw`.
    pub fn of_paradigm(paradigm: &str) -> Self {
        let family = paradigm.split(':').next();
        let row = TRAITS.iter().find(|row| row.paradigm == family);
        row.and_then(|row| row.kind)
            .unwrap_or_else(|| paradigm.into())
    }
}

impl Role {
    /// Whether it is the work inside a construct, which leaves the construct's own time to be
    /// its waiting.
    pub fn is_body(self) -> bool {
        self.name().ends_with("sblock")
    }
}
