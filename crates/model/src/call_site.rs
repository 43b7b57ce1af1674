//! Where in the program a call was made.

use crate::PathId;

/// A call path of one thread, with the line of the program's own source that is nearest to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallSite {
    pub path: PathId,
    /// An index into `Process::threads`.
    pub thread: usize,
    /// Empty if unknown.
    pub file: String,
    pub line: u32,
}
