//! A frame with the functions that its address stands for.

use rsinst_model::RegionId;
use rsinst_model::owner::Owner;

use crate::symbols::Call;

pub struct ResolvedFrame {
    /// Outermost first, each with its region once it has been shown.
    pub calls: Vec<(Call, Option<RegionId>)>,
    pub is_start_up: bool,
    pub is_incomplete: bool,
    pub is_of_cuda: bool,
    pub owner: Owner,
}
