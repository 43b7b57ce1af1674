//! What carries data from one stage to the next: sorted mail between jobs and ranks, and tapes
//! that say where each thread was at any time. Both lie in the scratch space.

mod bundle;
mod inbox;
mod mail;
mod memory;
mod outbox;
mod path_times;
mod scratch;
mod tape;
pub mod wire;

pub use bundle::{Address, Key};
pub use inbox::Inbox;
pub use mail::{Delivered, Mail};
pub use outbox::Outbox;
pub use path_times::{NOWHERE, PathTimes, Slot, TimeList, path_of, slot_of};
pub use scratch::Scratch;
pub use tape::Tape;
