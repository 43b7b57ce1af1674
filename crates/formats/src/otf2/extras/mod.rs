//! What OTF2 has no record for, kept in properties, so that an export reads back as it was.
//!
//! A property's name is `rsinst::KEY::N`, where N only tells those of one key apart. A table is a
//! line for each row, with blanks between its numbers.

mod restore;
mod store;

use rsinst_model::trace::Communicator;

pub use restore::{Extras, restore_process, restore_region, restore_run, restore_thread};
pub use store::{
    Properties, describe_region, of_lane, of_missing_rank, of_process, of_run, of_thread,
};

const PREFIX: &str = "rsinst::";

/// Where the ranks that a member addresses begin, in a communicator's two groups joined.
pub fn joined_offset(communicator: &Communicator, rank: Option<u32>) -> u32 {
    match std::ptr::eq(communicator.addressed_by(rank), &communicator.members[..]) {
        true => 0,
        false => communicator.members.len() as u32,
    }
}
