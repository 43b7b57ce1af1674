//! What a binary tells of the code at an address beyond its names: the loop, the build, the
//! instructions, and the function that is called there.

mod arm;
mod function;
mod listing;
mod sources;
mod store;
mod x86;

use rsinst_model::code::Block;
use serde::{Deserialize, Serialize};

pub use listing::Listing;
pub use store::{Insights, KnownLoop};

/// Its numbers are indexes into [`Insights`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Insight {
    /// The innermost loop, and which of the address's calls it belongs to.
    pub in_loop: Option<(usize, usize)>,
    /// Of the innermost line that has one.
    pub build: Option<usize>,
    pub block: Block,
    /// The function of another module that the instruction calls, or empty.
    pub callee: String,
    #[serde(default)]
    pub linkage: Linkage,
    /// The address of the instruction before, if that is atomic or a fence.
    #[serde(default)]
    pub atomic: Option<u64>,
}

/// What bears on inlining across files.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Linkage {
    /// The object file that defines the outermost function, unless several do.
    pub object: Option<usize>,
    /// Whether that function's code is short enough to be inlined.
    pub is_small: bool,
    /// Whether the instruction calls a function of the same module by its address.
    pub calls_directly: bool,
}

impl Linkage {
    /// Whether only the boundary between two files keeps the `callee` from being inlined here.
    pub fn could_inline(self, callee: Self) -> bool {
        let are_apart = self.object.zip(callee.object).is_some_and(|(a, b)| a != b);
        self.calls_directly && callee.is_small && are_apart
    }
}
