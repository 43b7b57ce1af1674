//! Typed indices into a profile's tables.

use std::num::NonZeroU32;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        // Stored plus one, so that an `Option` of it takes four bytes too.
        pub struct $name(NonZeroU32);

        impl $name {
            /// The id of a table's entry. Readers keep tables below 2³² − 1 entries.
            #[inline]
            pub fn new(index: usize) -> Self {
                let stored = u32::try_from(index + 1).ok().and_then(NonZeroU32::new);
                Self(stored.expect("a table has fewer than 2^32 entries"))
            }

            /// The position in the table.
            #[inline]
            pub fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    };
}

id! {
    /// An index into `Profile::regions`.
    RegionId
}
id! {
    /// An index into `Profile::tree`. A parent's is lower than its children's.
    PathId
}
id! {
    /// An index into `Profile::metrics`.
    MetricId
}
