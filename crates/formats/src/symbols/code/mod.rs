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
}
