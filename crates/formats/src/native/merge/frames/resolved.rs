//! A frame with the functions that its address stands for.

use rsinst_model::owner::Owner;
use rsinst_model::{Address, RegionId};

use crate::symbols::Call;

pub struct ResolvedFrame {
    /// Outermost first, each with its region once it has been shown.
    pub calls: Vec<(Call, Option<RegionId>)>,
    /// The innermost of them that runs a line of the program's own source.
    pub own_call: Option<usize>,
    /// The key of its module, if that is an installed shared library.
    pub library: Option<u64>,
    pub is_of_script: bool,
    pub is_start_up: bool,
    pub is_incomplete: bool,
    pub is_of_cuda: bool,
    pub owner: Owner,
    pub address: Option<Address>,
}
